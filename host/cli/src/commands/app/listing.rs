//! The tables of applications and of targets.

use cofferdam_app::{Applications, Target};
use cofferdam_exec::printable;
use cofferdam_model::Settings;
use serde_json::json;

use crate::exit::Exit;
use crate::terminal::Terminal;

pub fn applications(Applications(all): &Applications, terminal: &Terminal) -> Exit {
    let heading = ["NAME", "SOURCE", "TARGET", "BUILT", "INSTALLED", "DESCRIPTION"];
    let (mut rows, mut objects) = (vec![heading.map(str::to_owned)], Vec::new());
    for it in all {
        let (state, source, target) = (it.state(), it.source_kind(), it.target_kind());
        let when = |pointer| state.at(pointer).and_then(|at| at.as_str()).unwrap_or("-");
        let row =
            [&it.name, source, target, when("/built/at"), when("/installed/at"), it.description()];
        rows.push(row.map(str::to_owned));
        objects.push(json!({
            "name": it.name,
            "description": it.description(),
            "source": source,
            "target": target,
            "state": state,
        }));
    }
    terminal.result(Exit::Done, &json!({"applications": objects}), &table(&rows))
}

pub fn targets(settings: &Settings, terminal: &Terminal) -> Exit {
    let rows: Vec<_> =
        Target::all(settings).into_iter().map(|it| [it.kind, it.description]).collect();
    let objects = rows.iter().map(|[kind, about]| json!({"kind": kind, "description": about}));
    terminal.result(Exit::Done, &json!({"targets": objects.collect::<Vec<_>>()}), &table(&rows))
}

fn table<const COLUMNS: usize>(rows: &[[String; COLUMNS]]) -> String {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let line = |row: &[String; COLUMNS]| {
        let cells = row.iter().enumerate();
        let padded = cells.map(|(at, cell)| format!("{cell:0$}  ", width(at).unwrap_or(0)));
        padded.collect::<String>().trim_end().to_owned() + "\n"
    };
    printable(&rows.iter().map(line).collect::<String>())
}
