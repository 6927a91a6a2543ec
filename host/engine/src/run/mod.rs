//! One run: everything is checked first, and then each stage takes its turn.

mod addresses;
mod ahead;
mod changed;
mod ending;
mod forward;
mod gates;
mod health;
mod hooks;
mod named_secrets;
mod outputs;
mod preflight;
mod request;
mod review;
mod start;
mod teardown;
mod turn;

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};

use cofferdam_model::{Deployment, Diagnostic, Hook, Stage, StageSettings, Step, Value};
use cofferdam_policy::Policy;
use cofferdam_sandbox::{
    Binding, Deployer, Fetched, Host, Instance, Memo, Outputs, Pending, StepError,
};
use indexmap::IndexMap;

pub use request::{Goal, Only, Request};

use crate::fingerprint::Fingerprint;
use crate::git::Commit;
use crate::lock::Lock;
use crate::plan_file::ReviewedStage;
use crate::run_log::{RunLog, StageLog};
use crate::state::{Finished, Orphan, Record, Target};
use crate::{Engine, Outcome, Report, StageReport, schedule};
use request::Consult;
use turn::Turn;

pub struct Run<'a> {
    engine: &'a Engine,
    deployment: Arc<Deployment>,
    request: Request,
    host: Arc<Host>,
    /// The same, but for its tools outliving a first interrupt.
    cleanup_host: Arc<Host>,
    fetched: Arc<Fetched>,
    /// The outputs that it reads from other deployments.
    foreign: Vec<Arc<Outputs>>,
    /// One for each of the deployment's stages.
    parts: Vec<Part>,
    orphans: Vec<Orphan>,
    policies: Vec<Policy>,
    review: Option<review::Review>,
    /// The project at the reference of `--changed-since`.
    baseline: Option<changed::Baseline>,
    finished: Option<Finished>,
    commit: Option<Commit>,
    /// None for a run that only reads.
    log: Option<Arc<RunLog>>,
    lock: Option<Lock>,
    /// Plans are checked against the reviewed ones, and none is applied.
    is_rehearsal: bool,
}

/// A stage's part in the run.
struct Part {
    deployer: Arc<Deployer>,
    settings: StageSettings,
    ancestors: Vec<usize>,
    is_selected: bool,
    /// Why it is left out, though it was asked for.
    disabled: Option<String>,
    /// Whether a stage that runs will see its outputs.
    is_needed: bool,
    /// The secrets that its sources name, and its documents do not.
    named_secrets: std::collections::BTreeSet<String>,
    consult: Consult,
    /// As the run found it.
    record: Record,
    log: Arc<StageLog>,
    /// Where its state is, if that could be told before the run.
    target: OnceLock<Option<Target>>,
    address: OnceLock<Value>,
    /// What it was made from before the run, and of that its own sources.
    reviewed: OnceLock<(ReviewedStage, Fingerprint)>,
    /// As far as could be told before the run, it is made from what it was last deployed from.
    is_as_recorded: AtomicBool,
    results: Results,
}

impl Part {
    fn memo(&self) -> &Memo {
        self.results.memo.get().unwrap_or(&self.record.memo)
    }
}

/// What a stage's turn leaves for later ones.
#[derive(Default)]
struct Results {
    ahead: OnceLock<ahead::Foresight>,
    /// As a `setup` ahead of its turn left it, if that changed it.
    memo: OnceLock<Memo>,
    /// Set just before anything is applied.
    has_applied: AtomicBool,
    /// Set once later stages may go on.
    outputs: OnceLock<Arc<Outputs>>,
    report: OnceLock<StageReport>,
}

