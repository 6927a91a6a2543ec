//! Keeps a secret that the host does not know out of the plan.
//!
//! A diff shows what a file holds now. That may be a secret's earlier value, or one that another
//! checkout has applied since, and the host can mask neither.

use cofferdam_sdk::{Result, log, memo};

use crate::transcript::Transcript;

/// Set once the hosts have been given any secret from this folder.
const EVER_APPLIED: &str = "had-secrets";

pub fn may_show_secrets(has_secrets: bool) -> bool {
    has_secrets || memo::get(EVER_APPLIED).is_some()
}

/// Before a run that may change the hosts.
pub fn note_secrets(has_secrets: bool) -> Result {
    if has_secrets { memo::set(EVER_APPLIED, "yes") } else { Ok(()) }
}

pub fn show_without_old_lines(transcript: &Transcript) {
    for line in transcript.text.lines() {
        let is_removed = line.starts_with('-') && !line.starts_with("--- before");
        log::info(if is_removed { "-(not shown, as it may hold an earlier secret)" } else { line });
    }
}
