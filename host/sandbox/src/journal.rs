//! Where a stage's record and its lines go.

use cofferdam_exec::{Connection, Enforcement, Network};
use cofferdam_model::Step;
use serde::{Deserialize, Serialize};

/// One stage's view of the run's record. It masks all that it is given.
pub trait Journal: Send + Sync {
    /// If this fails, what it describes is not done.
    fn record(&self, event: &Event) -> std::io::Result<()>;

    fn say(&self, level: Level, text: &str);
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Level {
    Debug,
    Info,
    Warning,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    Request {
        step: Step,
        capability: String,
        subject: String,
        decision: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        reason: Option<String>,
    },
    ProcessStarting {
        step: Step,
        argv: Vec<String>,
        dir: std::path::PathBuf,
        /// Names only.
        env: Vec<String>,
        network: Network,
    },
    /// One host that a tool with a list of them asked for.
    Connection {
        step: Step,
        #[serde(flatten)]
        connection: Connection,
    },
    ProcessEnded {
        step: Step,
        code: i32,
        enforced: Enforcement,
    },
}
