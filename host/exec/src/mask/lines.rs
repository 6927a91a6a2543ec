//! Turns one stream of a tool's output into masked, printable lines, in bounded memory.
//!
//! The stream is first cut into pieces at places that depend only on its bytes, so the result is
//! the same however the writes were split. A piece ends at a newline, at a carriage return (each
//! state of a progress bar is a line), or when it has grown long. It is passed on at once, unless
//! its end could be the start of a secret.

use std::mem;
use std::ops::Range;

use super::broken::{SHORTEST_START, is_gap};
use super::patterns::{Patterns, Spans};
use super::{Masker, Stripper};

pub const LONGEST_PIECE: usize = 64 << 10;

pub struct Lines<'a> {
    masker: &'a Masker,
    /// The piece that has not ended yet.
    unread: Vec<u8>,
    stripper: Stripper,
    /// Printable text that has not been passed on.
    held: String,
    hidden: Spans,
    /// The last few letters that were passed on, with which a broken secret may have begun.
    before: String,
    /// The last line was passed on before its newline, which must not make another.
    ended_early: bool,
}

impl<'a> Lines<'a> {
    pub fn new(masker: &'a Masker) -> Self {
        let (unread, stripper, held, hidden, before, ended_early) = Default::default();
        Self { masker, unread, stripper, held, hidden, before, ended_early }
    }

    pub fn push(&mut self, bytes: &[u8], line: &mut dyn FnMut(&str)) {
        let patterns = self.masker.patterns();
        let mut unread = mem::take(&mut self.unread);
        let mut searched = unread.len();
        unread.extend_from_slice(bytes);
        let mut rest = &unread[..];
        while let Some(length) = piece_length(rest, mem::take(&mut searched)) {
            self.hold(&rest[..length], &patterns);
            self.release(self.safe_length(&patterns), &patterns, line);
            rest = &rest[length..];
        }
        unread.drain(..unread.len() - rest.len());
        self.unread = unread;
    }

    pub fn finish(mut self, line: &mut dyn FnMut(&str)) {
        if !(self.unread.is_empty() && self.held.is_empty()) {
            let (patterns, last) = (self.masker.patterns(), mem::take(&mut self.unread));
            self.hold(&last, &patterns);
            self.release(self.held.len(), &patterns, line);
        }
    }

    fn hold(&mut self, piece: &[u8], patterns: &Patterns) {
        let raw = String::from_utf8_lossy(piece);
        let stripped = self.stripper.strip(&raw);
        if stripped.text.is_empty() || mem::take(&mut self.ended_early) && stripped.text == "\n" {
            return;
        }
        if stripped.text.len() < raw.len() {
            let in_held = |offset| self.held.len() + stripped.kept_before(offset);
            let spans = patterns.find(&raw).map(|span| in_held(span.start)..in_held(span.end));
            self.hidden.extend(spans);
        }
        self.held.push_str(&stripped.text);
    }

    /// How much of the held text no later output can turn into a secret.
    fn safe_length(&self, patterns: &Patterns) -> usize {
        match patterns.first_unfinished(&self.held) {
            None => self.held.len(),
            Some(start) if start >= LONGEST_PIECE / 2 => start,
            Some(start) => self.held[..start].rfind('\n').map_or(0, |newline| newline + 1),
        }
    }

    fn release(&mut self, length: usize, patterns: &Patterns, line: &mut dyn FnMut(&str)) {
        if length == 0 {
            return;
        }
        // The line break keeps all but a broken secret from spanning the two.
        let (joined, start) = (format!("{}\n{}", self.before, self.held), self.before.len() + 1);
        let in_held =
            |span: Range<usize>| span.start.saturating_sub(start)..span.end.saturating_sub(start);
        self.hidden.extend(patterns.find(&joined).map(in_held));
        let letters = joined[..start + length].chars().rev().filter(|c| !is_gap(*c));
        self.before = Vec::from_iter(letters.take(SHORTEST_START)).into_iter().rev().collect();
        let masked = self.hidden.mask(&self.held[..length]);
        masked.lines().for_each(line);
        self.hidden.advance(length);
        self.held.drain(..length);
        self.ended_early = self.held.is_empty() && !masked.ends_with('\n');
    }
}

/// The length of the first piece of `bytes`, if it has ended. The first `searched` have no break.
fn piece_length(bytes: &[u8], searched: usize) -> Option<usize> {
    let unsearched = &bytes[searched..bytes.len().min(LONGEST_PIECE)];
    if let Some(at) = unsearched.iter().position(|byte| matches!(byte, b'\n' | b'\r')) {
        return Some(searched + at + 1);
    }
    let starts_character = |&at: &usize| bytes[at] & 0b1100_0000 != 0b1000_0000;
    (bytes.len() > LONGEST_PIECE).then(|| {
        (LONGEST_PIECE - 3..=LONGEST_PIECE).rfind(starts_character).unwrap_or(LONGEST_PIECE)
    })
}
