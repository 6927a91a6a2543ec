//! Orders a deployment's stages, runs their steps, and records the run.

mod contract;
mod deployers;
mod engine;
mod failure;
mod http;
mod lock;
mod report;
mod run;
mod run_log;
mod schedule;
mod state;
mod stores;
mod values;

pub use contract::{Check, Finding};
pub use deployers::{BuiltIn, Candidate, Listed};
pub use engine::{Engine, Validation};
pub use failure::{Failure, Outcome, unknown};
pub use report::{Observer, Report, StageReport, Status};
pub use run::{Goal, Request};
pub use stores::{Initialised, SecretEntry};
