//! Lines for the operator.

use crate::bindings::cofferdam::deployer::log::Level;
use crate::host;

/// Shown with `-v`.
pub fn debug(message: impl AsRef<str>) {
    host::log(Level::Debug, message.as_ref());
}

pub fn info(message: impl AsRef<str>) {
    host::log(Level::Info, message.as_ref());
}

pub fn warning(message: impl AsRef<str>) {
    host::log(Level::Warning, message.as_ref());
}
