//! Conversions between numbers and text.

use anyhow::{Context, Result, ensure};
use regex::regex;
use regorus::Value;

use super::{original, text};

/// regorus writes a negative fraction as `-0`.
pub fn format_int(args: &[Value]) -> Result<Value> {
    let digits = original("format_int", args)?;
    Ok(if text(&digits)? == "-0" { "0".into() } else { digits })
}

pub fn to_number(args: &[Value]) -> Result<Value> {
    if let Ok(number) = text(&args[0]) {
        ensure!(number == number.trim(), "a number may not have spaces around it");
    }
    original("to_number", args)
}

/// regorus knows more units than OPA.
pub fn parse_units(args: &[Value]) -> Result<Value> {
    let quantity = text(&args[0])?;
    ensure!(regex!("(?i)[0-9]([kmgtpe]i?)?$").is_match(quantity), "`{quantity}` has no known unit");
    original("units.parse", args)
}

/// OPA drops a fraction of a byte, where regorus rounds it.
pub fn parse_bytes(args: &[Value]) -> Result<Value> {
    let size = text(&args[0])?.to_ascii_uppercase();
    let parts = regex!("^(.*[0-9])(?:([KMGTPE]I?)B?)?$").captures(&size);
    let parts = parts.with_context(|| format!("`{size}` has no known unit"))?;
    let unit = parts.get(2).map_or("", |unit| unit.as_str());
    let bytes = original("units.parse", &[format!("{}{unit}", &parts[1]).into()])?;
    original(if bytes < Value::from(0) { "ceil" } else { "floor" }, &[bytes])
}
