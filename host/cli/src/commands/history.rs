//! The `status` and `runs` commands.

use cofferdam_engine::{Commit, Engine, Failure};
use cofferdam_exec::printable;
use cofferdam_model::Deployment;
use serde_json::json;

use crate::exit::Exit;
use crate::terminal::Terminal;

pub fn status(
    engine: &Engine,
    terminal: &Terminal,
    deployment: &Deployment,
) -> Result<Exit, Failure> {
    let stages = engine.status(deployment)?;
    let rows = stages.iter().map(|stage| {
        let (commit, user, run) = stage
            .deployed
            .as_ref()
            .map(|it| (commit(it.commit.as_ref()), it.user.clone(), it.run.clone()))
            .unwrap_or_default();
        vec![stage.name.clone(), stage.state.to_owned(), commit, user, run]
    });
    let text = table(&["STAGE", "STATE", "COMMIT", "BY", "RUN"], rows.collect());
    Ok(terminal.result(
        Exit::Done,
        &json!({"deployment": deployment.name, "stages": stages}),
        &text,
    ))
}

pub fn runs(engine: &Engine, terminal: &Terminal) -> Result<Exit, Failure> {
    let runs = engine.past_runs()?;
    let rows = runs.iter().map(|run| {
        let text = |key: &str| run.started[key].as_str().unwrap_or_default().to_owned();
        let outcome = run.outcome.clone().unwrap_or_else(|| "unfinished".to_owned());
        let at = serde_json::from_value(run.started["commit"].clone()).ok();
        vec![
            run.run.clone(),
            text("command"),
            text("deployment"),
            outcome,
            commit(at.as_ref()),
            text("user"),
        ]
    });
    let text = table(&["RUN", "COMMAND", "DEPLOYMENT", "OUTCOME", "COMMIT", "BY"], rows.collect());
    Ok(terminal.result(Exit::Done, &json!({"runs": runs}), &text))
}

pub fn commit(commit: Option<&Commit>) -> String {
    commit.map_or("-".to_owned(), |it| {
        format!("{:.12}{}", it.id, if it.modified { " (modified)" } else { "" })
    })
}

fn table(head: &[&str], mut rows: Vec<Vec<String>>) -> String {
    rows.insert(0, head.iter().map(|title| (*title).to_owned()).collect());
    let widths: Vec<_> = (0..head.len())
        .map(|column| rows.iter().map(|row| row[column].len()).max().unwrap_or(0))
        .collect();
    let line = |row: &Vec<String>| {
        let cells: String =
            row.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}  ")).collect();
        cells.trim_end().to_owned() + "\n"
    };
    printable(&rows.iter().map(line).collect::<String>())
}
