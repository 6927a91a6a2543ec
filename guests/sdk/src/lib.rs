//! Write a Cofferdam deployer in Rust: implement [`Deployer`], and hand it to [`deployer!`] with
//! its manifest. The doc comments in `wit/` say what the host does with each call.

#[doc(hidden)]
pub mod bindings;
mod command;
mod error;
#[cfg(target_arch = "wasm32")]
#[doc(hidden)]
pub mod export;
pub mod files;
mod host;
pub mod inputs;
pub mod log;
pub mod memo;
pub mod path;
mod secret;
pub mod state;
mod steps;
#[cfg(not(target_arch = "wasm32"))]
pub mod testing;

pub use bindings::cofferdam::deployer::errors::{Error, Location, Problem};
pub use bindings::exports::cofferdam::deployer::steps::{
    Action, Change, Effect, Executed, ProposedModule,
};
pub use cofferdam_value::{Escape, IndexMap, Plain, pointer};
pub use command::{Command, Outcome, check_export, choose_program, find_tool, pause};
pub use error::{Optional, Result};
pub use secret::{Part, Secret, escaped, same};
pub use steps::{Deployer, Footprint, Output, Plan, Proposal, State, StateHome, Verdict};

/// JSON whose numbers keep their spelling, and whose leaves may be secrets.
pub type Value = cofferdam_value::Value<Secret>;

/// Makes this crate a deployer: `deployer!(MyDeployer, "../manifest.yaml")`. The type implements
/// [`Deployer`] and `Default`, and the path is relative to the calling file.
#[macro_export]
macro_rules! deployer {
    ($deployer:ty, $manifest:expr) => {
        #[cfg(target_arch = "wasm32")]
        const _: () = {
            #[unsafe(link_section = "cofferdam:manifest")]
            static MANIFEST: [u8; include_bytes!($manifest).len()] = *include_bytes!($manifest);

            type Component = $crate::export::Exported<$deployer>;
    $crate::bindings::export_component!(Component with_types_in $crate::bindings);
        };
    };
}
