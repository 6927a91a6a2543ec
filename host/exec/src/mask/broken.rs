//! Finds a secret that a tool has broken up: wrapped over lines, or split into a list of words.
//!
//! The gaps that this leaves are taken out of both the secret and the text.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use aho_corasick::AhoCorasick;

/// A shorter secret would turn up by chance across words. A longer one is masked line by line.
const LENGTHS: Range<usize> = 8..4096;
/// So many bytes of a secret must end a line for that line to be held back.
pub const SHORTEST_START: usize = 4;

pub fn is_gap(c: char) -> bool {
    c.is_whitespace() || matches!(c, '│' | '"' | '\'' | ',' | '\\')
}

fn closed_up(text: &str) -> String {
    text.replace(is_gap, "")
}

/// Where the byte at this offset of the closed-up text is in the text.
fn offset_in(text: &str, mut offset: usize) -> usize {
    for (at, c) in text.char_indices().filter(|(_, c)| !is_gap(*c)) {
        if offset < c.len_utf8() {
            return at + offset;
        }
        offset -= c.len_utf8();
    }
    text.len()
}

pub struct Broken {
    searcher: AhoCorasick,
    /// Sorted.
    secrets: Vec<String>,
    starts: HashSet<Vec<u8>>,
    longest: usize,
}

impl Broken {
    pub fn new<'a>(lines: impl Iterator<Item = &'a str>) -> Self {
        // A rule, such as starts a PEM block, would hold back every line that ends in dashes.
        let lines = lines.filter(|line| !line.starts_with("----"));
        let secrets: BTreeSet<_> =
            lines.map(closed_up).filter(|it| LENGTHS.contains(&it.len())).collect();
        Self {
            searcher: super::patterns::searcher(&secrets),
            starts: secrets.iter().map(|it| it.as_bytes()[..SHORTEST_START].into()).collect(),
            longest: secrets.iter().map(String::len).max().unwrap_or(0),
            secrets: secrets.into_iter().collect(),
        }
    }

    pub fn find(&self, text: &str) -> Vec<Range<usize>> {
        if self.secrets.is_empty() {
            return Vec::new();
        }
        let closed = closed_up(text);
        let found: super::Spans =
            self.searcher.find_overlapping_iter(&closed).map(|it| it.range()).collect();
        // One pass places them all, however many there are.
        let (mut at, mut done) = (0, 0);
        let mut place = |offset: usize| {
            let start = closed.floor_char_boundary(offset);
            (at, done) = (at + offset_in(&text[at..], start - done), start);
            at + offset - start
        };
        found.iter().map(|span| place(span.start)..place(span.end - 1) + 1).collect()
    }

    /// The first offset from which the rest of `text` could go on to become a secret.
    pub fn first_unfinished(&self, text: &str) -> Option<usize> {
        if self.secrets.is_empty() {
            return None;
        }
        let closed = closed_up(text);
        let last = closed.len().checked_sub(SHORTEST_START)?;
        let start = (closed.len().saturating_sub(self.longest)..=last).find(|&start| {
            self.starts.contains(&closed.as_bytes()[start..start + SHORTEST_START]) && {
                let rest = &closed[start..];
                let next = self.secrets.partition_point(|secret| secret.as_str() <= rest);
                self.secrets.get(next).is_some_and(|secret| secret.starts_with(rest))
            }
        })?;
        Some(offset_in(text, start))
    }
}
