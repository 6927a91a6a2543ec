//! A run's record, `audit.jsonl`: one JSON object a line, each chained to the one before by hash.

mod chain;
mod event;
mod history;
mod shipping;
mod verify;

pub use chain::Chain;
pub use event::{AuditEvent, FetchedRemote, Ruling, RunStarted};
pub use history::{AuditLogs, PastRun};
pub use shipping::Shipment;
pub use verify::{Integrity, Verification};

/// In the run's folder.
pub const FILE: &str = "audit.jsonl";
/// Exists from a run's start to its end, so a record with no end and no such file has been cut.
pub const UNFINISHED: &str = "unfinished";
