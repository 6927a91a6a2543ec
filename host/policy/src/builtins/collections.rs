//! `count` and `object.subset`.

use anyhow::{Result, bail};
use regorus::Value;

use super::original;

/// regorus counts a string's UTF-16 units.
pub fn count(args: &[Value]) -> Result<Value> {
    match &args[0] {
        Value::String(text) => Ok(text.chars().count().into()),
        _ => original("count", args),
    }
}

/// An array can hold a set only at the top level, where regorus allows it at any depth.
pub fn subset(args: &[Value]) -> Result<Value> {
    match (&args[0], &args[1]) {
        (Value::Object(whole), Value::Object(part)) => {
            let holds = |(key, inner): (&Value, &Value)| match (whole.get(key), inner) {
                (None, _) | (Some(Value::Array(_)), Value::Set(_)) => false,
                (Some(outer), _) => {
                    outer == inner
                        || matches!(subset(&[outer.clone(), inner.clone()]), Ok(Value::Bool(true)))
                }
            };
            Ok(part.iter().all(holds).into())
        }
        (Value::Array(_), Value::Array(_)) | (Value::Array(_) | Value::Set(_), Value::Set(_)) => {
            original("object.subset", args)
        }
        _ => bail!("expected two objects, two sets, two arrays, or an array and a set"),
    }
}
