//! The `output` command.

use std::sync::Arc;

use cofferdam_engine::{Failure, Goal, Outcome, Request, unknown};
use cofferdam_exec::printable;
use cofferdam_model::{Deployment, Diagnostic, Secret};
use cofferdam_sandbox::Output;
use cofferdam_value::Plain;
use serde::Serialize;

use super::run::Runs;
use crate::args::Gates;
use crate::terminal::output_lines;

#[derive(Serialize)]
struct One<'a> {
    stage: &'a str,
    key: &'a str,
    value: &'a Plain,
    sensitive: bool,
}

pub fn show(
    runs: &Runs,
    deployment: Arc<Deployment>,
    selector: Option<&str>,
    reveal: bool,
    gates: &Gates,
) -> Result<Outcome, Failure> {
    let named = selector.and_then(|selector| selector.split_once('.'));
    if reveal && named.is_none() {
        let error = Diagnostic::error("`--reveal` shows one output at a time")
            .hint("name it as `STAGE.KEY`");
        return Err(Failure::new(Outcome::Usage, error));
    }
    let stages =
        named.map(|(stage, _)| stage).or(selector).map(str::to_owned).into_iter().collect();
    let report =
        runs.run(deployment, Request { stages, ..gates.request(Goal::Output { reveal }) }, false)?;

    let Some((stage, key)) = named.filter(|_| report.outcome == Outcome::Done) else {
        let text: String = report
            .stages
            .iter()
            .map(|it| output_lines(&format!("{}.", it.name), &it.outputs))
            .collect();
        return Ok(runs.terminal.result(report.outcome, &report, &printable(&text)));
    };
    let outputs = report.stages.iter().flat_map(|stage| &stage.outputs);
    let Some((_, value)) = outputs.clone().find(|(name, _)| *name == key) else {
        let known: Vec<_> = outputs.map(|(name, _)| name.as_str()).collect();
        return Err(Failure::new(Outcome::Failed, unknown("output", key, &known)));
    };
    let shown = match value {
        Output::Known(value) if reveal => Secret::expose_all(value),
        other => other.masked().unwrap_or_default(),
    };
    let one = One { stage, key, value: &shown, sensitive: value.is_sensitive() };
    // A script that captures the bare value would otherwise go on with the mask in its place.
    let is_withheld = one.sensitive && !reveal && !runs.terminal.json;
    if is_withheld {
        let error = Diagnostic::error(format!("`{stage}.{key}` is sensitive, or holds a secret"));
        runs.terminal.diagnostics(&[error.hint("to print it, pass `--reveal`")]);
    }
    let outcome = if is_withheld { Outcome::Refused } else { Outcome::Done };
    Ok(runs.terminal.exact_result(outcome, &one, shown.to_text() + "\n"))
}
