//! Building one map of the inputs from a document's map, with the keys that are always there.

use indexmap::IndexMap;

use super::loader::Loader;
use crate::document::Document;
use crate::{Node, NodeKind, Part, Token, merge};

pub struct Record<'a> {
    from: &'a Node,
    members: IndexMap<&'a str, Node>,
}

impl<'a> Record<'a> {
    pub fn of(from: &'a Node) -> Self {
        Self { from, members: IndexMap::new() }
    }

    /// Starts with every member as it was written.
    pub fn as_written(from: &'a Node) -> Self {
        Self { from, members: from.members().map(|(key, member)| (key, member.clone())).collect() }
    }

    /// Goes on, copying from another map.
    pub fn then(self, from: &'a Node) -> Self {
        Self { from, ..self }
    }

    /// `None` gives `null`.
    pub fn set(mut self, key: &'a str, member: impl Into<Option<Node>>) -> Self {
        let member = member.into().unwrap_or_else(|| Node::new(NodeKind::Null, &self.from.place));
        self.members.insert(key, member);
        self
    }

    pub fn set_some(self, key: &'a str, member: Option<Node>) -> Self {
        if member.is_some() { self.set(key, member) } else { self }
    }

    pub fn text<'t>(self, key: &'a str, text: impl Into<Option<&'t str>>) -> Self {
        let member = text.into().map(|text| Node::text(text, &self.from.place));
        self.set(key, member)
    }

    pub fn list(self, key: &'a str, items: impl IntoIterator<Item = Node>) -> Self {
        let member = Node::list(items, &self.from.place);
        self.set(key, member)
    }

    pub fn map<K: Into<String>>(
        self,
        key: &'a str,
        members: impl IntoIterator<Item = (K, Node)>,
    ) -> Self {
        let member = Node::map(members, &self.from.place);
        self.set(key, member)
    }

    pub fn without(mut self, keys: &[&str]) -> Self {
        self.members.retain(|key, _| !keys.contains(key));
        self
    }

    pub fn copy_or(self, keys: &[&'a str], default: &NodeKind) -> Self {
        keys.iter().fold(self, |record, key| {
            let member = record.from.get(key).cloned();
            let member = member.unwrap_or_else(|| Node::new(default.clone(), &record.from.place));
            record.set(key, member)
        })
    }

    pub fn copy(self, keys: &[&'a str]) -> Self {
        self.copy_or(keys, &NodeKind::Null)
    }

    pub fn copy_maps(self, keys: &[&'a str]) -> Self {
        self.copy_or(keys, &NodeKind::Map(Default::default()))
    }

    pub fn copy_lists(self, keys: &[&'a str]) -> Self {
        self.copy_or(keys, &NodeKind::List(Default::default()))
    }

    /// Leaves out those that are not set.
    pub fn copy_some(self, keys: &[&'a str]) -> Self {
        keys.iter().fold(self, |record, key| {
            let member = record.from.get(key).cloned();
            record.set_some(key, member)
        })
    }

    pub fn extras(self) -> Self {
        self.copy_maps(&["configuration", "custom", "default_tags", "custom_tags"])
    }

    pub fn meta(self, document: &'a Document) -> Self {
        let from = self.from;
        self.set("description", document.meta.at("annotations.description").cloned())
            .then(&document.meta)
            .copy_maps(&["labels"])
            .copy_lists(&["tags"])
            .then(from)
    }

    /// Merges another map's members into those of the same names here.
    pub fn lay(mut self, keys: &[&'a str], over: &Node, merge: fn(&mut Node, &Node)) -> Self {
        for key in keys {
            self.members
                .get_mut(key)
                .zip(over.get(key))
                .into_iter()
                .for_each(|(base, over)| merge(base, over));
        }
        self
    }

    pub fn lay_configuration(self, over: &Node) -> Self {
        self.lay(&["configuration"], over, merge::deep)
    }

    pub fn build(self) -> Node {
        Node::map(self.members, &self.from.place)
    }
}

pub fn number(spelling: &str) -> NodeKind {
    NodeKind::Number(spelling.to_owned())
}

/// What an entry gives in one of `forms`: as its `value`, or in v1 as `var`, `secret` or `feature`.
pub fn value_of(loader: &mut Loader, entry: &Node, forms: &[&'static str]) -> Option<Node> {
    let (form, node) = loader.required_choice(entry, forms)?;
    let token = match form {
        "var" => Token::Variable,
        "secret" => Token::Secret,
        "feature" => Token::Feature,
        _ => return Some(node.clone()),
    };
    Some(Node::new(
        NodeKind::Template(vec![Part::Token(token(node.as_str()?.to_owned()))]),
        &node.place,
    ))
}
