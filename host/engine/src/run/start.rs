//! Setting a run up: who takes part, with which values, under the lock and on the record.

use std::collections::BTreeMap;
use std::sync::Arc;

use cofferdam_model::{Deployment, Diagnostic, Hook, Stage, StageSettings, Step, paths};
use cofferdam_sandbox::{Deployer, Kept, Key, Trust, digest_of};

use super::{Member, Run};
use crate::audit::{AuditEvent, FetchedRemote, RunStarted, Shipment};
use crate::ledger::{Lease, Record};
use crate::run_log::{RunLog, StageLog, new_id};
use crate::scheduler::Narrowing;
use crate::select::{Candidate, Outline, Role, select};
use crate::stage::Services;
use crate::{Engine, Failure, Goal, Only, Outcome, Request, state, values, workers};

fn outline(
    stage: &Stage,
    deployer: &Deployer,
    ancestors: Vec<usize>,
    settings: &StageSettings,
) -> Outline {
    let manifest = &deployer.manifest;
    Outline {
        name: stage.name.clone(),
        after: stage.after.clone(),
        ancestors,
        continues_on_failure: stage.continues_on_failure,
        always: settings.always,
        listed: stage.steps.clone(),
        hooks: stage.hooks.keys().copied().collect(),
        open_to_hooks: Vec::new(),
        has_health_checks: !stage.health_checks.is_empty(),
        retry: settings.retry.clone(),
        shares_state: false,
        is_orphan: false,
        deployer: stage.deployer.clone(),
        trust: deployer.trust,
        supported: manifest.steps.iter().copied().chain([Step::Build]).collect(),
        caches_setup: manifest.cacheable.contains(&Step::Setup),
        plan_checks: manifest.plan_checks,
        // A stranger's word that its steps change nothing is not taken.
        runs_ahead: manifest.runs_ahead && deployer.trust == Trust::BuiltIn,
    }
}

