//! A value from the documents, which remembers where it was written.

use std::convert::Infallible;
use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use cofferdam_value::Plain;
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
    /// For another deployment's, `stage` is `DEPLOYMENT/STAGE`.
    Output {
        stage: String,
        key: String,
    },
}

impl Token {
    /// What it names: an entry's key, or an output's.
    pub fn key(&self) -> &str {
        match self {
            Self::Variable(key) | Self::Feature(key) | Self::Secret(key) => key,
            Self::Output { key, .. } => key,
        }
    }
}

/// As it is written in a document.
impl fmt::Display for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Variable(key) => write!(f, "${{var:{key}}}"),
            Self::Feature(key) => write!(f, "${{feature:{key}}}"),
            Self::Secret(key) => write!(f, "${{secret:{key}}}"),
            Self::Output { stage, key } => write!(f, "${{output:{stage}.{key}}}"),
        }
    }
}

/// Thousands of files may set one value, and dropping that history by recursion would overflow
/// the stack.
impl Drop for Node {
    fn drop(&mut self) {
        while let Some(mut earlier) = self.replaced.take().and_then(Arc::into_inner) {
            self.replaced = earlier.replaced.take();
        }
    }
}

impl NodeKind {
    /// What it is, for a message that must not show the value.
    pub(crate) fn described(&self) -> &'static str {
        match self {
            Self::Null => "`null`",
            Self::Bool(_) => "a boolean",
            Self::Number(_) => "a number",
            Self::Text(_) => "text",
            Self::Template(_) => "text with a token",
            Self::List(_) => "a list",
            Self::Map(_) => "a map",
        }
    }
}

impl Node {
    pub fn new(kind: NodeKind, place: &Place) -> Self {
        Self { kind, place: place.clone(), replaced: None }
    }

    pub fn text(text: impl Into<String>, place: &Place) -> Self {
        Self::new(NodeKind::Text(text.into()), place)
    }

    pub fn list(items: impl IntoIterator<Item = Self>, place: &Place) -> Self {
        Self::new(NodeKind::List(Arc::new(items.into_iter().collect())), place)
    }

    pub fn map<K: Into<String>>(
        members: impl IntoIterator<Item = (K, Self)>,
        place: &Place,
    ) -> Self {
        let members = members.into_iter().map(|(key, node)| (key.into(), node));
        Self::new(NodeKind::Map(Arc::new(members.collect())), place)
    }

    pub fn empty_map(place: &Place) -> Self {
        Self::new(NodeKind::Map(Arc::default()), place)
    }

    /// The node itself, unless it holds a token or is not text.
    pub fn as_str(&self) -> Option<&str> {
        match &self.kind {
            NodeKind::Text(text) => Some(text),
            _ => None,
        }
    }

    /// The items of a list. Anything else has none.
    pub fn items(&self) -> &[Self] {
        match &self.kind {
            NodeKind::List(items) => items,
            _ => &[],
        }
    }

    /// The members of a map. Anything else has none.
    pub fn members(&self) -> impl Iterator<Item = (&str, &Self)> {
        let map = match &self.kind {
            NodeKind::Map(map) => Some(map.iter()),
            _ => None,
        };
        map.into_iter().flatten().map(|(key, node)| (key.as_str(), node))
    }

    /// A map's member by key, or a list's item by index.
    pub fn get(&self, key: &str) -> Option<&Self> {
        match &self.kind {
            NodeKind::Map(map) => map.get(key),
            NodeKind::List(items) => items.get(key.parse::<usize>().ok()?),
            _ => None,
        }
    }

    /// What is at a path of keys, written with dots.
    pub fn at(&self, path: &str) -> Option<&Self> {
        path.split('.').try_fold(self, |node, key| node.get(key))
    }

    pub fn str_at(&self, path: &str) -> Option<&str> {
        self.at(path)?.as_str()
    }

    pub fn items_at(&self, path: &str) -> &[Self] {
        self.at(path).map_or(&[], Self::items)
    }

