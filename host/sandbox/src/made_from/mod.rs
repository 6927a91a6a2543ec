//! What a stage is made from: a keyed hash of each part, so that a difference can be named.
//!
//! The setup cache, `--changed`, `--changed-since`, `--resume` and a reviewed plan all compare these.

mod key;
mod part;
#[cfg(test)]
mod tests;
mod written;

use std::collections::BTreeMap;

use cofferdam_model::{Secret, Value};
use serde::{Deserialize, Serialize};

pub use key::Key;
pub use part::{Part, Whole};
pub use written::Written;

/// Each purpose picks its own parts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Purpose {
    /// Whether `setup` and `check` need run again.
    Setup,
    /// Whether the stage need be deployed again.
    Deploy,
    /// Whether it is as it was reviewed. Every checkout must come to the same hashes.
    Review,
}

/// What a part is now.
#[derive(Clone, Debug, PartialEq)]
pub enum Fact {
    /// In a spelling that is the same in every release.
    Known(String),
    /// The same, where that may give a secret away.
    Secret(String),
    /// It waits for another stage, or changed while it was in use.
    Unknown,
}

impl Fact {
    pub fn of(value: &Value) -> Self {
        Self::Known(Secret::expose_all(value).to_json()).secret_if(|_| value.has_secret())
    }

    pub fn secret_if(self, is_secret: impl FnOnce(&str) -> bool) -> Self {
        match self {
            Self::Known(text) if is_secret(&text) => Self::Secret(text),
            other => other,
        }
    }

    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Known(text) | Self::Secret(text) => Some(text),
            Self::Unknown => None,
        }
    }
}

/// A stage, as far as it can be examined.
pub trait Facts {
    /// The parts that count whatever the stage turns out to use.
    fn standing(&self, purpose: Purpose) -> Vec<Part>;

    /// The files and inputs that it has used so far.
    fn used(&self) -> Vec<Part>;

    fn fact(&self, part: &Part, purpose: Purpose) -> Fact;
}

/// A part with no hash was unknown, and so is never the same as anything.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct MadeFrom(BTreeMap<Part, Option<String>>);

impl MadeFrom {
    /// The standing parts, and these.
    pub fn of(
        parts: impl IntoIterator<Item = Part>,
        facts: &impl Facts,
        purpose: Purpose,
        key: Key,
    ) -> Self {
        let mut all: BTreeMap<_, _> =
            facts.standing(purpose).into_iter().chain(parts).map(|part| (part, None)).collect();
        for (part, hash) in &mut all {
            *hash = match facts.fact(part, purpose) {
                Fact::Known(text) => Some(key.hash_openly(&text)),
                Fact::Secret(text) => Some(key.hash(&text)),
                Fact::Unknown => None,
            };
        }
        Self(all)
    }

    /// The same parts as they are now, with any that have come to stand.
    pub fn now(&self, facts: &impl Facts, purpose: Purpose, key: Key) -> Self {
        Self::of(self.parts().cloned(), facts, purpose, key)
    }

    pub fn parts(&self) -> impl Iterator<Item = &Part> {
        self.0.keys()
    }

    pub fn knows(&self, part: &Part) -> bool {
        self.0.get(part).is_some_and(Option::is_some)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// `keep` is also told whether the part is known.
    pub fn retain(&mut self, keep: impl Fn(&Part, bool) -> bool) {
        self.0.retain(|part, hash| keep(part, hash.is_some()));
    }

    /// The parts that are not certain to be as they were.
    pub fn changes_since<'a>(&'a self, earlier: &'a Self) -> Vec<&'a Part> {
        let differing =
            self.0.iter().filter(|(part, now)| now.is_none() || earlier.0.get(part) != Some(now));
        let gone = earlier.parts().filter(|part| !self.0.contains_key(part));
        differing.map(|(part, _)| part).chain(gone).collect()
    }

    /// Those of them that are known now, and so will not come to be as they were.
    pub fn certain_changes_since<'a>(&'a self, earlier: &'a Self) -> Vec<&'a Part> {
        let mut changes = self.changes_since(earlier);
        changes.retain(|part| self.0.get(part) != Some(&None));
        changes
    }
}

/// Such as "the source `a.tf`, the grant changed". `None` if nothing did.
pub fn describe_changes(parts: &[&Part]) -> Option<String> {
    let named: Vec<_> = parts.iter().take(3).map(|part| part.described()).collect();
    let more =
        if parts.len() > 3 { format!(" and {} more", parts.len() - 3) } else { String::new() };
    (!parts.is_empty()).then(|| format!("{}{more} changed", named.join(", ")))
}
