//! All that a run's record can say.

use cofferdam_model::{Diagnostic, Step};
use cofferdam_sandbox::{Event, Verdict};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::{Commit, Status};

#[derive(Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum AuditEvent {
    RunStarted(Box<RunStarted>),
    /// Before it runs.
    StoreCommand {
        store: String,
        argv: Vec<String>,
    },
    SourceFetched(FetchedRemote),
    StepStarted {
        step: Step,
    },
    StepCached {
        step: Step,
    },
    Planned {
        step: Step,
        plan: Verdict,
    },
    PlannedAhead {
        plan: Verdict,
    },
    Policy {
        gate: String,
        policy: String,
        result: Ruling,
    },
    HookStarted {
        hook: String,
    },
    HealthCheck {
        name: String,
        target: String,
    },
    StateAdopted {
        what: String,
    },
    StateForgotten {
        what: String,
    },
    /// The stage has failed, and is about to be tried again.
    Retrying {
        attempt: u32,
        error: String,
    },
    StageEnded {
        status: Status,
        error: Option<Diagnostic>,
    },
    RunEnded {
        outcome: String,
    },
    /// What the broker did for a deployer.
    #[serde(untagged)]
    Broker(Event),
}

#[derive(Serialize, Deserialize)]
pub struct RunStarted {
    pub run: String,
    pub command: String,
    pub deployment: String,
    pub user: String,
    pub ci_actor: Option<String>,
    pub commit: Option<Commit>,
    pub version: String,
    /// Digests, by name.
    pub deployers: IndexMap<String, String>,
    pub policies: IndexMap<String, String>,
    /// The digest of the limits.
    #[serde(default)]
    pub limits: Option<String>,
    pub reviewed_plan: Option<String>,
    pub remotes: Vec<FetchedRemote>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct FetchedRemote {
    pub path: String,
    pub commit: String,
}

#[derive(Serialize, Deserialize)]
pub struct Ruling {
    pub denials: Vec<String>,
    pub warnings: Vec<String>,
}
