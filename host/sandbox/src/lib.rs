//! Runs a deployer, and decides what it may have.
//!
//! A [`Deployer`] is a component and its [`Manifest`]. Bound to one stage it is an [`Instance`],
//! whose every request goes to the broker: one module for each capability, each of which decides,
//! records, and only then acts.

mod bindings;
mod broker;
mod capture;
mod code_cache;
mod copies;
mod folder;
mod grant;
mod host;
mod inputs;
mod instance;
mod journal;
mod limits;
mod made_from;
mod manifest;
mod memo;
mod outputs;
mod prepare;
mod programs;
mod quotas;
mod review;
mod runtime;
mod settings;
mod sources;
mod steps;
mod wasi;

pub use folder::{Kept, Placed, PlacedFile, hash_of, replace_file, replace_with, sync_folder_of};
pub use grant::Lacking;
pub use host::{Host, Layout};
pub use inputs::Fetched;
pub use instance::{Binding, Instance, Proposal, ProposedModule, Stranded, Tool};
pub use journal::{Event, Journal, Level};
pub use limits::Limits;
pub use made_from::{Fact, Facts, Key, MadeFrom, Part, Purpose, Whole, Written, describe_changes};
pub use manifest::{Manifest, is_name};
pub use memo::Memo;
pub use outputs::{Output, Outputs, mask_secrets_of};
pub use quotas::COMPONENT_BYTES;
pub use review::Review;
pub use runtime::{Deployer, Runtime, Trust, digest_of};
pub use sources::{Extent, walk};
pub use steps::{
    Action, Change, Effect, Executed, Footprint, Knowledge, Plan, State, StateHome, StateSummary,
    StepError, Verdict,
};
