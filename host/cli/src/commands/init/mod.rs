//! Starting a project.

mod existing;
mod files;

use cofferdam_engine::{Failure, Outcome};
use serde_json::json;

use super::Session;

const SETTINGS: (&str, &str) =
    ("cofferdam.yaml", include_str!("../../../templates/project/cofferdam.yaml"));
const STARTER: [(&str, &str); 3] = [
    SETTINGS,
    ("hello.yaml", include_str!("../../../templates/project/hello.yaml")),
    ("scripts/greet.sh", include_str!("../../../templates/project/scripts/greet.sh")),
];

#[derive(clap::Subcommand)]
pub enum InitCommand {
    /// Start a project here; never overwrites a file
    #[command(after_help = "Example: cofferdam init --from infra --set var_files=prod.tfvars")]
    Init(Init),
}

#[derive(clap::Args)]
pub struct Init {
    #[command(flatten)]
    existing: existing::Arguments,
    /// Start with `app.yaml`, shared roles and a sample application
    #[arg(long, conflicts_with = "from")]
    app: bool,
}

pub fn dispatch(
    InitCommand::Init(init): InitCommand,
    session: &Session,
) -> Result<Outcome, Failure> {
    match &init.existing.from {
        Some(folder) => existing::bring_in(folder, &init.existing, session),
        None if init.app => starter(session, cofferdam_app::SCAFFOLD, cofferdam_app::FIRST_STEPS),
        None => starter(session, &STARTER, "cofferdam deploy"),
    }
}

fn starter(session: &Session, files: &[(&str, &str)], next: &str) -> Result<Outcome, Failure> {
    let text = files::create(&session.start, files)? + &format!("next: {next}\n");
    let written: Vec<_> = files.iter().map(|(path, _)| path).collect();
    Ok(session.terminal.result(Outcome::Done, &json!({"written": written}), &text))
}
