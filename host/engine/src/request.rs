//! What a run is asked to do, and the part that each stage plays in it.

use std::num::NonZero;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use cofferdam_model::{Deployment, Stage, Step};

use serde::{Deserialize, Serialize};

use crate::failure::unknown;
use crate::{Failure, Outcome, PlanFile};

#[derive(Clone)]
pub struct Request {
    pub goal: Goal,
    /// With none, all of them.
    pub stages: Vec<String>,
    /// Narrows them to those with this `scope`.
    pub scope: Option<String>,
    pub only: Option<Only>,
    /// Stages whose outputs another deployment reads.
    pub wanted: Vec<String>,
    pub jobs: NonZero<usize>,
    pub lock_timeout: Duration,
    /// On top of the project's own.
    pub policies: Vec<PathBuf>,
    /// The report is to come with a [`PlanFile`].
    pub writes_plan: bool,
    /// The reviewed plan that a deploy is held to.
    pub plan: Option<Arc<PlanFile>>,
    /// What the operator wrote after `--`, and the stage that it is for if several run.
    pub arguments: Vec<String>,
    pub arguments_for: Option<String>,
}

/// Leaves out the stages that need not run.
#[derive(Clone, Debug, PartialEq)]
pub enum Only {
    /// Since they were last deployed.
    Changed,
    /// Since this git reference.
    ChangedSince(String),
    /// By the latest deploy, or changed since.
    Unfinished,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Goal {
    Validate,
    Adopt,
    Forget,
    Build,
    Plan,
    Deploy,
    PlanDestroy,
    Destroy,
    Exec,
    /// Without `reveal`, sensitive outputs need only be known to exist.
    Output {
        reveal: bool,
    },
    /// One step, after those that it needs. It runs even if it is cached or the stage does not list it.
    Step(Step),
}

/// Tools mostly wait for the network, so this is more than a small machine has cores.
const DEFAULT_JOBS: NonZero<usize> = NonZero::new(8).unwrap();

impl Request {
    pub fn new(goal: Goal) -> Self {
        let cores = std::thread::available_parallelism().unwrap_or(DEFAULT_JOBS);
        Self {
            goal,
            stages: Vec::new(),
            scope: None,
            only: None,
            wanted: Vec::new(),
            jobs: cores.max(DEFAULT_JOBS),
            lock_timeout: Duration::ZERO,
            policies: Vec::new(),
            writes_plan: false,
            plan: None,
            arguments: Vec::new(),
            arguments_for: None,
        }
    }

    pub(crate) fn selection(&self, deployment: &Deployment) -> Result<Vec<bool>, Failure> {
        let names: Vec<_> = deployment.stages.iter().map(|stage| stage.name.as_str()).collect();
        let scopes: Vec<_> =
            deployment.stages.iter().filter_map(|stage| stage.scope.as_deref()).collect();
        for (kind, asked, known) in
            [("stage", &self.stages[..], names), ("scope", self.scope.as_slice(), scopes)]
        {
            if let Some(asked) = asked.iter().find(|asked| !known.contains(&asked.as_str())) {
                return Err(Failure::new(Outcome::Usage, unknown(kind, asked, &known)));
            }
        }
        let is_selected = |stage: &Stage| match &self.plan {
            _ if self.goal == Goal::Forget => false,
            Some(plan) if plan.is_partial => plan.stage(&stage.name).is_some(),
            _ => {
                (self.stages.is_empty() || self.stages.contains(&stage.name))
                    && (self.scope.is_none() || self.scope == stage.scope)
            }
        };
        Ok(deployment.stages.iter().map(is_selected).collect())
    }
}

impl Goal {
    /// The step that the goal leads up to.
    pub fn last_step(self) -> Step {
        match self {
            Self::Validate | Self::Adopt | Self::Forget => Step::ValidateWorkspace,
            Self::Build => Step::Build,
            Self::Plan => Step::Plan,
            Self::Deploy => Step::Apply,
            Self::PlanDestroy => Step::PlanDestroy,
            Self::Destroy => Step::Destroy,
            Self::Exec => Step::Exec,
            Self::Output { .. } => Step::Output,
            Self::Step(step) => step,
        }
    }

    pub fn is_teardown(self) -> bool {
        [Step::PlanDestroy, Step::Destroy].contains(&self.last_step())
    }

    pub fn runs_tools(self) -> bool {
        ![Self::Validate, Self::Adopt, Self::Forget, Self::Build].contains(&self)
    }

    /// Whether it may change what is deployed, or what the ledger says of that.
    pub fn writes(self) -> bool {
        [Self::Adopt, Self::Forget].contains(&self)
            || [Step::Apply, Step::Destroy, Step::Exec].contains(&self.last_step())
    }

    /// What records and deployers call it.
    pub fn command(self) -> &'static str {
        match self.last_step() {
            _ if self == Self::Adopt => "adopt",
            _ if self == Self::Forget => "forget",
            Step::ValidateWorkspace => "validate",
            Step::Apply => "deploy",
            step => step.name(),
        }
    }
}
