//! CIDR ranges, as Go reads them.

use std::net::IpAddr;

use anyhow::{Result, ensure};
use regorus::Value;

use super::{original, text};

pub fn cidr_contains(args: &[Value]) -> Result<Value> {
    original("net.cidr_contains", &[unmapped(text(&args[0])?)?, unmapped(text(&args[1])?)?])
}

/// regorus allows a sign before the prefix length.
pub fn cidr_is_valid(args: &[Value]) -> Result<Value> {
    match text(&args[0]) {
        Ok(cidr) if !cidr.contains(['+', '-']) => original("net.cidr_is_valid", args),
        _ => Ok(false.into()),
    }
}

/// To Go, `::ffff:10.0.0.1` is `10.0.0.1`.
fn unmapped(address_or_cidr: &str) -> Result<Value> {
    let Some((address, length)) = address_or_cidr.split_once('/') else {
        return Ok(address_or_cidr.parse::<IpAddr>()?.to_canonical().to_string().into());
    };
    let address: IpAddr = address.parse()?;
    if address == address.to_canonical() {
        return Ok(address_or_cidr.into());
    }
    let length: u8 = length.parse()?;
    ensure!(length >= 96, "`{address_or_cidr}` mixes IPv4 and IPv6");
    Ok(format!("{}/{}", address.to_canonical(), length - 96).into())
}
