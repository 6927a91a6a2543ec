//! Reading and writing JSON without respelling its numbers.

use indexmap::IndexMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};
use serde_json::value::RawValue;

use crate::{Plain, Value};

/// How deeply a value may nest.
pub const MAX_DEPTH: usize = 100;

/// Whether `text` is spelt as JSON spells a number.
pub fn is_number(text: &str) -> bool {
    text.starts_with(|c: char| c == '-' || c.is_ascii_digit())
        && text.ends_with(|c: char| c.is_ascii_digit())
        && serde_json::from_str::<&RawValue>(text).is_ok()
}

impl<S> Value<S> {
    pub fn from_json(json: &str) -> Result<Self, serde_json::Error> {
        Self::from_raw(serde_json::from_str(json)?, 0)
    }

    // Only a raw value shows how a number was spelt, so each level is read as raw children.
    fn from_raw(raw: &RawValue, depth: usize) -> Result<Self, serde_json::Error> {
        if depth > MAX_DEPTH {
            return Err(de::Error::custom(format!("nested more than {MAX_DEPTH} deep")));
        }
        let text = raw.get();
        Ok(match text.as_bytes().first() {
            Some(b'{') => Self::Map(
                serde_json::from_str::<IndexMap<String, &RawValue>>(text)?
                    .into_iter()
                    .map(|(key, raw)| Ok((key, Self::from_raw(raw, depth + 1)?)))
                    .collect::<Result<_, serde_json::Error>>()?,
            ),
            Some(b'[') => Self::List(
                serde_json::from_str::<Vec<&RawValue>>(text)?
                    .into_iter()
                    .map(|raw| Self::from_raw(raw, depth + 1))
                    .collect::<Result<_, _>>()?,
            ),
            Some(b'"') => Self::Text(serde_json::from_str(text)?),
            Some(b't') => Self::Bool(true),
            Some(b'f') => Self::Bool(false),
            Some(b'n') => Self::Null,
            _ => Self::Number(text.to_owned()),
        })
    }
}

impl Plain {
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("numbers are spelt as JSON")
    }

    pub fn to_json_pretty(&self) -> String {
        serde_json::to_string_pretty(self).expect("numbers are spelt as JSON") + "\n"
    }
}

/// Only for `serde_json`, which alone understands the raw values that carry numbers.
impl Serialize for Plain {
    fn serialize<W: Serializer>(&self, writer: W) -> Result<W::Ok, W::Error> {
        match self {
            Self::Null => writer.serialize_unit(),
            Self::Bool(flag) => writer.serialize_bool(*flag),
            Self::Number(spelling) => serde_json::from_str::<&RawValue>(spelling)
                .map_err(ser::Error::custom)?
                .serialize(writer),
            Self::Text(text) => writer.serialize_str(text),
            Self::Secret(never) => match *never {},
            Self::List(items) => items.serialize(writer),
            Self::Map(map) => map.serialize(writer),
        }
    }
}

impl<'de> Deserialize<'de> for Plain {
    fn deserialize<R: Deserializer<'de>>(reader: R) -> Result<Self, R::Error> {
        Self::from_raw(&Box::<RawValue>::deserialize(reader)?, 0).map_err(de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_keep_their_spelling() {
        let json = r#"{"z":[1.10,9007199254740993,1E3,-0],"a":"1.10"}"#;
        assert_eq!(Plain::from_json(json).unwrap().to_json(), json);
    }

    #[test]
    fn only_json_spellings_are_numbers() {
        assert!(["0", "-1.10", "1e3"].into_iter().all(is_number));
        assert!(!["007", "+1", ".5", "1.", "0x1F", "1 ", "1 2", ""].into_iter().any(is_number));
    }

    #[test]
    fn deep_nesting_is_refused() {
        let json = "[".repeat(5000) + &"]".repeat(5000);
        assert!(Plain::from_json(&json).unwrap_err().to_string().contains("nested"));
    }
}
