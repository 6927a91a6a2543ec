//! YAML 1.2 text into trees that remember their places.
//!
//! No message here holds a value or a tag, since an unquoted password can be mistaken for either.

use std::collections::HashMap;
use std::sync::Arc;

use granit_parser::{ErrorKind, Event, Marker, Parser, ScanError, StrInput, Tag};
use indexmap::IndexMap;

use crate::text_file::MAX_BYTES;
use crate::{Diagnostic, Diagnostics, Node, NodeKind, Place};

/// Leaves room for the levels that the inputs and the deployers put around a value.
const MAX_DEPTH: usize = cofferdam_value::MAX_DEPTH - 20;
/// Keys and values in one file, counting those that an alias repeats.
const MAX_NODES: usize = 400_000;

/// The file's documents.
pub fn parse(file: &str, text: &str) -> Result<Vec<Node>, Diagnostics> {
    let options = granit_parser::options! { emit_comments: false };
    let mut reader = Reader {
        parser: Parser::new_from_str_with_options(text, options),
        file: file.into(),
        text,
        anchors: HashMap::new(),
        spent: Size::default(),
        problems: Diagnostics::default(),
    };
    let documents = reader.documents();
    let documents = reader.problems.take(documents).unwrap_or_default();
    reader.problems.or(documents)
}

/// Whether unquoted text is a number. With a leading zero it is a postcode, a mode or a hash.
pub(crate) fn is_number(text: &str) -> bool {
    let after_zero = text.trim_start_matches('-').strip_prefix('0');
    after_zero.is_none_or(|rest| rest.is_empty() || rest.starts_with('.'))
        && cofferdam_value::is_number(text)
}

fn unquoted(text: &str) -> NodeKind {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => NodeKind::Null,
        "true" | "True" | "TRUE" => NodeKind::Bool(true),
        "false" | "False" | "FALSE" => NodeKind::Bool(false),
        _ if is_number(text) => NodeKind::Number(text.to_owned()),
        _ => NodeKind::Text(text.to_owned()),
    }
}

#[derive(Clone, Copy, Default)]
struct Size {
    nodes: usize,
    bytes: usize,
}

struct Anchored {
    kind: NodeKind,
    size: Size,
}

struct Reader<'a> {
    parser: Parser<'a, StrInput<'a>>,
    file: Arc<str>,
    text: &'a str,
    anchors: HashMap<usize, Anchored>,
    spent: Size,
    /// Those that reading can go on after.
    problems: Diagnostics,
}

impl<'a> Reader<'a> {
    fn documents(&mut self) -> Result<Vec<Node>, Diagnostic> {
        let mut documents = Vec::new();
        loop {
            match self.next()? {
                (Event::StreamEnd { .. }, _) => return Ok(documents),
                (event, place) if event.is_node() => documents.push(self.node(event, &place, 0)?),
                _ => {}
            }
        }
    }

    fn next(&mut self) -> Result<(Event<'a>, Place), Diagnostic> {
        match self.parser.next().expect("reading stops at the stream's end or its first error") {
            Ok((event, span)) => Ok((event, self.place(&span.start))),
            Err(error) => Err(self.syntax_error(&error)),
        }
    }

    fn place(&self, marker: &Marker) -> Place {
        Place {
            file: self.file.clone(),
            line: marker.line() as u32,
            column: marker.col() as u32 + 1,
        }
    }

    fn syntax_error(&self, error: &ScanError) -> Diagnostic {
        let place = self.place(error.marker());
        if let ErrorKind::RecursionLimitExceeded = error.kind() {
            return too_deep(&place);
        }
        let hint = match self.text.lines().position(|line| line.contains('\u{a0}')) {
            _ if self.text.trim_start().starts_with("```") => {
                "remove the Markdown code fence around the text".to_owned()
            }
            Some(index) => {
                format!("line {} has a no-break space, which YAML takes for text", index + 1)
            }
            None => "indent with spaces, and quote text that holds `: ` or starts with a symbol"
                .to_owned(),
        };
        Diagnostic::error(format!("invalid YAML: {}", error.info())).at(&place).hint(hint)
    }

    fn node(&mut self, event: Event<'a>, place: &Place, depth: usize) -> Result<Node, Diagnostic> {
        if depth > MAX_DEPTH {
            return Err(too_deep(place));
        }
        if self.problems.is_full() {
            return Err(Diagnostic::error("with so many errors, the rest is not read").at(place));
        }
        let before = self.spent;
        let bytes = event.scalar().map_or(0, |(text, _)| text.len());
        self.spend(Size { nodes: 1, bytes }, place)?;
        let tag = event.tag().map(Tag::core_suffix);
        let kind = match &event {
            Event::Scalar { value, style, .. } => match tag {
                Some(Some("str")) => NodeKind::Text(value.to_string()),
                None if !style.is_plain() => NodeKind::Text(value.to_string()),
                _ => unquoted(value),
            },
            Event::Alias { anchor_id, .. } => self.alias(*anchor_id, place, depth)?,
            Event::SequenceStart { .. } => self.list(depth + 1)?,
            _ => self.map(depth + 1)?,
        };
        if tag.is_some_and(|name| !tag_fits(name, &kind)) {
            let error = Diagnostic::error("this YAML tag is unknown, or does not fit its value");
            self.problems
                .add(error.at(place).hint("remove it, or quote text that starts with `!`"));
        }
        if let Some(anchor) = event.anchor_id() {
            let size = Size {
                nodes: self.spent.nodes - before.nodes,
                bytes: self.spent.bytes - before.bytes,
            };
            self.anchors.insert(anchor, Anchored { kind: kind.clone(), size });
        }
        Ok(Node::new(kind, place))
    }

