//! Each command: what it asks of the engine, and how its result is shown.

mod documents;
mod output;
mod run;

use std::sync::Arc;

use cofferdam_engine::{Engine, Failure, Goal};
use serde_json::json;

use crate::args::{Command, StateCommand};
use crate::exit::Exit;
use crate::terminal::Terminal;
use run::Runs;

pub fn dispatch(
    command: Command,
    engine: &Engine,
    terminal: &Arc<Terminal>,
) -> Result<Exit, Failure> {
    let runs = Runs { engine, terminal };
    match command {
        Command::List => Ok(documents::list(engine, terminal)),
        Command::Validate { deployment } => {
            documents::validate(engine, terminal, deployment.as_deref())
        }
        Command::Explain { which, path } => {
            let (deployment, path) = shifted(engine, which.deployment, path);
            documents::explain(&*engine.load(deployment.as_deref())?, terminal, path.as_deref())
        }
        Command::Graph { which, format } => {
            Ok(documents::graph(&*engine.load(which.deployment.as_deref())?, terminal, format))
        }
        Command::Build { scope } => runs.scoped(&scope, Goal::Build, false),
        Command::Plan { scope, destroy, detailed_exitcode } => runs.plan(
            &scope,
            if destroy { Goal::PlanDestroy } else { Goal::Plan },
            detailed_exitcode,
        ),
        Command::Deploy { scope, yes } => runs.scoped(&scope, Goal::Deploy, yes),
        Command::Destroy { scope, force } => runs.scoped(&scope, Goal::Destroy, force),
        Command::Output { which, selector, reveal } => {
            let (deployment, selector) = shifted(engine, which.deployment, selector);
            output::show(&runs, engine.load(deployment.as_deref())?, selector.as_deref(), reveal)
        }
        Command::Step { words, yes, force } => runs.step(&words, yes, force),
        Command::State(StateCommand::Adopt { which, stage, from }) => {
            let done = engine.adopt_state(
                engine.load(which.deployment.as_deref())?,
                &stage,
                from.as_deref(),
            )?;
            Ok(terminal.result(
                Exit::Done,
                &json!({"stage": stage, "adopted": done}),
                &format!("{stage}: {done}\n"),
            ))
        }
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
            if engine.project.deployments().len() == 1
                && engine.project.select(&word).is_empty() =>
        {
            (None, Some(word))
        }
        both => both,
    }
}
