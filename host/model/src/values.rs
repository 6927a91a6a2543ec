//! Fetching variables, features and secrets from their stores.

use std::collections::HashMap;
use std::path::Path;

use crate::{Ambient, Declared, Diagnostic, Diagnostics, Secret, Store, Value, dotenv, text_file};

/// The stores that keep values outside the documents.
pub struct Values {
    ambient: Ambient,
    dotenv: HashMap<String, Secret>,
}

impl Values {
    /// Reads the project's `.env`, if it has one.
    pub fn open(root: &Path, ambient: &Ambient) -> Result<Self, Diagnostics> {
        let path = root.join(dotenv::FILE);
        // A folder of that name is a Python environment.
        let dotenv = if path.exists() && !path.is_dir() {
            dotenv::parse(&text_file::read(root, dotenv::FILE)?)?
        } else {
            HashMap::new()
        };
        Ok(Self { ambient: ambient.clone(), dotenv })
    }

    /// A variable or feature from the environment, with its default and type applied. `None` for
    /// a constant, which the stage resolves, since it may name an output.
    pub fn plain(&self, key: &str, declared: &Declared) -> Result<Option<Value>, Diagnostic> {
        let (Store::Environment { name } | Store::GitHub { name }) = &declared.store else {
            return Ok(None);
        };
        let value = match (self.look_up(name, declared), declared.value_type) {
            (None, _) => declared.default.clone().ok_or_else(|| missing(key, name, declared))?,
            (Some(text), None) => text.into(),
            (Some(text), Some(value_type)) => value_type.apply(text.into()).ok_or_else(|| {
                Diagnostic::error(format!("`{key}` must be {}", value_type.described()))
                    .at(&declared.place)
                    .hint(format!(
                        "correct `{name}` in the environment or in `.env`, spelling it as JSON"
                    ))
            })?,
        };
        Ok(Some(value.widen()))
    }

    pub fn secret(&self, key: &str, declared: &Declared) -> Result<Secret, Diagnostic> {
        match &declared.store {
            Store::ConstantSecret(secret) => Ok(secret.clone()),
            Store::Environment { name } | Store::GitHub { name } => self
                .look_up(name, declared)
                .map(Secret::new)
                .ok_or_else(|| missing(key, name, declared)),
            Store::Constant(_) => {
                Err(Diagnostic::error(format!("`{key}` is not a secret")).at(&declared.place))
            }
        }
    }

    fn look_up(&self, name: &str, declared: &Declared) -> Option<&str> {
        let may_be_empty = !matches!(declared.store, Store::GitHub { .. });
        let found = [self.ambient.get(name), self.dotenv.get(name).map(Secret::expose)];
        found.into_iter().flatten().find(|text| may_be_empty || !text.is_empty())
    }
}

fn missing(key: &str, name: &str, declared: &Declared) -> Diagnostic {
    let in_workflow = match declared.store {
        Store::GitHub { .. } => {
            format!("; a workflow passes it as `{name}: ${{{{ secrets.{name} }}}}` under `env`")
        }
        _ => String::new(),
    };
    Diagnostic::error(format!("`{key}` has no value"))
        .at(&declared.place)
        .hint(format!("export `{name}`, or put `{name}=...` in `.env`{in_workflow}"))
}