    pub fn members_at(&self, path: &str) -> impl Iterator<Item = (&str, &Self)> + use<'_> {
        self.at(path).into_iter().flat_map(Self::members)
    }

    pub(crate) fn flag_at(&self, path: &str) -> Option<bool> {
        match self.at(path)?.kind {
            NodeKind::Bool(flag) => Some(flag),
            _ => None,
        }
    }

    pub(crate) fn number_at<T: FromStr>(&self, path: &str) -> Option<T> {
        self.at(path)?.spelling()?.parse().ok()
    }

    /// Sets a member of a map.
    pub fn set(&mut self, key: &str, member: Self) {
        if let NodeKind::Map(map) = &mut self.kind {
            Arc::make_mut(map).insert(key.to_owned(), member);
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.kind, NodeKind::Null)
    }

    pub fn is_map(&self) -> bool {
        matches!(self.kind, NodeKind::Map(_))
    }

    /// A scalar without tokens, as it is spelt.
    pub fn spelling(&self) -> Option<&str> {
        match &self.kind {
            NodeKind::Bool(flag) => Some(if *flag { "true" } else { "false" }),
            NodeKind::Number(text) | NodeKind::Text(text) => Some(text),
            _ => None,
        }
    }

    /// The token, if the node is one token and nothing else.
    pub fn whole_token(&self) -> Option<&Token> {
        match &self.kind {
            NodeKind::Template(parts) if let [Part::Token(token)] = &parts[..] => Some(token),
            _ => None,
        }
    }

    /// A scalar as text, whatever it is spelt as or its token gives.
    pub fn to_text(&self) -> Self {
        match (self.spelling(), self.whole_token()) {
            (Some(text), _) => Self::text(text, &self.place),
            (_, Some(token)) => {
                let parts = vec![Part::Token(token.clone()), Part::Text(String::new())];
                Self::new(NodeKind::Template(parts), &self.place)
            }
            _ => self.clone(),
        }
    }

    /// Whether it is a token among other text or tokens.
    pub fn joins_token(&self) -> bool {
        let NodeKind::Template(parts) = &self.kind else { return false };
        parts.iter().filter(|part| !matches!(part, Part::Text(text) if text.is_empty())).count() > 1
    }

    /// The tree with the tokens that `is_kept` rejects turned into the text that they are written as.
    pub(crate) fn keeping_tokens(&self, is_kept: fn(&Token) -> bool) -> Self {
        let keep = |node: &Self| node.keeping_tokens(is_kept);
        match &self.kind {
            NodeKind::List(items) => Self::list(items.iter().map(keep), &self.place),
            NodeKind::Map(map) => {
                Self::map(map.iter().map(|(key, it)| (key, keep(it))), &self.place)
            }
            _ if self.tokens().iter().all(|(token, _)| is_kept(token)) => self.clone(),
            _ => Self::text(self.as_written().to_text(), &self.place),
        }
    }

    /// A map's members or a list's items.
    pub(crate) fn children(&self) -> impl Iterator<Item = &Self> {
        self.items().iter().chain(self.members().map(|(_, member)| member))
    }

    /// Every token in the tree, with where it is.
    pub fn tokens(&self) -> Vec<(&Token, &Place)> {
        let NodeKind::Template(parts) = &self.kind else {
            return self.children().flat_map(Self::tokens).collect();
        };
        let tokens = parts.iter().filter_map(|part| match part {
            Part::Token(token) => Some((token, &self.place)),
            Part::Text(_) => None,
        });
        tokens.collect()
    }

    /// The value with its tokens as they were written.
    pub fn as_written(&self) -> Plain {
        let Ok(value) = self.resolve::<Infallible>(&mut |token, _| Ok(token.to_string().into()));
        value.masked()
    }

    /// The value with its tokens filled by `look_up`. A token that is a whole value keeps its
    /// type. Any other template gives text, which is a secret if any part of it is.
    pub fn resolve<E>(
        &self,
        look_up: &mut impl FnMut(&Token, &Self) -> Result<Value, E>,
    ) -> Result<Value, E> {
        if let Some(token) = self.whole_token() {
            return look_up(token, self);
        }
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
                            let value = look_up(token, self)?;
                            is_secret |= value.has_secret();
                            if !value.is_null() {
                                text += &crate::Secret::expose_all(&value).to_text();
                            }
                        }
                    }
                }
                if is_secret { Value::Secret(crate::Secret::new(text)) } else { Value::Text(text) }
            }
            NodeKind::List(items) => Value::List(
                items.iter().map(|item| item.resolve(look_up)).collect::<Result<_, _>>()?,
            ),
            NodeKind::Map(map) => Value::Map(
                map.iter()
                    .map(|(key, node)| Ok((key.clone(), node.resolve(look_up)?)))
                    .collect::<Result<_, _>>()?,
            ),
        })
    }
}
