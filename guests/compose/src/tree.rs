//! Reading and editing values whose shape Docker has yet to check.

use cofferdam_sdk::{IndexMap, Part, Secret, Value};

/// The text at a pointer, masked; empty if there is none.
pub fn text(value: &Value, pointer: &str) -> String {
    value.at(pointer).filter(|it| !it.is_null()).map(|it| it.masked().to_text()).unwrap_or_default()
}

/// The members of a map, or the items of a list.
pub fn children(value: Option<&mut Value>) -> Vec<&mut Value> {
    match value {
        Some(Value::Map(map)) => map.values_mut().collect(),
        Some(Value::List(items)) => items.iter_mut().collect(),
        _ => Vec::new(),
    }
}

pub fn members(value: Option<&mut Value>) -> impl Iterator<Item = (&String, &mut Value)> {
    let map = match value {
        Some(Value::Map(map)) => Some(map),
        _ => None,
    };
    map.into_iter().flatten()
}

/// Sets a member, making the maps that lead to it. A value of another shape in the way is left for
/// Docker to refuse.
pub fn set(value: &mut Value, keys: &[&str], member: Value) {
    let Some((key, deeper)) = keys.split_first() else { return *value = member };
    if value.is_null() {
        *value = Value::Map(IndexMap::new());
    }
    if let Value::Map(map) = value {
        set(map.entry((*key).to_owned()).or_default(), deeper, member);
    }
}

pub fn take(value: &mut Value, key: &str) -> Option<Value> {
    match value {
        Value::Map(map) => map.shift_remove(key),
        _ => None,
    }
}

/// These scalars as one text, which is a secret if any of them is.
pub fn concat(pieces: &[Value]) -> Value {
    let texts: Vec<_> = pieces.iter().map(|piece| text(piece, "")).collect();
    if !pieces.iter().any(Value::has_secret) {
        return texts.concat().into();
    }
    let parts = pieces.iter().zip(&texts).map(|(piece, text)| match piece {
        Value::Secret(secret) => Part::Secret(secret),
        _ => Part::Text(text),
    });
    Value::Secret(Secret::join(&parts.collect::<Vec<_>>()))
}
