//! Moves a service's `env_file`s into its `environment`, since the two modes read them differently.
//!
//! Nothing in one is expanded or unescaped, and no message shows one of its lines.

use cofferdam_sdk::{Error, IndexMap, Result, Value, files};

use super::paths::Paths;
use super::{Values, plain_entry};
use crate::mode::Mode;
use crate::tree;

pub fn inline(service: &mut Value, paths: &Paths, values: &Values, mode: Mode) -> Result {
    let listed = match tree::take(service, "env_file") {
        None | Some(Value::Null) => return Ok(()),
        Some(Value::List(listed)) => listed,
        Some(one) => vec![one],
    };
    let mut environment = IndexMap::new();
    for reference in &listed {
        for (key, text) in read(reference, paths, values)? {
            let value = text.map_or_else(|| values.get(&key), |text| Ok(Some(text.into())))?;
            environment.extend(value.map(|value| (key, plain_entry(&value, mode))));
        }
    }
    if let Some(Value::Map(own)) = tree::take(service, "environment") {
        environment.extend(own);
    }
    tree::set(service, &["environment"], Value::Map(environment));
    Ok(())
}

/// A key without `=` has no text.
type Entries = Vec<(String, Option<String>)>;

fn read(reference: &Value, paths: &Paths, values: &Values) -> Result<Entries> {
    let written = tree::text(reference.get("path").unwrap_or(reference), "");
    let file = paths.in_project(&written)?.ok_or_else(|| {
        paths.refusal(format!("`{written}` is outside the project")).hint("move it in")
    })?;
    // The project's own `.env` is never read. In its place, as of a missing one, is the build's.
    let is_dot_env = [".env", "./.env"].contains(&written.as_str());
    if is_dot_env && (file == ".env" || !files::is_file(&file)?) {
        return Ok(values.plain()?.into_iter().map(|(key, text)| (key, Some(text))).collect());
    }
    if !files::is_file(&file)? {
        let is_required = tree::text(reference, "/required") != "false";
        return if is_required { Err(paths.missing(&written)) } else { Ok(Vec::new()) };
    }
    parse(&files::read_text(&file)?, tree::text(reference, "/format") == "raw").map_err(|line| {
        Error::invalid(format!("line {line} of `{file}` is not `KEY=value`"))
            .hint("start a comment with `#`, and close each quote at the end of a line")
    })
}

/// Fails with the number of the bad line.
fn parse(text: &str, is_raw: bool) -> Result<Entries, usize> {
    let mut entries = Vec::new();
    let mut lines = text.lines().zip(1..);
    while let Some((line, number)) = lines.next() {
        let line = line.trim_start();
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        let line = line.strip_prefix("export ").unwrap_or(line);
        let (key, value) = line.split_once('=').map_or((line, None), |(k, v)| (k, Some(v)));
        let key = key.trim();
        if key.is_empty() || key.contains(char::is_whitespace) {
            return Err(number);
        }
        let value = match value {
            Some(value) if !is_raw => {
                Some(unquote(value, &mut lines.by_ref().map(|it| it.0)).ok_or(number)?)
            }
            value => value.map(str::to_owned),
        };
        entries.push((key.to_owned(), value));
    }
    Ok(entries)
}

fn unquote<'a>(value: &str, later_lines: &mut impl Iterator<Item = &'a str>) -> Option<String> {
    let Some((quote @ ("'" | "\""), rest)) = value.trim_start().split_at_checked(1) else {
        return Some(value.split(" #").next()?.trim().to_owned());
    };
    let mut value = rest.to_owned();
    while !value.contains(quote) {
        value = format!("{value}\n{}", later_lines.next()?);
    }
    let ends_line = |rest: &str| rest.trim().is_empty() || rest.trim_start().starts_with('#');
    let (end, _) = value.match_indices(quote).find(|(at, _)| ends_line(&value[at + 1..]))?;
    Some(value[..end].to_owned())
}

#[cfg(test)]
mod tests {
    use super::parse;

    fn shown(text: &str, is_raw: bool) -> Result<String, usize> {
        let entry = |(key, text): (String, Option<String>)| {
            format!("{key}<{}>", text.unwrap_or("?".into()))
        };
        Ok(parse(text, is_raw)?.into_iter().map(entry).collect())
    }

    #[test]
    fn quotes_and_comments_go_and_nothing_is_expanded() {
        let text = "# note\r\nexport A=$2a$08 # hash\r\nB='it's \"a\" $b #c'\nC=\"x\ny\"\nD\nE=";
        assert_eq!(shown(text, false).unwrap(), "A<$2a$08>B<it's \"a\" $b #c>C<x\ny>D<?>E<>");
        assert_eq!(shown("A='x' #y", true).unwrap(), "A<'x' #y>");
    }

    #[test]
    fn a_bad_line_is_named() {
        assert_eq!(shown("A=1\ntwo words", false), Err(2));
        assert_eq!(shown("A=\"open\nB=\"2\"x", false), Err(1));
    }
}
