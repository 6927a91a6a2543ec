//! What a stage is given for its turn, and what it gives back. Serialised, neither holds a secret.

use std::sync::Arc;

use cofferdam_model::Diagnostic;
use cofferdam_sandbox::{MadeFrom, Outputs};
use serde::{Deserialize, Serialize};

use crate::ledger::{Mark, Record, Target};
use crate::select::{Outline, Role};
use crate::{Goal, Outcome, StageReport};

#[derive(Clone, Serialize, Deserialize)]
pub struct StageJob {
    pub deployment: String,
    pub outline: Outline,
    pub goal: Goal,
    pub task: Task,
    pub role: Role,
    pub record: Record,
    pub home: Home,
    /// Why its state cannot be empty, though the ledger knows nothing of it.
    pub expects_state: Option<Diagnostic>,
    pub upstream: Vec<Arc<Outputs>>,
    pub shortcut: Option<Shortcut>,
    pub review: Review,
    /// Its plan is checked against the reviewed one, and is not applied.
    pub is_rehearsal: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Task {
    /// Before its turn, on the outputs that those upstream gave last time.
    PlanAhead,
    SetUpAhead,
    /// Its turn on the way up. What was seen ahead is there only if it still counts.
    Forward(Option<Foresight>),
    /// Its turn on the way down. With whether a stage upstream was destroyed.
    Backward {
        follows_destroyed: bool,
    },
}

/// Where its state is.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub enum Home {
    /// That cannot be told before its turn.
    #[default]
    Unknown,
    Stateless,
    At(Target),
}

/// The stage is skipped if it is as it was last deployed.
#[derive(Clone, Serialize, Deserialize)]
pub struct Shortcut {
    /// What the report then says.
    pub reason: String,
    /// The operator vouches for it even if nothing is on record.
    pub needs_no_record: bool,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub enum Review {
    #[default]
    None,
    /// Its plan is being written down.
    Written,
    /// It is held to a plan, which may count on its outputs staying as they are.
    Held { keeps_outputs: bool },
    /// The reviewed plan has it wait for these.
    Deferred(Vec<String>),
}

/// A plan made ahead that found the stage unchanged.
#[derive(Clone, Serialize, Deserialize)]
pub struct Foresight {
    pub used: Vec<Arc<Outputs>>,
    pub outputs: Arc<Outputs>,
    pub made_from: MadeFrom,
    pub mark: Option<Mark>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct StageResult {
    /// None for a stage that was not asked for, unless it failed.
    pub report: Option<StageReport>,
    pub outcome: Outcome,
    /// None if later stages cannot go on.
    pub outputs: Option<Arc<Outputs>>,
    /// An apply or a destroy has begun.
    pub has_applied: bool,
    /// Its plan counts on outputs that its deployer could not vouch for.
    pub keeps_outputs: bool,
    pub foresight: Option<Foresight>,
}