impl Run<'_> {
    pub fn execute(mut self) -> Report {
        let mut hook_failure = None;
        if self.log.is_none() {
            self.take_turns();
        } else if self.preflight() && self.rehearse() {
            hook_failure = self.run_hook(Hook::RunBefore);
            if hook_failure.is_none() {
                self.take_turns();
                hook_failure =
                    self.has_gone_well().then(|| self.run_hook(Hook::RunAfter)).flatten();
            }
        }
        let outputs = self.parts.iter().filter_map(|part| part.results.outputs.get());
        for wanted in outputs.filter(|outputs| self.request.wanted.contains(&outputs.stage)) {
            self.engine.supply(&self.deployment.name, wanted.clone());
        }
        self.report(hook_failure)
    }

    /// Each stage has three tasks: to plan ahead, which waits for nothing; to set up while its
    /// parents have their turns; and then its own turn.
    fn take_turns(&self) {
        let (stages, jobs) = (&self.deployment.stages, self.request.jobs.get());
        let turn_of = |index: &usize| 3 * index + 2;
        let tasks = stages.iter().enumerate().flat_map(|(index, stage)| {
            let grandparents = stage.after.iter().flat_map(|parent| &stages[*parent].after);
            [
                Vec::new(),
                grandparents.map(turn_of).chain([3 * index]).collect(),
                stage.after.iter().map(turn_of).chain([3 * index + 1]).collect(),
            ]
        });
        // A stage that is likely to be skipped should not hold up one that has work to do.
        let can_wait = |task| self.request.only.is_some() && self.is_likely_unchanged(task / 3);
        schedule::run_by_urgency(&tasks.collect::<Vec<_>>(), jobs, can_wait, |task| {
            let turn = Turn::new(self, task / 3);
            match task % 3 {
                0 => turn.plan_ahead(),
                1 => turn.set_up_ahead(),
                _ => turn.forward(),
            }
        });
        if self.goal().is_teardown() {
            self.warn_of_stranded_stages();
            let waits_for: Vec<_> = stages.iter().map(|stage| stage.after.clone()).collect();
            schedule::run(&schedule::reversed(&waits_for), jobs, |index| {
                Turn::new(self, index).backward()
            });
        }
    }

    fn goal(&self) -> Goal {
        self.request.goal
    }

    fn applies(&self) -> bool {
        self.goal().last_step() == Step::Apply && !self.is_rehearsal
    }

    fn stage(&self, index: usize) -> &Stage {
        &self.deployment.stages[index]
    }

    /// Whether the stage's deployer has anything to do.
    fn is_active(&self, index: usize) -> bool {
        let part = &self.parts[index];
        let is_asked = part.is_selected && part.disabled.is_none();
        part.consult == Consult::Tool || (is_asked && !matches!(self.goal(), Goal::Output { .. }))
    }

    fn active(&self) -> impl Iterator<Item = usize> {
        (0..self.parts.len()).filter(|index| self.is_active(*index))
    }

    fn has_gone_well(&self) -> bool {
        self.parts
            .iter()
            .filter_map(|part| part.results.report.get())
            .all(|report| report.outcome == Outcome::Done)
    }

    fn host_of(&self, index: usize) -> &Arc<Host> {
        if self.parts[index].settings.always { &self.cleanup_host } else { &self.host }
    }

    fn outputs(
        &self,
        index: usize,
        values: IndexMap<String, Value>,
        pending: Pending,
    ) -> Arc<Outputs> {
        Arc::new(Outputs {
            stage: self.stage(index).name.clone(),
            trust: self.parts[index].deployer.trust,
            values,
            pending,
        })
    }

    /// What a stage sees of those upstream. `otherwise` speaks for one that has given no outputs.
    fn upstream(
        &self,
        index: usize,
        otherwise: impl Fn(usize) -> Arc<Outputs>,
    ) -> Vec<Arc<Outputs>> {
        let given = |it: &usize| {
            self.parts[*it].results.outputs.get().cloned().unwrap_or_else(|| otherwise(*it))
        };
        self.parts[index].ancestors.iter().map(given).collect()
    }

    /// The folder in which the stage's tools keep their state.
    fn tool_state(&self, index: usize) -> std::path::PathBuf {
        self.host.layout.tool_state(&self.deployment.name, self.state_owner(index))
    }

    fn state_owner(&self, index: usize) -> &str {
        self.parts[index].deployer.state_owner(self.stage(index))
    }

    fn binding(&self, index: usize, upstream: Vec<Arc<Outputs>>) -> Binding {
        let part = &self.parts[index];
        Binding {
            host: self.host_of(index).clone(),
            deployer: part.deployer.clone(),
            deployment: self.deployment.clone(),
            stage: self.with_named_secrets(index),
            settings: part.settings.clone(),
            fetched: self.fetched.clone(),
            upstream: upstream.into_iter().chain(self.foreign.iter().cloned()).collect(),
            memo: part.memo().clone(),
            journal: part.log.clone(),
            command: if part.is_selected { self.goal().command() } else { "output" },
            is_ahead: false,
            is_relied_on: !part.is_selected && [Goal::Plan, Goal::Deploy].contains(&self.goal()),
            has_former_names: part.record.has_former_names(),
            arguments: if self.takes_arguments(index) {
                self.request.arguments.clone()
            } else {
                Vec::new()
            },
        }
    }

    fn takes_arguments(&self, index: usize) -> bool {
        self.parts[index].is_selected
            && self.request.arguments_for.as_ref().is_none_or(|it| *it == self.stage(index).name)
    }

    /// Before its turn, when the outputs upstream are all still to come.
    fn instantiate(&self, index: usize) -> Result<Instance, StepError> {
        Instance::new(self.binding_so_far(index))
    }

    /// Stages upstream that have yet to run may give any output.
    fn binding_so_far(&self, index: usize) -> Binding {
        let pending = |stage| self.outputs(stage, IndexMap::new(), Pending::All);
        self.binding(index, self.upstream(index, pending))
    }

    fn report(&self, extra: Option<StageReport>) -> Report {
        let reports = self.parts.iter().zip(&self.deployment.stages).filter_map(|(part, stage)| {
            part.results
                .report
                .get()
                .cloned()
                .or_else(|| part.is_selected.then(|| StageReport::new(&stage.name)))
        });
        let mut stages: Vec<_> = reports.chain(extra).collect();
        if self.goal().is_teardown() {
            stages.reverse();
        }
        let mut report = Report {
            outcome: stages.iter().map(|stage| stage.outcome).max().unwrap_or(Outcome::Done),
            run: self.log.as_ref().map(|log| log.id.clone()),
            logs: self.log.as_ref().map(|log| log.folder.clone()),
            audit_hash: None,
            deployment: self.deployment.name.clone(),
            plan_file: self.plan_file(&stages),
            stages,
        };
        match self.log.as_ref().map(|log| log.finish(&report)).transpose() {
            Ok(hash) => report.audit_hash = hash,
            // What was deployed must be reported, whatever has become of the disk.
            Err(error) => {
                self.engine.observer.warning(&Diagnostic::warning(format!(
                    "the run's record is incomplete: {error}"
                )));
                report.outcome = report.outcome.max(Outcome::Failed);
            }
        }
        report
    }
}
