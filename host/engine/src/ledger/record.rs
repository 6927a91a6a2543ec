//! Our record of a stage. It holds no secret.

use std::collections::BTreeSet;

use cofferdam_exec::Trace;
use cofferdam_sandbox::{Host, MadeFrom, Memo, Output, StateHome};
use indexmap::{IndexMap, IndexSet};
use serde::{Deserialize, Serialize};

use crate::git::Commit;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// The file of the deployment, which may share its name with another.
    pub document: String,
    pub deployer: String,
    pub source: Option<String>,
    /// None until something is applied or destroyed from this folder.
    pub progress: Option<Progress>,
    pub target: Option<Target>,
    /// The last ones read. They outlive a destroy, to tell later stages what is gone.
    pub outputs: IndexMap<String, Output>,
    /// Set while `outputs` are current: to a hash of the local state that they came from.
    pub outputs_from: Option<String>,
    pub memo: Memo,
    /// Empty unless it is deployed whole.
    pub made_from: MadeFrom,
    pub deployed: Option<Deployed>,
    /// Release 0.1 did not write this. It named some keys and volumes otherwise than strata does.
    #[serde(default)]
    pub has_current_names: bool,
    /// It has been applied, and the hook that follows has yet to succeed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub owes_hook: bool,
    /// The files that its tools write in the project itself.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub wrote: BTreeSet<String>,
    /// Of the secrets that it has been deployed with, the oldest first.
    #[serde(default, skip_serializing_if = "IndexSet::is_empty")]
    pub traces: IndexSet<Trace>,
}

/// The run that last changed the stage, or found it to match changed inputs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Deployed {
    pub run: String,
    pub user: String,
    pub commit: Option<Commit>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Progress {
    /// An apply or a destroy began, and did not succeed.
    Started,
    Deployed,
    Destroyed,
}

/// Where the tool's state is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Target {
    Local {
        file: String,
    },
    /// Hashes of the address: without its secrets, which may be rotated, and with them.
    Remote {
        outline: String,
        address: String,
    },
}

impl Target {
    pub fn of(home: &StateHome, host: &Host) -> Self {
        match home {
            StateHome::Local(file) => Self::Local { file: file.clone() },
            StateHome::Remote(address) => Self::Remote {
                outline: blake3::hash(address.masked().to_json().as_bytes()).to_string(),
                address: host.digest(address),
            },
        }
    }

    pub fn is_same_place(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Remote { outline, .. }, Self::Remote { outline: other, .. }) => outline == other,
            _ => self == other,
        }
    }
}

/// Each length among them slows masking a little.
const MOST_FORMER_TRACES: usize = 200;

impl Record {
    pub fn add_traces(&mut self, current: Vec<Trace>) {
        let current = IndexSet::<_>::from_iter(current);
        self.traces.retain(|trace| !current.contains(trace));
        self.traces.drain(..self.traces.len().saturating_sub(MOST_FORMER_TRACES));
        self.traces.extend(current);
    }

    /// Whether anything that this stage made may still exist.
    pub fn is_live(&self) -> bool {
        matches!(self.progress, Some(Progress::Started | Progress::Deployed))
    }

    pub fn has_former_names(&self) -> bool {
        self.is_live() && !self.has_current_names
    }

    pub fn is_remote(&self) -> bool {
        matches!(self.target, Some(Target::Remote { .. }))
    }

    pub fn has_sensitive_output(&self) -> bool {
        self.outputs.values().any(Output::is_sensitive)
    }

    /// Whether the outputs must still be what they were, so that no tool need be asked. `state`
    /// is a hash of the local state. Without any, anyone may have changed what they describe.
    pub fn outputs_hold(&self, state: Option<&str>) -> bool {
        let is_gone = self.progress == Some(Progress::Destroyed) && self.target.is_none();
        is_gone || (state.is_some() && self.outputs_from.as_deref() == state)
    }
}
