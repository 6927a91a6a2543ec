//! The way in: one project, and the commands that involve its deployers.

use std::path::PathBuf;
use std::sync::Arc;

use cofferdam_exec::{Masker, Runner};
use cofferdam_model::{Ambient, Deployment, Diagnostic, Listing, Project, Secret, Severity};
use cofferdam_sandbox::{Host, Key, Layout, Limits};

use crate::audit::AuditLogs;
use crate::deployers::{BuiltIn, Deployers};
use crate::failure::unknown;
use crate::fleet::Supplies;
use crate::git::Git;
use crate::ledger::{self, LEDGER_KEY, Lease, Ledgers, StageStatus};
use crate::removed::Present;
use crate::run::Run;
use crate::{
    Adoption, Commit, Failure, Goal, Observer, Outcome, Report, Request, Secrets, Stopper,
    own_folder,
};

/// Caps the Landlock ABI, to see what an older kernel would do.
const OLDER_KERNEL: &str = "COFFERDAM_LANDLOCK_ABI";
/// Runs tools as a kernel would that cannot show what they read.
const UNOBSERVED: &str = "COFFERDAM_UNOBSERVED";

pub struct Engine {
    pub project: Project,
    pub deployers: Deployers,
    layout: Layout,
    pub(crate) ambient: Ambient,
    pub(crate) limits: Option<Arc<Limits>>,
    pub(crate) masker: Arc<Masker>,
    pub(crate) runner: Arc<Runner>,
    pub(crate) cleanup_runner: Arc<Runner>,
    pub(crate) supplies: Supplies,
    pub(crate) ledgers: Arc<Ledgers>,
    /// Set if the project is an earlier commit.
    pub(crate) present: Option<Present>,
    pub(crate) observer: Arc<dyn Observer>,
}

/// What `validate` found in one deployment.
#[derive(serde::Serialize)]
pub struct Validation {
    pub name: String,
    pub stages: usize,
    /// How many values one environment overrides in another.
    pub overrides: usize,
}

/// Whoever else still holds a runner, no process of ours outlives the command.
impl Drop for Engine {
    fn drop(&mut self) {
        self.runner.dismiss_idle();
        self.cleanup_runner.dismiss_idle();
    }
}

impl Engine {
    /// `supervisor` is our own binary.
    pub fn new(
        project: Project,
        ambient: Ambient,
        supervisor: PathBuf,
        built_in: &'static [BuiltIn],
        observer: Arc<dyn Observer>,
    ) -> Result<Self, Failure> {
        let layout = Layout::new(&project, &ambient);
        let limits =
            project.settings.limits.clone().map(|file| Limits::new(file, &layout, &ambient));
        let limits = limits.transpose()?.map(Arc::new);
        limits
            .iter()
            .try_for_each(|it| it.admit_settings(&project.settings))
            .map_err(Failure::refused)?;
        own_folder::check(&layout).map_err(|it| Failure::refused(it.into()))?;
        let ambient =
            limits.as_ref().map_or_else(|| ambient.clone(), |limits| limits.narrow(&ambient));
        let masker = Arc::new(Masker::default());
        // No grant, store or tool can have it.
        let ledger_key = ambient
            .get(LEDGER_KEY)
            .filter(|it| !it.is_empty())
            .inspect(|it| masker.add(it))
            .map(Secret::new);
        let ambient: Ambient = ambient.iter().filter(|(name, _)| *name != LEDGER_KEY).collect();
        let [runner, cleanup_runner] = [(); 2].map(|()| {
            let runner = Runner::new(supervisor.clone(), masker.clone());
            ambient
                .get(OLDER_KERNEL)
                .and_then(|abi| abi.parse().ok())
                .into_iter()
                .for_each(|abi| runner.limit_landlock_abi(abi));
            if ambient.get(UNOBSERVED).is_some() {
                runner.stop_observing();
            }
            Arc::new(runner)
        });
        let host = |runner: &Arc<Runner>| {
            Host::new(
                layout.clone(),
                ambient.clone(),
                masker.clone(),
                runner.clone(),
                Key::random(),
                limits.clone(),
            )
        };
        Ok(Self {
            deployers: Deployers::new(&project, host(&runner), built_in),
            ledgers: Ledgers::new(
                &project,
                ledger_key,
                host(&cleanup_runner).into(),
                observer.clone(),
            )?
            .into(),
            present: None,
            project,
            layout,
            limits,
            ambient,
            masker,
            runner,
            cleanup_runner,
            supplies: Supplies::default(),
            observer,
        })
    }

