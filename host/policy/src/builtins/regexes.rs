//! The `regex` built-ins, with Go's syntax and its rules for splitting and replacing.

use anyhow::Result;
use regex::{Captures, regex};
use regorus::Value;

use super::{array, integer, re2, text};

pub fn is_match(args: &[Value]) -> Result<Value> {
    Ok(re2::compile(text(&args[0])?)?.is_match(text(&args[1])?).into())
}

pub fn find(args: &[Value]) -> Result<Value> {
    let pattern = re2::compile(text(&args[0])?)?;
    let matches = pattern.find_iter(text(&args[1])?).take(limit(&args[2])?);
    Ok(array(matches.map(|found| found.as_str())))
}

pub fn find_submatches(args: &[Value]) -> Result<Value> {
    let pattern = re2::compile(text(&args[0])?)?;
    let matches = pattern.captures_iter(text(&args[1])?).take(limit(&args[2])?);
    Ok(array(
        matches.map(|groups| {
            array(groups.iter().map(|group| group.map_or("", |group| group.as_str())))
        }),
    ))
}

/// An empty match at either end of the subject splits nothing off.
pub fn split(args: &[Value]) -> Result<Value> {
    let (pattern, subject) = (re2::compile(text(&args[0])?)?, text(&args[1])?);
    if subject.is_empty() {
        return Ok(array((!pattern.as_str().is_empty()).then_some("")));
    }
    let mut pieces = Vec::new();
    let mut start = 0;
    for found in pattern.find_iter(subject) {
        if found.end() > 0 && found.start() < subject.len() {
            pieces.push(&subject[start..found.start()]);
            start = found.end();
        }
    }
    pieces.push(&subject[start..]);
    Ok(array(pieces))
}

pub fn replace(args: &[Value]) -> Result<Value> {
    let (subject, pattern, template) = (text(&args[0])?, text(&args[1])?, text(&args[2])?);
    let expand = |groups: &Captures| expand(template, groups);
    Ok(re2::compile(pattern)?.replace_all(subject, expand).as_ref().into())
}

/// Fills in `$1`, `$name` and `${name}`. Go and Rust disagree on what a name may hold.
fn expand(template: &str, groups: &Captures) -> String {
    let references = regex!(r"\$(?:\$|[\pL\d_]+|\{[\pL\d_]+\})");
    let fill = |reference: &Captures| {
        let name = reference[0][1..].trim_matches(['{', '}']);
        let group = match name.parse::<usize>() {
            _ if name == "$" => return "$",
            Ok(index) if index.to_string() == name => groups.get(index),
            _ => groups.name(name),
        };
        group.map_or("", |group| group.as_str())
    };
    references.replace_all(template, fill).into_owned()
}

/// A negative limit means none.
fn limit(argument: &Value) -> Result<usize> {
    Ok(integer(argument)?.try_into().unwrap_or(usize::MAX))
}
