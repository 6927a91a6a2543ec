//! Our record of a stage. As it is stored, it holds no secret.

use std::collections::{BTreeMap, BTreeSet};

use cofferdam_exec::Trace;
use cofferdam_sandbox::{Host, Layout, MadeFrom, Memo, Output, StateHome};
use indexmap::{IndexMap, IndexSet};
use serde::{Deserialize, Serialize};

use super::Mark;
use crate::git::Commit;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// The file of the deployment, which may share its name with another.
    pub document: String,
    pub deployer: String,
    pub source: Option<String>,
    /// None until something is applied or destroyed.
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
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mark: Option<Mark>,
    /// Its tool has written local state, which must then be there.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_local_state: bool,
    /// The run in which its tool could not save its state, until someone has recovered that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stranded_by: Option<String>,
    /// The name of the program that last ran as each of its tools.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub programs: BTreeMap<String, String>,
    /// The other deployments' stages whose outputs it was deployed from, as `DEPLOYMENT/STAGE`.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub reads: BTreeSet<String>,
    /// Only in a team's ledger.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub files: Option<Files>,
    /// Its deployment's name and its own before it was first renamed. Its labels keep those.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub owner: Option<(String, String)>,
    /// The stage that has taken this one over, as `DEPLOYMENT/STAGE`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub moved_to: Option<String>,
    /// The operator has said that it is no other stage under a new name.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_new: bool,
}

/// What a stage's tools have written, which only the checkout that deployed it has.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Files {
    pub paths: BTreeSet<String>,
    pub hash: String,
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
                address: host.key.digest(address),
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

    /// Release 0.1 showed it only by its hash.
    pub fn had_local_state(&self) -> bool {
        matches!(self.target, Some(Target::Local { .. }))
            && (self.has_local_state || self.outputs_from.is_some())
    }

    /// The same, or its first apply began in another checkout and may have been killed there.
    pub fn expects_local_state(&self, layout: &Layout) -> bool {
        let began_elsewhere = self.progress == Some(Progress::Started)
            && self.deployed.as_ref().is_some_and(|it| !layout.runs().join(&it.run).exists());
        self.had_local_state()
            || (began_elsewhere && matches!(self.target, Some(Target::Local { .. })))
    }

    /// Whether it has a sensitive output whose value only its tool can give.
    pub fn lacks_values(&self) -> bool {
        self.outputs.values().any(|output| matches!(output, Output::NotKept(_)))
    }

    /// Whether the outputs must still be what they were, so that no tool need be asked. `state`
    /// is a hash of the local state. Anyone may have changed a remote one, and only the checkout
    /// that has a local one can change that.
    pub fn outputs_hold(&self, state: Option<&str>) -> bool {
        let is_gone = self.progress == Some(Progress::Destroyed) && self.target.is_none();
        is_gone
            || self.outputs_from.as_deref().is_some_and(|then| state.is_none_or(|now| now == then))
    }

    /// Without the hashes that another ledger's key cannot check.
    pub fn without_hashes(mut self) -> Self {
        self.made_from = MadeFrom::default();
        self.memo.forget_hashes();
        self
    }
}
