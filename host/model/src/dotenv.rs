//! `.env`, read literally and changed in place. Nothing is expanded or unescaped, and no message
//! shows a line.

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;

use crate::{Diagnostic, Diagnostics, Place, Secret, text_file};

/// Has no `Debug`, because it holds secrets.
#[derive(Default)]
pub struct Dotenv {
    /// As it is in the file, with its line ends and any byte order mark.
    text: String,
    /// Of two entries with one name, the later wins.
    entries: HashMap<String, Entry>,
}

struct Entry {
    value: Secret,
    /// Where it is spelt, with its quotes.
    span: Range<usize>,
}

/// Whether `name` can name an environment variable.
pub fn is_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c))
}

impl Dotenv {
    pub const FILE: &str = ".env";

    /// A project without the file has an empty one.
    pub fn read(root: &Path) -> Result<Self, Diagnostics> {
        let path = root.join(Self::FILE);
        // A folder of that name is a Python environment.
        if !path.exists() || path.is_dir() {
            return Ok(Self::default());
        }
        Self::parse(text_file::read_anywhere(root, Self::FILE)?)
    }

    pub fn parse(text: String) -> Result<Self, Diagnostics> {
        let (mut entries, mut problems) = (HashMap::new(), Diagnostics::default());
        let mut lines = lines(&text).enumerate();
        while let Some((index, line)) = lines.next().filter(|_| !problems.is_full()) {
            if !is_blank(line.text) {
                let entry = entry(line, &mut lines.by_ref().map(|(_, line)| line));
                let entry = entry.map_err(|error| error.at(&Place::on_line(Self::FILE, index + 1)));
                entries.extend(problems.take(entry));
            }
        }
        drop(lines);
        problems.or(Self { text, entries })
    }

    pub fn get(&self, name: &str) -> Option<&Secret> {
        self.entries.get(name).map(|entry| &entry.value)
    }

    /// Leaves out `NAME=` with nothing after it, as a copied template has.
    pub fn filled_in(&self, name: &str) -> Option<&Secret> {
        self.entries.get(name).filter(|entry| !entry.span.is_empty()).map(|entry| &entry.value)
    }

    /// The whole file, secrets and all.
    pub fn expose(&self) -> &str {
        &self.text
    }

    /// The message leaves the name out, since it may be `NAME=value`.
    pub fn check_name(name: &str) -> Result<(), Diagnostic> {
        is_name(name).then_some(()).ok_or_else(|| {
            Diagnostic::error("that cannot name an environment variable")
                .hint("give only the name, in letters, digits and `_`")
        })
    }

    /// Changes nothing but the value's own bytes, and only if they then read back exactly.
    pub fn set(&mut self, name: &str, value: &Secret) -> Result<(), Diagnostic> {
        Self::check_name(name)?;
        let value = value.expose();
        let holds = |changed: &Self| {
            changed.get(name).is_some_and(|read| read.expose() == value)
                && text_file::decode(Self::FILE, changed.text.as_bytes()).is_ok()
        };
        let changed = spellings(value).into_iter().find_map(|spelling| {
            let spelling = spelling.replace('\n', self.line_end());
            Self::parse(self.with_entry(name, &spelling)).ok().filter(holds)
        });
        *self = changed.ok_or_else(|| {
            Diagnostic::error(format!("`{}` cannot hold this value exactly", Self::FILE)).hint(
                "keep it in a file of its own, with `store: file`, if it is huge, or has a \
                 carriage return, or has both kinds of quote and several lines",
            )
        })?;
        Ok(())
    }

    /// Adds `NAME=` for someone to fill in.
    pub fn add_blank(&mut self, name: &str) {
        if self.get(name).is_none() {
            self.text = self.with_line(&format!("{name}="));
        }
    }

    fn with_entry(&self, name: &str, spelling: &str) -> String {
        match self.entries.get(name) {
            Some(Entry { span, .. }) => {
                [&self.text[..span.start], spelling, &self.text[span.end..]].concat()
            }
            None => self.with_line(&format!("{name}={spelling}")),
        }
    }

    fn with_line(&self, line: &str) -> String {
        let is_open = !self.text.is_empty() && !self.text.ends_with(['\n', '\r']);
        [self.expose(), if is_open { self.line_end() } else { "" }, line, self.line_end()].concat()
    }

