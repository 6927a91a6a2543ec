//! What every kind of turn does: build, prepare, plan and keep its record.

use std::time::SystemTime;

use cofferdam_model::Step;
use cofferdam_sandbox::{
    Effect, Level, MadeFrom, Outputs, Part, Plan, Purpose, StepError, Verdict,
};

use super::{Identity, Opening, Services, Session, StageJob, StageResult, Stepped, Task};
use crate::audit::AuditEvent;
use crate::ledger::{Progress, Record};
use crate::{Goal, StageReport, Status};

pub struct Turn<'a, S> {
    pub services: &'a S,
    pub job: &'a StageJob,
    pub name: &'a str,
    began: SystemTime,
    pub identity: Identity,
    pub record: Record,
    saved: Record,
    pub report: StageReport,
    /// What later stages are to see.
    pub outputs: Outputs,
    /// The files that its hooks have used.
    pub used_by_hooks: Vec<Part>,
    pub result: StageResult,
}

impl<'a, S: Services> Turn<'a, S> {
    pub fn new(services: &'a S, job: &'a StageJob) -> Self {
        let (stage, trust) = (job.outline.name.clone(), job.outline.trust);
        Self {
            services,
            job,
            name: &job.outline.name,
            began: SystemTime::now(),
            identity: Identity::default(),
            record: job.record.clone(),
            saved: job.record.clone(),
            report: StageReport::new(&stage),
            outputs: Outputs { stage, trust, may_give_more: true, ..Outputs::default() },
            used_by_hooks: Vec::new(),
            result: StageResult::default(),
        }
    }

    pub fn applies(&self) -> bool {
        self.job.goal.last_step() == Step::Apply && !self.job.is_rehearsal
    }

    fn is_ahead(&self) -> bool {
        matches!(self.job.task, Task::PlanAhead | Task::SetUpAhead)
    }

