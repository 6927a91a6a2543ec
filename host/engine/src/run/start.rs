//! Setting a run up: who takes part, with which values, under the lock and on the record.

use std::sync::Arc;

use cofferdam_model::{Deployment, Diagnostic, Step};
use serde_json::json;

use super::request::{Consult, Only};
use super::{Goal, Part, Request, Run};
use crate::run_log::{RunLog, StageLog, new_id};
use crate::state::{self, Finished, Record};
use crate::{Engine, Failure, Outcome, schedule, values};

impl<'a> Run<'a> {
    /// A run that knows only what the documents say, and so can only validate.
    pub fn dry(engine: &'a Engine, deployment: Arc<Deployment>) -> Result<Self, Failure> {
        let waits_for: Vec<_> = deployment.stages.iter().map(|stage| stage.after.clone()).collect();
        let deployers = engine.deployers(&deployment.stages)?;
        let parts = deployment.stages.iter().zip(deployers).zip(schedule::ancestors(&waits_for));
        let parts = parts.map(|((stage, deployer), ancestors)| Part {
            deployer,
            settings: engine.project.settings.for_stage(&deployment.name, stage),
            ancestors,
            is_selected: true,
            disabled: None,
            is_needed: false,
            named_secrets: Default::default(),
            consult: Consult::Nobody,
            record: Record::default(),
            log: StageLog::new(engine, &stage.name, None),
            target: Default::default(),
            address: Default::default(),
            reviewed: Default::default(),
            is_as_recorded: Default::default(),
            results: Default::default(),
        });
        let request = Request::new(Goal::Validate);
        let (host, cleanup_host) = engine.hosts([0; 32]);
        Ok(Self {
            engine,
            parts: parts.collect(),
            foreign: engine.foreign_outputs(&deployment, &request)?,
            deployment,
            request,
            host,
            cleanup_host,
            fetched: Arc::default(),
            orphans: Vec::new(),
            policies: Vec::new(),
            review: None,
            baseline: None,
            finished: None,
            commit: None,
            log: None,
            lock: None,
            is_rehearsal: false,
        })
    }

    /// Resolves values and secrets, takes the lock, and opens the run's record, in that order.
    pub fn start(
        engine: &'a Engine,
        deployment: Arc<Deployment>,
        request: Request,
    ) -> Result<Self, Failure> {
        let selection = request.selection(&deployment)?;
        if request.goal.runs_tools() {
            engine.runner.survey_early();
        }
        let mut run = Self { request, ..Self::dry(engine, deployment)? };
        run.parts
            .iter_mut()
            .zip(selection)
            .for_each(|(part, is_selected)| part.is_selected = is_selected);
        run.check_arguments()?;
        run.disable_stages()?;
        run.cast()?;
        run.refuse_namesake()?;
        run.check_reviewed_stages()?;
        if run.active().next().is_none() && matches!(run.goal(), Goal::Output { .. }) {
            return Ok(run);
        }
        run.find_named_secrets()?;
        run.fetch()?;
        run.load_policies()?;
        run.foreign = engine.foreign_outputs(&run.deployment, &run.request)?;

        let layout = engine.layout();
        (run.host, run.cleanup_host) = engine.hosts(state::open(&layout)?);
        let (id, name) = (new_id()?, run.deployment.name.clone());
        let holder = format!(
            "`{}` (process {}, by {}, run {id})",
            run.goal().command(),
            std::process::id(),
            engine.user()
        );
        run.lock = Some(engine.lock(&name, &holder, run.request.lock_timeout)?);
        if run.goal().runs_tools() {
            engine.runner.stand_by();
        }
        // Another run may have ended between the first look at the records and the lock.
        if run.cast()? {
            run.fetch()?;
        }
        run.orphans = state::orphans(&layout, &engine.project, &run.deployment)?;
        run.commit = engine.commit();
        let remotes = run.fetch_remotes()?;
        if !remotes.is_empty() && run.find_named_secrets()? {
            run.fetch()?;
        }
        run.open_review()?;
        run.open_baseline()?;
        if run.goal() == Goal::Deploy {
            run.finished = Some(Finished::open(
                &layout.states().join(&name),
                run.request.only == Some(Only::Unfinished),
            )?);
        }
        run.open_log(id, &remotes)?;
        Ok(run)
    }

    fn open_log(&mut self, id: String, remotes: &[serde_json::Value]) -> std::io::Result<()> {
        let engine = self.engine;
        let log = Arc::new(RunLog::create(&engine.layout(), id, engine.masker.clone())?);
        let deployers = self.parts.iter().zip(&self.deployment.stages);
        let deployers: serde_json::Map<_, _> = deployers
            .map(|(part, stage)| (stage.deployer.clone(), part.deployer.digest.clone().into()))
            .collect();
        log.record(None, &json!({
            "event": "run_started",
            "run": log.id,
            "command": self.goal().command(),
            "deployment": self.deployment.name,
            "user": engine.user(),
            "ci_actor": engine.ambient.get("GITHUB_ACTOR").or(engine.ambient.get("GITLAB_USER_LOGIN")),
            "commit": self.commit,
            "version": env!("CARGO_PKG_VERSION"),
            "deployers": deployers,
            "policies": self.policy_digests(),
            "reviewed_plan": self.reviewed_plan_digest(),
            "remotes": remotes,
        }))?;
        for (part, stage) in self.parts.iter_mut().zip(&self.deployment.stages) {
            part.log = StageLog::new(engine, &stage.name, Some(log.clone()));
        }
        self.log = Some(log);
        Ok(())
    }

