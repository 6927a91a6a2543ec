//! The deployment's scripts that run before and after a deploy, a stage or an apply.

use std::sync::Arc;

use cofferdam_model::{Hook, Stage, Step};
use cofferdam_sandbox::{Binding, Facts, Instance, Outputs, Part, StepError};

use super::Run;
use super::gates::Subject;
use crate::audit::AuditEvent;
use crate::run_log::StageLog;
use crate::stage::Stepped;

impl Run<'_> {
    /// Those that this run may come to.
    pub(super) fn hooks(&self) -> impl Iterator<Item = &Stage> {
        let selected = self.active().filter(|index| self.members[*index].role.is_asked);
        let all = selected
            .flat_map(|index| self.stage(index).hooks.values())
            .chain(self.deployment.hooks.values());
        all.filter(|_| self.has_hooks())
    }

    /// A plan that is written down is bound to the hooks too, though it runs none.
    fn has_hooks(&self) -> bool {
        self.goal().last_step() == Step::Apply || self.request.writes_plan
    }

    /// Gives an instance of a hook that has passed every check that a stage must.
    fn checked_hook(
        &self,
        hook: &Stage,
        upstream: Vec<Arc<Outputs>>,
        log: &Arc<StageLog>,
    ) -> Stepped<Instance> {
        let dry = self.engine.dry_binding(&self.deployment, hook);
        let dry = dry.map_err(|mut it| StepError::Invalid(it.diagnostics.remove(0)))?;
        let deployer = dry.deployer.clone();
        let mut instance = Instance::new(Binding {
            host: self.host.clone(),
            fetched: self.fetched.clone(),
            upstream: upstream.into_iter().chain(self.foreign.iter().cloned()).collect(),
            journal: log.clone(),
            command: self.goal().command(),
            unreviewed: self.unreviewed()?,
            ..dry
        })?;
        self.judge_stage(&Subject { stage: hook, deployer: &deployer, instance: &instance, log })?;
        instance.validate_workspace()?;
        instance.validate_environment()?;
        Ok(instance)
    }

    /// Before the run: the stage's hooks, and with the first stage's the run's own. Gives their files.
    pub(super) fn check_hooks(&self, index: usize) -> Stepped<Vec<Part>> {
        let is_first = self.active().find(|it| self.members[*it].role.is_asked) == Some(index);
        let run_hooks = self.deployment.hooks.values().filter(|_| is_first);
        let mut files = Vec::new();
        for hook in self.stage(index).hooks.values().chain(run_hooks).filter(|_| self.has_hooks()) {
            let upstream = (0..self.members.len()).map(|it| self.outputs_to_come(it)).collect();
            match self.checked_hook(hook, upstream, &self.members[index].log) {
                Err(StepError::Waiting(_)) => {}
                checked => files.extend(files_used(&checked?)),
            }
        }
        Ok(files)
    }

    pub(super) fn carry_out(
        &self,
        which: Hook,
        hook: &Stage,
        outputs: Vec<Arc<Outputs>>,
        log: &Arc<StageLog>,
    ) -> Stepped<Vec<Part>> {
        log.note(&AuditEvent::HookStarted { hook: which.name().to_owned() })?;
        let mut instance = self.checked_hook(hook, outputs, log)?;
        self.check_unreviewed_files(&instance)?;
        instance.build()?;
        let applied = instance.apply();
        instance.keep_written()?;
        self.accept_written(&Vec::from_iter(instance.wrote().cloned()));
        applied.map(|_| files_used(&instance))
    }

    /// For a kernel on which no tool can be stopped as it reads.
    fn check_unreviewed_files(&self, instance: &Instance) -> Stepped<()> {
        let unreviewed = self.unreviewed()?;
        match instance.used().iter().filter_map(Part::path).find(|path| unreviewed.contains(*path))
        {
            Some(path) => Err(StepError::Refused(crate::failure::stale(&format!(
                "the source `{path}` changed"
            )))),
            None => Ok(()),
        }
    }
}

/// A hook's inputs are not among them: its stage counts all that the hook could see.
fn files_used(hook: &Instance) -> Vec<Part> {
    hook.used().into_iter().filter(|part| !matches!(part, Part::Input(_))).collect()
}
