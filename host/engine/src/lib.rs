//! Orders a deployment's stages, runs their steps, and records the run.

mod audit;
mod build_out;
mod contract;
mod deployers;
mod engine;
mod examine;
mod failure;
mod fingerprint;
mod fleet;
mod generated;
mod git;
mod http;
mod import;
mod lock;
mod plan_file;
mod report;
mod run;
mod run_log;
mod schedule;
mod state;
mod stopper;
mod stores;
mod values;

pub use audit::{Integrity, PastRun, StageStatus, Verification};
pub use contract::{Check, Finding};
pub use deployers::{BuiltIn, Candidate, Listed};
pub use engine::{Engine, Validation};
pub use examine::{Examined, grants_to_add};
pub use failure::{Failure, Outcome, unknown};
pub use git::Commit;
pub use import::{Import, Imported};
pub use plan_file::PlanFile;
pub use report::{Observer, Report, StageReport, Status};
pub use run::{Goal, Only, Request};
pub use stopper::Stopper;
pub use stores::{Initialised, SecretEntry};
