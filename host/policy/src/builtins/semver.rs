//! Versions as OPA reads them: with an optional `v`, and leading zeros allowed.

use anyhow::Result;
use regex::regex;
use regorus::Value;

use super::{original, text};

pub fn compare(args: &[Value]) -> Result<Value> {
    let strict = |version| -> Result<Value> {
        let core = regex!(r"^v?0*([0-9]+)\.0*([0-9]+)\.0*([0-9]+)");
        Ok(core.replace(text(version)?, "$1.$2.$3").as_ref().into())
    };
    original("semver.compare", &[strict(&args[0])?, strict(&args[1])?])
}

pub fn is_valid(args: &[Value]) -> Result<Value> {
    let syntax = regex!(
        r"(?x) ^ v? ([0-9]+) \. ([0-9]+) \. ([0-9]+)
        (?: -  (?: [0-9A-Za-z-]+ (?: \.[0-9A-Za-z-]+ )* )? )?
        (?: \+ (?: [0-9A-Za-z-]+ (?: \.[0-9A-Za-z-]+ )* )? )? $"
    );
    let Some(version) = text(&args[0]).ok().and_then(|version| syntax.captures(version)) else {
        return Ok(false.into());
    };
    let (_, numbers) = version.extract::<3>();
    Ok(numbers.iter().all(|number| number.parse::<i64>().is_ok()).into())
}
