//! One run: everything is checked first, and then each stage takes its turn.

mod addresses;
mod ending;
mod forward;
mod outputs;
mod preflight;
mod request;
mod teardown;
mod turn;

use std::sync::{Arc, OnceLock};

use cofferdam_model::{Deployment, Diagnostic, Stage};
use cofferdam_sandbox::{Binding, Deployer, Fetched, Host, Instance, Outputs, Pending, StepError};
use serde_json::json;

pub use request::{Goal, Request};

use crate::run_log::{RunLog, StageLog, new_id};
use crate::state::{self, Orphan, Record};
use crate::{Engine, Failure, Outcome, Report, StageReport, lock, schedule, values};
use request::Consult;
use turn::Turn;

pub struct Run<'a> {
    engine: &'a Engine,
    deployment: Arc<Deployment>,
    request: Request,
    host: Arc<Host>,
    fetched: Arc<Fetched>,
    /// One for each of the deployment's stages.
    parts: Vec<Part>,
    orphans: Vec<Orphan>,
    /// None for a run that only reads.
    log: Option<Arc<RunLog>>,
}

/// A stage's part in the run.
struct Part {
    deployer: Arc<Deployer>,
    ancestors: Vec<usize>,
    is_selected: bool,
    /// Whether a selected stage comes after it.
    is_needed: bool,
    consult: Consult,
    /// As the run found it.
    record: Record,
    log: Arc<StageLog>,
    /// Where its state is, if that could be told before the run.
    target: OnceLock<Option<state::Target>>,
    /// Set once later stages may go on.
    outputs: OnceLock<Arc<Outputs>>,
    report: OnceLock<StageReport>,
}

impl<'a> Run<'a> {
    /// A run that knows only what the documents say, and so can only validate.
    pub fn dry(engine: &'a Engine, deployment: Arc<Deployment>) -> Result<Self, Failure> {
        let waits_for: Vec<_> = deployment.stages.iter().map(|stage| stage.after.clone()).collect();
        let deployers = engine.deployers(&deployment)?;
        let parts = deployment.stages.iter().zip(deployers).zip(schedule::ancestors(&waits_for));
        let parts = parts.map(|((stage, deployer), ancestors)| Part {
            deployer,
            ancestors,
            is_selected: true,
            is_needed: false,
            consult: Consult::Nobody,
            record: Record::default(),
            log: StageLog::new(&stage.name, None, engine.masker.clone(), engine.observer.clone())
                .into(),
            target: OnceLock::new(),
            outputs: OnceLock::new(),
            report: OnceLock::new(),
        });
        Ok(Self {
            engine,
            parts: parts.collect(),
            deployment,
            request: Request::new(Goal::Validate),
            host: engine.host([0; 32]),
            fetched: Arc::default(),
            orphans: Vec::new(),
            log: None,
        })
    }

    /// Resolves values and secrets, takes the lock, and opens the run's record, in that order.
    pub fn start(
        engine: &'a Engine,
        deployment: Arc<Deployment>,
        request: Request,
    ) -> Result<Self, Failure> {
        let selection = request.selection(&deployment)?;
        let mut run = Self { request, ..Self::dry(engine, deployment)? };
        run.parts
            .iter_mut()
            .zip(selection)
            .for_each(|(part, is_selected)| part.is_selected = is_selected);

        run.cast()?;
        run.refuse_namesake()?;
        if run.active().next().is_none() {
            return Ok(run);
        }
        run.fetch()?;
        let layout = engine.layout();
        run.host = engine.host(state::open(&layout)?);
        let (id, command) = (new_id()?, run.goal().command());
        let holder = format!("`{command}` (process {}, run {id})", std::process::id());
        engine.runner.hold_lock(lock::take(&layout, &run.deployment.name, &holder)?);

        // Another run may have ended between the first look at the records and the lock.
        if run.cast()? {
            run.fetch()?;
        }
        run.orphans = state::orphans(&layout, &engine.project, &run.deployment)?;
        let log = Arc::new(RunLog::create(&layout, id, engine.masker.clone())?);
        log.record(
            None,
            &json!({"event": "run_started", "command": command, "deployment": run.deployment.name}),
        )?;
        for (part, stage) in run.parts.iter_mut().zip(&run.deployment.stages) {
            part.log = StageLog::new(
                &stage.name,
                Some(log.clone()),
                engine.masker.clone(),
                engine.observer.clone(),
            )
            .into();
        }
        run.log = Some(log);
        Ok(run)
    }

    /// Reads the records, and decides whose outputs are needed and where from. Gives whether the
    /// records differ from those it last read.
    fn cast(&mut self) -> std::io::Result<bool> {
        let (goal, layout, name) = (self.goal(), &self.host.layout, &self.deployment.name);
        let mut has_changed = false;
        for (index, stage) in self.deployment.stages.iter().enumerate().rev() {
            let record = Record::load(&layout.stage_state(name, &stage.name))?;
            let part = &mut self.parts[index];
            let is_asked = part.is_selected && matches!(goal, Goal::Output { .. });
            let wants_secrets = part.is_needed || goal == Goal::Output { reveal: true };
            let suffices = || {
                record.outputs_hold(&layout.tool_state(name, &stage.name))
                    && !(wants_secrets && record.is_live() && record.has_sensitive_output())
            };
            part.consult = match (part.is_needed || is_asked, goal) {
                (false, _) => Consult::Nobody,
                _ if !goal.runs_tools() || suffices() => Consult::Record,
                _ => Consult::Tool,
            };
            has_changed |= part.record != record;
            part.record = record;
            if self.is_active(index) {
                self.parts[index]
                    .ancestors
                    .clone()
                    .into_iter()
                    .for_each(|it| self.parts[it].is_needed = true);
            }
        }
        Ok(has_changed)
    }

