//! A list of globs, in which `*` stops at a `/` and `**` does not.

use std::path::Path;

use anyhow::ensure;
use globset::{GlobBuilder, GlobSet};
use serde::Deserialize;

use crate::quotas::{GLOB_BYTES, GLOBS};

#[derive(Debug, Default, Deserialize)]
#[serde(try_from = "Vec<String>")]
pub struct Patterns {
    set: GlobSet,
    written: Vec<String>,
}

impl Patterns {
    pub fn matches(&self, path: impl AsRef<Path>) -> bool {
        self.set.is_match(path)
    }

    pub fn written(&self) -> &[String] {
        &self.written
    }
}

impl TryFrom<Vec<String>> for Patterns {
    type Error = anyhow::Error;

    fn try_from(patterns: Vec<String>) -> anyhow::Result<Self> {
        ensure!(
            patterns.len() <= GLOBS && patterns.iter().all(|pattern| pattern.len() <= GLOB_BYTES),
            "a list holds at most {GLOBS} globs, of {GLOB_BYTES} bytes each"
        );
        let globs = patterns
            .iter()
            .map(|pattern| GlobBuilder::new(pattern).literal_separator(true).build());
        Ok(Self { set: GlobSet::new(globs.collect::<Result<Vec<_>, _>>()?)?, written: patterns })
    }
}
