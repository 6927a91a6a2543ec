//! The `audit` commands.

use cofferdam_engine::{AuditEvent, AuditLogs, Failure, Integrity, Outcome, RunStarted};
use cofferdam_exec::printable;
use cofferdam_sandbox::{Event, Verdict};
use serde::Deserialize;
use serde_json::json;

use super::history::commit;
use crate::args::AuditCommand;
use crate::terminal::Terminal;

pub fn dispatch(
    command: AuditCommand,
    logs: &AuditLogs,
    terminal: &Terminal,
) -> Result<Outcome, Failure> {
    match command {
        AuditCommand::Verify { run, expect } => {
            let verification = logs.verify(&logs.find_run(run.as_deref())?, expect.as_deref())?;
            let outcome = match verification.finding {
                Integrity::Intact => Outcome::Done,
                Integrity::Unfinished => Outcome::Failed,
                _ => Outcome::Refused,
            };
            Ok(terminal.result(outcome, &verification, &format!("{verification}\n")))
        }
        AuditCommand::Show { run } => {
            let run = logs.find_run(run.as_deref())?;
            let (entries, verification) = (logs.entries(&run)?, logs.verify(&run, None)?);
            let lines = entries.iter().filter_map(|entry| {
                let time = entry["time"].as_str().unwrap_or_default();
                let stage =
                    entry["stage"].as_str().map(|stage| format!("[{stage}] ")).unwrap_or_default();
                let sentence = match AuditEvent::deserialize(entry) {
                    Ok(event) => sentence(event, time, terminal.verbose)?,
                    Err(_) if entry.is_null() => "an entry that cannot be read".to_owned(),
                    Err(_) => entry.to_string(),
                };
                let sentence = sentence.replace('\n', "\n            ");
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

/// `None` for routine entries, unless `verbose`.
fn sentence(event: AuditEvent, time: &str, verbose: bool) -> Option<String> {
    Some(match event {
        AuditEvent::RunStarted(started) => opening(&started, time),
        AuditEvent::Broker(Event::Request { capability, subject, decision, reason, .. }) => {
            match &*decision {
                "refused" => {
                    format!("REFUSED {capability} {subject}: {}", reason.unwrap_or_default())
                }
                _ => verbose.then(|| format!("{capability} {subject}: {decision}"))?,
            }
        }
        AuditEvent::Broker(Event::ProcessStarting { step, argv, .. }) => {
            format!("{step}: $ {}", argv.join(" "))
        }
        AuditEvent::Broker(Event::ProcessEnded { code, enforced, .. }) => {
            let seccomp = if enforced.seccomp { "seccomp" } else { "no seccomp" };
            format!("exit {code} (Landlock ABI {}, {seccomp})", enforced.landlock_abi)
        }
        AuditEvent::Broker(Event::Connection { connection, .. }) => match connection.allowed {
            true => format!("connects to {} ({} times)", connection.host, connection.count),
            false => format!("REFUSED the host {}", connection.host),
        },
        AuditEvent::StoreCommand { store, argv } => {
            format!("the store {store}: $ {}", argv.join(" "))
        }
        AuditEvent::SourceFetched(source) => {
            format!("fetches {} at {}", source.path, source.commit)
        }
        AuditEvent::StepStarted { step } => verbose.then(|| format!("begins {step}"))?,
        AuditEvent::StepCached { step } => format!("{step} is skipped: nothing has changed"),
        AuditEvent::Planned { plan, .. } | AuditEvent::PlannedAhead { plan } => match plan {
            Verdict::Unchanged => "plan: unchanged".to_owned(),
            Verdict::CannotTell => "plan: cannot tell".to_owned(),
            Verdict::Changes { changes, .. } => {
                changes.iter().fold("plan: changes".to_owned(), |text, it| {
                    format!("{text}\n{} {}", it.action, it.address)
                })
            }
        },
        AuditEvent::Policy { gate, policy, result } => {
            let verdict = if result.denials.is_empty() { "allows" } else { "denies" };
            let denials = result.denials.iter().map(|it| format!("\ndenied: {it}"));
            let reasons: String = denials
                .chain(result.warnings.iter().map(|it| format!("\nwarning: {it}")))
                .collect();
            format!("the policy {policy} {verdict} the {gate}{reasons}")
        }
        AuditEvent::HookStarted { hook } => format!("runs the hook {hook}"),
        AuditEvent::HealthCheck { name, target } => format!("checks {name} at {target}"),
        AuditEvent::StateAdopted { what } | AuditEvent::StateForgotten { what } => what,
        AuditEvent::Retrying { attempt, error } => format!("begins try {attempt}, after: {error}"),
        AuditEvent::StageEnded { status, error: Some(error) } => {
            format!("{status}: {}", error.message)
        }
        AuditEvent::StageEnded { status, .. } => status.to_string(),
        AuditEvent::RunEnded { outcome } => format!("ended: {outcome}"),
    })
}

fn opening(started: &RunStarted, time: &str) -> String {
    let RunStarted { command, deployment, user, .. } = started;
    let mut sentence = format!("{command} {deployment} by {user}, on {time:.10}");
    sentence.extend(started.ci_actor.iter().map(|actor| format!("\nstarted by {actor}")));
    sentence.extend(started.commit.iter().map(|it| format!("\ncommit {}", commit(Some(it)))));
    sentence.extend(started.reviewed_plan.iter().map(|digest| format!("\nreviewed plan {digest}")));
    sentence.extend(started.limits.iter().map(|digest| format!("\nlimits {digest}")));
    for (kind, digests) in [("deployer", &started.deployers), ("policy", &started.policies)] {
        sentence.extend(digests.iter().map(|(name, digest)| format!("\n{kind} {name} {digest}")));
    }
    sentence
}
