//! The tree of values that crosses the sandbox boundary.
//!
//! It is JSON with two differences: a number keeps its spelling, and a leaf may be a secret. The
//! host's secret holds bytes and a guest's holds a handle, so the tree is generic over it.

mod escape;
mod json;
pub mod pointer;

pub use escape::Escape;
pub use indexmap::IndexMap;
pub use json::{MAX_DEPTH, is_number};

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Value<S> {
    #[default]
    Null,
    Bool(bool),
    /// Spelt as its author spelt it, which is always a JSON number.
    Number(String),
    Text(String),
    Secret(S),
    List(Vec<Value<S>>),
    Map(Map<S>),
}

pub type Map<S> = IndexMap<String, Value<S>>;

/// A value that holds no secret, and so can be printed and stored.
pub type Plain = Value<NoSecret>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NoSecret {}

impl<S> Value<S> {
    pub fn map<K: Into<String>>(members: impl IntoIterator<Item = (K, Self)>) -> Self {
        Self::Map(members.into_iter().map(|(key, value)| (key.into(), value)).collect())
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    /// The items of a list. Anything else has none.
    pub fn items(&self) -> &[Self] {
        match self {
            Self::List(items) => items,
            _ => &[],
        }
    }

    /// The members of a map. Anything else has none.
    pub fn members(&self) -> impl Iterator<Item = (&str, &Self)> {
        let map = match self {
            Self::Map(map) => Some(map),
            _ => None,
        };
        map.into_iter().flatten().map(|(key, value)| (key.as_str(), value))
    }

    /// A map's member by key, or a list's item by index.
    pub fn get(&self, key: &str) -> Option<&Self> {
        match self {
            Self::Map(map) => map.get(key),
            Self::List(items) => items.get(key.parse::<usize>().ok()?),
            _ => None,
        }
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Self> {
        match self {
            Self::Map(map) => map.get_mut(key),
            Self::List(items) => items.get_mut(key.parse::<usize>().ok()?),
            _ => None,
        }
    }

    pub fn at(&self, pointer: &str) -> Option<&Self> {
        pointer::segments(pointer)?.iter().try_fold(self, |value, key| value.get(key))
    }

    pub fn at_mut(&mut self, pointer: &str) -> Option<&mut Self> {
        pointer::segments(pointer)?.iter().try_fold(self, |value, key| value.get_mut(key))
    }

    pub fn has_secret(&self) -> bool {
        match self {
            Self::Secret(_) => true,
            Self::List(items) => items.iter().any(Self::has_secret),
            Self::Map(map) => map.values().any(Self::has_secret),
            _ => false,
        }
    }

    /// Copies the tree with something else in each secret's place. `replace` is given the keys
    /// that lead to the secret.
    pub fn replace_secrets<T>(
        &self,
        mut replace: impl FnMut(&[String], &S) -> Value<T>,
    ) -> Value<T> {
        self.replace_below(&mut Vec::new(), &mut replace)
    }

    fn replace_below<T>(
        &self,
        path: &mut Vec<String>,
        replace: &mut impl FnMut(&[String], &S) -> Value<T>,
    ) -> Value<T> {
        if let Self::Secret(secret) = self {
            return replace(path, secret);
        }
        let mut child = |key: String, value: &Self| {
            path.push(key);
            let replaced = value.replace_below(path, replace);
            path.pop();
            replaced
        };
        match self {
            Self::Null | Self::Secret(_) => Value::Null,
            Self::Bool(flag) => Value::Bool(*flag),
            Self::Number(spelling) => Value::Number(spelling.clone()),
            Self::Text(text) => Value::Text(text.clone()),
            Self::List(items) => {
                items.iter().enumerate().map(|(i, item)| child(i.to_string(), item)).collect()
            }
            Self::Map(map) => {
                Value::map(map.iter().map(|(key, value)| (key.clone(), child(key.clone(), value))))
            }
        }
    }

    /// The same value, unless it holds a secret.
    pub fn to_plain(&self) -> Option<Plain> {
        (!self.has_secret()).then(|| self.replace_secrets(|_, _| Value::Null))
    }

    /// The value as it may be shown.
    pub fn masked(&self) -> Plain {
        self.replace_secrets(|_, _| MASK.into())
    }

    /// Takes the secrets out, to travel beside the JSON with a pointer to where each belongs.
    pub fn split<T>(&self, mut send: impl FnMut(&S) -> T) -> (String, Vec<(String, T)>) {
        let mut secrets = Vec::new();
        let plain: Plain = self.replace_secrets(|path, secret| {
            secrets.push((pointer::from_segments(path), send(secret)));
            Value::Null
        });
        (plain.to_json(), secrets)
    }

    /// The reverse of [`split`](Self::split).
    pub fn assemble(
        json: &str,
        secrets: impl IntoIterator<Item = (String, S)>,
    ) -> Result<Self, serde_json::Error> {
        let mut value = Self::from_json(json)?;
        for (pointer, secret) in secrets {
            let Some(slot @ Self::Null) = value.at_mut(&pointer) else {
                return Err(serde::de::Error::custom("a secret's pointer must lead to a `null`"));
            };
            *slot = Self::Secret(secret);
        }
        Ok(value)
    }
}

/// What is shown in a secret's place.
pub const MASK: &str = "***";

impl Plain {
    pub fn widen<S>(&self) -> Value<S> {
        self.replace_secrets(|_, never| match *never {})
    }

    /// The value as an argument or an environment entry: text as it is, anything else as JSON.
    pub fn to_text(&self) -> String {
        self.as_str().map_or_else(|| self.to_json(), str::to_owned)
    }
}

impl<S> From<bool> for Value<S> {
    fn from(flag: bool) -> Self {
        Self::Bool(flag)
    }
}

impl<S> From<u64> for Value<S> {
    fn from(number: u64) -> Self {
        Self::Number(number.to_string())
    }
}

impl<S> From<&str> for Value<S> {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl<S> From<String> for Value<S> {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl<S, T: Into<Value<S>>> From<Option<T>> for Value<S> {
    fn from(option: Option<T>) -> Self {
        option.map_or(Self::Null, Into::into)
    }
}

impl<S, T: Into<Value<S>>> FromIterator<T> for Value<S> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_travel_beside_the_json_and_come_back() {
        let value: Value<u8> = Value::map([
            ("a/b", Value::List(vec![Value::Null, Value::Secret(7)])),
            ("plain", "text".into()),
        ]);
        let (json, secrets) = value.split(|secret| *secret);
        assert_eq!(json, r#"{"a/b":[null,null],"plain":"text"}"#);
        assert_eq!(secrets, [("/a~1b/1".to_owned(), 7)]);
        assert_eq!(Value::assemble(&json, secrets).unwrap(), value);
    }

    #[test]
    fn a_secret_cannot_displace_a_value() {
        assert!(Value::assemble(r#"{"a":1}"#, [("/a".to_owned(), 7)]).is_err());
        assert!(Value::assemble("{}", [("/a".to_owned(), 7)]).is_err());
    }
}
