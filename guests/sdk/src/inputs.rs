//! What the operator's documents say about this stage. `wit/inputs.wit` lists the pointers.

use serde::de::DeserializeOwned;

use crate::{Error, Optional, Result, Value, host, pointer};

pub fn get(pointer: &str) -> Result<Value> {
    host::get(pointer)
}

/// A map's keys or a list's indices, without resolving what they hold. A missing input has none.
pub fn keys(pointer: &str) -> Result<Vec<String>> {
    Ok(host::keys(pointer).optional()?.unwrap_or_default())
}

/// The pointer to each member of a map or list.
pub fn children(parent: &str) -> Result<Vec<String>> {
    Ok(keys(parent)?.iter().map(|key| pointer::child(parent, key)).collect())
}

/// Whether two inputs, secrets included, read the same as text.
pub fn same(first: &str, second: &str) -> Result<bool> {
    host::same(first, second)
}

/// Has part of one of the operator's arguments masked from now on.
pub fn mask_argument(text: &str) -> Result {
    host::mask_argument(text)
}

/// An input that may not hold a secret, as a Rust type. A missing one reads as null.
pub fn parse<T: DeserializeOwned>(pointer: &str) -> Result<T> {
    let invalid = |message| Error::invalid(message).at_input(pointer);
    let name = pointer.rsplit('/').next().unwrap_or_default();
    let value = get(pointer).optional()?.unwrap_or_default();
    let plain =
        value.to_plain().ok_or_else(|| invalid(format!("`{name}` cannot hold a secret")))?;
    serde_json::from_str(&plain.to_json()).map_err(|error| invalid(format!("`{name}`: {error}")))
}

/// An input without the members that this stage cannot have, such as one that names the stage's
/// own output. For handing over a whole tree of which a tool uses only part.
pub fn available(pointer: &str) -> Result<Option<Value>> {
    match get(pointer) {
        Err(Error::Unavailable(_)) => {}
        other => return other.map(Some),
    }
    let keys = keys(pointer)?;
    // A list with a gap would shift its items, so it goes whole or not at all.
    if keys.iter().enumerate().all(|(index, key)| *key == index.to_string()) {
        return Ok(None);
    }
    let mut members = Vec::new();
    for key in keys {
        members.extend(available(&pointer::child(pointer, &key))?.map(|value| (key, value)));
    }
    Ok(Some(Value::map(members)))
}
