//! One stage's turn, and what every kind of turn does: build, prepare, plan and keep its record.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use cofferdam_model::{Stage, Step};
use cofferdam_sandbox::{
    Binding, Effect, Instance, Journal, Level, Outputs, Pending, Plan, StepError, Verdict,
};
use serde_json::json;

use super::{Goal, Part, Run};
use crate::state::{Deployed, Progress, Record};
use crate::{StageReport, Status};

pub type Stepped<T> = Result<T, StepError>;

pub struct Turn<'a> {
    pub run: &'a Run<'a>,
    pub index: usize,
    pub part: &'a Part,
    pub stage: &'a Stage,
    pub upstream: Vec<Arc<Outputs>>,
    /// It is looking ahead, so of what it finds only the memo of `setup` is kept on record.
    pub is_ahead: bool,
    pub record: Record,
    saved: Record,
    pub report: StageReport,
    /// Which of the outputs in the report later stages cannot rely on.
    pub pending: Pending,
}

impl<'a> Turn<'a> {
    pub fn new(run: &'a Run, index: usize) -> Self {
        let (part, stage) = (&run.parts[index], run.stage(index));
        let record = Record { memo: part.memo().clone(), ..part.record.clone() };
        Self {
            run,
            index,
            part,
            stage,
            upstream: Vec::new(),
            is_ahead: false,
            saved: record.clone(),
            record,
            report: StageReport::new(&stage.name),
            pending: Pending::All,
        }
    }

    /// Runs `steps` on a fresh instance whose folder is built.
    pub fn with_instance<T>(
        &mut self,
        steps: impl FnOnce(&mut Self, &mut Instance) -> Stepped<T>,
    ) -> Stepped<T> {
        let binding = self.run.binding(self.index, self.upstream.clone());
        let mut instance = Instance::new(Binding { is_ahead: self.is_ahead, ..binding })?;
        let was_checked = self.part.target.get().is_some();
        let footprint = self.step(Step::ValidateWorkspace, || instance.validate_workspace())?;
        if was_checked {
            self.check_sources_are_as_reviewed(&mut instance)?;
        }
        if !was_checked && self.run.goal().runs_tools() {
            self.run.guard_state(self.index, &footprint)?;
            self.run.check_late_address(self.index).map_err(StepError::Invalid)?;
        }
        self.report.target = self.run.shown_target(self.index, &instance);
        if self.run.applies() {
            // Hashed as they are mirrored, so that an edit during the run counts as a change after it.
            instance.sources(std::iter::empty())?;
        }
        self.step(Step::Build, || instance.build())?;

        let result = steps(self, &mut instance);
        self.record.memo = instance.memo().clone();
        if matches!(result, Err(ref error) if !matches!(error, StepError::Waiting(_))) {
            _ = instance.set_cached(&[]);
        }
        let saved = self.save();
        result.and_then(|done| saved.map(|()| done))
    }

    pub fn supports(&self, step: Step) -> bool {
        self.part.deployer.manifest.supports(step)
    }

    pub fn unsupported(&mut self, step: Step) -> Status {
        self.report.reason =
            Some(format!("`{step}` is not supported by the `{}` deployer", self.stage.deployer));
        Status::Skipped
    }

    /// `setup`, and `check` if asked, unless they have already succeeded on the same inputs.
    pub fn prepare(&mut self, instance: &mut Instance, with_check: bool) -> Stepped<()> {
        let steps: &[Step] = if with_check { &[Step::Setup, Step::Check] } else { &[Step::Setup] };
        let mut has_run = false;
        for step in steps.iter().copied().filter(|step| self.supports(*step)) {
            if !has_run && self.run.goal() != Goal::Step(step) && instance.is_cached(step) {
                self.part.log.note(&json!({"event": "step_cached", "step": step}))?;
                self.part.log.say(Level::Debug, &format!("{step}: nothing has changed"));
                continue;
            }
            has_run = true;
            self.step(
                step,
                || if step == Step::Setup { instance.setup() } else { instance.check() },
            )?;
        }
        if has_run {
            self.keep_early_memo(instance)?;
            instance.set_cached(steps)?;
        }
        Ok(())
    }

