//! Setting a run up: who takes part, with which values, under the lock and on the record.

use std::sync::Arc;

use cofferdam_model::{Deployment, Diagnostic, Hook, Stage, Step, paths};
use cofferdam_sandbox::{Deployer, Kept, Key};

use super::{Member, Run};
use crate::audit::{AuditEvent, FetchedRemote, RunStarted};
use crate::ledger::{Ledger, Record};
use crate::run_log::{RunLog, StageLog, new_id};
use crate::scheduler::Narrowing;
use crate::select::{Candidate, Outline, Role, select};
use crate::stage::Services;
use crate::{Engine, Failure, Goal, Only, Outcome, Request, state, values, workers};

fn outline(stage: &Stage, deployer: &Deployer, ancestors: Vec<usize>, always: bool) -> Outline {
    let manifest = &deployer.manifest;
    Outline {
        name: stage.name.clone(),
        after: stage.after.clone(),
        ancestors,
        continues_on_failure: stage.continues_on_failure,
        always,
        listed: stage.steps.clone(),
        hooks: stage.hooks.keys().copied().collect(),
        open_to_hooks: Vec::new(),
        has_health_checks: !stage.health_checks.is_empty(),
        deployer: stage.deployer.clone(),
        trust: deployer.trust,
        supported: manifest.steps.iter().copied().chain([Step::Build]).collect(),
        caches_setup: manifest.cacheable.contains(&Step::Setup),
        plan_checks: manifest.plan_checks,
        runs_ahead: manifest.runs_ahead,
    }
}

