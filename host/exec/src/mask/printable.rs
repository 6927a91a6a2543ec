//! Removes what could steer a terminal: control characters and whole escape sequences.

/// `text` without the control characters that could steer a terminal. Keeps newlines and tabs.
pub fn printable(text: &str) -> String {
    Stripper::default().strip(text).text
}

/// Where we are in an escape sequence, as ECMA-48 defines them. None goes past the end of a line.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Stripper {
    #[default]
    Text,
    Escape,
    /// After `ESC (` and the like.
    Designation,
    /// After `ESC [`: colours and cursor movement.
    Parameters,
    /// After `ESC ]` and the like: titles, links, the clipboard.
    Command,
}

impl Stripper {
    pub fn strip(&mut self, raw: &str) -> Stripped {
        let mut stripped = Stripped { text: String::with_capacity(raw.len()), runs: Vec::new() };
        let mut keep = |start: usize, end: usize| {
            if start < end {
                stripped.runs.push(Run { raw: start, kept: stripped.text.len(), len: end - start });
                stripped.text.push_str(&raw[start..end]);
            }
        };
        let mut start = 0;
        for (at, c) in raw.char_indices() {
            if !self.keeps(c) {
                keep(start, at);
                start = at + c.len_utf8();
            }
        }
        keep(start, raw.len());
        stripped
    }

    fn keeps(&mut self, c: char) -> bool {
        let (next, keep) = match (*self, c) {
            (Self::Text, ' '..='~') => return true,
            (_, '\n' | '\r') => (Self::Text, c == '\n'),
            (_, '\x1b') => (Self::Escape, false),
            (Self::Command, '\x07' | '\u{9c}') => (Self::Text, false),
            (Self::Command, _) => (Self::Command, false),
            // A mask that lands inside a sequence ends it, and stays in view.
            (_, '*') => (Self::Text, true),
            (Self::Escape, '[') | (_, '\u{9b}') => (Self::Parameters, false),
            (Self::Escape, ']' | 'P' | 'X' | '^' | '_')
            | (_, '\u{90}' | '\u{98}' | '\u{9d}'..='\u{9f}') => (Self::Command, false),
            (Self::Escape | Self::Designation, ' '..='/') => (Self::Designation, false),
            (Self::Parameters, ' '..='?') => (Self::Parameters, false),
            (_, ' '..='~') => (Self::Text, false),
            _ => (Self::Text, c == '\t' || !(c.is_control() || is_invisible(c))),
        };
        *self = next;
        keep
    }
}

/// Characters that reorder or break a line, or take no room in it.
fn is_invisible(c: char) -> bool {
    matches!(c, '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2060}' | '\u{feff}')
        || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Printable text that remembers where in the raw text it came from.
pub struct Stripped {
    pub text: String,
    runs: Vec<Run>,
}

/// Bytes that were kept together, with their offsets in the raw and the printable text.
struct Run {
    raw: usize,
    kept: usize,
    len: usize,
}

impl Stripped {
    /// Where this byte of the printable text is in the raw text.
    pub fn raw_offset(&self, kept: usize) -> usize {
        let run = &self.runs[self.runs.partition_point(|run| run.kept <= kept) - 1];
        run.raw + kept - run.kept
    }

    /// How many bytes were kept before this offset of the raw text.
    pub fn kept_before(&self, raw: usize) -> usize {
        let earlier = &self.runs[..self.runs.partition_point(|run| run.raw <= raw)];
        earlier.last().map_or(0, |run| run.kept + run.len.min(raw - run.raw))
    }
}
