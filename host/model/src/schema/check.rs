//! Holding a tree against a shape. What is wrong is reported and left out, so that loading can go
//! on and find the rest.

use std::collections::HashMap;

use indexmap::IndexMap;

use super::common::{EXCLUSIVE, META, PARALLEL};
use super::{Key, Shape, spec_of};
use crate::document::{Document, Found, Kind, Version};
use crate::tokens::{self, ReadValue, Tokens};
use crate::{Diagnostic, Diagnostics, Node, NodeKind, nearest};

/// `stores` are those that are defined as a command.
pub fn check_document(found: &Found, stores: &[&str], read_value: ReadValue) -> Document {
    let Found { api_version, version, kind, root, .. } = found;
    let mut problems = Diagnostics::default();
    let mut checker = Checker {
        version: *version,
        read_value: Some(read_value),
        stores,
        is_private: false,
        problems: &mut problems,
    };
    let keys = [
        super::key("apiVersion", Shape::Any),
        super::key("kind", Shape::Any),
        super::required("meta", META),
        super::key("spec", spec_of(*kind, *version)),
    ];
    let checked = checker.record(&keys, root, "the document");
    let part = |key| checked.as_ref().and_then(|root| root.get(key)).cloned();
    let spec = part("spec").unwrap_or_else(|| Node::empty_map(&found.place));
    if root.get("spec").is_none_or(Node::is_null) && part("spec").is_none() {
        // A spec that is left out is empty, and may so lack a required key.
        checker.check(&spec_of(*kind, *version), &spec, "`spec`");
    }
    let meta = part("meta").unwrap_or_else(|| Node::empty_map(&found.place));
    check_annotations(*kind, &meta, &mut problems);
    Document {
        api_version,
        version: *version,
        kind: *kind,
        name: found.name.clone(),
        place: found.place.clone(),
        start: root.place.clone(),
        meta,
        spec,
        problems,
    }
}

/// For a tree that is no document, and so has no tokens. `what` is how a message refers to it.
pub fn check_tree(
    what: &str,
    shape: &Shape,
    root: &Node,
    problems: &mut Diagnostics,
) -> Option<Node> {
    Checker { version: Version::V2, read_value: None, stores: &[], is_private: false, problems }
        .check(shape, root, what)
}

fn check_annotations(kind: Kind, meta: &Node, problems: &mut Diagnostics) {
    let known = [(Kind::Environment, EXCLUSIVE), (Kind::Deployment, PARALLEL)];
    for (name, value) in
        meta.members_at("annotations").filter(|(name, _)| name.starts_with("cofferdam/"))
    {
        let error = if !known.contains(&(kind, name)) {
            Diagnostic::error(format!("the annotation `{name}` means nothing on this {kind}")).hint(
                format!(
                    "there are `{EXCLUSIVE}` for an environment and `{PARALLEL}` for a deployment"
                ),
            )
        } else if !matches!(value.spelling(), Some("true" | "false")) {
            Diagnostic::error(format!("`{name}` must be `\"true\"` or `\"false\"`"))
        } else {
            continue;
        };
        problems.add(error.at(&value.place));
    }
}

struct Checker<'a> {
    version: Version,
    /// `None` where text has no tokens at all.
    read_value: Option<ReadValue<'a>>,
    stores: &'a [&'a str],
    is_private: bool,
    problems: &'a mut Diagnostics,
}

