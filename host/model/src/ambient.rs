//! The environment that Cofferdam was started in, captured once.

use std::collections::BTreeMap;
use std::path::PathBuf;

/// Has no `Debug`, because it holds secrets.
#[derive(Clone, Default)]
pub struct Ambient(BTreeMap<String, String>);

impl Ambient {
    /// Entries that are not UTF-8 count as unset.
    #[expect(clippy::disallowed_methods, reason = "the one place that reads the environment")]
    pub fn capture() -> Self {
        std::env::vars_os()
            .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
            .collect()
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    /// The absolute path that a variable holds.
    pub fn path(&self, name: &str) -> Option<PathBuf> {
        self.get(name).map(PathBuf::from).filter(|path| path.is_absolute())
    }

    pub fn is_ci(&self) -> bool {
        self.get("CI").is_some_and(|flag| !["", "0", "false"].contains(&flag))
    }
}

impl<K: Into<String>, V: Into<String>> FromIterator<(K, V)> for Ambient {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(entries: I) -> Self {
        Self(entries.into_iter().map(|(name, value)| (name.into(), value.into())).collect())
    }
}
