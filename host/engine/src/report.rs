//! What a run tells its caller: as it goes, and at the end. All of it is masked.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use cofferdam_model::{Diagnostic, Step};
use cofferdam_sandbox::{Action, Level, Output, StepError, Verdict};
use cofferdam_value::Plain;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize, Serializer};

use crate::failure::not_there;
use crate::{Outcome, PlanFile};

/// Stages run side by side, so any of these may be called from any thread.
pub trait Observer: Send + Sync {
    fn warning(&self, diagnostic: &Diagnostic);
    /// The step is starting its first tool.
    fn step(&self, stage: &str, step: Step);
    fn line(&self, stage: &str, level: Level, text: &str);
    /// Whether to apply this plan.
    fn confirm(&self, stage: &str, verdict: &Verdict, target: &IndexMap<String, String>) -> bool;
    fn finished(&self, stage: &StageReport);
}

#[derive(Debug, Default, Serialize)]
pub struct Report {
    #[serde(skip)]
    pub outcome: Outcome,
    /// None if the records sufficed, and nothing ran.
    pub run: Option<String>,
    /// The run's folder.
    pub logs: Option<PathBuf>,
    /// What the run's record ends in.
    pub audit_hash: Option<String>,
    #[serde(skip)]
    pub plan_file: Option<PlanFile>,
    pub deployment: String,
    pub stages: Vec<StageReport>,
    /// What went wrong with the run as a whole.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub errors: Vec<Diagnostic>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct StageReport {
    pub name: String,
    pub status: Status,
    /// Why it has that status, where that is not plain.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub waits_for: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plan: Option<Verdict>,
    /// What says which account, cluster or state the stage acts on.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub target: IndexMap<String, String>,
    /// What the tool printed for `exec`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub printed: Option<String>,
    /// What `show_plan` gave.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shown: Option<Plain>,
    /// It is only ever shown. A result's own outputs are those that are passed on.
    #[serde(serialize_with = "masked", skip_deserializing)]
    pub outputs: IndexMap<String, Output>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Diagnostic>,
    /// The end of what a failed tool printed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tail: Vec<String>,
    #[serde(skip)]
    pub(crate) outcome: Outcome,
}

fn masked<S: Serializer>(
    outputs: &IndexMap<String, Output>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_map(outputs.iter().map(|(name, value)| (name, value.masked())))
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Applied,
    Unchanged,
    Planned,
    Deferred,
    Destroyed,
    #[default]
    Skipped,
    Failed,
    Refused,
    /// It is no longer in the documents, and may still be deployed.
    Orphaned,
    /// Only from `build`.
    Built,
    /// Only from `output`, `step` and `exec`.
    Done,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

impl StageReport {
    pub(crate) fn new(name: &str) -> Self {
        Self { name: name.to_owned(), ..Self::default() }
    }

    /// A stage that is interrupted has failed if it had begun to change anything.
    pub(crate) fn ended(mut self, result: Result<Status, StepError>, has_begun: bool) -> Self {
        let failed = |error| (Status::Failed, Outcome::Failed, Some(error));
        let (status, outcome, error) = match result {
            Ok(status) => (status, Outcome::Done, None),
            Err(
                StepError::Invalid(error)
                | StepError::MissingOutput(error)
                | StepError::Failed(error),
            ) => failed(error),
            Err(StepError::Refused(error)) => (Status::Refused, Outcome::Refused, Some(error)),
            Err(StepError::ToolFailed { diagnostic, tail }) => {
                self.tail = tail;
                failed(diagnostic)
            }
            Err(StepError::Waiting(awaited)) => failed(not_there(&awaited)),
            Err(StepError::Cancelled) => {
                self.reason = Some("interrupted".to_owned());
                (
                    if has_begun { Status::Failed } else { Status::Skipped },
                    Outcome::Interrupted,
                    None,
                )
            }
        };
        Self { status, outcome: self.outcome.max(outcome), error, ..self }
    }

    /// What there is to say beside the status, on one line.
    pub fn detail(&self) -> String {
        match (&self.error, &self.reason, &self.plan) {
            (Some(error), ..) => error.message.lines().next().unwrap_or_default().to_owned(),
            (_, Some(reason), _) => reason.clone(),
            _ if !self.waits_for.is_empty() => format!("waits for {}", self.waits_for.join(", ")),
            (.., Some(Verdict::CannotTell)) if self.status == Status::Planned => {
                "cannot tell what would change".to_owned()
            }
            (.., Some(Verdict::Changes { changes, .. })) => {
                let mut counts = BTreeMap::<Action, usize>::new();
                changes.iter().for_each(|change| *counts.entry(change.action).or_default() += 1);
                let to = if self.status == Status::Planned { " to" } else { "" };
                let done = if self.status == Status::Planned { "" } else { "d" };
                counts
                    .iter()
                    .map(|(action, count)| format!("{count}{to} {action}{done}"))
                    .collect::<Vec<_>>()
                    .join(", ")
            }
            _ => String::new(),
        }
    }
}

impl Report {
    /// A line for each stage.
    pub fn recap(&self) -> String {
        let width = self.stages.iter().map(|stage| stage.name.len()).max().unwrap_or(0);
        let line = |it: &StageReport| {
            format!("{:width$}  {:9}  {}", it.name, it.status, it.detail()).trim_end().to_owned()
                + "\n"
        };
        self.stages.iter().map(line).collect()
    }

    /// Whether a plan found that anything is, or may be, left to do.
    pub fn has_changes(&self) -> bool {
        self.stages.iter().any(|stage| {
            [Status::Planned, Status::Deferred, Status::Orphaned].contains(&stage.status)
        })
    }
}