    fn spend(&mut self, size: Size, place: &Place) -> Result<(), Diagnostic> {
        self.spent.nodes += size.nodes;
        self.spent.bytes += size.bytes;
        if self.spent.nodes <= MAX_NODES && self.spent.bytes <= MAX_BYTES {
            return Ok(());
        }
        let message = format!(
            "the file holds more than {MAX_NODES} keys and values, or {} MiB of text",
            MAX_BYTES >> 20
        );
        Err(Diagnostic::error(message)
            .at(place)
            .hint("split it up; an alias counts as all that it repeats"))
    }

    fn alias(
        &mut self,
        anchor: usize,
        place: &Place,
        depth: usize,
    ) -> Result<NodeKind, Diagnostic> {
        let Some(Anchored { kind, size }) = self.anchors.get(&anchor) else {
            return Err(Diagnostic::error("this alias is inside the value that it names").at(place));
        };
        let node = Node::new(kind.clone(), place);
        self.spend(*size, place)?;
        if depth + height(&node) > MAX_DEPTH { Err(too_deep(place)) } else { Ok(node.kind.clone()) }
    }

    fn list(&mut self, depth: usize) -> Result<NodeKind, Diagnostic> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd { .. }, _) => return Ok(NodeKind::List(Arc::new(items))),
                (event, place) => items.push(self.node(event, &place, depth)?),
            }
        }
    }

    fn map(&mut self, depth: usize) -> Result<NodeKind, Diagnostic> {
        let mut members = IndexMap::<String, Node>::new();
        let mut bases = Vec::new();
        loop {
            let (event, place) = self.next()?;
            if let Event::MappingEnd { .. } = event {
                break;
            }
            let written = event.scalar().map(|(text, style)| (text.to_owned(), style.is_plain()));
            let key = self.node(event, &place, depth)?;
            let (event, _) = self.next()?;
            let member = self.node(event, &place, depth)?;
            match written.or_else(|| Some((key.spelling()?.to_owned(), false))) {
                Some((key, true)) if key == "<<" => bases.push(member),
                Some((key, _)) => match members.get(&key) {
                    Some(first) => self.problems.add(duplicate(&key, &first.place, &place)),
                    None => drop(members.insert(key, member)),
                },
                None => self.problems.add(
                    Diagnostic::error("a key must be text")
                        .at(&place)
                        .hint("quote text that starts with `{` or `[`"),
                ),
            }
        }
        Ok(NodeKind::Map(Arc::new(self.with_bases(members, &bases))))
    }

    /// Applies `<<`: the map's own members win, and then the first base that has the key.
    fn with_bases(
        &mut self,
        own: IndexMap<String, Node>,
        bases: &[Node],
    ) -> IndexMap<String, Node> {
        let mut members = IndexMap::with_capacity(own.len());
        for base in bases {
            let maps = if let NodeKind::List(maps) = &base.kind {
                maps
            } else {
                std::slice::from_ref(base)
            };
            if !maps.iter().all(Node::is_map) {
                self.problems
                    .add(Diagnostic::error("`<<` takes a map, or a list of maps").at(&base.place));
            }
            for (key, member) in maps.iter().flat_map(Node::members) {
                members.entry(key.to_owned()).or_insert_with(|| member.clone());
            }
        }
        members.extend(own);
        members
    }
}

fn tag_fits(name: Option<&str>, kind: &NodeKind) -> bool {
    matches!(
        (name, kind),
        (Some("null"), NodeKind::Null)
            | (Some("bool"), NodeKind::Bool(_))
            | (Some("int" | "float"), NodeKind::Number(_))
            | (Some("str"), NodeKind::Text(_))
            | (Some("seq"), NodeKind::List(_))
            | (Some("map"), NodeKind::Map(_))
    )
}

fn height(node: &Node) -> usize {
    node.children().map(|child| height(child) + 1).max().unwrap_or(0)
}

fn too_deep(place: &Place) -> Diagnostic {
    Diagnostic::error(format!("values are nested more than {MAX_DEPTH} deep")).at(place)
}

fn duplicate(key: &str, first: &Place, second: &Place) -> Diagnostic {
    Diagnostic::error(format!(
        "the key `{key}` is on both line {} and line {}",
        first.line, second.line
    ))
    .at(second)
    .hint("keep one of them")
}
