//! The `audit` commands.

use cofferdam_engine::{Engine, Failure, Integrity, Outcome};
use cofferdam_exec::printable;
use serde_json::{Value as Json, json};

use super::history::commit;
use crate::args::AuditCommand;
use crate::terminal::Terminal;

pub fn dispatch(
    command: AuditCommand,
    engine: &Engine,
    terminal: &Terminal,
) -> Result<Outcome, Failure> {
    match command {
        AuditCommand::Verify { run, expect } => {
            let verification =
                engine.verify_audit(&engine.find_run(run.as_deref())?, expect.as_deref());
            let outcome = match verification.finding {
                Integrity::Intact => Outcome::Done,
                Integrity::Unfinished => Outcome::Failed,
                _ => Outcome::Refused,
            };
            Ok(terminal.result(outcome, &verification, &format!("{verification}\n")))
        }
        AuditCommand::Show { run } => {
            let run = engine.find_run(run.as_deref())?;
            let (entries, verification) =
                (engine.audit_entries(&run)?, engine.verify_audit(&run, None));
            let lines = entries.iter().filter_map(|entry| {
                let time = text(&entry["time"]);
                let stage =
                    entry["stage"].as_str().map(|stage| format!("[{stage}] ")).unwrap_or_default();
                let sentence = sentence(entry, terminal.verbose)?.replace('\n', "\n            ");
                Some(format!("{}  {stage}{sentence}\n", time.get(11..19).unwrap_or("--:--:--")))
            });
            let shown = printable(&format!("{}\n{verification}\n", lines.collect::<String>()));
            Ok(terminal.result(
                Outcome::Done,
                &json!({"verification": verification, "entries": entries}),
                &shown,
            ))
        }
    }
}

fn text(json: &Json) -> String {
    json.as_str().map_or_else(|| json.to_string(), str::to_owned)
}

fn each(json: &Json) -> impl Iterator<Item = &Json> {
    json.as_array().into_iter().flatten()
}

/// `None` for routine entries, unless `verbose`.
fn sentence(entry: &Json, verbose: bool) -> Option<String> {
    let field = |key: &str| text(&entry[key]);
    Some(match entry["event"].as_str().unwrap_or_default() {
        "run_started" => opening(entry),
        "request" if entry["decision"] == "refused" => {
            format!("REFUSED {} {}: {}", field("capability"), field("subject"), field("reason"))
        }
        "request" if verbose => {
            format!("{} {}: {}", field("capability"), field("subject"), field("decision"))
        }
        "step_started" if verbose => format!("begins {}", field("step")),
        "request" | "step_started" => return None,
        "step_cached" => format!("{} is skipped: nothing has changed", field("step")),
        "process_starting" => format!(
            "{}: $ {}",
            field("step"),
            each(&entry["argv"]).map(text).collect::<Vec<_>>().join(" ")
        ),
        "process_ended" => {
            let seccomp =
                if entry["enforced"]["seccomp"] == true { "seccomp" } else { "no seccomp" };
            format!(
                "exit {} (Landlock ABI {}, {seccomp})",
                field("code"),
                entry["enforced"]["landlock_abi"]
            )
        }
        "planned" | "planned_ahead" => {
            let changes = each(&entry["plan"]["changes"])
                .map(|it| format!("\n{} {}", text(&it["action"]), text(&it["address"])));
            format!(
                "plan: {}{}",
                text(&entry["plan"]["verdict"]).replace('_', " "),
                changes.collect::<String>()
            )
        }
        "policy" => {
            let said = |key, word| {
                each(&entry["result"][key]).map(move |it| format!("\n{word}: {}", text(it)))
            };
            let verdict = if each(&entry["result"]["denials"]).next().is_some() {
                "denies"
            } else {
                "allows"
            };
            let reasons: String =
                said("denials", "denied").chain(said("warnings", "warning")).collect();
            format!("the policy {} {verdict} the {}{reasons}", field("policy"), field("gate"))
        }
        "hook_started" => format!("runs the hook {}", field("hook")),
        "health_check" => format!("checks {} at {}", field("name"), field("target")),
        "state_adopted" => field("what"),
        "stage_ended" => {
            field("status")
                + &entry["error"]["message"]
                    .as_str()
                    .map(|it| format!(": {it}"))
                    .unwrap_or_default()
        }
        "run_ended" => format!("ended: {}", field("outcome")),
        "" => "an entry that cannot be read".to_owned(),
        _ => entry.to_string(),
    })
}

fn opening(entry: &Json) -> String {
    let field = |key: &str| text(&entry[key]);
    let mut sentence = format!(
        "{} {} by {}, on {:.10}",
        field("command"),
        field("deployment"),
        field("user"),
        field("time")
    );
    sentence.extend(entry["ci_actor"].as_str().map(|actor| format!("\nstarted by {actor}")));
    sentence.extend(
        serde_json::from_value(entry["commit"].clone())
            .ok()
            .map(|it| format!("\ncommit {}", commit(Some(&it)))),
    );
    sentence
        .extend(entry["reviewed_plan"].as_str().map(|digest| format!("\nreviewed plan {digest}")));
    for (key, kind) in [("deployers", "deployer"), ("policies", "policy")] {
        sentence.extend(
            entry[key]
                .as_object()
                .into_iter()
                .flatten()
                .map(|(name, it)| format!("\n{kind} {name} {}", text(it))),
        );
    }
    sentence
}