    /// The operator's arguments are for one tool, and are never dropped.
    fn check_arguments(&self) -> Result<(), Failure> {
        let takers: Vec<_> =
            (0..self.parts.len()).filter(|index| self.takes_arguments(*index)).collect();
        let steps: &[Step] = match self.goal() {
            Goal::Exec => &[Step::Exec],
            Goal::Deploy => &[Step::Plan, Step::Apply],
            goal if goal.is_teardown() => &[Step::PlanDestroy, Step::Destroy],
            _ => &[Step::Plan],
        };
        let error = match takers[..] {
            _ if self.request.arguments.is_empty() => return Ok(()),
            [only]
                if steps
                    .iter()
                    .any(|step| self.parts[only].deployer.manifest.takes_arguments(*step)) =>
            {
                return Ok(());
            }
            [only] => Diagnostic::error(format!(
                "the `{}` deployer takes no arguments in `{}`",
                self.stage(only).deployer,
                steps[0]
            )),
            _ => Diagnostic::error("arguments after `--` are for one stage")
                .hint("choose it with `--stage`"),
        };
        Err(Failure::new(Outcome::Usage, error))
    }

    /// A disabled stage is left out with those that depend on it. It can still be destroyed.
    fn disable_stages(&mut self) -> Result<(), Failure> {
        let deployment = self.deployment.clone();
        let is_exempt = self.goal().is_teardown()
            || matches!(self.goal(), Goal::Output { .. } | Goal::Adopt | Goal::Exec);
        if is_exempt || deployment.stages.iter().all(|stage| stage.enabled.is_none()) {
            return Ok(());
        }
        let fetched = values::fetch(&self.host, &deployment, None)?;
        for (index, stage) in deployment.stages.iter().enumerate() {
            let is_enabled = deployment.is_enabled(stage, &fetched.variables, &fetched.features);
            let mut ancestors = self.parts[index].ancestors.iter();
            let needed = ancestors.find(|it| {
                self.parts[**it].disabled.is_some()
                    && stage.depends_on.contains(&self.stage(**it).name)
            });
            self.parts[index].disabled = match (is_enabled.map_err(Failure::invalid)?, needed) {
                (false, _) => Some("it is disabled".to_owned()),
                (_, Some(needed)) => Some(format!("`{}` is disabled", self.stage(*needed).name)),
                _ => None,
            };
        }
        Ok(())
    }

    /// Reads the records, and decides whose outputs are needed and where from. Gives whether the
    /// records differ from those it last read.
    fn cast(&mut self) -> std::io::Result<bool> {
        let (goal, layout, name) = (self.goal(), &self.host.layout, &self.deployment.name);
        let mut has_changed = false;
        for (index, stage) in self.deployment.stages.iter().enumerate().rev() {
            let record = Record::load(&layout.stage_state(name, &stage.name))?;
            let part = &mut self.parts[index];
            let reads_its_own = !stage.health_checks.is_empty() || !stage.hooks.is_empty();
            part.is_needed |= self.request.wanted.contains(&stage.name)
                || (part.is_selected && goal == Goal::Deploy && reads_its_own);
            let is_asked = part.is_selected && matches!(goal, Goal::Output { .. });
            let wants_secrets = part.is_needed || goal == Goal::Output { reveal: true };
            let suffices = || {
                record.outputs_hold(&layout.tool_state(name, part.deployer.state_owner(stage)))
                    && !(wants_secrets && record.is_live() && record.has_sensitive_output())
            };
            part.consult = match part.disabled.is_none() && (part.is_needed || is_asked) {
                false => Consult::Nobody,
                true if !goal.runs_tools() || suffices() => Consult::Record,
                true => Consult::Tool,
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
        if self.goal() == Goal::Build {
            let (fetched, left_out) = values::fetch_for_build(&self.host, &self.deployment)?;
            left_out.iter().for_each(|warning| self.engine.observer.warning(warning));
            self.fetched = fetched.into();
            return Ok(());
        }
        let mut granted = std::collections::BTreeSet::new();
        for index in self.active() {
            let part = &self.parts[index];
            granted.extend(part.deployer.granted_secrets(
                &self.deployment,
                &self.with_named_secrets(index),
                &part.settings,
            ));
        }
        for hook in self.hooks() {
            let settings = self.engine.project.settings.for_stage(&self.deployment.name, hook);
            granted.extend(self.engine.deployer(hook)?.granted_secrets(
                &self.deployment,
                hook,
                &settings,
            ));
        }
        self.fetched = values::fetch(&self.host, &self.deployment, Some(granted))?.into();
        Ok(())
    }

    /// Gives what was fetched, for the record.
    fn fetch_remotes(&self) -> Result<Vec<serde_json::Value>, Failure> {
        let remotes: indexmap::IndexMap<_, _> = self
            .active()
            .flat_map(|index| &self.stage(index).remotes)
            .map(|it| (&it.path, it))
            .collect();
        let fetched = remotes.into_values().map(|remote| match self.engine.fetch_remote(remote) {
            Ok(commit) => Ok(json!({"path": remote.path, "commit": commit})),
            Err(error) => {
                let error =
                    Diagnostic::error(format!("cannot fetch `{}`: {error:#}", remote.reference));
                Err(Failure::invalid(error.at(&remote.place)))
            }
        });
        fetched.collect()
    }
}
