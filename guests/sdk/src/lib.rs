//! Write a Cofferdam deployer in Rust: implement [`Deployer`], and hand it to [`deployer!`] with
//! its manifest. The doc comments in `wit/` say what the host does with each call.

#[doc(hidden)]
pub mod bindings;
mod command;
mod error;
#[doc(hidden)]
pub mod export;
pub mod files;
mod host;
pub mod inputs;
pub mod log;
pub mod memo;
pub mod path;
mod secret;
mod steps;

pub use bindings::cofferdam::deployer::errors::{Error, Location, Problem};
pub use bindings::exports::cofferdam::deployer::steps::{Action, Change, Effect};
pub use cofferdam_value::{Escape, IndexMap, Plain, pointer};
pub use command::{Command, Outcome, check_export, find_tool, pause};
pub use error::{Optional, Result};
pub use secret::{Part, Secret, escaped, same};
pub use steps::{Deployer, Footprint, Output, Plan, State, StateHome, Verdict};

/// JSON whose numbers keep their spelling, and whose leaves may be secrets.
pub type Value = cofferdam_value::Value<Secret>;
