//! Where a stage's record and its lines go.

use cofferdam_exec::Enforcement;
use cofferdam_model::Step;
use serde::Serialize;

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

#[derive(Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event<'a> {
    Request {
        step: Step,
        capability: &'a str,
        subject: &'a str,
        decision: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        reason: Option<&'a str>,
    },
    ProcessStarting {
        step: Step,
        argv: Vec<&'a str>,
        dir: &'a std::path::Path,
        /// Names only.
        env: Vec<&'a str>,
        network: bool,
    },
    ProcessEnded {
        step: Step,
        code: i32,
        enforced: &'a Enforcement,
    },
}
