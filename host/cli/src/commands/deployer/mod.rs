//! The commands that review and install deployers.

mod author;

use std::path::PathBuf;

use cofferdam_engine::{Candidate, Failure, Outcome};
use cofferdam_exec::printable;
use cofferdam_model::Diagnostic;
use serde_json::json;

use super::Session;
use crate::terminal::Terminal;

#[derive(clap::Subcommand)]
pub enum DeployerCommand {
    /// Show all that a deployer can do, without running it
    #[command(after_help = "Example: cofferdam deployer inspect ./kustomize.wasm")]
    Inspect {
        /// A deployer's name, a path, or `oci://HOST/REPOSITORY:TAG`
        deployer: String,
    },
    /// Review a deployer, and pin it in `cofferdam.lock`
    #[command(
        allow_missing_positional = true,
        after_help = "Example: cofferdam deployer add ./kustomize.wasm"
    )]
    Add {
        /// What stages are to call it, if not what it calls itself
        name: Option<String>,
        /// A path, `oci://HOST/REPOSITORY:TAG`, or the name of one to approve again
        source: String,
        /// Approve without asking; needed where there is no terminal
        #[arg(short, long)]
        yes: bool,
    },
    /// Publish a deployer in an OCI registry
    #[command(
        after_help = "Example: cofferdam deployer push kustomize.wasm oci://registry.example/deployers/kustomize"
    )]
    Push {
        file: PathBuf,
        /// `oci://HOST/REPOSITORY:TAG`; without a tag, the manifest's `version` is that
        reference: String,
    },
    /// List the built-in and pinned deployers
    #[command(after_help = "Example: cofferdam deployer list")]
    List,
    #[command(flatten)]
    Author(author::AuthorCommand),
}

pub fn dispatch(command: DeployerCommand, session: &Session) -> Result<Outcome, Failure> {
    let terminal = &session.terminal;
    match command {
        DeployerCommand::Inspect { deployer } => {
            let candidate =
                session.engine()?.deployers.candidate(&session.start, &deployer, None)?;
            Ok(terminal.result(Outcome::Done, &candidate, &report(&candidate)))
        }
        DeployerCommand::Add { name, source, yes } => {
            let engine = session.engine()?;
            let candidate = engine.deployers.candidate(&session.start, &source, name.as_deref())?;
            engine.deployers.check_candidate(&candidate)?;
            if !candidate.is_pinned {
                approve(terminal, &candidate, yes)?;
            }
            engine.deployers.pin(&candidate)?;
            let text =
                format!("pinned `{}` at {} in cofferdam.lock\n", candidate.name, candidate.digest);
            Ok(terminal.result(Outcome::Done, &candidate, &text))
        }
        DeployerCommand::Push { file, reference } => {
            let pushed = session.engine()?.deployers.push(&session.start.join(file), &reference)?;
            Ok(terminal.result(
                Outcome::Done,
                &json!({"reference": pushed}),
                &format!("{pushed}\n"),
            ))
        }
        DeployerCommand::List => {
            let all = session.engine()?.deployers.list()?;
            let width = all.iter().map(|it| it.name.len()).max().unwrap_or(0);
            let lines = all.iter().map(|it| {
                let digest = it.digest.as_deref().unwrap_or("not approved");
                format!("{:width$}  {digest:19.19}  {}\n", it.name, it.source)
            });
            Ok(terminal.result(
                Outcome::Done,
                &json!({"deployers": all}),
                &printable(&lines.collect::<String>()),
            ))
        }
        DeployerCommand::Author(command) => author::dispatch(command, session),
    }
}

fn report(candidate: &Candidate) -> String {
    let Candidate { name, source, digest, review, .. } = candidate;
    let changes = match &candidate.changes {
        _ if candidate.is_pinned => "\nThese are the bytes that were approved.\n".to_owned(),
        Some(changes) if changes.sections.is_empty() => {
            "\nThe grant is the one approved before; the code or its source is not.\n".to_owned()
        }
        Some(changes) => format!("\nChanges to the grant that was approved before:\n\n{changes}"),
        None => String::new(),
    };
    let version = candidate.version.as_ref().map(|it| format!(" {it}")).unwrap_or_default();
    printable(&format!("{name}{version} ({source})\n{digest}\n\n{review}{changes}"))
}

/// Shows the grant, and fails unless the operator accepts it.
fn approve(terminal: &Terminal, candidate: &Candidate, yes: bool) -> Result<(), Failure> {
    terminal.note(&report(candidate));
    // A long manifest may have scrolled the broad grants away.
    let broad: String =
        candidate.review.broad_grants().iter().map(|grant| format!("  {grant}\n")).collect();
    let reminder =
        if broad.is_empty() { broad } else { format!("Broad grants, again:\n{broad}\n") };
    if yes
        || (terminal.can_ask()
            && terminal.agrees(&format!("{reminder}Approve `{}`?", candidate.name)))
    {
        return Ok(());
    }
    let error = Diagnostic::error(format!("`{}` was not approved", candidate.name));
    Err(Failure::new(
        Outcome::Refused,
        error.hint("pass `--yes` to approve it without being asked"),
    ))
}
