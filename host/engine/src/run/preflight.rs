//! The checks that every stage passes before any stage does anything.

use std::sync::atomic::Ordering;

use cofferdam_model::{Diagnostic, Step};
use cofferdam_sandbox::{Binding, Footprint, Instance, State, StateHome, StepError, Trust};

use super::ending::not_there;
use super::turn::{Stepped, Turn};
use super::{Goal, Run};
use crate::state::{self, Situation, Target, has_content};
use crate::{Failure, Outcome, schedule};

impl Run<'_> {
    /// Whether the run may go on. If not, the stages at fault have their reports.
    pub(super) fn preflight(&self) -> bool {
        let all_at_once = vec![Vec::new(); self.parts.len()];
        schedule::run(&all_at_once, self.request.jobs.get(), |index| {
            if let Err(error) = self.check_stage(index) {
                Turn::new(self, index).stop_before_run(error);
            }
            self.parts[index].log.close();
        });
        if self.has_gone_well() {
            for (index, error) in self.shared_addresses() {
                Turn::new(self, index).stop_before_run(StepError::Invalid(error));
            }
        }
        if self.has_gone_well() {
            self.warn_of_orphans();
            self.warn_of_weak_confinement();
        }
        self.has_gone_well()
    }

    fn check_stage(&self, index: usize) -> Stepped<()> {
        let (part, stage) = (&self.parts[index], self.stage(index));
        let takes_part = self.is_active(index) && self.goal().runs_tools();
        let is_unfetched =
            stage.remotes.iter().any(|remote| !self.host.layout.root.join(&remote.path).exists());
        if part.disabled.is_some() || is_unfetched {
            return Ok(());
        }
        let mut instance = self.instantiate(index)?;
        if !takes_part {
            self.unless_waiting(
                instance.validate_workspace().map(|it| self.note_target(index, &it)),
            )?;
            return if self.goal() == Goal::Validate
                || (self.goal() == Goal::Build && part.is_selected)
            {
                self.check_build(index)
            } else {
                Ok(())
            };
        }
        self.require_confinement(index).map_err(StepError::Refused)?;
        self.judge_stage(&self.subject(index, &instance))?;
        self.unless_waiting(
            instance.validate_workspace().and_then(|it| self.guard_state(index, &it)),
        )?;
        if !part.is_selected {
            return self.unless_waiting(instance.validate_environment());
        }

        self.review_stage(index, &mut instance, &mut self.check_hooks(index)?)?;
        if [Goal::Plan, Goal::Deploy].contains(&self.goal())
            && part.deployer.manifest.runs_ahead
            && self.parts.len() > 1
        {
            part.is_as_recorded.store(
                self.change_since_deployed(index, &mut instance)?.is_none(),
                Ordering::SeqCst,
            );
        }
        self.unless_waiting(instance.validate_environment())
    }

    /// So that `validate` finds whatever `build` would refuse.
    fn check_build(&self, index: usize) -> Stepped<()> {
        let command = Goal::Build.command();
        let mut instance = Instance::new(Binding { command, ..self.binding_so_far(index) })?;
        self.unless_waiting(instance.validate_workspace().and_then(|_| instance.check_build()))
    }

    /// What waits for an upstream stage is checked in its turn. Another deployment's has no turn.
    fn unless_waiting(&self, result: Stepped<()>) -> Stepped<()> {
        match result {
            Err(StepError::Waiting(awaited))
                if self.applies() && awaited.iter().any(|it| it.contains('/')) =>
            {
                Err(StepError::Invalid(not_there(&awaited)))
            }
            Err(StepError::Waiting(_)) => Ok(()),
            other => other,
        }
    }

    pub(super) fn note_target(&self, index: usize, footprint: &Footprint) {
        let part = &self.parts[index];
        let mut home = footprint.state.as_ref().map(|state| &state.home);
        if let Some(StateHome::Remote(address)) = home {
            _ = part.address.set(address.clone());
            // Stand-ins for secrets would make different addresses look the same.
            home = home.filter(|_| self.fetched.secrets.is_some() || !address.has_secret());
        }
        _ = part.target.set(home.map(|home| Target::of(home, &self.host)));
    }

    pub(super) fn guard_state(&self, index: usize, footprint: &Footprint) -> Stepped<()> {
        self.note_target(index, footprint);
        let Some(state) = &footprint.state else { return Ok(()) };
        let situation = self.situation(index, state);
        situation.check().map_err(StepError::Refused)?;

        let (part, stage) = (&self.parts[index], self.stage(index));
        let is_created = part.is_selected
            && self.goal().last_step() == Step::Apply
            && situation.lacks_local_state();
        if is_created && self.host.ambient.is_ci() && !part.settings.allow_local_state {
            let error = Diagnostic::error(format!(
                "`{}` would create local state under CI, where the disk is thrown away",
                stage.name
            ));
            let hint = "give it a remote backend; or, if this disk is kept, add `state: local` to `cofferdam.yaml`";
            return Err(StepError::Refused(error.at(&stage.place).hint(hint)));
        }
        Ok(())
    }

    pub(super) fn has_local_state(&self, index: usize) -> bool {
        let folder = self.tool_state(index);
        matches!(self.parts[index].target.get(), Some(Some(Target::Local { file })) if has_content(&folder.join(file)))
    }

    fn situation<'a>(&'a self, index: usize, state: &'a State) -> Situation<'a> {
        Situation {
            host: &self.host,
            deployment: &self.deployment.name,
            stage: self.stage(index),
            owner: self.state_owner(index),
            state,
            record: &self.parts[index].record,
            orphans: &self.orphans,
        }
    }

    fn require_confinement(&self, index: usize) -> Result<(), Diagnostic> {
        let (stage, gaps) = (self.stage(index), self.host.runner.enforcement().gaps());
        let name = &stage.deployer;
        let is_excused =
            self.engine.project.settings.deployer(name).is_some_and(|it| it.may_run_unconfined);
        if gaps.is_empty() || is_excused || self.parts[index].deployer.trust == Trust::BuiltIn {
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

    pub fn validate(mut self) -> Result<(), Failure> {
        self.find_named_secrets()?;
        self.preflight();
        let diagnostics: Vec<_> =
            self.report(None).stages.into_iter().filter_map(|stage| stage.error).collect();
        if diagnostics.is_empty() {
            Ok(())
        } else {
            Err(Failure { outcome: Outcome::Invalid, diagnostics })
        }
    }

    pub fn adopt(self, from: Option<&str>) -> Result<String, Failure> {
        let index = self.active().next().unwrap_or_default();
        self.parts[index]
            .ancestors
            .iter()
            .for_each(|ancestor| Turn::new(&self, *ancestor).forward());
        let footprint =
            self.instantiate(index).and_then(|mut instance| instance.validate_workspace());
        let done = match footprint.map(|footprint| footprint.state) {
            Ok(Some(state)) => state::adopt(&self.situation(index, &state), from),
            Ok(None) => Err(Failure::new(
                Outcome::Usage,
                Diagnostic::error("this stage's deployer keeps no state"),
            )),
            Err(error) => {
                Turn::new(&self, index).stop_before_run(error);
                let report = self.report(None);
                let diagnostics =
                    report.stages.into_iter().filter_map(|stage| stage.error).collect();
                return Err(Failure { outcome: report.outcome, diagnostics });
            }
        }?;
        self.parts[index].log.note(&serde_json::json!({"event": "state_adopted", "what": done}))?;
        self.report(None);
        Ok(done)
    }
}
