//! One stage of a deployment, and what surrounds it: hooks, health checks and fetched sources.

use std::collections::BTreeSet;
use std::time::Duration;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::{Node, Place, Step};

#[derive(Clone, Debug)]
pub struct Stage {
    pub name: String,
    pub place: Place,
    /// Which deployer runs it.
    pub deployer: String,
    /// Where the deployer was named.
    pub deployer_place: Place,
    pub provisioner: Option<String>,
    /// The provisioner's source folder, relative to the root, which is itself `.`.
    pub source: Option<String>,
    /// What has to be fetched before its files are there.
    pub remotes: Vec<Remote>,
    /// The deployment's assets, and the sources that its provisioner depends on.
    pub copies: Vec<Copied>,
    /// A build has its source even if its deployer reads none of it, as in v2.
    pub is_source_built: bool,
    /// The stage whose state it works on, if its deployer keeps any: in v1, the first of its
    /// provisioner's. Otherwise itself.
    pub state_owner: String,
    /// The stages that it directly waits for, as indices into [`crate::Deployment::stages`]. It
    /// sees their outputs, and those that they see.
    pub after: Vec<usize>,
    /// Those that it names. In v1 it also waits for stages that it does not depend on.
    pub depends_on: Vec<String>,
    /// For [`crate::Deployment::is_enabled`].
    pub enabled: Option<Node>,
    /// The stages that wait for it run even if it fails.
    pub continues_on_failure: bool,
    pub scope: Option<String>,
    /// Limits what `deploy` does.
    pub steps: Option<Vec<Step>>,
    pub timeouts: IndexMap<Step, Duration>,
    pub health_checks: Vec<HealthCheck>,
    /// Each is a script stage named `STAGE.hooks`, whose `apply` runs the hook.
    pub hooks: IndexMap<Hook, Self>,
    pub secrets: SecretGrant,
    /// The `/stage`, `/settings` and `/platform` inputs, as `wit/inputs.wit` describes them.
    pub description: Node,
    pub settings: Node,
    pub platform: Node,
    pub(crate) access_key: String,
    /// The key of its entry under `stages` in `cofferdam.yaml`. A hook shares its stage's.
    pub(crate) settings_key: Option<String>,
}

impl Stage {
    /// The key of its entry under `access` in `cofferdam.yaml`.
    pub fn access_key(&self) -> &str {
        &self.access_key
    }
}

#[derive(Clone, Debug, Default)]
pub struct SecretGrant {
    /// Its `secrets:` list, with `*` expanded, and those that its description, settings, platform
    /// or the merged properties name. Of the modules, only those that it deploys count: the ones in
    /// its namespaces whose `type` is its deployer, or that have none.
    pub named: BTreeSet<String>,
    pub beyond: Beyond,
}

/// Which further secrets a stage with a built-in deployer gets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Beyond {
    /// It has a `secrets:` list.
    #[default]
    None,
    /// Those that its deployer asks for as it reads the sources, such as a Terraform variable's.
    ThoseItsSourcesName,
    All,
}

/// Files of the project that a stage's folder has under another path.
#[derive(Clone, Debug)]
pub struct Copied {
    /// The path of a file or a folder, or a glob.
    pub source: Node,
    /// The folder that gets them, each under its path from where the glob starts.
    pub target: String,
}

#[derive(Debug)]
pub struct Asset {
    pub document: String,
    pub files: Copied,
}

/// A git repository at one reference.
#[derive(Clone, Debug, PartialEq)]
pub struct Remote {
    /// Neither this nor the reference starts with `-`.
    pub url: String,
    pub reference: String,
    /// Where its files belong, relative to the root.
    pub path: String,
    pub place: Place,
}

#[derive(Clone, Debug)]
pub struct HealthCheck {
    pub name: String,
    pub place: Place,
    pub probe: Probe,
    /// Gives the URL, or `host:port`. It may name the stage's own outputs, but no secret.
    pub target: Node,
    pub timeout: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Probe {
    Http { expect_status: u16 },
    Tcp,
}

/// The phases of the deployment's `lifecycle` that a stage runs.
pub const PHASES: [&str; 7] = [
    "deploy_setup",
    "deploy_check",
    "deploy_plan",
    "deploy_apply",
    "deploy_destroy",
    "deploy_plan_destroy",
    "deploy_output",
];

/// A phase of the deployment's `lifecycle` that runs around a deploy, a stage or an apply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Hook {
    RunBefore,
    RunAfter,
    StageBefore,
    StageAfter,
    ApplyBefore,
    ApplyAfter,
}

impl Hook {
    pub(crate) const OF_RUN: [Self; 2] = [Self::RunBefore, Self::RunAfter];
    pub(crate) const OF_STAGE: [Self; 4] =
        [Self::StageBefore, Self::StageAfter, Self::ApplyBefore, Self::ApplyAfter];

    pub const fn name(self) -> &'static str {
        match self {
            Self::RunBefore => "deploy_run_before",
            Self::RunAfter => "deploy_run_after",
            Self::StageBefore => "deploy_stage_before",
            Self::StageAfter => "deploy_stage_after",
            Self::ApplyBefore => "deploy_apply_before",
            Self::ApplyAfter => "deploy_apply_after",
        }
    }
}
