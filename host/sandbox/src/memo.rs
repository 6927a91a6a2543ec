//! A stage's small memory, as it is stored.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::Key;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Memo {
    pub(crate) texts: BTreeMap<String, String>,
    pub(crate) hashes: BTreeMap<String, String>,
}

impl Memo {
    /// A name whose hash only another checkout can check counts as not remembered at all.
    pub(crate) fn text(&self, name: &str, key: Key) -> Option<&String> {
        self.texts.get(name).filter(|_| self.hashes.get(name).is_none_or(|it| key.can_check(it)))
    }

    pub(crate) fn copy_entry(&mut self, from: &Self, name: &str) {
        for (ours, theirs) in [(&mut self.texts, &from.texts), (&mut self.hashes, &from.hashes)] {
            ours.remove(name);
            ours.extend(theirs.get(name).map(|it| (name.to_owned(), it.clone())));
        }
    }

    pub(crate) fn extend(&mut self, other: &Self) {
        self.texts.extend(other.texts.clone());
        self.hashes.extend(other.hashes.clone());
    }

    /// For when the key changes.
    pub fn forget_hashes(&mut self) {
        let hashes = std::mem::take(&mut self.hashes);
        self.texts.retain(|name, _| !hashes.contains_key(name));
    }
}
