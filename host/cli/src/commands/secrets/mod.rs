//! The commands that manage `.env`.

mod input;
mod set;

use cofferdam_app::{Applications, Purpose};
use cofferdam_engine::{Failure, Initialised, Outcome, SecretEntry};
use cofferdam_exec::printable;
use cofferdam_model::Ambient;
use serde_json::json;

use super::Session;
use crate::signals;

#[derive(clap::Subcommand)]
pub enum SecretsCommand {
    /// Add the names of the missing secrets to `.env`, and make up those that have `generate`
    #[command(after_help = "Example: cofferdam secrets init prod")]
    Init(Deployments),
    /// Put a value in `.env`: from a hidden prompt, from stdin, or made up
    #[command(
        override_usage = "cofferdam secrets set KEY [[--] VALUE]\n       cofferdam secrets set KEY... --generate",
        after_help = "Example: cofferdam secrets set db_password < password.txt"
    )]
    Set(set::Arguments),
    /// Show each secret and where it comes from, but no value
    #[command(after_help = "Example: cofferdam secrets list prod")]
    List(Deployments),
    /// Fetch every secret, and exit 3 if any is missing
    #[command(after_help = "Example: cofferdam secrets check prod")]
    Check(Deployments),
}

#[derive(clap::Args)]
pub struct Deployments {
    /// A deployment's name or file, or an application's name; without it, all of them
    deployment: Option<String>,
}

pub fn dispatch(command: SecretsCommand, session: &Session) -> Result<Outcome, Failure> {
    let (engine, terminal) = (&session.engine_for(Purpose::Describe)?, &session.terminal);
    let load = |which: Deployments| engine.load_each(which.deployment.as_deref());
    Ok(match command {
        SecretsCommand::Init(which) => {
            let done = engine.secrets().init(&load(which)?)?;
            terminal.result(Outcome::Done, &done, &initialised(&done))
        }
        SecretsCommand::Set(arguments) => set::run(arguments, engine, terminal)?,
        SecretsCommand::List(which) => {
            let entries = engine.secrets().list(&load(which)?)?;
            terminal.result(Outcome::Done, &json!({"secrets": entries}), &table(&entries))
        }
        SecretsCommand::Check(which) => {
            signals::forward(engine.stopper(), terminal.clone())?;
            let deployments = load(which)?;
            engine.secrets().check(&deployments)?;
            Applications::refuse_empty_secrets(&engine.project, &deployments, &Ambient::capture())?;
            terminal.result(Outcome::Done, &json!({}), "every secret has a value\n")
        }
    })
}

fn initialised(Initialised { generated, unset }: &Initialised) -> String {
    let generated = generated.iter().map(|name| format!("generated {name} in .env\n"));
    let unset = unset.iter().map(|it| format!("{it} is not set: cofferdam secrets set {it}\n"));
    let text: String = generated.chain(unset).collect();
    if text.is_empty() { ".env lacks nothing\n".to_owned() } else { text }
}

fn table(entries: &[SecretEntry]) -> String {
    let width = entries.iter().map(|it| it.key.chars().count()).max().unwrap_or(0);
    let lines = entries.iter().map(|SecretEntry { key, store, name, source }| {
        let store = if *source == "command" { store } else { *source };
        format!("{key:width$}  {store:11}  {name}").trim_end().to_owned() + "\n"
    });
    printable(&lines.collect::<String>())
}
