//! The commands for `app.yaml`.

mod listing;
pub mod secrets;

use cofferdam_app::{Application, Applications, Event, Lowered, Purpose};
use cofferdam_engine::{Engine, Failure, Goal, Observer, Outcome, Report, Request, Status};
use cofferdam_model::{Diagnostic, Severity};
use serde_json::json;

use super::Session;
use super::run::Runs;
use crate::args::Gates;

/// The outputs that `state:` keeps, and what it calls them.
const RECORDED: [(&str, &str); 3] =
    [("build_commit", "commit"), ("build_wheel", "wheel"), ("target_address", "address")];

#[derive(clap::Subcommand)]
pub enum AppCommand {
    /// Show the applications in `app.yaml`, and when each was last built and installed
    #[command(after_help = "Example: cofferdam app list")]
    List,
    /// Show the kinds of machine that an application can be put on
    #[command(after_help = "Example: cofferdam app targets")]
    Targets,
    /// Write an application's `config.json`
    #[command(after_help = "Example: cofferdam app render notes")]
    Render { name: String },
    /// Turn an application's checkout into a wheel and a lock
    #[command(after_help = "Example: cofferdam app build notes")]
    Build {
        name: String,
        /// Verify what is built, and build nothing
        #[arg(long)]
        check: bool,
        #[command(flatten)]
        gates: Gates,
    },
    /// Render, provision the machine, and run the application's role there
    #[command(after_help = "Example: cofferdam app install notes -- -v")]
    Install {
        name: String,
        /// Run the role again, and fail if that changes anything
        #[arg(long)]
        verify_idempotent: bool,
        #[command(flatten)]
        gates: Gates,
        /// For the tool that runs the role
        #[arg(last = true)]
        arguments: Vec<String>,
    },
}

pub fn dispatch(command: AppCommand, session: &Session) -> Result<Outcome, Failure> {
    let (project, terminal) = (&session.engine()?.project, &session.terminal);
    let read = || Applications::read(&project.root);
    match command {
        AppCommand::List => Ok(listing::applications(&read()?, terminal)),
        AppCommand::Targets => Ok(listing::targets(&project.settings, terminal)),
        AppCommand::Render { name } => {
            let written = read()?.get(&name)?.render()?;
            let text = match &written {
                Some(file) => format!("wrote {file}\n"),
                None => format!("{name} has no `config.files`\n"),
            };
            Ok(terminal.result(Outcome::Done, &json!({"written": written}), &text))
        }
        AppCommand::Build { name, check, gates } => {
            let (all, purpose) = (read()?, if check { Purpose::Check } else { Purpose::Build });
            let lowered = all.lower(project, Some(&name), purpose)?;
            let event = (!check).then_some(Event::Built);
            run(session, all.get(&name)?, lowered, gates.request(Goal::Deploy), event)
        }
        AppCommand::Install { name, verify_idempotent, gates, arguments } => {
            let all = read()?;
            let lowered =
                all.lower(project, Some(&name), Purpose::Install { verify_idempotent })?;
            all.get(&name)?.render()?;
            let arguments_for = Some(Lowered::INSTALL.to_owned());
            let request = Request { arguments, arguments_for, ..gates.request(Goal::Deploy) };
            run(session, all.get(&name)?, lowered, request, Some(Event::Installed))
        }
    }
}

/// Naming the application is the confirmation.
fn run(
    session: &Session,
    application: &Application,
    Lowered { project, mut deployments }: Lowered,
    request: Request,
    event: Option<Event>,
) -> Result<Outcome, Failure> {
    let (engine, terminal) = (session.engine()?.with_project(project), &session.terminal);
    let runs = Runs { engine: &engine, terminal };
    let report = runs.run(deployments.remove(0).into(), request, true)?;
    let is_carried_out = report.outcome == Outcome::Done
        && report.stages.iter().all(|stage| stage.status != Status::Skipped);
    if let Some(event) = event.filter(|_| is_carried_out)
        && let Err(problems) = application.record(event, facts(&report))
    {
        // The work is done all the same, and is in the run's own record.
        for problem in problems.0 {
            terminal.warning(&Diagnostic { severity: Severity::Warning, ..problem });
        }
    }
    Ok(terminal.result(report.outcome, &report, &terminal.summary(&report)))
}

fn facts(report: &Report) -> Vec<(&'static str, String)> {
    let output = |name: &str| report.stages.iter().find_map(|stage| stage.outputs.get(name));
    let outputs = RECORDED.map(|(name, fact)| Some((fact, output(name)?.masked().to_text())));
    outputs.into_iter().chain([report.run.clone().map(|run| ("run", run))]).flatten().collect()
}

/// The engine with the applications' deployments in its project, if there is an `app.yaml`.
pub fn including_applications(engine: &Engine) -> Result<Option<Engine>, Failure> {
    let project = &engine.project;
    if !Applications::exist_in(&project.root) {
        return Ok(None);
    }
    let lowered = Applications::read(&project.root)?.lower(project, None, Purpose::Secrets)?;
    Ok(Some(engine.with_project(lowered.project)))
}
