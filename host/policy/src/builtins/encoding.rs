//! Base64 and JSON, as Go reads and writes them.

use anyhow::Result;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
use base64::{Engine, alphabet};
use regorus::Value;
use serde::de::IgnoredAny;

use super::{original, text};

pub fn base64_decode(args: &[Value]) -> Result<Value> {
    let config = GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true);
    let encoded = text(&args[0])?.replace(['\r', '\n'], "");
    let bytes = GeneralPurpose::new(&alphabet::STANDARD, config).decode(encoded)?;
    Ok(String::from_utf8_lossy(&bytes).as_ref().into())
}

pub fn base64_is_valid(args: &[Value]) -> Result<Value> {
    Ok(base64_decode(args).is_ok().into())
}

/// Checks the syntax alone. If a document that `json.unmarshal` cannot hold counted as invalid, a
/// rule that asks first would skip it.
pub fn json_is_valid(args: &[Value]) -> Result<Value> {
    let is_valid = |json| serde_json::from_str::<IgnoredAny>(json).is_ok();
    Ok(text(&args[0]).is_ok_and(is_valid).into())
}

/// Go escapes the characters that are unsafe in HTML.
pub fn json_marshal(args: &[Value]) -> Result<Value> {
    let mut json = text(&original("json.marshal", args)?)?.to_owned();
    for unsafe_in_html in ['<', '>', '&', '\u{2028}', '\u{2029}'] {
        json = json.replace(unsafe_in_html, &format!("\\u{:04x}", u32::from(unsafe_in_html)));
    }
    Ok(json.into())
}
