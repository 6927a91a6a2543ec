//! OPA's globs, translated to regular expressions. regorus treats them as globs of file paths.

use anyhow::{Context, Result, bail, ensure};
use regex::{escape, regex};
use regorus::Value;

use super::{re2, text};

const SPECIAL: [char; 7] = ['*', '?', '\\', '[', ']', '{', '}'];

pub fn is_match(args: &[Value]) -> Result<Value> {
    let (glob, delimiters, subject) = (text(&args[0])?, delimiters(&args[1])?, text(&args[2])?);
    // OPA lets the literal ends of such a glob overlap, so that `a/**/z` matches `a/z`.
    let anything = if delimiters.is_empty() && !glob.contains("**") { "*" } else { "**" };
    if let Some((start, end)) = glob.split_once(anything)
        && !start.contains(SPECIAL)
        && !end.contains(SPECIAL)
    {
        return Ok((subject.starts_with(start) && subject.ends_with(end)).into());
    }
    Ok(re2::cached(&translate(glob, &delimiters)?)?.is_match(subject).into())
}

pub fn quote_meta(args: &[Value]) -> Result<Value> {
    let mut quoted = String::new();
    for character in text(&args[0])?.chars() {
        if SPECIAL.contains(&character) {
            quoted.push('\\');
        }
        quoted.push(character);
    }
    Ok(quoted.into())
}

/// `null` means none, and an empty array means a dot.
fn delimiters(argument: &Value) -> Result<String> {
    match argument {
        Value::Null => Ok(String::new()),
        Value::Array(items) if items.is_empty() => Ok(".".to_owned()),
        Value::Array(items) => items
            .iter()
            .map(|item| text(item)?.parse::<char>().context("a delimiter must be one character"))
            .collect(),
        _ => bail!("expected an array of delimiters, or null"),
    }
}

fn translate(glob: &str, delimiters: &str) -> Result<String> {
    let one = if delimiters.is_empty() { ".".into() } else { format!("[^{}]", escape(delimiters)) };
    let mut pattern = String::new();
    let mut open_braces = 0;
    for token in regex!(r"(?s)\*\*|\[(?:\\.|[^\\\]])*\]|\\.|.").find_iter(glob) {
        match token.as_str() {
            "**" => pattern += ".*",
            "*" => pattern += &format!("{one}*"),
            "?" => pattern += &one,
            "{" => {
                open_braces += 1;
                pattern += "(?:";
            }
            "," if open_braces > 0 => pattern += "|",
            "}" if open_braces > 0 => {
                open_braces -= 1;
                pattern += ")";
            }
            "[" | "\\" => bail!("`{glob}` is unfinished"),
            class if class.starts_with('[') => pattern += &translate_class(class)?,
            literal => pattern += &translate_literal(literal),
        }
    }
    ensure!(open_braces == 0, "`{glob}` is unfinished");
    Ok(format!("(?s)^{pattern}$"))
}

/// A class is either one range or a list, in which `-` is a character like any other.
fn translate_class(class: &str) -> Result<String> {
    let inside = &class[1..class.len() - 1];
    let (negation, members) = inside.strip_prefix('!').map_or(("", inside), |rest| ("^", rest));
    let members = match members.chars().collect::<Vec<_>>()[..] {
        [low, '-', high] => format!("{}-{}", re2::literal(low), re2::literal(high)),
        [] | [_, '-', ..] => bail!("`{class}` is neither one range nor a list"),
        _ => translate_literal(members),
    };
    Ok(format!("[{negation}{members}]"))
}

fn translate_literal(escaped: &str) -> String {
    escape(&regex!(r"(?s)\\(.)").replace_all(escaped, "$1"))
}