    pub fn open(&mut self, is_for_check: bool) -> Stepped<S::Session<'a>> {
        let opening = Opening {
            record: &self.record,
            knowledge: self.knowledge(),
            turn_began: self.began,
            is_for_check,
        };
        let session =
            self.step(Step::ValidateWorkspace, || self.services.open(self.job, opening))?;
        self.identity = session.identity();
        Ok(session)
    }

    /// Runs `steps` on a fresh instance whose folder is built.
    pub fn with_session<T>(
        &mut self,
        steps: impl FnOnce(&mut Self, &mut S::Session<'a>) -> Stepped<T>,
    ) -> Stepped<T> {
        let session = self.open(false)?;
        self.within(session, steps)
    }

    pub fn within<T>(
        &mut self,
        mut session: S::Session<'a>,
        steps: impl FnOnce(&mut Self, &mut S::Session<'a>) -> Stepped<T>,
    ) -> Stepped<T> {
        self.report.target.clone_from(&self.identity.shown);
        self.step(Step::Build, || session.prepare(Step::Build))?;
        let mut result = steps(self, &mut session);
        if self.result.has_applied {
            result = self.note_stranded(&session).and(result);
        }
        self.record.memo = session.memo().clone();
        if matches!(result, Err(ref error) if !matches!(error, StepError::Waiting(_))) {
            _ = session.set_cached(&[]);
        }
        let (kept, saved) = (self.keep_written(&mut session), self.save());
        result.and_then(|done| kept.and(saved).map(|()| done))
    }

    pub fn keep_written(&mut self, session: &mut impl Session) -> Stepped<()> {
        self.record.wrote.extend(session.keep_written()?);
        // A checkout that lacks them and has written none has nothing to say of them.
        let files = self
            .applies()
            .then(|| self.services.files(self.name, &self.record))
            .transpose()?
            .flatten();
        if files.is_some() || (self.applies() && self.result.has_applied) {
            self.record.files = files;
        }
        Ok(())
    }

    pub fn supports(&self, step: Step) -> bool {
        self.job.outline.supported.contains(&step)
    }

    pub fn unsupported(&mut self, step: Step) -> Status {
        self.skipped(format!(
            "`{step}` is not supported by the `{}` deployer",
            self.job.outline.deployer
        ))
    }

    pub fn skipped(&mut self, reason: impl Into<String>) -> Status {
        self.report.reason = Some(reason.into());
        Status::Skipped
    }

    /// `setup`, and `check` if asked, unless they have already succeeded on the same inputs.
    pub fn prepare(&mut self, session: &mut impl Session, with_check: bool) -> Stepped<()> {
        let steps: &[Step] = if with_check { &[Step::Setup, Step::Check] } else { &[Step::Setup] };
        let mut has_run = false;
        for step in steps.iter().copied().filter(|step| self.supports(*step)) {
            if !has_run && self.job.goal != Goal::Step(step) && session.use_cached(step) {
                self.services.note(self.name, &AuditEvent::StepCached { step })?;
                self.services.say(self.name, Level::Debug, &format!("{step}: nothing has changed"));
                continue;
            }
            has_run = true;
            self.step(step, || session.prepare(step))?;
        }
        if has_run {
            session.set_cached(steps)?;
        }
        Ok(())
    }

    /// `plan` or `plan_destroy`. A deployer that has no such step cannot tell.
    pub fn plan(&mut self, session: &mut impl Session, step: Step) -> Stepped<Plan> {
        let plan = match self.supports(step) {
            true => self.step(step, || session.plan(step))?,
            false => Plan { verdict: Verdict::CannotTell, changing_outputs: None, native: None },
        };
        self.check_state(session, !matches!(plan.verdict, Verdict::Unchanged))?;
        self.services.note(self.name, &AuditEvent::Planned { step, plan: plan.verdict.clone() })?;
        self.report.plan = Some(plan.verdict.clone());
        session.judge(&plan).map(|()| plan)
    }

    /// What the stage has now been deployed from.
    pub fn made_from(&self, session: &impl Session) -> MadeFrom {
        let used = session.used().into_iter().chain(self.used_by_hooks.iter().cloned());
        MadeFrom::of(used, session, Purpose::Deploy, self.services.key())
    }

    /// Why the stage may differ from what was last deployed, if it may.
    pub fn change_since_deployed(&self, session: &impl Session) -> Option<String> {
        let then = &self.record.made_from;
        if self.record.progress != Some(Progress::Deployed) || then.is_empty() {
            return Some("the ledger does not have it as deployed whole".to_owned());
        }
        let has_files = |then| {
            self.services.files(self.name, &self.record).is_ok_and(|now| now.as_ref() == Some(then))
        };
        if !self.record.files.as_ref().is_none_or(has_files) {
            return Some("this checkout lacks the files that it wrote".to_owned());
        }
        let now = then.now(session, Purpose::Deploy, self.services.key());
        cofferdam_sandbox::describe_changes(&now.changes_since(then))
    }

    /// From here on something may exist that only this record knows of, so it is saved first.
    pub fn begin_change(&mut self) -> Stepped<()> {
        self.go_on()?;
        self.set_progress(Progress::Started);
        (self.record.outputs_from, self.record.made_from) = Default::default();
        self.record.deployed = self.services.stamp();
        self.save()?;
        self.result.has_applied = true;
        Ok(())
    }

    pub fn set_progress(&mut self, progress: Progress) {
        if self.record.progress == Some(Progress::Destroyed) && progress != Progress::Destroyed {
            self.record.outputs_from = None;
        }
        self.record.progress = Some(progress);
        self.record.has_current_names |= !self.job.goal.is_teardown();
        self.record.deployer.clone_from(&self.job.outline.deployer);
        let Identity { document, source, target, programs, reads, .. } = self.identity.clone();
        (self.record.programs, self.record.reads, self.record.is_new) = (programs, reads, false);
        self.record.moved_to = None;
        (self.record.document, self.record.source, self.record.target) = (document, source, target);
    }

    pub fn has_local_state(&self) -> bool {
        self.services.state_hash(self.name, self.identity.target.as_ref()).is_some()
    }

    pub fn status_of(&mut self, effect: Effect, changed: Status) -> Status {
        match effect {
            Effect::Changed => changed,
            Effect::Unchanged => Status::Unchanged,
            Effect::Skipped => self.skipped("it has nothing to run"),
        }
    }

    pub fn step<T>(&self, step: Step, call: impl FnOnce() -> Stepped<T>) -> Stepped<T> {
        self.go_on()?;
        self.services.note(self.name, &AuditEvent::StepStarted { step })?;
        call()
    }

    pub fn go_on(&self) -> Stepped<()> {
        if self.services.is_interrupted(self.name) { Err(StepError::Cancelled) } else { Ok(()) }
    }

    pub fn save(&mut self) -> Stepped<()> {
        if self.record != self.saved && !self.is_ahead() {
            self.services.save(self.name, &self.record)?;
            self.saved = self.record.clone();
        }
        Ok(())
    }

    pub fn finish(self, ending: Stepped<Status>) -> StageResult {
        let report = self.report.ended(ending, self.result.has_applied);
        StageResult { outcome: report.outcome, report: Some(report), ..self.result }
    }
}
