//! Reading a YAML 1.2 file with the line of each value, and writing one that any reader takes alike.

use std::collections::HashMap;
use std::rc::Rc;

use cofferdam_sdk::{Error, IndexMap, Plain, Result, files};
use granit_parser::{Event, Parser, StrInput};

const MAX_DEPTH: usize = 50;
/// Counting those that an alias repeats.
const MAX_VALUES: usize = 200_000;

pub struct Node {
    pub line: u32,
    pub kind: Kind,
    /// How many values it holds, and how deeply.
    size: (usize, usize),
}

pub enum Kind {
    Scalar(Plain),
    List(Vec<Rc<Node>>),
    Map(IndexMap<String, Rc<Node>>),
}

pub fn read(file: &str) -> Result<Rc<Node>> {
    let text = files::read_text(file)?;
    let options = granit_parser::options! { emit_comments: false };
    let parser = Parser::new_from_str_with_options(&text, options);
    let mut reader = Reader { parser, file, anchors: HashMap::new() };
    let mut document = None;
    loop {
        match reader.next()? {
            (Event::StreamEnd { .. }, _) => {
                return document.ok_or_else(|| reader.error("this file is empty", 1));
            }
            (event, line) if event.is_node() => match reader.node(&event, line, 0)? {
                node if matches!(node.kind, Kind::Scalar(Plain::Null)) => {}
                node if document.is_none() => document = Some(node),
                _ => return Err(reader.error("a compose file holds one document", line)),
            },
            _ => {}
        }
    }
}

struct Reader<'a> {
    parser: Parser<'a, StrInput<'a>>,
    file: &'a str,
    anchors: HashMap<usize, Rc<Node>>,
}

impl<'a> Reader<'a> {
    fn error(&self, message: impl Into<String>, line: u32) -> Error {
        Error::invalid(message).at_line(self.file, line)
    }

    fn next(&mut self) -> Result<(Event<'a>, u32)> {
        match self.parser.next().expect("reading stops at the stream's end or its first error") {
            Ok((event, span)) => Ok((event, span.start.line() as u32)),
            Err(error) => Err(self
                .error(format!("invalid YAML: {}", error.info()), error.marker().line() as u32)
                .hint(
                    "indent with spaces, and quote text that holds `: ` or starts with a symbol",
                )),
        }
    }

    fn node(&mut self, event: &Event, line: u32, depth: usize) -> Result<Rc<Node>> {
        let too_large = |reader: &Self| {
            let message = format!("more than {MAX_VALUES} values, or nested over {MAX_DEPTH} deep");
            reader.error(message, line).hint("an alias counts as all that it repeats")
        };
        let tag = event.tag().map(|tag| tag.core_suffix());
        let kind = match event {
            _ if depth > MAX_DEPTH => return Err(too_large(self)),
            _ if tag == Some(None) => {
                let error = self.error("this YAML tag is not supported", line);
                return Err(error.hint("remove it, or quote text that starts with `!`"));
            }
            Event::Alias { anchor_id, .. } => {
                let node = self.anchors.get(anchor_id).cloned();
                return node.ok_or_else(|| self.error("this alias is inside what it names", line));
            }
            Event::Scalar { value, style, .. } if style.is_plain() && tag != Some(Some("str")) => {
                Kind::Scalar(unquoted(value))
            }
            Event::Scalar { value, .. } => Kind::Scalar(value.to_string().into()),
            Event::SequenceStart { .. } => Kind::List(self.items(depth + 1)?),
            _ => Kind::Map(self.members(depth + 1)?),
        };
        let children: Vec<_> = match &kind {
            Kind::Scalar(_) => Vec::new(),
            Kind::List(items) => items.iter().collect(),
            Kind::Map(members) => members.values().collect(),
        };
        let size = children.iter().fold((1_usize, 0), |(values, height), child| {
            (values.saturating_add(child.size.0), (child.size.1 + 1).max(height))
        });
        if size.0 > MAX_VALUES || size.1 > MAX_DEPTH {
            return Err(too_large(self));
        }
        let node = Rc::new(Node { line, kind, size });
        self.anchors.extend(event.anchor_id().map(|anchor| (anchor, node.clone())));
        Ok(node)
    }

    fn items(&mut self, depth: usize) -> Result<Vec<Rc<Node>>> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd { .. }, _) => return Ok(items),
                (event, line) => items.push(self.node(&event, line, depth)?),
            }
        }
    }

    /// With `<<`, the map's own members win, and then the first base that has the key.
    fn members(&mut self, depth: usize) -> Result<IndexMap<String, Rc<Node>>> {
        let (mut own, mut inherited) = (IndexMap::new(), IndexMap::new());
        loop {
            let (event, line) = self.next()?;
            if let Event::MappingEnd { .. } = event {
                inherited.extend(own);
                return Ok(inherited);
            }
            let key = match &self.node(&event, line, depth)?.kind {
                Kind::Scalar(key) => key.to_text(),
                _ => return Err(self.error("a key must be text", line)),
            };
            let (event, value_line) = self.next()?;
            let member = self.node(&event, value_line, depth)?;
            if key == "<<" {
                let bases = match &member.kind {
                    Kind::List(bases) => bases,
                    _ => std::slice::from_ref(&member),
                };
                for base in bases {
                    let Kind::Map(base) = &base.kind else {
                        return Err(self.error("`<<` takes a map, or a list of maps", line));
                    };
                    for (key, member) in base {
                        inherited.entry(key.clone()).or_insert_with(|| member.clone());
                    }
                }
            } else if own.insert(key.clone(), member).is_some() {
                return Err(self.error(format!("the key `{key}` is here twice"), line));
            }
        }
    }
}

fn unquoted(text: &str) -> Plain {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Plain::Null,
        "true" | "True" | "TRUE" => true.into(),
        "false" | "False" | "FALSE" => false.into(),
        _ => match Plain::from_json(text) {
            Ok(number @ Plain::Number(_)) => number,
            _ => text.into(),
        },
    }
}

/// Maps as blocks, and all else as JSON.
pub fn write(value: &Plain) -> String {
    let mut text = String::new();
    for (key, member) in value.members() {
        let is_bare = key.starts_with(|c: char| c.is_ascii_alphabetic())
            && key.chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c))
            && !"y n yes no on off true false null"
                .split(' ')
                .any(|it| key.eq_ignore_ascii_case(it));
        text += &if is_bare { key.to_owned() } else { Plain::from(key).to_json() };
        if member.members().next().is_none() {
            text += &format!(": {}\n", member.to_json());
        } else {
            text += ":\n";
            text.extend(write(member).lines().map(|line| format!("  {line}\n")));
        }
    }
    text
}
