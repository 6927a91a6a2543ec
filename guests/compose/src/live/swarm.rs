//! The services of a stack, and what their tasks say about them.

use std::collections::BTreeMap;

use cofferdam_sdk::{Result, Value};

use super::{Address, Condition, Live, Ownership, ids, readable};
use crate::docker;
use crate::mode::Mode;
use crate::tree::{take, text};

pub fn read(
    found: &[(String, Value)],
    ownership: &dyn Fn(&str, &Value) -> Ownership,
) -> Result<Vec<Live>> {
    if found.is_empty() {
        return Ok(Vec::new());
    }
    let tasks = tasks(found.iter().map(|(id, _)| id))?;

    let live = found.iter().map(|(id, service)| {
        let labels = service.at("/Spec/Labels").unwrap_or(&Value::Null);
        let stack = text(labels, &format!("/{}", Mode::Stack.stack_label()));
        let name = text(service, "/Spec/Name");
        let name = name.strip_prefix(&format!("{stack}_")).unwrap_or(&name);
        let tasks: Vec<_> =
            tasks.iter().filter(|(_, it)| text(it, "/ServiceID").starts_with(id)).collect();
        let ids_in = |states: &[&str]| -> Vec<String> {
            let tasks = tasks.iter().filter(|(_, task)| states.contains(&&*state(task)));
            tasks.map(|(id, _)| id.clone()).collect()
        };
        let mut spec = service.get("Spec").cloned().unwrap_or_default();
        // It cannot change, but whether it comes as text or as a secret can.
        take(&mut spec, "Name");
        Live {
            address: Address::of(labels).unwrap_or(Address::new(&stack, name)),
            ownership: ownership(id, labels),
            ids: vec![id.clone()],
            spec,
            is_stopped: false,
            replicas: tasks
                .iter()
                .filter(|(_, it)| text(it, "/DesiredState") != "shutdown")
                .count(),
            condition: condition(service, &Vec::from_iter(tasks.iter().map(|(_, task)| task))),
            instances: ids_in(&["running", "complete"]).join(" "),
            failures: ids_in(&["failed", "rejected", "complete"]),
        }
    });
    Ok(live.collect())
}

/// The tasks of these services, oldest first, each with its ID.
fn tasks<'a>(services: impl Iterator<Item = &'a String>) -> Result<Vec<(String, Value)>> {
    let listed = ids(&docker::command("task-ls").fill_each("id", services))?;
    if listed.is_empty() {
        return Ok(Vec::new());
    }
    // While a service crashes, Swarm forgets old tasks too often for every one to be found.
    let found = docker::command("task-inspect").fill_each("id", listed).outcome()?.captured;
    let mut tasks = readable(found)?;
    tasks.retain(|task| text(task, "/DesiredState") != "remove");
    tasks.sort_by_key(|task| text(task, "/CreatedAt").replace('Z', ""));
    Ok(tasks.into_iter().map(|task| (text(&task, "/ID"), task)).collect())
}

fn state(task: &Value) -> String {
    text(task, "/Status/State")
}

/// `tasks` is oldest first.
fn condition(service: &Value, tasks: &[&Value]) -> Condition {
    let of_tasks = tasks_condition(service, tasks);
    let update = |key| text(service, &format!("/UpdateStatus/{key}"));
    let mut errors = tasks.iter().rev().map(|task| text(task, "/Status/Err"));
    let cause = errors.find(|it| !it.is_empty()).unwrap_or_else(|| update("Message"));
    match &*update("State") {
        "rollback_completed" | "rollback_paused" => {
            Condition::Failed(format!("it was rolled back: {cause}"))
        }
        // Swarm takes the end of a one-shot service's task for a failure.
        "paused" if of_tasks == Condition::Completed => of_tasks,
        "paused" => Condition::Failed(format!("its update stopped: {cause}")),
        "rollback_started" => Condition::Starting(format!("it is being rolled back: {cause}")),
        "updating" => of_tasks.max(Condition::Starting("it is being updated".into())),
        _ => of_tasks,
    }
}

fn tasks_condition(service: &Value, tasks: &[&Value]) -> Condition {
    let mut slots = BTreeMap::<_, Vec<_>>::new();
    for task in tasks {
        slots
            .entry(text(task, if task.get("Slot").is_some() { "/Slot" } else { "/NodeID" }))
            .or_default()
            .push(*task);
    }
    let mode = |key| service.at(&format!("/Spec/Mode/{key}"));
    let policy = |key| text(service, &format!("/Spec/TaskTemplate/RestartPolicy/{key}"));
    let may_end = ["none", "on-failure"].contains(&&*policy("Condition"))
        || mode("ReplicatedJob").or(mode("GlobalJob")).is_some();
    let conditions: Vec<_> =
        slots.values().filter_map(|slot| slot_condition(slot, may_end)).collect();

    let wanted = mode("Replicated/Replicas").or(mode("ReplicatedJob/TotalCompletions"));
    let wanted = wanted.and_then(|it| text(it, "").parse().ok()).unwrap_or(1);
    let lacking = (conditions.len() < wanted)
        .then(|| Condition::Starting(format!("it has {} of {wanted} tasks", conditions.len())));
    conditions.into_iter().chain(lacking).max().unwrap_or(Condition::Running)
}

/// `None` for a slot that is no longer used. Swarm makes a task's successor as soon as it ends, so
/// a newest task that has failed is the last.
fn slot_condition(tasks: &[&Value], may_end: bool) -> Option<Condition> {
    let (newest, earlier) = tasks.split_last()?;
    let error = |task: &Value| text(task, "/Status/Err");
    let ended = |task: &Value| match &*state(task) {
        "complete" if !may_end => Some(
            "it exits with 0 and is restarted; a one-shot service needs `restart: \"no\"`".into(),
        ),
        "failed" | "rejected" => Some(error(task)),
        _ => None,
    };
    let is_given_up = text(newest, "/DesiredState") == "shutdown";
    Some(match (&*state(newest), ended(newest)) {
        (_, Some(cause)) if is_given_up => Condition::Failed(cause),
        (_, Some(cause)) => Condition::Failing(cause),
        ("complete", _) => Condition::Completed,
        _ if is_given_up => return None,
        ("running", _) => Condition::Running,
        _ if let Some(cause) = earlier.last().and_then(|it| ended(it)) => Condition::Failing(cause),
        (state, _) if error(newest).is_empty() => Condition::Starting(format!("a task is {state}")),
        _ => Condition::Starting(error(newest)),
    })
}
