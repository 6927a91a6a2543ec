//! What editors and shells need to complete our files and commands.

use clap::CommandFactory;
use clap_complete::Shell;
use cofferdam_engine::{Failure, Outcome};
use serde_json::json;

use super::Session;
use crate::args::Arguments;

#[derive(clap::Subcommand)]
pub enum EditorCommand {
    /// Print a JSON Schema, with which an editor completes and checks a file
    #[command(after_help = "Example: cofferdam schema settings > settings.schema.json")]
    Schema {
        #[arg(default_value = "documents")]
        subject: Subject,
    },
    /// Print a script that completes these commands in a shell
    #[command(
        after_help = "Example: cofferdam completions bash > ~/.local/share/bash-completion/completions/cofferdam"
    )]
    Completions { shell: Shell },
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Subject {
    /// Deployments, workspaces, environments and the other kinds
    Documents,
    /// `cofferdam.yaml`
    Settings,
    /// `app.yaml`
    App,
}

pub fn dispatch(command: EditorCommand, session: &Session) -> Result<Outcome, Failure> {
    let (object, text) = match command {
        EditorCommand::Schema { subject } => {
            let schema = match subject {
                Subject::Documents => cofferdam_model::documents_schema(),
                Subject::Settings => cofferdam_model::settings_schema(),
                Subject::App => cofferdam_app::schema(),
            };
            (json!({"schema": schema}), format!("{schema:#}\n"))
        }
        EditorCommand::Completions { shell } => {
            let (mut command, mut script) = (Arguments::command(), Vec::new());
            let name = command.get_name().to_owned();
            clap_complete::generate(shell, &mut command, name, &mut script);
            let script = String::from_utf8_lossy(&script).into_owned();
            (json!({"script": script}), script)
        }
    };
    Ok(session.terminal.exact_result(Outcome::Done, &object, text))
}
