//! Fetching variables, features and secrets from their stores.

use std::path::Path;

use crate::{Ambient, Declared, Diagnostic, Diagnostics, Secret, Value};

/// The stores that keep values outside the documents.
pub struct Values {}

impl Values {
    /// Reads the project's `.env`, if it has one.
    pub fn open(root: &Path, ambient: &Ambient) -> Result<Self, Diagnostics> {
        let _ = (root, ambient);
        todo!()
    }

    /// A variable or feature from the environment, with its default and type applied. `None` for
    /// a constant, which the stage resolves, since it may name an output.
    pub fn plain(&self, key: &str, declared: &Declared) -> Result<Option<Value>, Diagnostic> {
        todo!("{key} {declared:?}")
    }

    pub fn secret(&self, key: &str, declared: &Declared) -> Result<Secret, Diagnostic> {
        todo!("{key} {declared:?}")
    }
}
