//! Keeping text as text, for tools that expand what they are given.

use crate::Value;

#[derive(Clone, Debug, PartialEq)]
pub enum Escape {
    /// `$` becomes `$$`.
    Dollar,
    /// `{{` becomes `{{"{{"}}`.
    GoTemplate,
    /// The text becomes a map, as the value of this one key.
    Wrap(String),
}

impl<S> Value<S> {
    /// Escapes every piece of text but the keys. Only the host can escape a secret's, so that is
    /// left to `secret`.
    pub fn escape(&self, escape: &Escape, secret: &impl Fn(&S) -> S) -> Self {
        match (self, escape) {
            (Self::Text(text), Escape::Dollar) => text.replace('$', "$$").into(),
            (Self::Text(text), Escape::GoTemplate) => text.replace("{{", r#"{{"{{"}}"#).into(),
            (Self::Text(text), Escape::Wrap(key)) => Self::map([(key, text.as_str().into())]),
            (Self::List(items), _) => items.iter().map(|it| it.escape(escape, secret)).collect(),
            (Self::Map(map), _) => {
                Self::map(map.iter().map(|(key, it)| (key, it.escape(escape, secret))))
            }
            (leaf, _) => leaf.replace_secrets(|_, it| Self::Secret(secret(it))),
        }
    }
}
