//! The services of a Compose project, from its containers.

use cofferdam_sdk::Value;

use super::{Address, Condition, Live, Ownership};
use crate::tree::{set, text};

pub fn read(found: &[(String, Value)], ownership: &dyn Fn(&str, &Value) -> Ownership) -> Vec<Live> {
    let mut services: Vec<Live> = Vec::new();
    for (id, container) in found {
        let labels = container.at("/Config/Labels").unwrap_or(&Value::Null);
        let label = |name| text(labels, &format!("/com.docker.compose.{name}"));
        // What `docker compose run` starts is no part of the service.
        if label("oneoff") == "True" {
            continue;
        }
        let restarts: usize = text(container, "/RestartCount").parse().unwrap_or_default();
        let settings = container.get("HostConfig").cloned().unwrap_or_default();
        let one = Live {
            address: Address::of(labels)
                .unwrap_or(Address::new(&label("project"), &label("service"))),
            ownership: ownership(id, labels),
            ids: vec![id.clone()],
            spec: Value::map([(id, settings.clone())]),
            replicas: 1,
            is_stopped: text(container, "/State/Status") == "exited",
            condition: condition(container),
            instances: format!("{id}:{restarts} "),
            failures: (restarts.saturating_sub(100)..restarts)
                .map(|it| format!("{id}:{it}"))
                .collect(),
        };
        let is_sibling =
            |it: &&mut Live| it.address == one.address && it.is_ours() == one.is_ours();
        match services.iter_mut().find(is_sibling) {
            Some(service) => {
                service.ids.extend(one.ids);
                service.replicas += 1;
                service.is_stopped &= one.is_stopped;
                set(&mut service.spec, &[id], settings);
                service.condition = one.condition.max(service.condition.clone());
                service.instances += &one.instances;
                service.failures.extend(one.failures);
            }
            None => services.push(one),
        }
    }
    services
}

fn condition(container: &Value) -> Condition {
    let state = |key| text(container, &format!("/State/{key}"));
    let exited = format!("it exited with {}", state("ExitCode"));
    match (&*state("Status"), &*state("Health/Status")) {
        ("running", "unhealthy") => Condition::Failed("its health check fails".into()),
        ("running", "starting") => Condition::Starting("its health check has yet to pass".into()),
        ("running", _) => Condition::Running,
        ("restarting", _) => Condition::Failing(exited),
        _ if !state("Error").is_empty() => Condition::Failed(state("Error")),
        ("exited", _) if state("ExitCode") == "0" => Condition::Completed,
        ("exited", _) => Condition::Failed(exited),
        (status, _) => Condition::Failed(format!("its container is {status}")),
    }
}
