//! The `status` and `runs` commands.

use cofferdam_engine::{Commit, Engine, Failure, Outcome};
use cofferdam_model::Deployment;
use serde_json::json;

use crate::terminal::{Terminal, table};

pub fn status(
    engine: &Engine,
    terminal: &Terminal,
    deployment: &Deployment,
) -> Result<Outcome, Failure> {
    let stages = engine.status(deployment)?;
    let rows = stages.iter().map(|stage| {
        let (commit, user, run) = stage
            .deployed
            .as_ref()
            .map(|it| (commit(it.commit.as_ref()), it.user.clone(), it.run.clone()))
            .unwrap_or_default();
        [stage.name.clone(), stage.state.to_owned(), commit, user, run]
    });
    let heading = ["STAGE", "STATE", "COMMIT", "BY", "RUN"].map(str::to_owned);
    let text = table([heading].into_iter().chain(rows));
    Ok(terminal.result(
        Outcome::Done,
        &json!({"deployment": deployment.name, "stages": stages}),
        &text,
    ))
}

pub fn runs(engine: &Engine, terminal: &Terminal) -> Result<Outcome, Failure> {
    let runs = engine.audit_logs()?.past_runs()?;
    let rows = runs.iter().map(|run| {
        let text = |key: &str| run.started[key].as_str().unwrap_or_default().to_owned();
        let outcome = run.outcome.clone().unwrap_or_else(|| "unfinished".to_owned());
        let at = serde_json::from_value(run.started["commit"].clone()).ok();
        [
            run.run.clone(),
            text("command"),
            text("deployment"),
            outcome,
            commit(at.as_ref()),
            text("user"),
        ]
    });
    let heading = ["RUN", "COMMAND", "DEPLOYMENT", "OUTCOME", "COMMIT", "BY"].map(str::to_owned);
    let text = table([heading].into_iter().chain(rows));
    Ok(terminal.result(Outcome::Done, &json!({"runs": runs}), &text))
}

pub fn commit(commit: Option<&Commit>) -> String {
    commit.map_or("-".to_owned(), |it| {
        format!("{:.12}{}", it.id, if it.modified { " (modified)" } else { "" })
    })
}
