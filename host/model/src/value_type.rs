//! The types that a variable can declare, and the one that every feature has.

use cofferdam_value::Plain;

use crate::yaml;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ValueType {
    Text,
    Number,
    Bool,
    List,
    Map,
    /// A flag, or a word that is clearly on or off.
    Feature,
}

impl ValueType {
    pub(crate) const NAMES: &[&str] = &["string", "number", "bool", "list", "map", "object"];

    pub(crate) fn named(name: &str) -> Option<Self> {
        let types = [Self::Text, Self::Number, Self::Bool, Self::List, Self::Map, Self::Map];
        Self::NAMES.iter().position(|known| *known == name).map(|index| types[index])
    }

    pub(crate) fn described(self) -> &'static str {
        match self {
            Self::Text => "text",
            Self::Number => "a number",
            Self::Bool => "`true` or `false`",
            Self::Feature => "`true`, `yes`, `on` or `1`, or else `false`, `no` or `0`",
            Self::List => "a list",
            Self::Map => "a map",
        }
    }

    /// The value as this type, if it is one or is text that spells one.
    pub(crate) fn apply(self, value: Plain) -> Option<Plain> {
        match (self, value) {
            (_, value @ Plain::Null)
            | (Self::Text, value @ Plain::Text(_))
            | (Self::Number, value @ Plain::Number(_))
            | (Self::Bool | Self::Feature, value @ Plain::Bool(_))
            | (Self::List, value @ Plain::List(_))
            | (Self::Map, value @ Plain::Map(_)) => Some(value),
            (Self::Text, value @ (Plain::Number(_) | Plain::Bool(_))) => {
                Some(value.to_text().into())
            }
            (Self::Number, Plain::Text(text)) => {
                yaml::is_number(&text).then_some(Plain::Number(text))
            }
            (Self::Bool, Plain::Text(text)) => text.to_lowercase().parse().ok().map(Plain::Bool),
            (Self::Feature, Plain::Text(text) | Plain::Number(text)) => {
                switch(&text).map(Plain::Bool)
            }
            (Self::List | Self::Map, Plain::Text(json)) => {
                let parsed = Plain::from_json(&json).ok()?;
                matches!((self, &parsed), (Self::List, Plain::List(_)) | (Self::Map, Plain::Map(_)))
                    .then_some(parsed)
            }
            _ => None,
        }
    }
}

/// `off` is refused with the unclear words: strata builds it as true, so either reading would
/// silently change somebody's deploy.
fn switch(word: &str) -> Option<bool> {
    match word.trim().to_lowercase().as_str() {
        "true" | "yes" | "on" | "1" => Some(true),
        "false" | "no" | "0" | "" => Some(false),
        _ => None,
    }
}