impl<'a> Run<'a> {
    /// A run that knows only what the documents say, and so can only validate.
    pub fn dry(engine: &'a Engine, deployment: Arc<Deployment>) -> Result<Self, Failure> {
        engine.admit(&deployment)?;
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
                    is_orphan: engine.present.is_some(),
                    shares_state: deployment
                        .stages
                        .iter()
                        .filter(|it| it.state_owner == stage.state_owner)
                        .count()
                        > 1,
                    ..outline(stage, &deployer, ancestors, &settings)
                },
                deployer,
                settings,
                role: Role { is_asked: true, is_active: true, ..Role::default() },
                named_secrets: Default::default(),
                record: Record::default(),
                log: StageLog::new(engine, &stage.name, None),
                home: Default::default(),
                predecessor: Default::default(),
                expects_state: Default::default(),
                saved_state: Default::default(),
            }
        });
        let request = Request::new(Goal::Validate);
        let (host, cleanup_host) = engine.hosts(Key::random());
        Ok(Self {
            engine,
            id: new_id()?,
            members: members.collect(),
            foreign: engine.foreign_outputs(&deployment, &request)?,
            deployment,
            request,
            ledger: engine.ledgers.local(),
            all_entries: Default::default(),
            baseline: None,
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
        match run.prepare() {
            Ok(()) => Ok(run),
            Err(failure) => {
                run.end_early(&failure);
                Err(failure)
            }
        }
    }

    pub(super) fn end_early(&self, failure: &Failure) {
        self.log.iter().for_each(|log| _ = log.end_early(failure));
        self.finish_shipment();
    }

    fn prepare(&mut self) -> Result<(), Failure> {
        let (engine, name) = (self.engine, self.deployment.name.clone());
        self.check_arguments()?;
        self.require_unprotected()?;
        self.load_policies()?;
        self.ledger = engine.ledgers.open(self.goal().writes())?;
        self.disable_stages()?;
        self.cast()?;
        self.refuse_namesake()?;
        self.check_reviewed_stages()?;
        if self.active().next().is_none() && matches!(self.goal(), Goal::Output { .. }) {
            return Ok(());
        }
        if self.goal() != Goal::Forget {
            self.require_no_readers()?;
            self.find_named_secrets()?;
            self.fetch()?;
            self.foreign = engine.foreign_outputs(&self.deployment, &self.request)?;
        }

        let layout = engine.layout();
        let own_key = state::open(&layout)?;
        (self.host, self.cleanup_host) =
            engine.hosts(self.ledger.team.as_ref().map_or(own_key, |it| it.key(own_key)));
        self.take_lock()?;
        // Another run may have ended between the first look at the records and the lock.
        let (has_changed, former) = self.cast()?;
        if has_changed && self.goal() != Goal::Forget {
            self.fetch()?;
        }
        let traces = self.members.iter().flat_map(|member| member.record.traces.iter().copied());
        engine.masker.add_former(traces, &self.host.key.secret);
        let recorded = Vec::from_iter(former.keys().cloned());
        self.orphans = self.find_orphans(former)?;
        self.require_no_orphans()?;
        for stage in &self.deployment.stages {
            Kept::open(&layout.kept(&name, &stage.name))?.yield_to_edits(&layout.root)?;
        }
        self.commit = self.commit.take().or_else(|| engine.commit());
        let remotes = self.fetch_remotes()?;
        if !remotes.is_empty() && self.find_named_secrets()? {
            self.fetch()?;
        }
        self.open_review()?;
        let resumes = self.request.only == Some(Only::Unfinished);
        let lock = self.lock.as_ref().filter(|_| self.goal() == Goal::Deploy);
        let finished = lock.map(|lock| lock.begin_deploy(resumes)).transpose()?;
        self.narrowing = match self.request.only.clone() {
            None => None,
            Some(Only::Changed) => Some(Narrowing::Changed),
            Some(Only::ChangedSince(reference)) => {
                Some(Narrowing::Since(self.history(&reference, &recorded)?))
            }
            Some(Only::Unfinished) => Some(Narrowing::Unfinished(finished.unwrap_or_default())),
        };
        match &self.log {
            Some(log) => remotes
                .into_iter()
                .try_for_each(|it| log.record(None, &AuditEvent::SourceFetched(it)))?,
            None => self.open_log(remotes)?,
        }
        Ok(())
    }

    /// A run that only reads takes no lease, so it neither waits for a deploy nor holds one up.
    fn take_lock(&mut self) -> Result<(), Failure> {
        let (engine, name, goal) = (self.engine, &self.deployment.name, self.goal());
        let machine = self
            .ledger
            .team
            .as_ref()
            .map(|_| format!(" on {}", rustix::system::uname().nodename().to_string_lossy()));
        let (command, process, machine) =
            (goal.command(), std::process::id(), machine.unwrap_or_default());
        let holder = format!(
            "`{command}` (process {process}{machine}, by {}, run {})",
            engine.user(),
            self.id
        );
        let team = self.ledger.team.as_ref();
        self.lock = Some(engine.lock(
            name,
            &holder,
            self.request.lock_timeout,
            team.filter(|_| goal.writes()),
        )?);
        if goal.runs_tools() {
            engine.runner.stand_by();
        }
        match team {
            Some(team) if goal.writes() => {
                Shipment::catch_up(&*team.storage, &engine.layout(), name, &self.id)?
            }
            Some(team) if let Some(holder) = Lease::holder(&*team.storage, name)? => {
                engine.warn_of_holder(name, &holder)
            }
            _ => {}
        }
        Ok(())
    }

    pub(super) fn open_log(&mut self, remotes: Vec<FetchedRemote>) -> std::io::Result<()> {
        let (engine, ambient) = (self.engine, &self.engine.ambient);
        if self.lock.is_none() {
            state::open(&engine.layout())?;
            self.commit = engine.commit();
        }
        let mut log = RunLog::create(&engine.layout(), self.id.clone(), engine.masker.clone())?;
        if let Some(team) = self.ledger.team.as_ref().filter(|it| it.header.is_some()) {
            log.shipment = Some(Shipment::begin(
                team.storage.clone(),
                &engine.layout(),
                &self.id,
                &self.deployment.name,
            )?);
        }
        let log = Arc::new(log);
        let deployers =
            self.members.iter().map(|it| (it.outline.deployer.clone(), it.deployer.digest.clone()));
        let limits = engine
            .project
            .settings
            .limits
            .as_ref()
            .map(|file| fs_err::read(&file.path))
            .transpose()?;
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
            limits: limits.map(|bytes| digest_of(&bytes)),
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
            || matches!(self.goal(), Goal::Output { .. } | Goal::Adopt | Goal::Forget | Goal::Exec);
        if is_exempt || deployment.stages.iter().all(|stage| stage.enabled.is_none()) {
            return Ok(());
        }
        self.clear_commands()?;
        let fetched = values::fetch(&self.host, &deployment, None, self.log.as_deref())?;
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
    /// records differ from those it last read, and the records that no stage has.
    fn cast(&mut self) -> std::io::Result<(bool, BTreeMap<String, Record>)> {
        let (mut has_changed, mut records) =
            (false, self.ledger.ledger.records(&self.deployment.name)?);
        for member in &mut self.members {
            let record = records.remove(&member.outline.name).unwrap_or_default();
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
        Ok((has_changed, records))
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
