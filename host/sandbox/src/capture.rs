//! Cuts a tool's output down to what the manifest lets its deployer see.

use cofferdam_exec::Masker;
use cofferdam_model::{Secret, Value};
use cofferdam_value::Plain;
use serde_saphyr::DuplicateKeyPolicy;

use crate::manifest::{Capture, CaptureFormat, Keep};
use crate::quotas::{self, CAPTURED_MEMBERS};

/// `None` if the tool wrote nothing.
pub fn read(capture: &Capture, bytes: &[u8], masker: &Masker) -> Result<Option<Value>, String> {
    let text = String::from_utf8_lossy(bytes);
    let text = text.trim_start_matches('\u{feff}');
    let mut whole = match capture.format {
        _ if text.trim().is_empty() => return Ok(None),
        CaptureFormat::Text => return Ok(Some(masker.mask(text).into())),
        _ if quotas::members(text) > CAPTURED_MEMBERS => {
            return Err(format!("it holds more than {CAPTURED_MEMBERS} values"));
        }
        CaptureFormat::Json => Plain::from_json(text).map_err(not_json)?,
        CaptureFormat::JsonLines => Plain::List(
            serde_json::Deserializer::from_str(text)
                .into_iter()
                .collect::<Result<_, _>>()
                .map_err(not_json)?,
        ),
        CaptureFormat::Yaml => yaml_documents(text)?,
    };
    for key in &capture.yaml_in {
        if let Some(member) = whole.get_mut(key) {
            *member = yaml_documents(member.as_str().unwrap_or_default())?;
        }
    }
    let keep = capture.keep.iter().map(|keep| match keep {
        Keep::Always(path) => (keys(path), None),
        Keep::Unless { path, unless } => (keys(path), Some(keys(unless))),
    });
    let hold = capture.hold.as_ref().map(|paths| paths.iter().map(|path| keys(path)).collect());
    let filter = Filter { whole: &whole, keep: keep.collect(), hold, masker };
    Ok(filter.apply(&whole, &mut Vec::new()))
}

fn not_json(error: serde_json::Error) -> String {
    format!("it is not JSON: {error}")
}

fn yaml_documents(text: &str) -> Result<Plain, String> {
    // Any number of documents is fine, but aliases and nesting must not exhaust us.
    let budget = serde_saphyr::budget! {
        max_documents: usize::MAX,
        max_nodes: CAPTURED_MEMBERS,
        max_events: 2 * CAPTURED_MEMBERS,
        max_total_scalar_bytes: cofferdam_exec::CAPTURE_LIMIT,
        enforce_alias_anchor_ratio: false,
    };
    let options = serde_saphyr::options! {
        budget: budget,
        budget_scope: serde_saphyr::budget::EnforcingPolicy::AllContent,
        duplicate_keys: DuplicateKeyPolicy::LastWins,
        strict_booleans: true,
    };
    let documents = serde_saphyr::iter_from_str_with_options::<serde_json::Value>(text, options);
    // The parser's own message would quote the text.
    let documents: Vec<_> = documents.collect::<Result<_, _>>().map_err(|error| {
        format!(
            "it is not YAML, or is too large or deep, at line {}",
            error.location().map_or(0, |it| it.line())
        )
    })?;
    let documents = documents.into_iter().filter(|document| !document.is_null());
    Plain::from_json(&documents.collect::<serde_json::Value>().to_string()).map_err(not_json)
}

type Pattern<'a> = Vec<&'a str>;

fn keys(path: &str) -> Pattern<'_> {
    path.split('.').filter(|key| !key.is_empty()).collect()
}

struct Filter<'a> {
    whole: &'a Plain,
    keep: Vec<(Pattern<'a>, Option<Pattern<'a>>)>,
    hold: Option<Vec<Pattern<'a>>>,
    masker: &'a Masker,
}

