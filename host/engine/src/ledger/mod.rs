//! What is known of each stage from earlier runs.

mod local;
mod record;
mod status;

use std::collections::HashSet;
use std::io;

pub use local::{LocalLedger, folders};
pub use record::{Deployed, Progress, Record, Target};
pub use status::{StageStatus, status};

pub trait Ledger: Sync {
    /// The deployments that have any record, sorted.
    fn deployments(&self) -> io::Result<Vec<String>>;

    /// The same for one's stages.
    fn stages(&self, deployment: &str) -> io::Result<Vec<String>>;

    /// With none there, an empty one.
    fn record(&self, deployment: &str, stage: &str) -> io::Result<Record>;

    /// It is stored whole, and for good, before this returns.
    fn save(&self, deployment: &str, stage: &str, record: &Record) -> io::Result<()>;

    /// Begins a deploy, and gives the stages that it need not repeat. Unless it `resumes` the
    /// latest, there are none.
    fn begin_deploy(&self, deployment: &str, resumes: bool) -> io::Result<HashSet<String>>;

    fn note_finished(&self, deployment: &str, stage: &str) -> io::Result<()>;
}
