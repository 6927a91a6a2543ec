//! What is known of each stage from earlier runs: in this checkout alone, or shared by a team.

mod address;
mod choice;
mod local;
mod mark;
mod moving;
mod record;
mod status;
mod storage;
mod stored;
mod team;

use std::collections::BTreeMap;
use std::{fmt, io};

pub use choice::{LEDGER_KEY, Ledgers, Opened};
pub use local::{Finished, LocalLedger, folders};
pub use mark::{Loss, Mark};
pub use moving::Moved;
pub use record::{Deployed, Files, Progress, Record, Target};
pub use status::{StageStatus, status};
#[cfg(test)]
pub use storage::Memory;
pub use storage::{Expect, Storage};
pub use team::{Applicant, Lease, TeamLedger};

/// One stage's record, with its names.
#[derive(Clone)]
pub struct Entry {
    pub deployment: String,
    pub stage: String,
    pub record: Record,
}

impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.deployment, self.stage)
    }
}

/// Whatever cannot be read is an error, and never an absent record.
pub trait Ledger: Send + Sync {
    /// One deployment's records as they are now, by stage. These are the ones that may be saved over.
    fn records(&self, deployment: &str) -> io::Result<BTreeMap<String, Record>>;

    /// Those of each deployment that `is_wanted`, only to look at.
    fn entries(&self, is_wanted: &dyn Fn(&str) -> bool) -> io::Result<Vec<Entry>>;

    /// It is stored whole, and for good, before this returns. A team's ledger refuses it if
    /// anyone else has saved that stage since [`records`](Self::records) gave it.
    fn save(&self, deployment: &str, stage: &str, record: &Record) -> io::Result<()>;
}
