//! Finds the forms of secrets in text, whole or just begun.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

use super::broken::Broken;
use super::former::Former;

const MASK: &str = "***";

pub struct Patterns {
    searcher: AhoCorasick,
    /// Sorted, as is `multi_line`.
    all: Vec<Arc<str>>,
    multi_line: Vec<Arc<str>>,
    longest: usize,
    broken: Broken,
    former: Former,
}

pub fn searcher(forms: impl IntoIterator<Item: AsRef<[u8]>>) -> AhoCorasick {
    AhoCorasick::builder()
        // The other fast kind takes hundreds of bytes of memory for each byte of a secret.
        .kind(Some(AhoCorasickKind::ContiguousNFA))
        .build(forms)
        .expect("secrets total far less than the searcher's gigabytes")
}

impl Patterns {
    /// `lines` are those of the forms that a tool may also break up.
    pub fn new(forms: &BTreeSet<Arc<str>>, lines: &BTreeSet<Arc<str>>, former: &Former) -> Self {
        Self {
            longest: forms.iter().map(|form| form.len()).max().unwrap_or(0),
            searcher: searcher(forms.iter().map(|form| form.as_bytes())),
            broken: Broken::new(lines.iter().map(|line| &**line)),
            former: former.clone().without(forms.iter().map(|form| &**form)),
            all: forms.iter().cloned().collect(),
            multi_line: forms.iter().filter(|form| form.contains('\n')).cloned().collect(),
        }
    }

    /// Every match, overlapping ones too, so that no secret's tail sticks out from under another.
    pub fn find<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
        let whole = self.searcher.find_overlapping_iter(text).map(|found| found.range());
        whole.chain(self.broken.find(text)).chain(self.former.find(text))
    }

    /// The first offset from which the rest of `text` could go on to become a secret.
    pub fn first_unfinished(&self, text: &str) -> Option<usize> {
        self.first_unfinished_form(text).into_iter().chain(self.broken.first_unfinished(text)).min()
    }

    fn first_unfinished_form(&self, text: &str) -> Option<usize> {
        let forms = if text.ends_with('\n') { &self.multi_line } else { &self.all };
        if forms.is_empty() {
            return None;
        }
        (text.len().saturating_sub(self.longest)..text.len()).find(|&start| {
            text.get(start..).is_some_and(|rest| {
                let next = forms.get(forms.partition_point(|form| &**form <= rest));
                next.is_some_and(|form| form.starts_with(rest))
            })
        })
    }
}

/// The parts of a text to hide: in order, and none touching the next.
#[derive(Default)]
pub struct Spans(Vec<Range<usize>>);

impl Spans {
    pub fn iter(&self) -> impl Iterator<Item = &Range<usize>> {
        self.0.iter()
    }

    /// Hides the spans, or what `text` has of them.
    pub fn mask(&self, text: &str) -> String {
        let mut masked = String::with_capacity(text.len());
        let mut shown_from = 0;
        for span in self.0.iter().take_while(|span| span.start < text.len()) {
            masked.extend([&text[shown_from..span.start], MASK]);
            shown_from = span.end.min(text.len());
        }
        masked + &text[shown_from..]
    }

    /// Follows the text as its first `length` bytes are removed.
    pub fn advance(&mut self, length: usize) {
        self.0.retain_mut(|span| {
            *span = span.start.saturating_sub(length)..span.end.saturating_sub(length);
            span.start < span.end
        });
    }
}

impl Extend<Range<usize>> for Spans {
    fn extend<I: IntoIterator<Item = Range<usize>>>(&mut self, spans: I) {
        for mut span in spans.into_iter().filter(|span| !span.is_empty()) {
            // Matches can far outnumber the bytes of the text, so they are merged as they come.
            while let Some(last) =
                self.0.pop_if(|last| span.start <= last.end && last.start <= span.end)
            {
                span = span.start.min(last.start)..span.end.max(last.end);
            }
            self.0.push(span);
        }
        self.0.sort_by_key(|span| span.start);
        self.0.dedup_by(|next, kept| {
            let touches = next.start <= kept.end;
            if touches {
                kept.end = kept.end.max(next.end);
            }
            touches
        });
    }
}

impl FromIterator<Range<usize>> for Spans {
    fn from_iter<I: IntoIterator<Item = Range<usize>>>(spans: I) -> Self {
        let mut all = Self::default();
        all.extend(spans);
        all
    }
}
