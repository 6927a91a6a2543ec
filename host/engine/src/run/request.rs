//! What a run is asked to do, and the part that each stage plays in it.

use std::num::NonZero;

use cofferdam_model::{Deployment, Step};

use crate::failure::unknown;
use crate::{Failure, Outcome};

pub struct Request {
    pub goal: Goal,
    /// With none, all of them.
    pub stages: Vec<String>,
    pub jobs: NonZero<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Goal {
    Validate,
    Adopt,
    Build,
    Plan,
    Deploy,
    PlanDestroy,
    Destroy,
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
        Self { goal, stages: Vec::new(), jobs: cores.max(DEFAULT_JOBS) }
    }

    pub(super) fn selection(&self, deployment: &Deployment) -> Result<Vec<bool>, Failure> {
        let names: Vec<_> = deployment.stages.iter().map(|stage| stage.name.as_str()).collect();
        match self.stages.iter().find(|asked| !names.contains(&asked.as_str())) {
            Some(asked) => Err(Failure::new(Outcome::Usage, unknown("stage", asked, &names))),
            None => Ok(names
                .iter()
                .map(|name| self.stages.is_empty() || self.stages.iter().any(|it| it == name))
                .collect()),
        }
    }
}

impl Goal {
    /// The step that the goal leads up to.
    pub fn last_step(self) -> Step {
        match self {
            Self::Validate | Self::Adopt => Step::ValidateWorkspace,
            Self::Build => Step::Build,
            Self::Plan => Step::Plan,
            Self::Deploy => Step::Apply,
            Self::PlanDestroy => Step::PlanDestroy,
            Self::Destroy => Step::Destroy,
            Self::Output { .. } => Step::Output,
            Self::Step(step) => step,
        }
    }

    pub fn is_teardown(self) -> bool {
        [Step::PlanDestroy, Step::Destroy].contains(&self.last_step())
    }

    pub fn runs_tools(self) -> bool {
        ![Self::Validate, Self::Adopt, Self::Build].contains(&self)
    }

    /// What records and deployers call it.
    pub fn command(self) -> &'static str {
        match self.last_step() {
            _ if self == Self::Adopt => "adopt",
            Step::ValidateWorkspace => "validate",
            Step::Apply => "deploy",
            step => step.name(),
        }
    }
}

/// Where a stage's outputs come from, for those who need them without the stage being run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Consult {
    Nobody,
    Record,
    Tool,
}
