//! Lets the host tell whether a stage's state is the one that it was deployed with.

pub use crate::bindings::cofferdam::deployer::state::{Knowledge, Summary};
use crate::host;

pub fn known() -> Knowledge {
    host::known_state()
}

/// The state as the tool finds it now.
pub fn report(found: &Summary) {
    host::report_state(found);
}