impl Filter<'_> {
    fn apply(&self, value: &Plain, path: &mut Vec<String>) -> Option<Value> {
        let agrees = |pattern: &Pattern| {
            pattern.iter().zip(&*path).all(|(want, key)| *want == "*" || want == key)
        };
        let is_here = |pattern: &Pattern| pattern.len() == path.len() && agrees(pattern);
        if self
            .keep
            .iter()
            .any(|(keep, unless)| is_here(keep) && !self.holds(unless.as_ref(), keep, path))
        {
            return Some(seal_known_secrets(value, self.masker));
        }

        let mut patterns = self.keep.iter().map(|(keep, _)| keep).chain(self.hold.iter().flatten());
        let leads_deeper =
            path.is_empty() || patterns.any(|it| it.len() > path.len() && agrees(it));
        let is_held = self.hold.as_ref().is_none_or(|hold| hold.iter().any(is_here));
        let mut child = |key: String, value| {
            path.push(key);
            let filtered = self.apply(value, path);
            path.pop();
            filtered
        };
        match value {
            Plain::Map(members) if leads_deeper => {
                Some(Value::map(members.iter().filter_map(|(key, it)| {
                    Some((self.masker.mask(key), child(key.clone(), it)?))
                })))
            }
            Plain::List(items) if leads_deeper => Some(
                items.iter().enumerate().map(|(index, it)| child(index.to_string(), it)).collect(),
            ),
            _ => is_held.then(|| Value::Secret(Secret::seal(&value.widen()))),
        }
    }

    /// Whether the value at `condition` is set, reading its `*`s as `keep`'s matched `path`.
    fn holds(&self, condition: Option<&Pattern>, keep: &Pattern, path: &[String]) -> bool {
        let Some(condition) = condition else { return false };
        let mut bound =
            keep.iter().zip(path).filter(|(want, _)| **want == "*").map(|(_, key)| key.as_str());
        let found = condition.iter().try_fold(self.whole, |value, key| match *key {
            "*" => value.get(bound.next()?),
            key => value.get(key),
        });
        !matches!(found, None | Some(Plain::Null | Plain::Bool(false)))
    }
}

/// Masking would corrupt a value that is to be passed on, so a part that gives a secret away
/// becomes a secret itself.
pub fn seal_known_secrets(value: &Plain, masker: &Masker) -> Value {
    match value {
        Plain::Text(text) | Plain::Number(text) if masker.reveals(text) => {
            Value::Secret(Secret::seal(&value.widen()))
        }
        Plain::Map(members) if members.keys().any(|key| masker.reveals(key)) => {
            Value::Secret(Secret::seal(&value.widen()))
        }
        Plain::Map(members) => {
            Value::map(members.iter().map(|(key, it)| (key, seal_known_secrets(it, masker))))
        }
        Plain::List(items) => items.iter().map(|item| seal_known_secrets(item, masker)).collect(),
        _ => value.widen(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn seen(capture: &str, output: &str) -> String {
        let masker = Masker::default();
        masker.add("hunter2");
        let capture = serde_saphyr::from_str(capture).unwrap();
        read(&capture, output.as_bytes(), &masker).unwrap().unwrap().masked().to_json()
    }

    #[test]
    fn what_is_not_kept_is_a_secret() {
        let capture =
            "{format: json, keep: ['*.sensitive', {path: '*.value', unless: '*.sensitive'}]}";
        let output = r#"{"a":{"value":1.10,"type":"n"},"b":{"value":{"x":1},"sensitive":true}}"#;
        let expected = r#"{"a":{"value":1.10,"type":"***"},"b":{"value":"***","sensitive":true}}"#;
        assert_eq!(seen(capture, output), expected);
    }

    #[test]
    fn a_hold_list_drops_the_rest() {
        let capture = "{format: json, keep: [items.*.name], hold: [items.*.spec]}";
        let output = r#"{"items":[{"name":"a","spec":{},"status":1}],"other":2}"#;
        assert_eq!(seen(capture, output), r#"{"items":[{"name":"a","spec":"***"}]}"#);
    }

    #[test]
    fn lines_of_json_and_yaml_documents_are_lists() {
        assert_eq!(
            seen("{format: json_lines, keep: ['*.a']}", "{\"a\":1}\n{\"a\":2}"),
            r#"[{"a":1},{"a":2}]"#
        );
        let output = r##"{"text":"---\n# none\n---\nkind: A\ndata: no\n---\nkind: B"}"##;
        let expected = r#"{"text":[{"kind":"A","data":"***"},{"kind":"B"}]}"#;
        assert_eq!(seen("{format: json, yaml_in: [text], keep: [text.*.kind]}", output), expected);
    }

    #[test]
    fn a_known_secret_is_never_kept() {
        let output = r#"{"a":["db://u:hunter2@h","b"],"c":{"hunter2":1}}"#;
        assert_eq!(seen("{format: json, keep: ['*']}", output), r#"{"a":["***","b"],"c":"***"}"#);
        assert_eq!(seen("{format: text}", "is hunter2"), r#""is ***""#);
    }
}