impl<'a> Run<'a> {
    /// A run that knows only what the documents say, and so can only validate.
    pub fn dry(engine: &'a Engine, deployment: Arc<Deployment>) -> Result<Self, Failure> {
        let waits_for: Vec<_> = deployment.stages.iter().map(|stage| stage.after.clone()).collect();
        let deployers = engine.deployers.of_each(&deployment.stages)?;
        let members = deployment.stages.iter().zip(deployers).zip(workers::ancestors(&waits_for));
        let members = members.map(|((stage, deployer), ancestors)| {
            let settings = engine.project.settings.for_stage(&deployment.name, stage);
            let early =
                [deployment.hooks.get(&Hook::RunBefore), stage.hooks.get(&Hook::StageBefore)];
            let granted = early.into_iter().flatten().flat_map(|hook| {
                engine.project.settings.for_stage(&deployment.name, hook).access.write
            });
            let open_to_hooks =
                granted.filter_map(|it| paths::below(&engine.project.root, it.as_ref())).collect();
            Member {
                outline: Outline {
                    open_to_hooks,
                    ..outline(stage, &deployer, ancestors, settings.always)
                },
                deployer,
                settings,
                role: Role { is_asked: true, is_active: true, ..Role::default() },
                named_secrets: Default::default(),
                record: Record::default(),
                log: StageLog::new(engine, &stage.name, None),
                home: Default::default(),
            }
        });
        let request = Request::new(Goal::Validate);
        let (host, cleanup_host) = engine.hosts(Key::random());
        Ok(Self {
            engine,
            members: members.collect(),
            foreign: engine.foreign_outputs(&deployment, &request)?,
            deployment,
            request,
            ledger: engine.ledger(),
            host,
            cleanup_host,
            fetched: Arc::default(),
            orphans: Vec::new(),
            policies: Vec::new(),
            review: None,
            narrowing: None,
            commit: None,
            log: None,
            lock: None,
            checkouts: Vec::new(),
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
        run.members
            .iter_mut()
            .zip(selection)
            .for_each(|(member, is_asked)| member.role.is_asked = is_asked);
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
        run.orphans = state::orphans(&layout, &run.ledger, &engine.project, &run.deployment)?;
        for stage in &run.deployment.stages {
            Kept::open(&layout.kept(&name, &stage.name))?.yield_to_edits(&layout.root)?;
        }
        run.commit = engine.git().commit();
        let remotes = run.fetch_remotes()?;
        if !remotes.is_empty() && run.find_named_secrets()? {
            run.fetch()?;
        }
        run.open_review()?;
        let resumes = run.request.only == Some(Only::Unfinished);
        let finished = (run.goal() == Goal::Deploy)
            .then(|| run.ledger.begin_deploy(&name, resumes))
            .transpose()?;
        run.narrowing = match &run.request.only {
            None => None,
            Some(Only::Changed) => Some(Narrowing::Changed),
            Some(Only::ChangedSince(reference)) => Some(Narrowing::Since(run.history(reference)?)),
            Some(Only::Unfinished) => Some(Narrowing::Unfinished(finished.unwrap_or_default())),
        };
        run.open_log(id, remotes)?;
        Ok(run)
    }

    fn open_log(&mut self, id: String, remotes: Vec<FetchedRemote>) -> std::io::Result<()> {
        let (engine, ambient) = (self.engine, &self.engine.ambient);
        let log = Arc::new(RunLog::create(&engine.layout(), id, engine.masker.clone())?);
        let deployers =
            self.members.iter().map(|it| (it.outline.deployer.clone(), it.deployer.digest.clone()));
        let started = RunStarted {
            run: log.id.clone(),
            command: self.goal().command().to_owned(),
            deployment: self.deployment.name.clone(),
            user: engine.user(),
            ci_actor: ambient
                .get("GITHUB_ACTOR")
                .or(ambient.get("GITLAB_USER_LOGIN"))
                .map(str::to_owned),
            commit: self.commit.clone(),
            version: env!("CARGO_PKG_VERSION").to_owned(),
            deployers: deployers.collect(),
            policies: self.policy_digests(),
            reviewed_plan: self.reviewed_plan_digest(),
            remotes,
        };
        log.record(None, &AuditEvent::RunStarted(started.into()))?;
        for member in &mut self.members {
            member.log = StageLog::new(engine, &member.outline.name, Some(log.clone()));
        }
        self.log = Some(log);
        Ok(())
    }

    /// The operator's arguments are for one tool, and are never dropped.
    fn check_arguments(&self) -> Result<(), Failure> {
        let takers: Vec<_> =
            (0..self.members.len()).filter(|index| self.takes_arguments(*index)).collect();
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
                    .any(|step| self.members[only].deployer.manifest.takes_arguments(*step)) =>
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
            let mut ancestors = self.members[index].outline.ancestors.iter();
            let needed = ancestors.find(|it| {
                self.members[**it].role.disabled.is_some()
                    && stage.depends_on.contains(&self.stage(**it).name)
            });
            self.members[index].role.disabled =
                match (is_enabled.map_err(Failure::invalid)?, needed) {
                    (false, _) => Some("it is disabled".to_owned()),
                    (_, Some(needed)) => {
                        Some(format!("`{}` is disabled", self.stage(*needed).name))
                    }
                    _ => None,
                };
        }
        Ok(())
    }

    /// Reads the records, and decides whose outputs are needed and where from. Gives whether the
    /// records differ from those it last read.
    fn cast(&mut self) -> std::io::Result<bool> {
        let mut has_changed = false;
        for member in &mut self.members {
            let record = self.ledger.record(&self.deployment.name, &member.outline.name)?;
            has_changed |= std::mem::replace(&mut member.record, record) != member.record;
        }
        let ends_in_hook =
            self.goal() == Goal::Deploy && self.deployment.hooks.contains_key(&Hook::RunAfter);
        let candidates =
            self.members.iter().map(|Member { outline, record, role, .. }| Candidate {
                outline,
                record,
                is_asked: role.is_asked,
                disabled: role.disabled.clone(),
                is_wanted: self.request.wanted.contains(&outline.name)
                    || (ends_in_hook && (role.is_asked || record.is_live() || outline.runs_ahead)),
                outputs_hold: !outline.supported.contains(&Step::Output)
                    && record.progress.is_some()
                    || record.outputs_hold(
                        self.state_hash(&outline.name, record.target.as_ref()).as_deref(),
                    ),
            });
        let roles = select(self.goal(), &Vec::from_iter(candidates));
        self.members.iter_mut().zip(roles).for_each(|(member, role)| member.role = role);
        Ok(has_changed)
    }

    /// State is kept by the deployment's name, which v1 lets two files share.
    fn refuse_namesake(&self) -> Result<(), Failure> {
        let Deployment { name, place, .. } = &*self.deployment;
        let namesakes = self.engine.project.select(name).into_iter().map(|it| it.place.file);
        let has_deployed = |file: &str| {
            self.members.iter().any(|it| it.record.is_live() && it.record.document == file)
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
            let member = &self.members[index];
            granted.extend(member.deployer.granted_secrets(
                &self.deployment,
                &self.with_named_secrets(index),
                &member.settings,
            ));
        }
        for hook in self.hooks() {
            let settings = self.engine.project.settings.for_stage(&self.deployment.name, hook);
            granted.extend(self.engine.deployers.of(hook)?.granted_secrets(
                &self.deployment,
                hook,
                &settings,
            ));
        }
        self.fetched = values::fetch(&self.host, &self.deployment, Some(granted))?.into();
        Ok(())
    }

    /// Gives what was fetched, for the record.
    fn fetch_remotes(&mut self) -> Result<Vec<FetchedRemote>, Failure> {
        let stages = self.active().map(|index| self.stage(index)).chain(self.hooks());
        let remotes: indexmap::IndexMap<_, _> =
            stages.flat_map(|stage| &stage.remotes).map(|it| (&it.path, it)).collect();
        let fetched = remotes.into_values().map(|remote| {
            let (commit, hold) = self.engine.git().fetch(remote, self.request.lock_timeout)?;
            Ok((FetchedRemote { path: remote.path.clone(), commit }, hold))
        });
        let (fetched, holds) = fetched.collect::<Result<_, Failure>>()?;
        self.checkouts = holds;
        Ok(fetched)
    }
}
