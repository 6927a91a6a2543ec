//! The commands that only read the documents.

use cofferdam_app::Applications;
use cofferdam_engine::{Engine, Failure, Outcome};
use cofferdam_exec::printable;
use cofferdam_model::{Deployment, Stage};
use serde::Serialize;
use serde_json::json;

use crate::args::GraphFormat;
use crate::terminal::Terminal;

pub fn list(engine: &Engine, terminal: &Terminal) -> Result<Outcome, Failure> {
    engine.project.require_front_end_read()?;
    let listings = engine.project.deployments();
    let width = listings.iter().map(|it| it.name.len()).max().unwrap_or(0);
    let line = |it: &cofferdam_model::Listing| {
        let description =
            it.description.as_deref().and_then(|text| text.lines().next()).unwrap_or_default();
        format!("{:width$}  {}  {description}", it.name, it.place.file).trim_end().to_owned() + "\n"
    };
    let objects = listings
        .iter()
        .map(|it| json!({"name": it.name, "file": it.place.file, "description": it.description}));
    let text = printable(&listings.iter().map(line).collect::<String>());
    Ok(terminal.result(Outcome::Done, &json!({"deployments": objects.collect::<Vec<_>>()}), &text))
}

pub fn validate(
    engine: &Engine,
    terminal: &Terminal,
    deployment: Option<&str>,
) -> Result<Outcome, Failure> {
    // An `app.yaml` is valid even if it has no application yet.
    let (validations, also) =
        if deployment.is_none() && Applications::exist_in(&engine.project.root) {
            (engine.validate_each(engine.project.deployments(), true)?, "app.yaml is valid\n")
        } else {
            (engine.validate(deployment)?, "")
        };
    let counted =
        |count: usize, noun: &str| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
    let lines = validations.iter().map(|it| {
        let (stages, overrides) = (counted(it.stages, "stage"), counted(it.overrides, "value"));
        format!("{} is valid: {stages}, {overrides} overridden between environments\n", it.name)
    });
    Ok(terminal.result(
        Outcome::Done,
        &json!({"deployments": validations}),
        &(lines.collect::<String>() + also),
    ))
}

pub fn explain(
    deployment: &Deployment,
    terminal: &Terminal,
    path: Option<&str>,
) -> Result<Outcome, Failure> {
    // Not `json!`, which would respell numbers.
    #[derive(Serialize)]
    struct Explanation<T> {
        values: T,
    }
    let values = deployment.explain(path).map_err(|error| Failure::new(Outcome::Usage, error))?;
    let mut text = String::new();
    for leaf in &values {
        text += &format!(
            "{} = {}\n  set at {}:{}\n",
            leaf.path,
            leaf.value.to_json(),
            leaf.place.file,
            leaf.place.line
        );
        for earlier in &leaf.overrode {
            text += &format!(
                "  overrode {} from {}:{}\n",
                earlier.value.to_json(),
                earlier.place.file,
                earlier.place.line
            );
        }
    }
    Ok(terminal.result(Outcome::Done, &Explanation { values }, &printable(&text)))
}

pub fn graph(deployment: &Deployment, terminal: &Terminal, format: GraphFormat) -> Outcome {
    let stages = &deployment.stages;
    let after = |stage: &Stage| {
        stage.after.iter().map(|index| stages[*index].name.as_str()).collect::<Vec<_>>()
    };
    let mut text = String::new();
    match format {
        GraphFormat::Text => {
            for stage in stages {
                let waits = if stage.after.is_empty() {
                    String::new()
                } else {
                    format!(" after {}", after(stage).join(", "))
                };
                text += &format!("{} ({}){waits}\n", stage.name, stage.deployer);
            }
        }
        GraphFormat::Mermaid => {
            text += "flowchart TD\n";
            // Nodes go by number, since a stage may be called `end` or `graph`.
            for (index, stage) in stages.iter().enumerate() {
                text += &format!("  s{index}[\"{} ({})\"]\n", stage.name, stage.deployer);
                text.extend(
                    stage.after.iter().map(|earlier| format!("  s{earlier} --> s{index}\n")),
                );
            }
        }
    }
    let objects = stages
        .iter()
        .map(|it| json!({"name": it.name, "deployer": it.deployer, "depends_on": after(it)}));
    terminal.result(
        Outcome::Done,
        &json!({"stages": objects.collect::<Vec<_>>()}),
        &printable(&text),
    )
}