    /// The same engine on another project, such as this one at an earlier commit.
    pub fn with_project(&self, project: Project) -> Self {
        Self {
            deployers: self.deployers.for_project(&project),
            layout: Layout::new(&project, &self.ambient),
            project,
            limits: self.limits.clone(),
            ambient: self.ambient.clone(),
            masker: self.masker.clone(),
            runner: self.runner.clone(),
            cleanup_runner: self.cleanup_runner.clone(),
            supplies: Supplies::default(),
            ledgers: self.ledgers.clone(),
            present: None,
            observer: self.observer.clone(),
        }
    }

    /// The same, with this checkout's state, runs and locks.
    pub(crate) fn at_earlier_commit(
        &self,
        project: Project,
        present: Present,
    ) -> Result<Self, Failure> {
        let mut engine = self.with_project(project);
        let admitted =
            self.limits.iter().try_for_each(|it| it.admit_settings(&engine.project.settings));
        admitted.map_err(Failure::refused)?;
        own_folder::check(&engine.layout).map_err(|it| Failure::refused(it.into()))?;
        (engine.layout.home, engine.present) = (self.layout.home.clone(), Some(present));
        Ok(engine)
    }

    pub(crate) fn commit(&self) -> Option<Commit> {
        self.present.as_ref().map_or_else(|| self.git().commit(), |it| it.commit.clone())
    }

    pub fn runner(&self) -> Arc<Runner> {
        self.runner.clone()
    }

    pub fn stopper(&self) -> Stopper {
        Stopper { runner: self.runner.clone(), cleanup_runner: self.cleanup_runner.clone() }
    }

    /// Who is running this, for the record. The name is only what the environment says.
    pub(crate) fn user(&self) -> String {
        let id = rustix::process::getuid().as_raw();
        self.ambient
            .get("USER")
            .or(self.ambient.get("LOGNAME"))
            .map_or(format!("uid {id}"), |name| format!("{name} (uid {id})"))
    }

    /// A deployment by name or file; with neither, the only one.
    pub fn load(&self, name_or_file: Option<&str>) -> Result<Arc<Deployment>, Failure> {
        let deployment = self.project.load(&self.select(name_or_file)?)?;
        deployment.warnings.iter().for_each(|warning| self.observer.warning(warning));
        self.admit(&deployment).map(|()| deployment.into())
    }

    /// Fails if it asks for anything beyond the limits.
    pub(crate) fn admit(&self, deployment: &Deployment) -> Result<(), Failure> {
        let mut admitted = self
            .limits
            .iter()
            .map(|it| it.admit(deployment, &self.project.settings, &self.ambient));
        admitted.next().unwrap_or(Ok(())).map_err(Failure::refused)
    }

    /// The one that is named, or else all of them.
    pub fn load_each(&self, name_or_file: Option<&str>) -> Result<Vec<Arc<Deployment>>, Failure> {
        let listings = self.project.deployments();
        if name_or_file.is_some() || listings.is_empty() {
            return Ok(vec![self.load(name_or_file)?]);
        }
        let load = |listing| {
            let deployment = self.project.load(listing)?;
            self.admit(&deployment).map(|()| deployment.into())
        };
        listings.iter().map(load).collect()
    }

    pub(crate) fn select(&self, name_or_file: Option<&str>) -> Result<Listing, Failure> {
        let all = self.project.deployments();
        let names: Vec<_> = all.iter().map(|listing| listing.name.as_str()).collect();
        let matching = match name_or_file {
            Some(name_or_file) => self.project.select(name_or_file),
            None => self.project.implied_deployments(),
        };
        let error = match (&matching[..], name_or_file) {
            ([only], _) => return Ok(only.clone()),
            ([], _)
                if self.project.check_all().0.iter().any(|it| it.severity == Severity::Error) =>
            {
                return Err(self.project.check_all().into());
            }
            ([], Some(name)) => {
                return Err(Failure::invalid(unknown("deployment", name, &names)));
            }
            ([], None) => {
                let error = Diagnostic::error(format!(
                    "there is no deployment in `{}`",
                    self.project.root.display()
                ));
                return Err(Failure::invalid(
                    error.hint("run this in a project, or give `-C DIR`"),
                ));
            }
            (several, _) => {
                let choices: Vec<_> =
                    several.iter().map(|it| format!("`{}` ({})", it.name, it.place.file)).collect();
                Diagnostic::error("there are several deployments")
                    .hint(format!("name one of {}", choices.join(", ")))
            }
        };
        Err(Failure::new(Outcome::Usage, error))
    }

    pub(crate) fn layout(&self) -> Layout {
        self.layout.clone()
    }

    pub fn status(&self, deployment: &Deployment) -> Result<Vec<StageStatus>, Failure> {
        let opened = self.ledgers.open(false)?;
        let holder =
            opened.team.map(|team| Lease::holder(&*team.storage, &deployment.name)).transpose()?;
        holder.flatten().iter().for_each(|holder| self.warn_of_holder(&deployment.name, holder));
        Ok(ledger::status(&*opened.ledger, deployment)?)
    }

