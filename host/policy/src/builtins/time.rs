//! Dates, as Go parses and adds them.

use anyhow::{Result, ensure};
use regex::regex;
use regorus::Value;

use super::{array, integer, original, text};

/// A day that a month lacks runs over into the next: a month after 31 January is in March.
pub fn add_date(args: &[Value]) -> Result<Value> {
    let add = |time: Value, years: i64, months: i64, days: i64| {
        original("time.add_date", &[time, years.into(), months.into(), days.into()])
    };
    let time = Value::from(integer(&args[0])?);
    let days_into_month = integer(&original("time.date", &args[..1])?[2])? - 1;
    let month_start = add(time, 0, 0, -days_into_month)?;
    let month_start = add(month_start, integer(&args[1])?, integer(&args[2])?, 0)?;
    add(month_start, 0, 0, integer(&args[3])?.saturating_add(days_into_month))
}

/// OPA reads both clocks in the first time's zone. regorus misses a change to summer time between
/// them, so it is given each clock's reading as a time in UTC.
pub fn diff(args: &[Value]) -> Result<Value> {
    let zone = text(&args[0][1]).unwrap_or("UTC");
    let reading = |time: &Value| {
        // Fails for a malformed time or an unknown zone.
        original("time.date", std::slice::from_ref(time))?;
        let instant = if time.as_array().is_ok() { &time[0] } else { time };
        let layout = "2006-01-02T15:04:05";
        let clock =
            original("time.format", &[array([instant.clone(), zone.into(), layout.into()])])?;
        original("time.parse_ns", &[layout.into(), clock])
    };
    original("time.diff", &[reading(&args[0])?, reading(&args[1])?])
}

/// regorus also takes a space for the `T`, lower case and leap seconds.
pub fn parse_rfc3339(args: &[Value]) -> Result<Value> {
    let time = text(&args[0])?;
    ensure!(regex!("^.{10}T..:..:[0-5][^z]+$").is_match(time), "`{time}` is not an RFC 3339 time");
    original("time.parse_rfc3339_ns", args)
}

/// Takes only the layouts that regorus reads as Go does. They disagree on zone names, two-digit
/// years, padding and leap seconds.
pub fn parse(args: &[Value]) -> Result<Value> {
    let (layout, time) = (text(&args[0])?, text(&args[1])?);
    if matches!(layout, "RFC3339" | "RFC3339Nano" | "2006-01-02T15:04:05Z07:00") {
        return parse_rfc3339(&args[1..]);
    }
    ensure!(
        regex!("^(2006|01|02|15|04|05|[-/.: TZ])+$").is_match(layout),
        "a layout must be RFC3339, or be made of 2006, 01, 02, 15, 04, 05 and separators"
    );
    let shape = |text| regex!("[0-9]").replace_all(text, "0");
    let is_leap_second = layout.find("05").and_then(|at| time.get(at..at + 2)) == Some("60");
    ensure!(shape(layout) == shape(time) && !is_leap_second, "`{time}` does not fit `{layout}`");
    original("time.parse_ns", args)
}
