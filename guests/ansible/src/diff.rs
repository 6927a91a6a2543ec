//! Keeps a rotated secret out of the plan.
//!
//! A diff shows what a file holds now. If that is a secret's earlier value, the host no longer
//! knows it, and cannot mask it.

use cofferdam_sdk::{Result, Value, log, memo};
use cofferdam_shapes::is_empty;

use crate::transcript::Transcript;

/// The secrets that the hosts have, as far as this machine knows.
const APPLIED: &str = "applied-secrets";
/// Set once the hosts have been given any.
const EVER_APPLIED: &str = "had-secrets";

pub fn may_show_old_secrets(secrets: &Value) -> Result<bool> {
    let has_any = !is_empty(secrets) || memo::get(EVER_APPLIED).is_some();
    Ok(has_any && !memo::matches(APPLIED, secrets)?)
}

/// Before a run that may leave some hosts with the old secrets, and some with the new.
pub fn forget_secrets(secrets: &Value) -> Result {
    if may_show_old_secrets(secrets)? {
        memo::forget(APPLIED)?;
        memo::set(EVER_APPLIED, "yes")?;
    }
    Ok(())
}

pub fn noting_secrets<T>(secrets: &Value, apply: impl FnOnce() -> Result<T>) -> Result<T> {
    if !may_show_old_secrets(secrets)? {
        return apply();
    }
    forget_secrets(secrets)?;
    let applied = apply()?;
    memo::remember(APPLIED, secrets)?;
    Ok(applied)
}

pub fn show_without_old_lines(transcript: &Transcript) {
    for line in transcript.text.lines() {
        let is_removed = line.starts_with('-') && !line.starts_with("--- before");
        log::info(if is_removed { "-(not shown, as it may hold an earlier secret)" } else { line });
    }
}