    pub(crate) fn warn_of_holder(&self, deployment: &str, holder: &str) {
        let holder = cofferdam_exec::printable(holder);
        self.observer
            .warning(&Diagnostic::warning(format!("`{deployment}` is being changed, by {holder}")));
    }

    pub fn audit_logs(&self) -> Result<AuditLogs, Failure> {
        Ok(AuditLogs::new(
            &self.layout,
            self.ledgers.open(false)?.team.map(|it| it.storage.clone()),
        ))
    }

    pub fn secrets(&self) -> Secrets<'_> {
        Secrets { project: &self.project, host: self.keyless_host(), observer: &*self.observer }
    }

    pub(crate) fn git(&self) -> Git<'_> {
        Git {
            runner: &self.runner,
            ambient: &self.ambient,
            layout: self.layout(),
            network: self.keyless_host().network(),
        }
    }

    /// For ordinary stages, and for those that clean up.
    pub(crate) fn hosts(&self, key: Key) -> (Arc<Host>, Arc<Host>) {
        let host = |runner: &Arc<Runner>| {
            Host::new(
                self.layout(),
                self.ambient.clone(),
                self.masker.clone(),
                runner.clone(),
                key,
                self.limits.clone(),
            )
        };
        (host(&self.runner).into(), host(&self.cleanup_runner).into())
    }

    /// For work that stores no hash.
    pub(crate) fn keyless_host(&self) -> Arc<Host> {
        self.hosts(Key::random()).0
    }

    /// Every error in one deployment, or in the whole project. Starts no process, reads no secret
    /// and writes nothing in the project.
    pub fn validate(&self, name_or_file: Option<&str>) -> Result<Vec<Validation>, Failure> {
        match (name_or_file, self.project.deployments()) {
            (None, all) if !all.is_empty() => self.validate_each(all, true),
            _ => self.validate_each(vec![self.select(name_or_file)?], false),
        }
    }

    /// With `whole_project`, also checks the documents that none of them uses.
    pub fn validate_each(
        &self,
        listings: Vec<Listing>,
        whole_project: bool,
    ) -> Result<Vec<Validation>, Failure> {
        let mut found = if whole_project { self.project.check_all().0 } else { Vec::new() };
        let (mut validations, mut outcome) = (Vec::new(), Outcome::Invalid);
        for listing in listings {
            if let Some(generated) = self.project.generated(&listing.name, &listing.place) {
                let lacks = generated.lacks().into_iter();
                found.extend(lacks.map(|lack| Diagnostic { severity: Severity::Warning, ..lack }));
            }
            let checked =
                self.project.load(&listing).map_err(Failure::from).and_then(|deployment| {
                    found.extend(deployment.warnings.iter().cloned());
                    let (stages, overrides) = (deployment.stages.len(), deployment.overrides);
                    validations.push(Validation { name: listing.name, stages, overrides });
                    Run::dry(self, deployment.into())?.validate()
                });
            if self.limits.is_some()
                && checked.as_ref().is_err_and(|it| it.outcome == Outcome::Refused)
            {
                outcome = Outcome::Refused;
            }
            found.extend(checked.err().into_iter().flat_map(|failure| failure.diagnostics));
        }

        // Deployments that share a document share its errors.
        found.sort_by(|a, b| (&a.place, &a.message).cmp(&(&b.place, &b.message)));
        found.dedup();
        let (errors, warnings): (Vec<_>, Vec<_>) =
            found.into_iter().partition(|it| it.severity == Severity::Error);
        warnings.iter().for_each(|warning| self.observer.warning(warning));
        if errors.is_empty() {
            Ok(validations)
        } else {
            Err(Failure { outcome, diagnostics: errors })
        }
    }

    pub fn run(&self, deployment: Arc<Deployment>, request: Request) -> Result<Report, Failure> {
        match self.project.generated(&deployment.name, &deployment.place) {
            Some(generated) if request.goal.runs_tools() && !request.goal.is_teardown() => {
                self.run_generated(generated, &deployment, request)
            }
            _ => Run::start(self, deployment, request).map(Run::execute),
        }
    }

    /// Says what was done.
    pub fn adopt_state(
        &self,
        deployment: Arc<Deployment>,
        stage: &str,
        adoption: Adoption,
    ) -> Result<String, Failure> {
        let request = Request { stages: vec![stage.to_owned()], ..Request::new(Goal::Adopt) };
        Run::start(self, deployment, request)?.adopt(adoption)
    }

    /// Says what was done.
    pub fn forget_state(
        &self,
        deployment: Arc<Deployment>,
        stage: &str,
    ) -> Result<String, Failure> {
        Run::start(self, deployment, Request::new(Goal::Forget))?.forget(stage)
    }
}
