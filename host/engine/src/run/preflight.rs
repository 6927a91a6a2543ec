//! The checks that every stage passes before any stage does anything.

use std::sync::OnceLock;

use cofferdam_model::{Diagnostic, Step};
use cofferdam_sandbox::{Binding, Instance, Purpose, StepError, Trust};

use super::{Member, Run};
use crate::failure::not_there;
use crate::ledger::{Progress, Record};
use crate::scheduler::{Entry, Results};
use crate::stage::{StageResult, Stepped};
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
            self.warn_of_stranded_stages();
            self.warn_of_weak_confinement();
        }
        let entries = self.members.iter().zip(checked).enumerate().map(
            |(index, (member, is_as_recorded))| Entry {
                outline: member.outline.clone(),
                role: member.role.clone(),
                record: member.predecessor.get().filter(|_| !member.record.is_live()).map_or_else(
                    || member.record.clone(),
                    |former| Record { made_from: Default::default(), ..former.record.clone() },
                ),
                expects_state: member.expects_state.get().cloned(),
                home: member.home.get().cloned().unwrap_or_default(),
                review: self.review_of(index),
                is_as_recorded: is_as_recorded.unwrap_or_default(),
            },
        );
        Ok(entries.collect())
    }

    /// Before any stage has run, a fault in the documents has touched nothing.
    pub(super) fn stopped(&self, errors: impl Iterator<Item = Option<StepError>>) -> Results {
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
        // Policy sees the program that the deployer has chosen.
        let footprint = self.unless_waiting(instance.validate_workspace());
        self.judge_stage(&self.subject(index, &instance))?;
        self.judge_exec(index, &instance)?;
        let footprint = footprint?;
        footprint.iter().try_for_each(|it| self.guard_state(index, &instance, it))?;
        if role.is_asked && !self.goal().is_teardown() {
            self.require_upstream_files(index).map_err(StepError::Refused)?;
        }
        self.require_former_sources(index, &instance).map_err(StepError::Refused)?;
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

    pub(super) fn require_confinement(&self, index: usize) -> Result<(), Diagnostic> {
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

    pub(super) fn failure(&self, results: Results) -> Failure {
        let report = self.report(results);
        Failure {
            outcome: report.outcome,
            diagnostics: report.stages.into_iter().filter_map(|it| it.error).collect(),
        }
    }
}