    /// A `setup` that ran ahead is not run again, so what it noted must last.
    fn keep_early_memo(&self, instance: &Instance) -> Stepped<()> {
        if self.is_ahead && *instance.memo() != self.saved.memo {
            let memo = self.part.results.memo.get_or_init(|| instance.memo().clone()).clone();
            Record { memo, ..self.saved.clone() }.save(&self.state_folder())?;
        }
        Ok(())
    }

    /// `plan` or `plan_destroy`. A deployer that has no such step cannot tell.
    pub fn plan(&mut self, instance: &mut Instance, step: Step) -> Stepped<Plan> {
        let plan = match step {
            _ if !self.supports(step) => {
                Plan { verdict: Verdict::CannotTell, changing_outputs: None, native: None }
            }
            Step::Plan => self.step(step, || instance.plan())?,
            _ => self.step(step, || instance.plan_destroy())?,
        };
        self.part.log.note(&json!({"event": "planned", "step": step, "plan": plan.verdict}))?;
        self.report.plan = Some(plan.verdict.clone());
        self.run.judge_plan(&self.run.subject(self.index, instance), &plan)?;
        Ok(plan)
    }

    /// From here on something may exist that only this record knows of, so it is saved first.
    pub fn begin_change(&mut self) -> Stepped<()> {
        self.go_on()?;
        self.set_progress(Progress::Started);
        (self.record.outputs_from, self.record.made_from) = Default::default();
        self.stamp();
        self.save()?;
        self.part.results.has_applied.store(true, Ordering::SeqCst);
        Ok(())
    }

    /// Notes this run as the one that the stage's present condition comes from.
    pub fn stamp(&mut self) {
        self.record.deployed = self.run.log.as_ref().map(|log| Deployed {
            run: log.id.clone(),
            user: self.run.engine.user(),
            commit: self.run.commit.clone(),
        });
    }

    pub fn set_progress(&mut self, progress: Progress) {
        if self.record.progress == Some(Progress::Destroyed) && progress != Progress::Destroyed {
            self.record.outputs_from = None;
        }
        self.record.progress = Some(progress);
        self.record.has_current_names |= !self.run.goal().is_teardown();
        self.record.document = self.run.deployment.place.file.to_string();
        self.record.deployer.clone_from(&self.stage.deployer);
        self.record.source.clone_from(&self.stage.source);
        self.record.target = self.part.target.get().cloned().flatten();
    }

    pub fn status_of(&mut self, effect: Effect, changed: Status) -> Status {
        match effect {
            Effect::Changed => changed,
            Effect::Unchanged => Status::Unchanged,
            Effect::Skipped => {
                self.report.reason = Some("it has nothing to run".to_owned());
                Status::Skipped
            }
        }
    }

    pub fn step<T>(&self, step: Step, call: impl FnOnce() -> Stepped<T>) -> Stepped<T> {
        self.go_on()?;
        self.part.log.note(&json!({"event": "step_started", "step": step}))?;
        call()
    }

    pub fn go_on(&self) -> Stepped<()> {
        if self.run.host_of(self.index).runner.is_interrupted() {
            Err(StepError::Cancelled)
        } else {
            Ok(())
        }
    }

    pub fn tool_state(&self) -> PathBuf {
        self.run.tool_state(self.index)
    }

    fn state_folder(&self) -> PathBuf {
        self.run.host.layout.stage_state(&self.run.deployment.name, &self.stage.name)
    }

    pub fn save(&mut self) -> Stepped<()> {
        if self.record != self.saved && !self.is_ahead {
            self.record.save(&self.state_folder())?;
            self.saved = self.record.clone();
        }
        Ok(())
    }
}
