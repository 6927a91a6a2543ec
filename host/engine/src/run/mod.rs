//! One run of real deployers: everything is checked first, and then the scheduler takes over.

mod addresses;
mod gates;
mod health;
mod hooks;
mod keeping;
mod named_secrets;
mod orphans;
mod preflight;
mod protection;
mod review;
mod services;
mod session;
mod since;
mod start;
mod state_commands;
mod state_guards;
mod stores;

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use cofferdam_model::{Deployment, Diagnostic, Stage, StageSettings};
use cofferdam_policy::Policy;
use cofferdam_sandbox::{Binding, Deployer, Fetched, Host, Outputs, StateSummary};
use parking_lot::Mutex;

pub use gates::labels_of;

use crate::git::Commit;
use crate::ledger::{Entry, Opened, Record};
use crate::lock::Lock;
use crate::run_log::{RunLog, StageLog};
use crate::scheduler::{self, Narrowing, Results, Schedule};
use crate::select::{Outline, Role};
use crate::stage::Home;
use crate::{Engine, Goal, Outcome, Report, Request, StageReport, Status, workers};

pub struct Run<'a> {
    engine: &'a Engine,
    id: String,
    deployment: Arc<Deployment>,
    request: Request,
    ledger: Opened,
    /// Every deployment's records, once anything has needed them.
    all_entries: OnceLock<Vec<Entry>>,
    host: Arc<Host>,
    /// The same, but for its tools outliving a first interrupt.
    cleanup_host: Arc<Host>,
    fetched: Arc<Fetched>,
    /// The outputs that it reads from other deployments.
    foreign: Vec<Arc<Outputs>>,
    /// One for each of the deployment's stages.
    members: Vec<Member>,
    /// This deployment's, and those that a stage of it may have left before it was renamed.
    orphans: Vec<Entry>,
    baseline: Option<since::Baseline>,
    policies: Vec<Policy>,
    review: Option<review::Reviewer>,
    narrowing: Option<Narrowing>,
    commit: Option<Commit>,
    /// None for a run that only reads.
    log: Option<Arc<RunLog>>,
    lock: Option<Lock>,
    /// While these are held, no other run moves the sources that this one fetched.
    checkouts: Vec<std::fs::File>,
}

struct Member {
    deployer: Arc<Deployer>,
    settings: StageSettings,
    outline: Outline,
    role: Role,
    /// The secrets that its sources name, and its documents do not.
    named_secrets: BTreeSet<String>,
    /// As the run found it.
    record: Record,
    log: Arc<StageLog>,
    /// Set once it has passed the guards on its state.
    home: OnceLock<Home>,
    /// The orphan whose remote state it goes on with.
    predecessor: OnceLock<Entry>,
    expects_state: OnceLock<Diagnostic>,
    /// Its state, as this run last saved it.
    saved_state: Mutex<Option<StateSummary>>,
}

