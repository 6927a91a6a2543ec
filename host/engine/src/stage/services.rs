//! All that a stage's turn can do to the world.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use cofferdam_exec::Trace;
use cofferdam_model::{Hook, Step, Value};
use cofferdam_sandbox::{
    Effect, Executed, Facts, Key, Knowledge, Level, Memo, Outputs, Part, Plan, StateSummary,
    StepError, Stranded, Verdict,
};
use indexmap::IndexMap;

use super::StageJob;
use crate::StageReport;
use crate::audit::AuditEvent;
use crate::ledger::{Deployed, Files, Record, Target};

pub type Stepped<T> = Result<T, StepError>;

/// A stage is named by its own name throughout.
pub trait Services: Sync {
    type Session<'a>: Session
    where
        Self: 'a;

    /// A run that only reads saves nothing in a team's ledger.
    fn save(&self, stage: &str, record: &Record) -> io::Result<()>;

    /// For a later `--resume`.
    fn note_finished(&self, stage: &str) -> io::Result<()>;

    /// Whether the ledger can hold sensitive outputs.
    fn keeps_secrets(&self) -> bool;

    /// What this checkout has of the files that the stage's tools wrote, if others share the ledger.
    fn files(&self, stage: &str, record: &Record) -> io::Result<Option<Files>>;

    /// Another stage whose state is this very one.
    fn other_user(&self, stage: &str, state: &StateSummary) -> io::Result<Option<String>>;

    fn key(&self) -> Key;

    /// This run, for the record of a stage that it changes.
    fn stamp(&self) -> Option<Deployed>;

    /// A hash of the stage's state, if that is local.
    fn state_hash(&self, stage: &str, target: Option<&Target>) -> Option<String>;

    /// A fresh instance of the stage's deployer, which has read its sources and passed the guards.
    fn open(&self, job: &StageJob, opening: Opening) -> Stepped<Self::Session<'_>>;

    /// Runs a stage's hook, or with no stage the run's. Gives the files that it used.
    fn run_hook(
        &self,
        stage: Option<&str>,
        hook: Hook,
        outputs: Vec<Arc<Outputs>>,
    ) -> Stepped<Vec<Part>>;

    fn check_health(&self, stage: &str, outputs: Vec<Arc<Outputs>>) -> Stepped<()>;

    /// Whether to apply this plan.
    fn confirm(&self, report: &StageReport, verdict: &Verdict) -> bool;

    fn is_interrupted(&self, stage: &str) -> bool;

    /// An interrupt ends it early.
    fn pause(&self, stage: &str, time: Duration);

    /// If this fails, what it describes is not done.
    fn note(&self, stage: &str, event: &AuditEvent) -> io::Result<()>;

    fn say(&self, stage: &str, level: Level, text: &str);

    /// While the stage's work may not count, its lines are shown only with `-v`.
    fn hush(&self, stage: &str, is_hushed: bool);

    /// The stage's turn has ended.
    fn finished(&self, report: &StageReport, is_rehearsal: bool);
}

#[derive(Clone, Copy)]
pub struct Opening<'a> {
    /// As the turn has it by now.
    pub record: &'a Record,
    pub knowledge: Knowledge,
    /// A file that changes after this may have been read either way.
    pub turn_began: SystemTime,
    /// Only `setup` and `check` will be run, so outputs that are not yet known may be done without.
    pub is_for_check: bool,
}

/// Where a stage comes from and what it acts on.
#[derive(Clone, Default)]
pub struct Identity {
    pub document: String,
    pub source: Option<String>,
    pub target: Option<Target>,
    pub programs: BTreeMap<String, String>,
    pub reads: BTreeSet<String>,
    /// The settings, and the address of the state, as a report shows them.
    pub shown: IndexMap<String, String>,
}

pub trait Session: Facts {
    fn identity(&self) -> Identity;

    fn memo(&self) -> &Memo;

    /// Of the secrets that it has.
    fn traces(&self) -> Vec<Trace>;

    /// `build`, `setup` or `check`.
    fn prepare(&mut self, step: Step) -> Stepped<()>;

    /// Whether the step has succeeded before, on everything as it is now.
    fn use_cached(&mut self, step: Step) -> bool;

    /// With no steps, forgets any that had succeeded.
    fn set_cached(&mut self, steps: &[Step]) -> io::Result<()>;

    /// `plan` or `plan_destroy`.
    fn plan(&mut self, step: Step) -> Stepped<Plan>;

    /// Holds the plan to policy, and to the reviewed one if there is one.
    fn judge(&mut self, plan: &Plan) -> Stepped<()>;

    fn show_plan(&mut self) -> Stepped<Value>;

    /// `apply` or `destroy`.
    fn change(&mut self, step: Step) -> Stepped<Effect>;

    fn output(&mut self) -> Stepped<IndexMap<String, Value>>;

    fn exec(&mut self) -> Stepped<Executed>;

    /// What the deployer has reported of the stage's state since this was last called.
    fn found_state(&mut self) -> Option<StateSummary>;

    fn stranded_state(&self) -> io::Result<Option<Stranded>>;

    /// Keeps what its tools wrote in the stage's folder. Gives what they wrote in the project.
    fn keep_written(&mut self) -> io::Result<Vec<String>>;
}
