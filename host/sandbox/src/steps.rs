//! What steps give back, in our own types, so that the engine never sees generated ones.

use cofferdam_model::{Diagnostic, Secret, Value};
use serde::{Deserialize, Serialize};

#[derive(Debug)]
pub struct Footprint {
    pub state: Option<State>,
}

#[derive(Debug)]
pub struct State {
    pub home: StateHome,
    /// The file in the project where the tool, run by hand, keeps local state.
    pub unmanaged: String,
}

#[derive(Debug)]
pub enum StateHome {
    /// A path within the stage's state folder.
    Local(String),
    /// An address, which may hold secrets.
    Remote(Value),
}

/// What the engine knows of a stage's state.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Knowledge {
    #[default]
    Nothing,
    Adopted,
    Earlier,
    Current,
}

/// A stage's state, as its tool describes it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StateSummary {
    /// An id that the state keeps for as long as it exists.
    pub lineage: Option<String>,
    /// It grows with each write.
    pub serial: Option<u64>,
    /// How many things it manages, and a hash of their addresses.
    pub objects: usize,
    pub digest: String,
}

#[derive(Clone, Debug)]
pub struct Plan {
    pub verdict: Verdict,
    /// `None` if that cannot be told.
    pub changing_outputs: Option<Vec<String>>,
    /// The tool's own plan, as it wrote it. Not masked.
    pub native: Option<Secret>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "verdict", rename_all = "snake_case")]
pub enum Verdict {
    Unchanged,
    CannotTell,
    Changes {
        changes: Vec<Change>,
        /// The planned values, which may hold secrets.
        #[serde(skip)]
        planned: Value,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    pub address: String,
    #[serde(rename = "type")]
    pub kind: String,
    pub action: Action,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Create,
    Update,
    Replace,
    Delete,
}

impl std::fmt::Display for Action {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Effect {
    Changed,
    Unchanged,
    /// The stage has nothing to run for this step.
    Skipped,
}

#[derive(Debug)]
pub struct Executed {
    pub code: i32,
    /// Masked.
    pub printed: String,
    /// It has put stranded state in its place.
    pub has_recovered: bool,
}

/// All text in it is masked and printable.
#[derive(Clone, Debug)]
pub enum StepError {
    /// The step needs these, which are not yet known.
    Waiting(Vec<String>),
    /// The operator's documents or sources are wrong.
    Invalid(Diagnostic),
    /// A token names an output that its stage does not have.
    MissingOutput(Diagnostic),
    Refused(Diagnostic),
    Failed(Diagnostic),
    /// `tail` is the end of what the tool printed.
    ToolFailed {
        diagnostic: Diagnostic,
        tail: Vec<String>,
    },
    Cancelled,
}

impl From<std::io::Error> for StepError {
    fn from(error: std::io::Error) -> Self {
        Self::Failed(Diagnostic::error(error.to_string()))
    }
}
