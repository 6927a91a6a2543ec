//! Reads a file in either of Terraform's syntaxes into the JSON one, so that one reader serves both.

use cofferdam_sdk::{Error, IndexMap, Plain, Result, files};
use hcl_edit::expr::{Expression, ObjectKey};
use hcl_edit::structure::Body;

pub struct File {
    pub path: String,
    pub body: Plain,
    text: String,
}

impl File {
    pub fn read(path: &str) -> Result<Self> {
        let text = files::read_text(path)?;
        let unreadable = |reason: String, line: usize| {
            Error::invalid(format!("this file does not parse: {reason}")).at_line(path, line as u32)
        };
        let body = if path.ends_with(".json") {
            let root = Plain::from_json(&text)
                .map_err(|error| unreadable(error.to_string(), error.line()))?;
            as_one_body(root)
        } else {
            let body = hcl_edit::parser::parse_body(&text)
                .map_err(|error| unreadable(error.message().to_owned(), error.location().line()))?;
            lower_body(&body)
        };
        Ok(Self { path: path.to_owned(), body, text })
    }

    /// The first line that has `needle`.
    pub fn line_of(&self, needle: &str) -> u32 {
        self.text.lines().zip(1..).find(|(line, _)| line.contains(needle)).map_or(1, |(_, n)| n)
    }

    pub fn blame(&self, error: Error, needle: &str) -> Error {
        error.at_line(&self.path, self.line_of(needle))
    }
}

/// The bodies of the blocks of one type. JSON may write one block, or a list of them.
pub fn blocks<'a>(body: &'a Plain, kind: &str) -> &'a [Plain] {
    body.get(kind).map_or(&[], one_or_many)
}

/// The same for blocks that have a label.
pub fn labelled<'a>(body: &'a Plain, kind: &str) -> Vec<(&'a str, &'a Plain)> {
    let by_label = blocks(body, kind).iter().flat_map(Plain::members);
    by_label
        .flat_map(|(label, bodies)| one_or_many(bodies).iter().map(move |it| (label, it)))
        .collect()
}

fn one_or_many(value: &Plain) -> &[Plain] {
    match value {
        Plain::List(items) => items,
        one => std::slice::from_ref(one),
    }
}

/// Every string in a body, expressions included, but for prose.
pub fn strings<'a>(value: &'a Plain, found: &mut Vec<&'a str>) {
    found.extend(value.as_str());
    value.items().iter().for_each(|item| strings(item, found));
    let code =
        value.members().filter(|(key, _)| !["description", "error_message", "//"].contains(key));
    code.for_each(|(_, member)| strings(member, found));
}

/// Whether the text has this reference, and not just a longer one.
pub fn mentions(text: &str, reference: &str) -> bool {
    let goes_on = |c: char| c.is_alphanumeric() || c == '_' || c == '-';
    text.split(reference).skip(1).any(|rest| !rest.starts_with(goes_on))
}

/// JSON may write a file as a list of bodies.
fn as_one_body(root: Plain) -> Plain {
    let Plain::List(bodies) = root else { return root };
    let mut by_kind = IndexMap::<_, Vec<_>>::new();
    for (kind, blocks) in bodies.iter().flat_map(Plain::members) {
        by_kind.entry(kind).or_default().extend_from_slice(one_or_many(blocks));
    }
    Plain::map(by_kind.into_iter().map(|(kind, blocks)| (kind, Plain::List(blocks))))
}

fn lower_body(body: &Body) -> Plain {
    let mut members: IndexMap<String, Plain> =
        body.attributes().map(|it| (it.key.as_str().to_owned(), lower(&it.value))).collect();
    for block in body.blocks() {
        let labels = block.labels.iter().rev();
        let nested = labels
            .fold(lower_body(&block.body), |inner, label| Plain::map([(label.as_str(), inner)]));
        let siblings =
            members.entry(block.ident.as_str().to_owned()).or_insert(Plain::List(Vec::new()));
        if let Plain::List(siblings) = siblings {
            siblings.push(nested);
        }
    }
    Plain::Map(members)
}

/// A literal becomes its value, and anything else its source text as a template.
fn lower(expression: &Expression) -> Plain {
    match expression {
        Expression::Null(_) => Plain::Null,
        Expression::Bool(flag) => Plain::Bool(*flag.value()),
        Expression::Number(number) => Plain::Number(number.value().to_string()),
        Expression::String(text) => text.value().as_str().into(),
        Expression::Array(items) => items.iter().map(lower).collect(),
        Expression::Object(members) => Plain::map(members.iter().map(|(key, value)| {
            let key = match key {
                ObjectKey::Ident(name) => name.as_str().to_owned(),
                ObjectKey::Expression(key) => lower(key).to_text(),
            };
            (key, lower(value.expr()))
        })),
        other => format!("${{{}}}", other.to_string().trim()).into(),
    }
}