    /// State is kept by the deployment's name, which v1 lets two files share.
    fn refuse_namesake(&self) -> Result<(), Failure> {
        let Deployment { name, place, .. } = &*self.deployment;
        let namesakes = self.engine.project.select(name).into_iter().map(|it| it.place.file);
        let has_deployed = |file: &str| {
            self.parts.iter().any(|it| it.record.is_live() && it.record.document == file)
        };
        match namesakes.filter(|file| *file != place.file).find(|file| has_deployed(file)) {
            Some(file) => {
                let error = Diagnostic::error(format!(
                    "the state of `{name}` belongs to the deployment in `{file}`"
                ));
                Err(Failure::new(
                    Outcome::Refused,
                    error.at(place).hint("give this one a name of its own"),
                ))
            }
            None => Ok(()),
        }
    }

    fn fetch(&mut self) -> Result<(), Failure> {
        let granted = self.active().flat_map(|index| {
            let settings =
                self.engine.project.settings.for_stage(&self.deployment.name, self.stage(index));
            self.parts[index].deployer.granted_secrets(
                &self.deployment,
                self.stage(index),
                &settings,
            )
        });
        let secrets = (self.goal() != Goal::Build).then(|| granted.collect());
        self.fetched = values::fetch(&self.host, &self.deployment, secrets)?.into();
        Ok(())
    }

    fn goal(&self) -> Goal {
        self.request.goal
    }

    fn stage(&self, index: usize) -> &Stage {
        &self.deployment.stages[index]
    }

    /// Whether the stage's deployer has anything to do.
    fn is_active(&self, index: usize) -> bool {
        let part = &self.parts[index];
        part.consult == Consult::Tool
            || (part.is_selected && !matches!(self.goal(), Goal::Output { .. }))
    }

    fn active(&self) -> impl Iterator<Item = usize> {
        (0..self.parts.len()).filter(|index| self.is_active(*index))
    }

    fn outputs(
        &self,
        index: usize,
        values: indexmap::IndexMap<String, cofferdam_model::Value>,
        pending: Pending,
    ) -> Arc<Outputs> {
        Arc::new(Outputs {
            stage: self.stage(index).name.clone(),
            trust: self.parts[index].deployer.trust,
            values,
            pending,
        })
    }

    /// An upstream stage that has not had its turn has outputs that are all still to come.
    fn instantiate(&self, index: usize) -> Result<Instance, StepError> {
        let part = &self.parts[index];
        let upstream = part.ancestors.iter().map(|it| match self.parts[*it].outputs.get() {
            Some(outputs) => outputs.clone(),
            None => self.outputs(*it, Default::default(), Pending::All),
        });
        Instance::new(Binding {
            host: self.host.clone(),
            deployer: part.deployer.clone(),
            deployment: self.deployment.clone(),
            stage: index,
            settings: self
                .engine
                .project
                .settings
                .for_stage(&self.deployment.name, self.stage(index)),
            fetched: self.fetched.clone(),
            upstream: upstream.collect(),
            memo: part.record.memo.clone(),
            journal: part.log.clone(),
            command: if part.is_selected { self.goal().command() } else { "output" },
        })
    }

    pub fn execute(self) -> Report {
        if self.log.is_none() || self.preflight() {
            let waits_for: Vec<_> =
                self.deployment.stages.iter().map(|stage| stage.after.clone()).collect();
            let jobs = self.request.jobs.get();
            schedule::run(&waits_for, jobs, |index| Turn::new(&self, index).forward());
            if self.goal().is_teardown() {
                self.warn_of_stranded_stages();
                schedule::run(&schedule::reversed(&waits_for), jobs, |index| {
                    Turn::new(&self, index).backward()
                });
            }
        }
        self.report()
    }

    fn report(&self) -> Report {
        let reports = self.parts.iter().zip(&self.deployment.stages).filter_map(|(part, stage)| {
            match part.report.get() {
                Some(report) => Some(report.clone()),
                None => part.is_selected.then(|| StageReport::new(&stage.name)),
            }
        });
        let mut stages: Vec<_> = reports.collect();
        if self.goal().is_teardown() {
            stages.reverse();
        }
        let report = Report {
            outcome: stages.iter().map(|stage| stage.outcome).max().unwrap_or(Outcome::Done),
            run: self.log.as_ref().map(|log| log.id.clone()),
            logs: self.log.as_ref().map(|log| log.folder.clone()),
            deployment: self.deployment.name.clone(),
            stages,
        };
        // What was deployed must be reported, whatever has become of the disk.
        if let Some(Err(error)) = self.log.as_ref().map(|log| log.finish(&report)) {
            self.engine
                .observer
                .warning(&Diagnostic::warning(format!("the run's record is incomplete: {error}")));
            return Report { outcome: report.outcome.max(Outcome::Failed), ..report };
        }
        report
    }
}
