//! Hides secrets in text.
//!
//! Text is searched both as it is and as it would be printed, because removing an escape sequence
//! can join the halves of a secret, and a broken one can swallow a secret's first letters.

mod forms;
mod lines;
mod patterns;
mod printable;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};

pub use self::lines::Lines;
use self::patterns::{Patterns, Spans};
use self::printable::Stripper;
pub use self::printable::printable;

/// Knows every secret of a run, and hides each in any text that passes through.
#[derive(Default)]
pub struct Masker {
    known: Mutex<Known>,
}

#[derive(Default)]
struct Known {
    forms: BTreeSet<Arc<str>>,
    /// Built when first needed, since secrets tend to arrive together.
    patterns: Option<Arc<Patterns>>,
}

impl Masker {
    /// Takes effect at once, also on tools that are running. The empty secret is ignored.
    pub fn add(&self, secret: &str) {
        self.learn(forms::forms(secret));
    }

    /// For text too long to search for in every encoding: hides it, and each of its lines, as it is.
    pub fn add_unencoded(&self, secret: &str) {
        self.learn(forms::unencoded(secret));
    }

    fn learn(&self, forms: BTreeSet<String>) {
        let mut known = self.known();
        for form in forms {
            if known.forms.insert(form.into()) {
                known.patterns = None;
            }
        }
    }

    /// `text` with `***` for each secret. It stays masked if it is then made [`printable`].
    pub fn mask(&self, text: &str) -> String {
        let patterns = self.patterns();
        let mut hidden: Spans = patterns.find(text).collect();
        let stripped = Stripper::default().strip(text);
        if stripped.text.len() < text.len() {
            let in_raw = |span: Range<usize>| {
                stripped.raw_offset(span.start)..stripped.raw_offset(span.end - 1) + 1
            };
            hidden.extend(patterns.find(&stripped.text).map(in_raw));
        }
        hidden.mask(text)
    }

    /// Whether `text` gives a secret away. A secret of under four bytes turns up by chance, so it
    /// counts only as the whole text.
    pub fn reveals(&self, text: &str) -> bool {
        let (patterns, text) = (self.patterns(), text.trim_matches(['\r', '\n']));
        [text, &printable(text)].into_iter().any(|text| {
            patterns.find(text).any(|span| span.len() >= forms::SHORTEST_ENCODED.min(text.len()))
        })
    }

    fn patterns(&self) -> Arc<Patterns> {
        let Known { forms, patterns } = &mut *self.known();
        patterns.get_or_insert_with(|| Arc::new(Patterns::new(forms))).clone()
    }

    fn known(&self) -> MutexGuard<'_, Known> {
        self.known.lock()
    }
}