impl Checker<'_> {
    /// `what` is how a message refers to the node.
    fn check(&mut self, shape: &Shape, node: &Node, what: &str) -> Option<Node> {
        let checked = match (shape, &node.kind) {
            (Shape::Any, _) | (Shape::Flag, NodeKind::Bool(_)) => Some(node.clone()),
            (Shape::Data(tokens), _) => Some(self.with_tokens(node, *tokens)),
            (Shape::Scalar(tokens), _) => node.spelling().map(|_| self.with_tokens(node, *tokens)),
            (Shape::Text, _) => node
                .spelling()
                .map(|text| self.with_tokens(&Node::text(text, &node.place), Tokens::Literal)),
            (Shape::Name | Shape::Folder, _) => {
                node.spelling().map(|name| self.name(shape, name, node))
            }
            (Shape::OneOf(words), _) if node.spelling().is_some() => {
                return self.word(words, node, what);
            }
            (Shape::Store(known), _) if node.spelling().is_some() => {
                let defined = self.stores.iter().filter(|store| !known.contains(store));
                let words: Vec<_> = known.iter().chain(defined).copied().collect();
                return self.word(&words, node, what);
            }
            (Shape::Count(least, most), NodeKind::Number(spelling)) => spelling
                .parse()
                .is_ok_and(|count| (*least..=*most).contains(&count))
                .then(|| node.clone()),
            (Shape::List(item), NodeKind::List(_)) => {
                Some(Node::list(self.items(item, node, what), &node.place))
            }
            (Shape::ListBy(key, item), NodeKind::List(_)) => {
                let items = self.items(item, node, what);
                Some(Node::list(self.distinct(items, key, what), &node.place))
            }
            (Shape::Map(shape), NodeKind::Map(_)) => Some(self.map(shape, node)),
            (Shape::Record(keys), NodeKind::Map(_)) => return self.record(keys, node, what),
            (Shape::Either(shapes), _) => match shapes.iter().find(|shape| shape.has_form_of(node))
            {
                Some(shape) => return self.check(shape, node, what),
                None => None,
            },
            (Shape::Private(shape), _) => {
                self.is_private = true;
                let checked = self.check(shape, node, what);
                self.is_private = false;
                return checked;
            }
            _ => None,
        };
        if checked.is_none() {
            let found = match (shape, &node.kind) {
                (Shape::Count(..), NodeKind::Number(_)) => String::new(),
                (_, kind) => format!(", not {}", kind.described()),
            };
            self.problems.add(
                Diagnostic::error(format!("{what} must be {}{found}", shape.described()))
                    .at(&node.place),
            );
        }
        checked
    }

    fn with_tokens(&mut self, node: &Node, allowed: Tokens) -> Node {
        let Some(read_value) = self.read_value.filter(|_| may_have_token(node)) else {
            return node.clone();
        };
        match &node.kind {
            NodeKind::Text(text) => {
                let parsed =
                    tokens::parse(text, self.version, allowed, read_value).map_err(|error| {
                        let discreet = Diagnostic::error(
                            "this secret's entry holds a `${` that is not a valid `${value:}`",
                        )
                        .hint("write `$${` for a literal `${`");
                        if self.is_private { discreet } else { error }.at(&node.place)
                    });
                self.problems
                    .take(parsed)
                    .map_or_else(|| node.clone(), |kind| Node::new(kind, &node.place))
            }
            NodeKind::List(items) => {
                Node::list(items.iter().map(|item| self.with_tokens(item, allowed)), &node.place)
            }
            _ => Node::map(
                node.members().map(|(key, member)| (key, self.with_tokens(member, allowed))),
                &node.place,
            ),
        }
    }

    fn name(&mut self, shape: &Shape, name: &str, node: &Node) -> Node {
        let (may_start, rule): (fn(&char) -> bool, _) = match shape {
            Shape::Name => {
                (char::is_ascii_lowercase, "`a-z`, `0-9`, `_` and `-`, starting with a letter")
            }
            _ => (
                char::is_ascii_alphanumeric,
                "letters, digits, `_` and `-`, starting with a letter or digit",
            ),
        };
        let is_valid = name.len() <= 64
            && name.starts_with(|c| may_start(&c))
            && name.chars().all(|c| may_start(&c) || c.is_ascii_digit() || c == '_' || c == '-');
        if !is_valid {
            let error = Diagnostic::error(format!("`{name}` is not a valid name")).at(&node.place);
            self.problems.add(error.hint(format!("use up to 64 of {rule}")));
        }
        Node::text(name, &node.place)
    }

    /// A misspelt word is reported, and then taken for the one that it most likely meant.
    fn word(&mut self, words: &[&str], node: &Node, what: &str) -> Option<Node> {
        let word = node.spelling()?;
        if !words.contains(&word) {
            let shown = if self.is_private { "this".to_owned() } else { format!("`{word}`") };
            let error = Diagnostic::error(format!("{what} cannot be {shown}")).at(&node.place);
            self.problems.add(error.suggest(word, words.iter().copied()));
        }
        nearest(word, words.iter().copied()).map(|word| Node::text(word, &node.place))
    }

    fn items(&mut self, shape: &Shape, list: &Node, what: &str) -> Vec<Node> {
        let what = format!("an item of {what}");
        list.items().iter().filter_map(|item| self.check(shape, item, &what)).collect()
    }

    fn distinct(&mut self, mut items: Vec<Node>, key: &str, what: &str) -> Vec<Node> {
        let mut lines = HashMap::new();
        items.retain(|item| {
            let Some(name) = item.get(key).unwrap_or(item).as_str() else { return true };
            let Some(first) = lines.insert(name.to_owned(), item.place.line) else { return true };
            let message =
                format!("{what} has `{name}` on both line {first} and line {}", item.place.line);
            self.problems.add(Diagnostic::error(message).at(&item.place).hint("keep one of them"));
            false
        });
        items
    }

    fn map(&mut self, shape: &Shape, map: &Node) -> Node {
        if let Shape::Data(tokens) = shape {
            return self.with_tokens(map, *tokens);
        }
        // A name with no text after it is more likely a slip than a way to leave it out.
        let present =
            map.members().filter(|(_, member)| !member.is_null() || matches!(shape, Shape::Text));
        Node::map(
            present.filter_map(|(key, member)| {
                Some((key, self.check(shape, member, &format!("`{key}`"))?))
            }),
            &map.place,
        )
    }

    fn record(&mut self, all_keys: &[Key], map: &Node, what: &str) -> Option<Node> {
        let version = self.version;
        let keys = all_keys.iter().filter(|key| key.is_in(version));
        let mut members = IndexMap::new();
        for (name, member) in map.members() {
            let known = keys.clone().find(|key| key.name == name);
            let Some(key) =
                known.or_else(|| self.unknown_key(name, member, map, keys.clone(), all_keys))
            else {
                continue;
            };
            if !member.is_null() || matches!(key.shape, Shape::Data(_)) {
                members
                    .insert(key.name, self.check(&key.shape, member, &format!("`{}`", key.name)));
            }
        }
        let mut required = keys.filter(|key| key.is_required);
        for key in required.clone().filter(|key| !members.contains_key(key.name)) {
            let error = Diagnostic::error(format!("{what} lacks the key `{}`", key.name));
            let hint = format!("add `{}`, which is {}", key.name, key.shape.described());
            self.problems.add(error.at(&map.place).hint(hint));
        }
        let members = members.into_iter().filter_map(|(name, member)| Some((name, member?)));
        // An entry that still has its name is kept, so that references to it are not reported too.
        Some(Node::map(members, &map.place))
            .filter(|record| required.next().is_none_or(|first| record.get(first.name).is_some()))
    }

    /// Reports a key, and gives the one that it most likely meant if the map lacks that one.
    fn unknown_key<'k>(
        &mut self,
        name: &str,
        member: &Node,
        map: &Node,
        mut keys: impl Iterator<Item = &'k Key> + Clone,
        all_keys: &[Key],
    ) -> Option<&'k Key> {
        let names = keys.clone().map(|key| key.name);
        let meant = nearest(name, names.clone());
        let message = match (all_keys.iter().any(|key| key.name == name), self.version) {
            (true, Version::V1) => format!("`{name}` is a key of v2, but this document is v1"),
            (true, Version::V2) => format!("`{name}` is a key of v1, but this document is v2"),
            // An unquoted comma turns the rest of a password into a key.
            (false, _) if self.is_private => "unknown key in a secret's entry".to_owned(),
            (false, _) => format!("unknown key `{name}`"),
        };
        self.problems.add(Diagnostic::error(message).at(&member.place).suggest(name, names));
        keys.find(|key| {
            Some(key.name) == meant && map.get(key.name).is_none() && key.shape.has_form_of(member)
        })
    }
}

fn may_have_token(node: &Node) -> bool {
    node.as_str().is_some_and(|text| text.contains("${")) || node.children().any(may_have_token)
}
