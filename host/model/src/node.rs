//! A value from the documents, which remembers where it was written.

use std::sync::Arc;

use indexmap::IndexMap;

use crate::{Place, Value};

/// Cheap to clone: stages share their deployment's large trees.
#[derive(Clone, Debug)]
pub struct Node {
    pub kind: NodeKind,
    /// For a map's member, where its key is.
    pub place: Place,
    /// What this took the place of in a merge.
    pub replaced: Option<Arc<Node>>,
}

#[derive(Clone, Debug)]
pub enum NodeKind {
    Null,
    Bool(bool),
    /// As it was spelt, which is always a JSON number.
    Number(String),
    Text(String),
    /// Text with at least one token, filled when a stage asks for it.
    Template(Vec<Part>),
    List(Arc<Vec<Node>>),
    Map(Arc<IndexMap<String, Node>>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Part {
    Text(String),
    Token(Token),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Token {
    Variable(String),
    Feature(String),
    Secret(String),
    Output { stage: String, key: String },
}

impl Node {
    /// A map's member by key, or a list's item by index.
    pub fn get(&self, key: &str) -> Option<&Self> {
        match &self.kind {
            NodeKind::Map(map) => map.get(key),
            NodeKind::List(items) => items.get(key.parse::<usize>().ok()?),
            _ => None,
        }
    }

    /// The value with its tokens filled by `look_up`. A template always gives text, and that text
    /// is a secret if any part of it is.
    pub fn resolve<E>(
        &self,
        look_up: &mut impl FnMut(&Token, &Place) -> Result<Value, E>,
    ) -> Result<Value, E> {
        Ok(match &self.kind {
            NodeKind::Null => Value::Null,
            NodeKind::Bool(flag) => Value::Bool(*flag),
            NodeKind::Number(spelling) => Value::Number(spelling.clone()),
            NodeKind::Text(text) => Value::Text(text.clone()),
            NodeKind::Template(parts) => {
                let (mut text, mut is_secret) = (String::new(), false);
                for part in parts {
                    match part {
                        Part::Text(literal) => text += literal,
                        Part::Token(token) => {
                            let value = look_up(token, &self.place)?;
                            is_secret |= value.has_secret();
                            text += &crate::Secret::expose_all(&value).to_text();
                        }
                    }
                }
                if is_secret { Value::Secret(crate::Secret::new(text)) } else { Value::Text(text) }
            }
            NodeKind::List(items) => {
                Value::List(items.iter().map(|item| item.resolve(look_up)).collect::<Result<_, _>>()?)
            }
            NodeKind::Map(map) => Value::Map(
                map.iter()
                    .map(|(key, node)| Ok((key.clone(), node.resolve(look_up)?)))
                    .collect::<Result<_, _>>()?,
            ),
        })
    }
}
