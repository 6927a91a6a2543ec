//! The names that strata fills into a v1 project's own files as it copies them.
//!
//! strata's early releases fill `${NAME}` and `$NAME`, and its later ones run the file through
//! Jinja. Only the plain forms are filled here, and all other text stays the tool's own.

use std::borrow::Cow;
use std::collections::HashMap;

use indexmap::IndexMap;

use crate::{Declared, Diagnostic, Node, NodeKind, Place, Store};

const PREFIX: &str = "STRATA_";
const PROVIDER_KEYS: [&str; 6] =
    ["type", "region", "version", "engine", "location", "organization"];

/// Each name with its text. `None` is a value that the documents alone do not give.
#[derive(Debug, Default)]
pub struct Placeholders(HashMap<String, Option<String>>);

impl Placeholders {
    pub(crate) fn new(
        platform: &Node,
        variables: &IndexMap<String, Declared>,
        features: &IndexMap<String, Declared>,
    ) -> Self {
        let mut all = HashMap::new();
        let mut add = |name: String, value: Option<&Node>| {
            if let Some(text) = value.and_then(Node::spelling) {
                let name = name.to_uppercase().replace('-', "_");
                all.insert(format!("{PREFIX}{name}"), Some(text.to_owned()));
            }
        };
        for kind in ["deployment", "workspace"] {
            add(format!("{kind}_name"), platform.get(kind).and_then(|named| named.get("name")));
        }
        for (_, provider) in platform.members_at("providers") {
            let name = provider.str_at("provider").unwrap_or_default();
            for key in PROVIDER_KEYS {
                add(format!("provider_{name}_{key}"), provider.get(key));
            }
        }
        for (kind, entries) in [("variables", variables), ("features", features)] {
            all.extend(
                entries
                    .iter()
                    .map(|(key, entry)| (format!("{kind}.{key}"), as_jinja_prints(entry))),
            );
        }
        Self(all)
    }

    /// v2 has none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// A file's contents with its placeholders filled. One that needs more of Jinja is an error.
    pub fn fill<'a>(&self, file: &str, bytes: &'a [u8]) -> Result<Cow<'a, [u8]>, Diagnostic> {
        let text = if self.is_empty() { "" } else { str::from_utf8(bytes).unwrap_or_default() };
        let starts = [PREFIX, "variables.", "features."].map(|start| text.match_indices(start));
        let mut starts: Vec<_> = starts.into_iter().flatten().map(|(start, _)| start).collect();
        starts.sort_unstable();

        let (mut filled, mut copied) = (String::new(), 0);
        for start in starts {
            let (before, name) = (&text[..start], leading_name(&text[start..]));
            let is_whole = start >= copied && !before.ends_with(|c| is_in_name(c) || c == '.');
            let Some(value) = self.0.get(name).filter(|_| is_whole) else { continue };
            let after = &text[start + name.len()..];
            match (marks(before, name, after), value) {
                (Some((opening, closing)), Some(value)) => {
                    filled.extend([&text[copied..start - opening], value]);
                    copied = start + name.len() + closing;
                }
                _ if is_in_jinja(before) => return Err(refusal(name, file, before)),
                _ => {}
            }
        }
        Ok(if copied == 0 { bytes.into() } else { (filled + &text[copied..]).into_bytes().into() })
    }
}

fn as_jinja_prints(entry: &Declared) -> Option<String> {
    let Store::Constant(value) = &entry.store else { return None };
    match value.kind {
        NodeKind::Bool(flag) => Some(if flag { "True" } else { "False" }.to_owned()),
        _ => value.spelling().map(str::to_owned),
    }
}

fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// `STRATA_NAME`, or `KIND.KEY`.
fn leading_name(text: &str) -> &str {
    let key = if text.starts_with(PREFIX) { 0 } else { text.find('.').unwrap_or_default() + 1 };
    &text[..text[key..].find(|c| !is_in_name(c)).map_or(text.len(), |end| key + end)]
}

/// The lengths of the marks around a name, if they are those of a plain placeholder.
fn marks(before: &str, name: &str, after: &str) -> Option<(usize, usize)> {
    let outside = before.trim_end_matches(' ').strip_suffix("{{");
    if let Some((head, tail)) = outside.zip(after.trim_start_matches(' ').strip_prefix("}}")) {
        return Some((before.len() - head.len(), after.len() - tail.len()));
    }
    let (head, marks) = match before.strip_suffix("${") {
        Some(head) if after.starts_with('}') => (head, (2, 1)),
        _ => (before.strip_suffix('$')?, (1, 0)),
    };
    (name.starts_with(PREFIX) && !head.ends_with('$')).then_some(marks)
}

/// Whether the last line of this text leaves a `{{` or a `{%` open.
fn is_in_jinja(before: &str) -> bool {
    let line = before.rsplit('\n').next().unwrap_or_default();
    [("{{", "}}"), ("{%", "%}")].iter().any(|(open, close)| line.rfind(open) > line.rfind(close))
}

fn refusal(name: &str, file: &str, before: &str) -> Diagnostic {
    let line = before.matches('\n').count() + 1;
    Diagnostic::error(format!("strata would fill `{name}` in here with Jinja, which is not run"))
        .at(&Place::on_line(file, line))
        .hint(format!("write just `{{{{ {name} }}}}` for a constant, or have the tool take the value as a variable"))
}
