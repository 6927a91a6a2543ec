//! `cofferdam.yaml`: the operator's own settings, kept out of the deployment documents.

use indexmap::IndexMap;

use crate::{Place, Stage};

#[derive(Debug, Default)]
pub struct Settings {}

/// What applies to one stage. The stage's own entry is laid over its deployment's, and that over
/// the project's; access adds up.
#[derive(Clone, Debug, Default)]
pub struct StageSettings {
    /// The program for a deployer's tool: a name on `PATH`, or a path as it was written.
    pub tools: IndexMap<String, (String, Place)>,
    pub access: Access,
    pub set_env: IndexMap<String, String>,
    /// `state: local`: local state may be created under CI.
    pub allow_local_state: bool,
}

/// What a stage's tools may reach, beyond what every tool gets.
#[derive(Clone, Debug, Default)]
pub struct Access {
    pub presets: Vec<(String, Place)>,
    /// Names of environment variables, in which `*` stands for anything.
    pub env: Vec<String>,
    /// Paths as they were written: absolute, below `~`, or relative to the root.
    pub read: Vec<String>,
    pub write: Vec<String>,
    /// Unset leaves it to the deployer's manifest.
    pub network: Option<bool>,
    pub secrets: Vec<String>,
}

impl Settings {
    pub fn for_stage(&self, deployment: &str, stage: &Stage) -> StageSettings {
        todo!("{deployment} {stage:?}")
    }
}
