//! The stage's small memory, which lasts between runs until the stage is destroyed.

use crate::{Result, Value, host};

pub fn get(key: &str) -> Option<String> {
    host::memo_get(key)
}

pub fn set(key: &str, text: &str) -> Result {
    host::memo_set(key, Some(text))
}

pub fn forget(key: &str) -> Result {
    host::memo_set(key, None)
}

/// Stores a keyed hash of a payload, which may hold secrets.
pub fn remember(key: &str, payload: &Value) -> Result {
    host::remember(key, payload)
}

/// Whether the payload is the one remembered under this key.
pub fn matches(key: &str, payload: &Value) -> Result<bool> {
    host::matches(key, payload)
}
