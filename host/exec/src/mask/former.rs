//! Finds a secret that an earlier run had, of which only a keyed hash was kept.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use serde::{Deserialize, Serialize};

/// A shorter one would hide ordinary words for good.
const SHORTEST: usize = 6;

/// What is stored of one spelling of a secret: its length, and its hash.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Trace(usize, u64);

impl Trace {
    /// `key` is the one for stored hashes.
    pub fn all_of(secret: &str, key: &[u8; 32]) -> Vec<Self> {
        let forms = super::forms::commonest(secret).into_iter().filter(|it| it.len() >= SHORTEST);
        forms.map(|form| Self::of(form.as_bytes(), key)).collect()
    }

    fn of(bytes: &[u8], key: &[u8; 32]) -> Self {
        let mut hash = [0; 8];
        hash.copy_from_slice(&blake3::keyed_hash(key, bytes).as_bytes()[..8]);
        Self(bytes.len(), u64::from_le_bytes(hash))
    }
}

#[derive(Clone, Default)]
pub struct Former {
    key: [u8; 32],
    by_length: BTreeMap<usize, HashSet<Trace>>,
}

impl Former {
    pub fn add(&mut self, traces: impl Iterator<Item = Trace>, key: &[u8; 32]) {
        self.key = *key;
        traces.for_each(|trace| _ = self.by_length.entry(trace.0).or_default().insert(trace));
    }

    /// Less the secrets that are known, which are found far more quickly.
    pub fn without<'a>(mut self, known: impl Iterator<Item = &'a str>) -> Self {
        for form in known {
            if let Some(traces) = self.by_length.get_mut(&form.len()) {
                traces.remove(&Trace::of(form.as_bytes(), &self.key));
            }
        }
        self.by_length.retain(|_, traces| !traces.is_empty());
        self
    }

    /// Tries each stretch of the right length that starts or ends where a word does.
    pub fn find(&self, text: &str) -> Vec<Range<usize>> {
        let bytes = text.as_bytes();
        let is_edge = |at: usize| {
            at == 0
                || at == bytes.len()
                || !bytes[at - 1..=at].iter().all(u8::is_ascii_alphanumeric)
        };
        let mut found = Vec::new();
        for (length, traces) in self.by_length.range(..=bytes.len()) {
            let spans = (0..=bytes.len() - length).map(|start| start..start + length);
            found.extend(spans.filter(|span| {
                (is_edge(span.start) || is_edge(span.end))
                    && traces.contains(&Trace::of(&bytes[span.clone()], &self.key))
            }));
        }
        found
    }
}