    fn line_end(&self) -> &'static str {
        ["\r\n", "\r"].into_iter().find(|end| self.text.contains(end)).unwrap_or("\n")
    }
}

/// The ways to write a value, first those that a shell and other readers take as we do.
fn spellings(value: &str) -> Vec<String> {
    let is_safe = |c: char| c.is_ascii_alphanumeric() || "_-.,/:@+=".contains(c);
    let quotes = match value.contains('\'') {
        _ if !value.is_empty() && value.chars().all(is_safe) => ["", "'", "\""],
        true if !value.contains('"') => ["\"", "'", ""],
        _ => ["'", "\"", ""],
    };
    quotes.map(|quote| [quote, value, quote].concat()).to_vec()
}

#[derive(Clone, Copy)]
struct Line<'a> {
    /// Its offset in the file.
    start: usize,
    text: &'a str,
}

impl Line<'_> {
    /// The part of it that `rest` is, which runs to its end.
    fn ending(self, rest: &str) -> Self {
        let skipped = self.text.len() - rest.len();
        Self { start: self.start + skipped, text: &self.text[skipped..] }
    }
}

fn lines(text: &str) -> impl Iterator<Item = Line<'_>> {
    let mut rest = text_file::without_mark(text);
    std::iter::from_fn(move || {
        let start = text.len() - Some(rest).filter(|rest| !rest.is_empty())?.len();
        let (line, end) = rest.split_at(rest.find(['\r', '\n']).unwrap_or(rest.len()));
        rest = end.strip_prefix("\r\n").or(end.get(1..)).unwrap_or_default();
        Some(Line { start, text: line })
    })
}

fn is_blank(text: &str) -> bool {
    text.trim_start().chars().next().is_none_or(|first| first == '#')
}

fn entry<'a>(
    line: Line<'a>,
    later_lines: &mut impl Iterator<Item = Line<'a>>,
) -> Result<(String, Entry), Diagnostic> {
    let text = line.text.trim_start();
    let text =
        text.strip_prefix("export").filter(|rest| rest.starts_with([' ', '\t'])).unwrap_or(text);
    let Some((name, rest)) = text.split_once('=').filter(|(name, _)| is_name(name.trim())) else {
        return Err(Diagnostic::error("this line is not `NAME=value`")
            .hint("start a comment with `#`, and quote a value that has several lines"));
    };
    let value = line.ending(rest.trim_start());
    let entry = match value.text.split_at_checked(1) {
        Some((quote @ ("'" | "\""), _)) => quoted(quote, value, later_lines).ok_or_else(|| {
            Diagnostic::error("the quote that opens this value does not close at the end of a line")
                .hint(
                    "close it; if the value holds this kind of quote, use the other kind around it",
                )
        })?,
        _ => bare(line.ending(rest)),
    };
    Ok((name.trim().to_owned(), entry))
}

fn bare(rest: Line) -> Entry {
    let comment = [" #", "\t#"].iter().filter_map(|opening| rest.text.find(opening)).min();
    let padded = rest.text[..comment.unwrap_or(rest.text.len())].trim_end_matches([' ', '\t']);
    let (value, end) = (padded.trim_start_matches([' ', '\t']), rest.start + padded.len());
    Entry { value: Secret::new(value), span: end - value.len()..end }
}

fn quoted<'a>(
    quote: &str,
    opening: Line<'a>,
    later_lines: &mut impl Iterator<Item = Line<'a>>,
) -> Option<Entry> {
    let closes = |line: &str, at: usize| {
        let rest = &line[at + 1..];
        rest.is_empty() || (rest.starts_with([' ', '\t']) && is_blank(rest))
    };
    let ending_at = |line: Line, end: usize, earlier: &str| Entry {
        value: Secret::new([earlier, &line.text[..end]].concat()),
        span: opening.start..line.start + end + 1,
    };
    let first = opening.ending(&opening.text[1..]);
    if first.text.contains(quote) {
        let (end, _) = first.text.match_indices(quote).find(|(at, _)| closes(first.text, *at))?;
        return Some(ending_at(first, end, ""));
    }
    // Here only the first quote may close it, so that an unclosed value cannot swallow the next.
    let mut value = first.text.to_owned();
    for line in later_lines {
        value.push('\n');
        match line.text.find(quote) {
            Some(end) => return closes(line.text, end).then(|| ending_at(line, end, &value)),
            None => value += line.text,
        }
    }
    None
}
