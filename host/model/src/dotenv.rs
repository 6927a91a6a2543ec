//! A literal reader of `.env`: nothing is expanded or unescaped, and no message shows a line.

use std::collections::HashMap;

use crate::{Diagnostic, Diagnostics, Place, Secret};

pub const FILE: &str = ".env";

/// Whether `name` can name an environment variable.
pub fn is_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c))
}

/// Of two entries with one name, the later wins.
pub fn parse(text: &str) -> Result<HashMap<String, Secret>, Diagnostics> {
    let (mut entries, mut problems) = (HashMap::new(), Diagnostics::default());
    let mut lines = text.lines().enumerate();
    while let Some((index, line)) = lines.next() {
        if is_blank(line) {
            continue;
        }
        let entry = entry(line, &mut lines.by_ref().map(|(_, line)| line));
        let entry = entry.map_err(|error| error.at(&Place::on_line(FILE, index + 1)));
        entries.extend(problems.take(entry));
    }
    problems.or(entries)
}

fn is_blank(text: &str) -> bool {
    text.trim_start().chars().next().is_none_or(|first| first == '#')
}

fn entry<'a>(
    line: &'a str,
    later_lines: &mut impl Iterator<Item = &'a str>,
) -> Result<(String, Secret), Diagnostic> {
    let line = line.trim_start();
    let line =
        line.strip_prefix("export").filter(|rest| rest.starts_with([' ', '\t'])).unwrap_or(line);
    let Some((name, value)) = line.split_once('=').filter(|(name, _)| is_name(name.trim())) else {
        return Err(Diagnostic::error("this line is not `NAME=value`")
            .hint("start a comment with `#`, and quote a value that has several lines"));
    };
    let value = match value.trim_start().split_at_checked(1) {
        Some((quote @ ("'" | "\""), rest)) => {
            quoted(quote, rest, later_lines).ok_or_else(|| {
                Diagnostic::error(
                    "the quote that opens this value does not close at the end of a line",
                )
                .hint(
                    "close it; if the value holds this kind of quote, use the other kind around it",
                )
            })?
        }
        _ => {
            let comment = [" #", "\t#"].iter().filter_map(|opening| value.find(opening)).min();
            value[..comment.unwrap_or(value.len())].trim_matches([' ', '\t']).to_owned()
        }
    };
    Ok((name.trim().to_owned(), Secret::new(value)))
}

fn quoted<'a>(
    quote: &str,
    first: &'a str,
    later_lines: &mut impl Iterator<Item = &'a str>,
) -> Option<String> {
    let closes = |line: &str, at: usize| {
        let rest = &line[at + 1..];
        rest.is_empty() || (rest.starts_with([' ', '\t']) && is_blank(rest))
    };
    if first.contains(quote) {
        let (end, _) = first.match_indices(quote).find(|(at, _)| closes(first, *at))?;
        return Some(first[..end].to_owned());
    }
    // Here only the first quote may close it, so that an unclosed value cannot swallow the next.
    let mut value = first.to_owned();
    for line in later_lines {
        value.push('\n');
        match line.find(quote) {
            Some(end) => return closes(line, end).then(|| value + &line[..end]),
            None => value += line,
        }
    }
    None
}
