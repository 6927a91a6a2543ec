//! The `state` and `ledger` commands.

use cofferdam_engine::{Adoption, Engine, Failure, Outcome};
use cofferdam_exec::printable;
use serde_json::json;

use crate::args::StateCommand;
use crate::terminal::Terminal;

pub fn dispatch(
    command: StateCommand,
    engine: &Engine,
    terminal: &Terminal,
) -> Result<Outcome, Failure> {
    let (stage, key, done) = match &command {
        StateCommand::Adopt { which, stage, from, new } => {
            let adoption = from
                .as_deref()
                .map_or(if *new { Adoption::New } else { Adoption::Found }, Adoption::From);
            (
                stage,
                "adopted",
                engine.adopt_state(engine.load(which.deployment.as_deref())?, stage, adoption)?,
            )
        }
        StateCommand::Forget { which, stage } => (
            stage,
            "forgotten",
            engine.forget_state(engine.load_or_removed(which.deployment.as_deref())?, stage)?,
        ),
    };
    Ok(terminal.result(
        Outcome::Done,
        &json!({"stage": stage, key: done}),
        &format!("{stage}: {done}\n"),
    ))
}

pub fn move_ledger(engine: &Engine, terminal: &Terminal) -> Result<Outcome, Failure> {
    let moved = engine.move_ledger()?;
    let mut text = format!("records moved: {}\nruns copied: {}\n", moved.records, moved.runs);
    text.extend(
        moved
            .left
            .iter()
            .map(|stage| format!("the ledger has `{stage}` already, and keeps its own record\n")),
    );
    Ok(terminal.result(Outcome::Done, &moved, &printable(&text)))
}
