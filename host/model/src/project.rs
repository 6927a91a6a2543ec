//! A project: its root, its settings and the documents found in it.

use std::path::{Path, PathBuf};

use crate::{Deployment, Diagnostics, Place, Settings};

pub struct Project {
    /// Canonical.
    pub root: PathBuf,
    pub settings: Settings,
}

/// A deployment that can be run: not a partial one.
#[derive(Clone, Debug)]
pub struct Listing {
    pub name: String,
    pub place: Place,
    pub description: Option<String>,
}

impl Project {
    /// Finds the root at or above `start`, and reads every document below it once.
    pub fn open(start: &Path) -> Result<Self, Diagnostics> {
        todo!("{start:?}")
    }

    /// Sorted by name.
    pub fn deployments(&self) -> Vec<Listing> {
        todo!()
    }

    /// The deployments with this name, or in this file (relative to `start`, or to the root).
    pub fn select(&self, name_or_file: &str) -> Vec<Listing> {
        todo!("{name_or_file}")
    }

    pub fn load(&self, listing: &Listing) -> Result<Deployment, Diagnostics> {
        todo!("{listing:?}")
    }

    /// What is wrong in any document, used by a deployment or not, and in `cofferdam.yaml`'s
    /// references to them.
    pub fn check_all(&self) -> Diagnostics {
        todo!()
    }
}
