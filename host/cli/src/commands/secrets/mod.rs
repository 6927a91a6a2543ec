//! The commands that manage `.env`.

mod input;

use cofferdam_engine::{Failure, Initialised, Observer, Outcome, SecretEntry};
use cofferdam_exec::printable;
use cofferdam_model::{Diagnostic, Secret};
use serde_json::json;

use super::{Session, app};
use crate::signals;

#[derive(clap::Subcommand)]
pub enum SecretsCommand {
    /// Add the names of the missing secrets to `.env`, and make up those that have `generate`
    #[command(after_help = "Example: cofferdam secrets init prod")]
    Init(Deployments),
    /// Put one value in `.env`, from a hidden prompt or from stdin
    #[command(after_help = "Example: cofferdam secrets set db_password < password.txt")]
    Set {
        /// A secret's key, or the name of its environment variable
        key: String,
        /// Better left out: other processes and your shell's history can see it
        #[arg(allow_hyphen_values = true)]
        value: Option<String>,
    },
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
    let (engine, terminal) = (session.engine()?, &session.terminal);
    let load = |which: Deployments| app::secrets::load_each(engine, which.deployment.as_deref());
    Ok(match command {
        SecretsCommand::Init(which) => {
            let done = engine.init_secrets(&load(which)?)?;
            terminal.result(Outcome::Done, &done, &initialised(&done))
        }
        SecretsCommand::Set { key, value } => {
            let name = app::secrets::dotenv_name(engine, &key)?;
            let value = match value {
                Some(value) => {
                    let warning = Diagnostic::warning("other processes could see that value");
                    terminal.warning(&warning.hint("leave it out, to be asked or to pipe it in"));
                    Secret::new(value)
                }
                None => input::read(&name)?,
            };
            engine.set_secret(&name, &value)?;
            terminal.result(Outcome::Done, &json!({"set": name}), &format!("set {name} in .env\n"))
        }
        SecretsCommand::List(which) => {
            let entries = engine.list_secrets(&load(which)?)?;
            terminal.result(Outcome::Done, &json!({"secrets": entries}), &table(&entries))
        }
        SecretsCommand::Check(which) => {
            signals::forward(engine.stopper(), terminal.clone())?;
            engine.check_secrets(&load(which)?)?;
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
