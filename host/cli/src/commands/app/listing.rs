//! The tables of applications and of targets.

use cofferdam_app::{Applications, Target};
use cofferdam_engine::Outcome;
use cofferdam_model::Settings;
use serde_json::json;

use crate::terminal::{Terminal, table};

pub fn applications(Applications(all): &Applications, terminal: &Terminal) -> Outcome {
    let heading = ["NAME", "SOURCE", "TARGET", "BUILT", "INSTALLED", "DESCRIPTION"];
    let (mut rows, mut objects) = (vec![heading.map(str::to_owned)], Vec::new());
    for it in all {
        let (state, source, target) = (it.state(), it.source_kind(), it.target_kind());
        let when = |pointer| state.at(pointer).and_then(|at| at.as_str()).unwrap_or("-");
        let has_failed = state.at("/installed/failed").is_some_and(|count| count.to_text() != "0");
        let installed =
            when("/installed/at").to_owned() + if has_failed { " (failed)" } else { "" };
        let row = [&it.name, source, target, when("/built/at"), &installed, it.description()];
        rows.push(row.map(str::to_owned));
        objects.push(json!({
            "name": it.name,
            "description": it.description(),
            "source": source,
            "target": target,
            "state": state,
        }));
    }
    terminal.result(Outcome::Done, &json!({"applications": objects}), &table(rows))
}

pub fn targets(settings: &Settings, terminal: &Terminal) -> Outcome {
    let rows: Vec<_> =
        Target::all(settings).into_iter().map(|it| [it.kind, it.description]).collect();
    let objects = rows.iter().map(|[kind, about]| json!({"kind": kind, "description": about}));
    terminal.result(Outcome::Done, &json!({"targets": objects.collect::<Vec<_>>()}), &table(rows))
}
