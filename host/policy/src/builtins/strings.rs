//! String built-ins, as Go's `strings` package has them.

use anyhow::{Result, ensure};
use regex::{Captures, escape};
use regorus::Value;

use super::{integer, original, re2, text};

/// Go maps one character to one, whatever surrounds it.
pub fn lower(args: &[Value]) -> Result<Value> {
    let characters = text(&args[0])?.chars();
    Ok(characters
        .filter_map(|character| character.to_lowercase().next())
        .collect::<String>()
        .into())
}

/// Go maps one character to one, so `ß` stays as it is.
pub fn upper(args: &[Value]) -> Result<Value> {
    let capital = |character: char| match character {
        // Rust spells these capitals with two letters, though Unicode has one.
        'ᾀ'..='ᾇ' | 'ᾐ'..='ᾗ' | 'ᾠ'..='ᾧ' => char::from_u32(u32::from(character) + 8),
        'ᾳ' | 'ῃ' | 'ῳ' => char::from_u32(u32::from(character) + 9),
        _ if character.to_uppercase().len() > 1 => Some(character),
        _ => character.to_uppercase().next(),
    };
    Ok(text(&args[0])?.chars().filter_map(capital).collect::<String>().into())
}

/// `indexof` and `indexof_n`.
pub fn search(name: &str, args: &[Value]) -> Result<Value> {
    ensure!(!text(&args[1])?.is_empty(), "the text to search for is empty");
    original(name, args)
}

/// regorus gives an empty string for an offset or a length that is no integer.
pub fn substring(args: &[Value]) -> Result<Value> {
    original("substring", &[args[0].clone(), integer(&args[1])?.into(), integer(&args[2])?.into()])
}

/// Replaces in one pass, so that no replacement is itself replaced. The key that sorts first wins.
pub fn replace_n(args: &[Value]) -> Result<Value> {
    let (replacements, subject) = (&args[0], text(&args[1])?);
    let mut alternatives = Vec::new();
    for (old, new) in replacements.as_object()?.iter_sorted() {
        ensure!(text(new).is_ok() && !text(old)?.is_empty(), "cannot replace {old} with {new}");
        alternatives.push(escape(text(old)?));
    }
    if alternatives.is_empty() {
        return Ok(subject.into());
    }
    let replace = |old: &Captures| text(&replacements[&old[0]]).unwrap_or_default();
    Ok(re2::cached(&alternatives.join("|"))?.replace_all(subject, replace).as_ref().into())
}
