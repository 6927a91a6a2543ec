//! Each command: what it asks of the engine, and how its result is shown.

mod app;
mod audit;
mod deployer;
mod doctor;
mod documents;
mod editors;
mod history;
mod init;
mod markdown;
mod output;
mod run;
mod secrets;
mod state;

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cofferdam_app::{AppFile, Purpose};
use cofferdam_engine::{BuiltIn, Engine, Failure, Outcome};
use cofferdam_model::{Ambient, LimitsFile, Project};

use crate::args::{Command, LedgerCommand, ProjectCommand};
use crate::terminal::Terminal;
pub use app::AppCommand;
pub use deployer::DeployerCommand;
pub use editors::EditorCommand;
pub use init::InitCommand;
use run::Runs;
pub use secrets::SecretsCommand;

const LIMITS: &str = "COFFERDAM_LIMITS";
const BUILT_IN: &[BuiltIn] = include!(concat!(env!("OUT_DIR"), "/built_in.rs"));

/// Where a command was started. The project there is read only if the command needs one.
pub struct Session {
    pub start: PathBuf,
    pub terminal: Arc<Terminal>,
    limits: Option<PathBuf>,
    engine: OnceCell<Engine>,
}

impl Session {
    pub fn new(start: PathBuf, limits: Option<PathBuf>, terminal: Arc<Terminal>) -> Self {
        Self { start, terminal, limits, engine: OnceCell::new() }
    }

    pub fn engine(&self) -> Result<&Engine, Failure> {
        if let Some(engine) = self.engine.get() {
            return Ok(engine);
        }
        let engine = self.engine_for(Purpose::Run)?;
        Ok(self.engine.get_or_init(|| engine))
    }

    /// An engine of its own, whose project has the applications lowered for this purpose.
    fn engine_for(&self, purpose: Purpose) -> Result<Engine, Failure> {
        let (ambient, supervisor) = (Ambient::capture(), std::env::current_exe()?);
        let front_end = Arc::new(AppFile { ambient: ambient.clone(), purpose });
        let limits = self
            .limits
            .as_deref()
            .or(ambient.get(LIMITS).filter(|it| !it.is_empty()).map(Path::new));
        let project = Project::open_through(
            &self.start,
            front_end,
            limits.map(LimitsFile::read).transpose()?,
        )?;
        Engine::new(project, ambient, supervisor, BUILT_IN, self.terminal.clone())
    }
}

pub fn dispatch(command: Command, session: &Session) -> Result<Outcome, Failure> {
    match command {
        Command::Init(command) => init::dispatch(command, session),
        Command::Secrets(command) => secrets::dispatch(command, session),
        Command::App(command) => app::dispatch(command, session),
        Command::Editors(command) => editors::dispatch(command, session),
        Command::Deployer(command) => deployer::dispatch(command, session),
        Command::Project(
            command @ (ProjectCommand::Explain { .. } | ProjectCommand::Status(_)),
        ) => in_project(command, &session.engine_for(Purpose::Describe)?, &session.terminal),
        Command::Project(command) => in_project(command, session.engine()?, &session.terminal),
    }
}

fn in_project(
    command: ProjectCommand,
    engine: &Engine,
    terminal: &Arc<Terminal>,
) -> Result<Outcome, Failure> {
    let runs = Runs { engine, terminal };
    match command {
        ProjectCommand::Doctor { deployment } => {
            doctor::report(engine, terminal, deployment.as_deref())
        }
        ProjectCommand::List => documents::list(engine, terminal),
        ProjectCommand::Validate { deployment } => {
            documents::validate(engine, terminal, deployment.as_deref())
        }
        ProjectCommand::Explain { which, path } => {
            let (deployment, path) = shifted(engine, which.deployment, path);
            documents::explain(&*engine.load(deployment.as_deref())?, terminal, path.as_deref())
        }
        ProjectCommand::Graph { which, format } => {
            Ok(documents::graph(&*engine.load(which.deployment.as_deref())?, terminal, format))
        }
        ProjectCommand::Build { scope, out } => runs.build(&scope, out.as_deref()),
        ProjectCommand::Plan(args) => runs.plan(&args),
        ProjectCommand::Deploy(args) => runs.deploy(&args),
        ProjectCommand::Exec { words, arguments, gates } => runs.exec(&words, arguments, &gates),
        ProjectCommand::Status(which) => history::status(
            engine,
            terminal,
            &*engine.load_or_removed(which.deployment.as_deref())?,
        ),
        ProjectCommand::Runs => history::runs(engine, terminal),
        ProjectCommand::Audit(command) => audit::dispatch(command, &engine.audit_logs()?, terminal),
        ProjectCommand::Destroy { scope, force, at } => runs.destroy(&scope, &at, force),
        ProjectCommand::Output { which, selector, reveal, gates } => {
            let (deployment, selector) = shifted(engine, which.deployment, selector);
            output::show(
                &runs,
                engine.load(deployment.as_deref())?,
                selector.as_deref(),
                reveal,
                &gates,
            )
        }
        ProjectCommand::Step { words, yes, force, gates } => runs.step(&words, yes, force, &gates),
        ProjectCommand::State(command) => state::dispatch(command, engine, terminal),
        ProjectCommand::Ledger(LedgerCommand::Move) => state::move_ledger(engine, terminal),
    }
}

/// Where there is only one deployment, a lone word that does not name it is the second argument.
fn shifted(
    engine: &Engine,
    first: Option<String>,
    second: Option<String>,
) -> (Option<String>, Option<String>) {
    match (first, second) {
        (Some(word), None)
            if engine.project.implied_deployments().len() == 1
                && engine.project.select(&word).is_empty() =>
        {
            (None, Some(word))
        }
        both => both,
    }
}
