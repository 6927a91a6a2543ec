//! A v1 profile's file of environment variables.
//!
//! It is read as strata reads it, which is not as `.env` is read: a value is the rest of its one
//! line, and a `#` in it starts no comment.

use std::path::Path;

use crate::{Diagnostic, dotenv, text_file};

/// The names and values in order. A file that is not there, as on a fresh checkout, has none.
pub fn read(root: &Path, file: &str) -> Result<Vec<(String, String)>, Diagnostic> {
    let mut variables = Vec::new();
    if !root.join(file).exists() {
        return Ok(variables);
    }
    for (index, line) in text_file::read(root, file)?.lines().map(str::trim).enumerate() {
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        let entry = line.strip_prefix("export ").unwrap_or(line).split_once('=');
        let Some((name, value)) = entry.filter(|(name, _)| dotenv::is_name(name.trim())) else {
            let message = format!("line {} of `{file}` is not `NAME=value`", index + 1);
            return Err(Diagnostic::error(message).hint("a value here has only one line"));
        };
        variables.push((name.trim().to_owned(), unquoted(value.trim()).to_owned()));
    }
    Ok(variables)
}

fn unquoted(value: &str) -> &str {
    let inside = |quote| value.strip_prefix(quote)?.strip_suffix(quote);
    inside('"').or(inside('\'')).unwrap_or(value)
}
