//! The commands for `app.yaml`.

mod listing;

use cofferdam_app::{Application, Applications, INSTALL_STAGE, Purpose};
use cofferdam_engine::{Engine, Failure, Goal, Outcome, Request};
use cofferdam_model::Diagnostic;
use serde_json::json;

use super::Session;
use super::run::Runs;
use crate::args::Gates;
use crate::terminal::Terminal;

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
    Render {
        /// Without it, every application
        name: Option<String>,
    },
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
        /// Optional if there is only one application
        name: Option<String>,
        /// Run the role again, and fail if that changes anything
        #[arg(long)]
        verify_idempotent: bool,
        /// The machine's data is now where the role's own `app_name` and folders say
        #[arg(long)]
        state_moved: bool,
        #[command(flatten)]
        gates: Gates,
        /// For the tool that runs the role
        #[arg(last = true)]
        arguments: Vec<String>,
    },
}

pub fn dispatch(command: AppCommand, session: &Session) -> Result<Outcome, Failure> {
    let purpose = match command {
        AppCommand::Build { check: true, .. } => Purpose::CheckBuild,
        AppCommand::Install { verify_idempotent, state_moved, .. } => {
            Purpose::Install { verify_idempotent, state_moved }
        }
        _ => Purpose::Run,
    };
    let (engine, terminal) = (session.engine_for(purpose)?, &session.terminal);
    let read = || Applications::read(&engine.project.root);
    let (deployment, request) = match command {
        AppCommand::List => return Ok(listing::applications(&read()?, terminal)),
        AppCommand::Targets => return Ok(listing::targets(&engine.project.settings, terminal)),
        AppCommand::Render { name } => return render(&read()?, name.as_deref(), terminal),
        AppCommand::Build { name, gates, .. } => (
            read()?.get(&name)?.build_deployment().map_err(Failure::invalid)?,
            gates.request(Goal::Deploy),
        ),
        AppCommand::Install { name, gates, arguments, .. } => {
            let arguments_for = Some(INSTALL_STAGE.to_owned());
            let request = Request { arguments, arguments_for, ..gates.request(Goal::Deploy) };
            (chosen(&read()?, name.as_deref())?.install_deployment(), request)
        }
    };
    run(&engine, session, &deployment, request)
}

/// Naming the application is the confirmation.
fn run(
    engine: &Engine,
    session: &Session,
    deployment: &str,
    request: Request,
) -> Result<Outcome, Failure> {
    let terminal = &session.terminal;
    let report = Runs { engine, terminal }.run(engine.load(Some(deployment))?, request, true)?;
    Ok(terminal.result(report.outcome, &report, &terminal.summary(&report)))
}

/// The application that is named, or else the only one.
fn chosen<'a>(all: &'a Applications, name: Option<&str>) -> Result<&'a Application, Failure> {
    let error = match (name, &all.0[..]) {
        (Some(name), _) => return Ok(all.get(name)?),
        (None, [only]) => return Ok(only),
        (None, []) => Diagnostic::error("`app.yaml` has no application"),
        (None, several) => {
            let names: Vec<_> = several.iter().map(|it| it.name.as_str()).collect();
            Diagnostic::error("there are several applications")
                .hint(format!("name one of `{}`", names.join("`, `")))
        }
    };
    Err(Failure::new(Outcome::Usage, error))
}

fn render(all: &Applications, name: Option<&str>, terminal: &Terminal) -> Result<Outcome, Failure> {
    let applications = match name {
        Some(name) => std::slice::from_ref(all.get(name)?),
        None => &all.0[..],
    };
    let (mut written, mut text) = (Vec::new(), String::new());
    for application in applications {
        let file = application.render()?;
        text += &match &file {
            Some(file) => format!("wrote {file}\n"),
            None => format!("{} has no `config.files`\n", application.name),
        };
        written.extend(file);
    }
    let written = if name.is_some() { json!(written.first()) } else { json!(written) };
    Ok(terminal.result(Outcome::Done, &json!({"written": written}), &text))
}
