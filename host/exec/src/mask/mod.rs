//! Hides secrets in text.
//!
//! Text is searched both as it is and as it would be printed, because removing an escape sequence
//! can join the halves of a secret, and a broken one can swallow a secret's first letters.

mod broken;
mod credentials;
mod former;
mod forms;
mod lines;
mod patterns;
mod printable;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;

pub use self::credentials::{credentials_in, is_credential, is_worth_hiding};
use self::former::Former;
pub use self::former::Trace;
pub use self::lines::Lines;
use self::patterns::{Patterns, Spans};
use self::printable::Stripper;
pub use self::printable::printable;

/// Knows every secret of a run, and hides each in any text that passes through.
#[derive(Default)]
pub struct Masker {
    all: Mutex<Known>,
    /// Without those that only a deployer says are secret, once there are any such.
    vouched: Mutex<Option<Known>>,
}

#[derive(Clone, Default)]
struct Known {
    forms: BTreeSet<Arc<str>>,
    /// Those of them that are a line of a secret as it is.
    lines: BTreeSet<Arc<str>>,
    former: Former,
    /// Built when first needed, since secrets tend to arrive together.
    patterns: Option<Arc<Patterns>>,
}

impl Known {
    fn learn(&mut self, secret: &str, is_encoded: bool) {
        let parts = if is_encoded { forms::parts(secret) } else { [secret.to_owned()].into() };
        for part in parts {
            let (lines, count) = (forms::unencoded(&part), self.forms.len());
            let forms = if is_encoded { forms::forms(&part) } else { lines.clone() };
            self.forms.extend(forms.into_iter().map(Arc::from));
            let lines = lines.into_iter().filter(|line| is_encoded && !line.contains('\n'));
            self.lines.extend(lines.map(Arc::from));
            self.patterns.take_if(|_| self.forms.len() > count);
        }
    }

    fn patterns(&mut self) -> Arc<Patterns> {
        let Self { forms, lines, former, patterns } = self;
        patterns.get_or_insert_with(|| Arc::new(Patterns::new(forms, lines, former))).clone()
    }
}

impl Masker {
    /// Takes effect at once, also on tools that are running. The empty secret is ignored.
    pub fn add(&self, secret: &str) {
        let mut vouched = self.vouched.lock();
        vouched.iter_mut().for_each(|known| known.learn(secret, true));
        self.all.lock().learn(secret, true);
    }

    /// For what a deployer says is secret. Text too long to search for in every encoding is hidden
    /// only as it is.
    pub fn add_claimed(&self, secret: &str, is_encoded: bool) {
        let mut vouched = self.vouched.lock();
        let mut all = self.all.lock();
        vouched.get_or_insert_with(|| all.clone());
        all.learn(secret, is_encoded);
    }

    /// Secrets that were deployed before, and may still be live.
    pub fn add_former(&self, traces: impl Iterator<Item = Trace>, key: &[u8; 32]) {
        let mut all = self.all.lock();
        all.former.add(traces, key);
        all.patterns = None;
    }

    /// `text` with `***` for each secret. It stays masked if it is then made [`printable`].
    pub fn mask(&self, text: &str) -> String {
        Self::mask_with(&self.patterns(), text)
    }

    /// For the record of a deployer's requests, which it could otherwise blank out.
    pub fn mask_unclaimed(&self, text: &str) -> String {
        let vouched = self.vouched.lock().as_mut().map(Known::patterns);
        Self::mask_with(&vouched.unwrap_or_else(|| self.patterns()), text)
    }

    fn mask_with(patterns: &Patterns, text: &str) -> String {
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
        self.all.lock().patterns()
    }
}
