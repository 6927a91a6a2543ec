//! Compose's `${KEY}`, in all its forms.

use cofferdam_sdk::{Error, Result, Value};

use crate::tree;

const ESCAPE: &str = "write `$$` for a literal `$`";
const MAX_DEPTH: usize = 20;

pub struct Interpolator<'a> {
    /// Gives text or a secret.
    pub look_up: &'a dyn Fn(&str) -> Result<Option<Value>>,
    pub bare: Bare,
}

/// When `$KEY` counts, without braces.
#[derive(Clone, Copy, PartialEq)]
pub enum Bare {
    Always,
    /// Otherwise it stays as it is: it is more likely part of a password, or for a shell.
    IfSet,
}

impl Interpolator<'_> {
    /// Text, or a secret. What is filled in is not searched again.
    pub fn fill(&self, text: &str) -> Result<Value> {
        self.fill_below(text, 0)
    }

    fn fill_below(&self, text: &str, depth: usize) -> Result<Value> {
        let (mut pieces, mut rest) = (Vec::new(), text);
        while let Some((before, after)) = rest.split_once('$') {
            let (piece, length) = match after.chars().next() {
                Some('$') => ("$".into(), 1),
                Some('{') => {
                    let end = closing_brace(after).ok_or_else(malformed)?;
                    (self.braced(&after[1..end], depth)?, end + 1)
                }
                _ => match leading_name(after) {
                    "" => ("$".into(), 0),
                    name if self.bare == Bare::IfSet && (self.look_up)(name)?.is_none() => {
                        ("$".into(), 0)
                    }
                    name => (self.braced(name, depth)?, name.len()),
                },
            };
            pieces.extend([before.into(), piece]);
            rest = &after[length..];
        }
        pieces.push(rest.into());
        Ok(tree::concat(&pieces))
    }

    fn braced(&self, body: &str, depth: usize) -> Result<Value> {
        let name = leading_name(body);
        if name.is_empty() || depth > MAX_DEPTH {
            return Err(malformed());
        }
        let modifier = &body[name.len()..];
        let value = (self.look_up)(name)?;
        let (modifier, value) = match modifier.strip_prefix(':').filter(|it| !it.is_empty()) {
            Some(rest) => (rest, value.filter(|it| it.as_str() != Some(""))),
            None => (modifier, value),
        };
        let unset = |message| {
            let hint = format!(
                "declare it as a variable, feature or secret, write `${{{name}:-default}}`, or {ESCAPE}"
            );
            Err(Error::invalid(message).hint(hint))
        };
        match (modifier.split_at_checked(1), value) {
            (Some(("-", other)), None) | (Some(("+", other)), Some(_)) => {
                self.fill_below(other, depth + 1)
            }
            (Some(("+", _)), None) => Ok("".into()),
            (Some(("-" | "?", _)), Some(value)) => Ok(value),
            (Some(("?", reason)), None) => unset(format!("`{name}` has no value: {reason}")),
            (_, Some(value)) if modifier.is_empty() => Ok(value),
            (_, None) if modifier.is_empty() => unset(format!("`{name}` is not set")),
            _ => Err(malformed()),
        }
    }
}

fn malformed() -> Error {
    Error::invalid("`${` does not start `${KEY}`, `${KEY:-default}` or another of Compose's forms")
        .hint(ESCAPE)
}

fn leading_name(text: &str) -> &str {
    let end = text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len());
    if text.starts_with(|c: char| c.is_ascii_digit()) { "" } else { &text[..end] }
}

/// Where the brace that starts `text` closes.
fn closing_brace(text: &str) -> Option<usize> {
    let mut open = 0;
    text.bytes().position(|byte| {
        open += i32::from(byte == b'{') - i32::from(byte == b'}');
        open == 0
    })
}

/// `KEY=value` at its first `=` that is outside `${...}`.
pub fn split_entry(entry: &str) -> Option<(&str, &str)> {
    let is_outside = |key: &str| key.matches("${").count() <= key.matches('}').count();
    let (at, _) = entry.match_indices('=').find(|(at, _)| is_outside(&entry[..*at]))?;
    Some((&entry[..at], &entry[at + 1..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn filled(text: &str) -> String {
        let look_up = |name: &str| {
            Ok([("A", "a$B"), ("EMPTY", "")].iter().find(|it| it.0 == name).map(|it| it.1.into()))
        };
        match (Interpolator { look_up: &look_up, bare: Bare::Always }).fill(text) {
            Ok(value) => tree::text(&value, ""),
            Err(error) => format!("error: {}", error.problem().unwrap().message),
        }
    }

    #[test]
    fn every_form_is_filled() {
        for (text, expected) in [
            ("$A/${A}", "a$B/a$B"),
            ("$$A $${A} 5$ $1 $é $", "$A ${A} 5$ $1 $é $"),
            ("${NO:-d} ${NO-d} ${EMPTY:-d} ${EMPTY-d}.", "d d d ."),
            ("${A:+x} ${EMPTY+x} ${EMPTY:+x}${NO+x}.", "x x ."),
            ("${NO:-${NEITHER:-{$A}}}", "{a$B}"),
            ("${A:-$NO} ${A:?why}${EMPTY?why}", "a$B a$B"),
            ("${EMPTY:?say why}", "error: `EMPTY` has no value: say why"),
            ("$NO", "error: `NO` is not set"),
        ] {
            assert_eq!(filled(text), expected, "{text}");
        }
    }

    #[test]
    fn other_forms_are_refused() {
        let deep = "${NO:-".repeat(100) + &"}".repeat(100);
        for text in ["${", "${}", "${A", "${A:}", "${A/x}", "${Aé}", "${1}", "${var:A}", &deep] {
            assert!(filled(text).contains("does not start"), "{text}");
        }
    }
}
