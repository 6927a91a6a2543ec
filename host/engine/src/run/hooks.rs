//! The deployment's scripts that run before and after a deploy, a stage or an apply.

use std::sync::Arc;

use cofferdam_model::{Hook, Stage, Step};
use cofferdam_sandbox::{Binding, Instance, Memo, Outputs, Pending, StepError};
use indexmap::IndexMap;

use super::Run;
use super::gates::Subject;
use super::turn::{Stepped, Turn};
use crate::StageReport;
use crate::run_log::StageLog;

impl Run<'_> {
    /// Those that this run may come to.
    pub(super) fn hooks(&self) -> impl Iterator<Item = &Stage> {
        let selected = self.active().filter(|index| self.parts[*index].is_selected);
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
        let deployer = self
            .engine
            .deployer(hook)
            .map_err(|mut it| StepError::Invalid(it.diagnostics.remove(0)))?;
        let mut instance = Instance::new(Binding {
            host: self.host.clone(),
            deployer: deployer.clone(),
            deployment: self.deployment.clone(),
            stage: hook.clone(),
            settings: self.engine.project.settings.for_stage(&self.deployment.name, hook),
            fetched: self.fetched.clone(),
            upstream: upstream.into_iter().chain(self.foreign.iter().cloned()).collect(),
            memo: Memo::default(),
            journal: log.clone(),
            command: self.goal().command(),
            is_ahead: false,
            is_relied_on: false,
            has_former_names: false,
            arguments: Vec::new(),
        })?;
        self.judge_stage(&Subject { stage: hook, deployer: &deployer, instance: &instance, log })?;
        instance.validate_workspace()?;
        instance.validate_environment()?;
        Ok(instance)
    }

    /// Before the run: the stage's hooks, and with the first stage's the run's own.
    pub(super) fn check_hooks(&self, index: usize) -> Stepped<Vec<Instance>> {
        let is_first = self.active().find(|it| self.parts[*it].is_selected) == Some(index);
        let run_hooks = self.deployment.hooks.values().filter(|_| is_first);
        let upstream = || {
            (0..self.parts.len())
                .map(|it| self.outputs(it, IndexMap::new(), Pending::All))
                .collect()
        };
        let hooks = self.stage(index).hooks.values().chain(run_hooks).filter(|_| self.has_hooks());
        let checked = hooks.map(|hook| self.checked_hook(hook, upstream(), &self.parts[index].log));
        checked.filter(|result| !matches!(result, Err(StepError::Waiting(_)))).collect()
    }

    fn carry_out(
        &self,
        which: Hook,
        hook: &Stage,
        upstream: Vec<Arc<Outputs>>,
        log: &Arc<StageLog>,
    ) -> Stepped<()> {
        log.note(&serde_json::json!({"event": "hook_started", "hook": which.name()}))?;
        let mut instance = self.checked_hook(hook, upstream, log)?;
        instance.build()?;
        instance.apply().map(drop)
    }

    /// Runs one of the run's own hooks, which sees every output so far. Gives a report if it fails.
    pub(super) fn run_hook(&self, which: Hook) -> Option<StageReport> {
        let hook = self.deployment.hooks.get(&which).filter(|_| self.applies())?;
        let log = StageLog::new(self.engine, &hook.name, self.log.clone());
        let upstream =
            self.parts.iter().filter_map(|part| part.results.outputs.get().cloned()).collect();
        let error = self.carry_out(which, hook, upstream, &log).err()?;
        Some(StageReport::new(&hook.name).ended(Err(error), true))
    }
}

impl Turn<'_> {
    /// One that comes after sees the stage's own outputs too.
    pub fn hook(&self, which: Hook) -> Stepped<()> {
        let Some(hook) = self.stage.hooks.get(&which).filter(|_| self.run.applies()) else {
            return Ok(());
        };
        self.go_on()?;
        self.run.carry_out(which, hook, self.upstream_and_own(), &self.part.log)
    }

    pub fn upstream_and_own(&self) -> Vec<Arc<Outputs>> {
        let own = self.run.outputs(self.index, self.report.outputs.clone(), Pending::NONE);
        self.upstream.iter().cloned().chain([own]).collect()
    }
}