impl Run<'_> {
    pub fn execute(mut self) -> Report {
        let mut schedule = Schedule {
            deployment: self.deployment.name.clone(),
            goal: self.goal(),
            stages: Vec::new(),
            hooks: self.deployment.hooks.keys().copied().collect(),
            narrowing: self.narrowing.take(),
            is_rehearsal: false,
        };
        let results = match self.preflight() {
            Ok(entries) => {
                schedule.stages = entries;
                self.rehearse(&mut schedule).unwrap_or_else(|| self.take_turns(&schedule))
            }
            Err(stopped) => *stopped,
        };
        let outputs = results.stages.iter().filter_map(|result| result.outputs.as_ref());
        for wanted in outputs.filter(|outputs| self.request.wanted.contains(&outputs.stage)) {
            self.engine.supplies.add(&self.deployment.name, wanted.clone());
        }
        self.report(results)
    }

    fn take_turns(&self, schedule: &Schedule) -> Results {
        scheduler::run(self, schedule, &|waits_for, can_wait, task| {
            workers::run_by_urgency(waits_for, self.request.jobs.get(), can_wait, task);
        })
    }

    fn goal(&self) -> Goal {
        self.request.goal
    }

    fn stage(&self, index: usize) -> &Stage {
        &self.deployment.stages[index]
    }

    fn index_of(&self, stage: &str) -> usize {
        let index = self.deployment.stages.iter().position(|it| it.name == stage);
        index.expect("a job is for one of the deployment's stages")
    }

    /// The stages whose deployers have anything to do.
    fn active(&self) -> impl Iterator<Item = usize> {
        (0..self.members.len()).filter(|index| self.members[*index].role.is_active)
    }

    fn host_of(&self, index: usize) -> &Arc<Host> {
        if self.members[index].settings.always { &self.cleanup_host } else { &self.host }
    }

    fn state_owner(&self, index: usize) -> &str {
        self.members[index].deployer.state_owner(self.stage(index))
    }

    fn binding(&self, index: usize, upstream: Vec<Arc<Outputs>>) -> Binding {
        let member = &self.members[index];
        let is_asked = member.role.is_asked;
        Binding {
            fetched: self.fetched.clone(),
            upstream: upstream.into_iter().chain(self.foreign.iter().cloned()).collect(),
            memo: member.record.memo.clone(),
            owner: member.record.owner.clone(),
            lock_timeout: self.request.lock_timeout,
            command: if is_asked { self.goal().command() } else { "output" },
            is_relied_on: !is_asked && [Goal::Plan, Goal::Deploy].contains(&self.goal()),
            has_former_names: member.record.has_former_names(),
            arguments: if self.takes_arguments(index) {
                self.request.arguments.clone()
            } else {
                Vec::new()
            },
            ..Binding::new(
                self.host_of(index).clone(),
                member.deployer.clone(),
                self.deployment.clone(),
                self.with_named_secrets(index),
                member.settings.clone(),
                member.log.clone(),
            )
        }
    }

    fn takes_arguments(&self, index: usize) -> bool {
        self.members[index].role.is_asked
            && self.request.arguments_for.as_ref().is_none_or(|it| *it == self.stage(index).name)
    }

    /// Before any stage has run, each may give any output.
    fn outputs_to_come(&self, index: usize) -> Arc<Outputs> {
        let Member { outline, record, .. } = &self.members[index];
        let (stage, wrote) = (outline.name.clone(), record.wrote.clone());
        Arc::new(Outputs {
            stage,
            trust: outline.trust,
            may_give_more: true,
            wrote,
            ..Outputs::default()
        })
    }

    fn binding_before_run(&self, index: usize) -> Binding {
        let ancestors = self.members[index].outline.ancestors.iter();
        self.binding(index, ancestors.map(|it| self.outputs_to_come(*it)).collect())
    }

    fn report(&self, results: Results) -> Report {
        let mut errors = Vec::from_iter(
            self.clear_predecessors().err().map(|it| Diagnostic::error(it.to_string())),
        );
        let mut plan_file = self.plan_file(&results);
        let reports =
            results.stages.into_iter().zip(&self.members).filter_map(|(result, member)| {
                result.report.or_else(|| {
                    member.role.is_asked.then(|| StageReport::new(&member.outline.name))
                })
            });
        let mut stages: Vec<_> = reports.chain(results.hook).collect();
        if self.goal().is_teardown() {
            stages.reverse();
        }
        let mut outcome = stages.iter().map(|stage| stage.outcome).max().unwrap_or(Outcome::Done);
        outcome = outcome.max(if errors.is_empty() { Outcome::Done } else { Outcome::Failed });
        if let Some(lost) = self.lost_lease().filter(|_| outcome != Outcome::Done) {
            errors.push(lost);
            outcome = Outcome::Locked;
        }
        let orphans = self.orphan_lines();
        if let Some(file) = &mut plan_file {
            file.orphaned = orphans
                .iter()
                .filter(|it| it.status == Status::Orphaned)
                .map(|it| it.name.clone())
                .collect();
        }
        stages.extend(orphans);
        let mut report = Report {
            outcome,
            errors,
            run: self.log.as_ref().map(|log| log.id.clone()),
            logs: self.log.as_ref().map(|log| log.folder.clone()),
            audit_hash: None,
            deployment: self.deployment.name.clone(),
            plan_file,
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
        report.outcome = report.outcome.max(self.finish_shipment());
        report
    }
}
