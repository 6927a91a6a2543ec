//! The checks that every stage passes before any stage does anything.

use std::sync::OnceLock;

use cofferdam_model::{Diagnostic, Step};
use cofferdam_sandbox::{
    Binding, Footprint, Instance, Purpose, State, StateHome, StepError, Trust,
};

use super::{Member, Run};
use crate::audit::AuditEvent;
use crate::failure::not_there;
use crate::ledger::{Progress, Target};
use crate::scheduler::{Entry, Results};
use crate::stage::{Home, StageResult, Stepped};
use crate::state::{self, Situation, Stateless};
use crate::{Failure, Goal, Outcome, StageReport, workers};

impl Run<'_> {
    /// Gives each stage as the scheduler is to find it, or else the reports of those at fault.
    pub(super) fn preflight(&self) -> Result<Vec<Entry>, Box<Results>> {
        let checked: Vec<_> = self.members.iter().map(|_| OnceLock::new()).collect();
        let is_checked = self.log.is_some() || self.goal() == Goal::Validate;
        workers::run(&vec![Vec::new(); checked.len()], self.request.jobs.get(), |index| {
            _ = checked[index].set(if is_checked { self.check_stage(index) } else { Ok(false) });
            self.members[index].log.close();
        });
        let mut checked: Vec<_> = checked.into_iter().filter_map(OnceLock::into_inner).collect();
        if checked.iter().all(Result::is_ok) {
            for (index, error) in self.shared_addresses() {
                checked[index] = Err(StepError::Invalid(error));
            }
        }
        if checked.iter().any(Result::is_err) {
            return Err(Box::new(self.stopped(checked.into_iter().map(Result::err))));
        }
        if is_checked {
            self.warn_of_orphans();
            self.warn_of_stranded_stages();
            self.warn_of_weak_confinement();
        }
        let entries = self.members.iter().zip(checked).enumerate().map(
            |(index, (member, is_as_recorded))| Entry {
                outline: member.outline.clone(),
                role: member.role.clone(),
                record: member.record.clone(),
                home: member.home.get().cloned().unwrap_or_default(),
                review: self.review_of(index),
                is_as_recorded: is_as_recorded.unwrap_or_default(),
            },
        );
        Ok(entries.collect())
    }

    /// Before any stage has run, a fault in the documents has touched nothing.
    fn stopped(&self, errors: impl Iterator<Item = Option<StepError>>) -> Results {
        let stages = errors.zip(&self.members).map(|(error, member)| {
            let Some(error) = error else { return StageResult::default() };
            let mut report = StageReport::new(&member.outline.name);
            if matches!(error, StepError::Invalid(_) | StepError::MissingOutput(_)) {
                report.outcome = Outcome::Invalid;
            }
            let report = report.ended(Err(error), false);
            self.note_ending(&report);
            StageResult { outcome: report.outcome, report: Some(report), ..StageResult::default() }
        });
        Results { stages: stages.collect(), hook: None }
    }

    /// Gives whether, as far as can be told yet, it is made from what it was last deployed from.
    fn check_stage(&self, index: usize) -> Stepped<bool> {
        let (Member { role, record, outline, .. }, stage) =
            (&self.members[index], self.stage(index));
        let is_unfetched =
            stage.remotes.iter().any(|remote| !self.host.layout.root.join(&remote.path).exists());
        if role.disabled.is_some() || is_unfetched {
            return Ok(false);
        }
        let mut instance = Instance::new(self.binding_before_run(index))?;
        if role.is_asked && self.goal() != Goal::Build {
            instance.check_granted()?;
        }
        if role.is_asked && [Goal::Validate, Goal::Plan, Goal::Deploy].contains(&self.goal()) {
            self.admit_health_checks(index, &instance)?;
        }
        if !role.is_active || !self.goal().runs_tools() {
            self.unless_waiting(
                instance.validate_workspace().map(|it| self.note_home(index, &it)),
            )?;
            let is_built =
                self.goal() == Goal::Validate || (self.goal() == Goal::Build && role.is_asked);
            return if is_built { self.check_build(index).map(|()| false) } else { Ok(false) };
        }
        self.require_confinement(index).map_err(StepError::Refused)?;
        self.judge_stage(&self.subject(index, &instance))?;
        let footprint = self.unless_waiting(instance.validate_workspace())?;
        footprint.iter().try_for_each(|it| self.guard_state(index, it))?;
        if role.is_asked {
            self.write_down(index, &instance, footprint.as_ref(), self.check_hooks(index)?);
            footprint.iter().try_for_each(|it| self.check_as_reviewed(index, &instance, it))?;
        }
        self.unless_waiting(instance.validate_environment())?;

        let then = &record.made_from;
        Ok([Goal::Plan, Goal::Deploy].contains(&self.goal())
            && outline.runs_ahead
            && self.members.len() > 1
            && record.progress == Some(Progress::Deployed)
            && !then.is_empty()
            && then
                .now(&instance, Purpose::Deploy, self.host.key)
                .certain_changes_since(then)
                .is_empty())
    }

    /// So that `validate` finds whatever `build` would refuse.
    fn check_build(&self, index: usize) -> Stepped<()> {
        let command = Goal::Build.command();
        let mut instance = Instance::new(Binding { command, ..self.binding_before_run(index) })?;
        self.unless_waiting(instance.validate_workspace().and_then(|_| instance.check_build()))
            .map(drop)
    }

    /// What waits for an upstream stage is checked in its turn. Another deployment's has no turn.
    fn unless_waiting<T>(&self, result: Stepped<T>) -> Stepped<Option<T>> {
        let applies = self.goal().last_step() == Step::Apply;
        match result {
            Err(StepError::Waiting(awaited))
                if applies && awaited.iter().any(|it| it.contains('/')) =>
            {
                Err(StepError::Invalid(not_there(&awaited)))
            }
            Err(StepError::Waiting(_)) => Ok(None),
            other => other.map(Some),
        }
    }

    pub(super) fn note_home(&self, index: usize, footprint: &Footprint) {
        _ = self.members[index].home.set(match footprint.state.as_ref().map(|state| &state.home) {
            // Stand-ins for secrets would make different addresses look the same.
            Some(StateHome::Remote(address))
                if self.fetched.secrets.is_none() && address.has_secret() =>
            {
                Home::Unknown
            }
            Some(home) => Home::At(Target::of(home, &self.host)),
            None => Home::Stateless,
        });
    }

    pub(super) fn guard_state(&self, index: usize, footprint: &Footprint) -> Stepped<()> {
        self.note_home(index, footprint);
        let Some(state) = &footprint.state else {
            return self.stateless(index).check().map_err(StepError::Refused);
        };
        let situation = self.situation(index, state);
        situation.check().map_err(StepError::Refused)?;

        let (member, stage) = (&self.members[index], self.stage(index));
        let is_created = member.role.is_asked
            && self.goal().last_step() == Step::Apply
            && situation.lacks_local_state();
        if is_created && self.host.ambient.is_ci() && !member.settings.allow_local_state {
            let error = Diagnostic::error(format!(
                "`{}` would create local state under CI, where the disk is thrown away",
                stage.name
            ));
            let hint = "give it a remote backend; or, if this disk is kept, add `state: local` to `cofferdam.yaml`";
            return Err(StepError::Refused(error.at(&stage.place).hint(hint)));
        }
        Ok(())
    }

    fn situation<'a>(&'a self, index: usize, state: &'a State) -> Situation<'a> {
        Situation {
            layout: &self.host.layout,
            deployment: &self.deployment.name,
            stage: self.stage(index),
            owner: self.state_owner(index),
            target: Target::of(&state.home, &self.host),
            unmanaged: &state.unmanaged,
            record: &self.members[index].record,
            orphans: &self.orphans,
        }
    }

    fn stateless(&self, index: usize) -> Stateless<'_> {
        let (stage, record) = (self.stage(index), &self.members[index].record);
        Stateless {
            layout: &self.host.layout,
            deployment: &self.deployment.name,
            stage,
            record,
            orphans: &self.orphans,
        }
    }

    fn require_confinement(&self, index: usize) -> Result<(), Diagnostic> {
        let (stage, gaps) = (self.stage(index), self.host.runner.enforcement().gaps());
        let name = &stage.deployer;
        let is_excused =
            self.engine.project.settings.deployer(name).is_some_and(|it| it.may_run_unconfined);
        if gaps.is_empty() || is_excused || self.members[index].deployer.trust == Trust::BuiltIn {
            return Ok(());
        }
        let error = Diagnostic::error(format!(
            "this kernel cannot hold `{name}` to its grant: {}",
            gaps.join("; ")
        ));
        let hint = format!(
            "if you trust it, add `deployers: {{{name}: {{confinement: none}}}}` to `cofferdam.yaml`"
        );
        Err(error.at(&stage.deployer_place).hint(hint))
    }

    fn warn_of_weak_confinement(&self) {
        let gaps = self.host.runner.enforcement().gaps();
        if self.goal().runs_tools() && !gaps.is_empty() {
            self.engine
                .observer
                .warning(&Diagnostic::warning(format!("on this kernel, {}", gaps.join("; "))));
        }
    }

    fn warn_of_orphans(&self) {
        for orphan in self.orphans.iter().filter(|orphan| orphan.deployment == self.deployment.name)
        {
            let message = format!(
                "`{}` is no longer a stage, and what it deployed is still there",
                orphan.stage
            );
            self.engine.observer.warning(
                &Diagnostic::warning(message).hint("put it back, and destroy it with `--stage`"),
            );
        }
    }

    fn warn_of_stranded_stages(&self) {
        let staying = self.members.iter().filter(|it| !it.role.is_asked && it.record.is_live());
        for Member { outline, .. } in staying.filter(|_| self.goal().is_teardown()) {
            if let Some(needed) =
                outline.ancestors.iter().find(|it| self.members[**it].role.is_asked)
            {
                let (stays, goes) = (&outline.name, &self.stage(*needed).name);
                let warning = Diagnostic::warning(format!(
                    "`{stays}` stays deployed, and it depends on `{goes}`"
                ));
                self.engine.observer.warning(&warning);
            }
        }
    }

    pub fn validate(mut self) -> Result<(), Failure> {
        self.find_named_secrets()?;
        for hook in self.deployment.stages_and_hooks().skip(self.members.len()) {
            self.engine.deployers.of(hook)?;
        }
        self.preflight().map(drop).map_err(|stopped| self.failure(*stopped))
    }

    fn failure(&self, results: Results) -> Failure {
        let report = self.report(results);
        Failure {
            outcome: report.outcome,
            diagnostics: report.stages.into_iter().filter_map(|it| it.error).collect(),
        }
    }

    /// The record of the run ends however this does.
    pub fn adopt(self, from: Option<&str>) -> Result<String, Failure> {
        let index = self.active().next().unwrap_or_default();
        let upstream = self.members[index].outline.ancestors.iter().map(|it| {
            let (record, mut outputs) =
                (&self.members[*it].record, (*self.outputs_to_come(*it)).clone());
            if record.progress == Some(Progress::Deployed) {
                (outputs.values, outputs.may_give_more) = (record.outputs.clone(), false);
            }
            outputs.into()
        });
        let footprint = Instance::new(self.binding(index, upstream.collect()))
            .and_then(|mut it| it.validate_workspace());
        let at_index = |error: Option<StepError>| {
            self.stopped((0..self.members.len()).map(|it| error.clone().filter(|_| it == index)))
        };
        let adopted = match footprint.map_err(|error| self.failure(at_index(Some(error))))?.state {
            Some(state) => state::adopt(&self.situation(index, &state), &self.ledger, from),
            None => self.stateless(index).adopt(&self.ledger, from),
        };
        if let Ok(what) = &adopted {
            self.members[index].log.note(&AuditEvent::StateAdopted { what: what.clone() })?;
        }
        let refusal =
            adopted.as_ref().err().and_then(|failure| failure.diagnostics.first().cloned());
        self.report(at_index(refusal.map(StepError::Refused)));
        adopted
    }
}
