//! Docker exits 0 for most of these.

use super::{Lab, in_both_modes, use_daemon};

in_both_modes!(
    a_missing_image_fails,
    a_service_that_exits_badly_fails_until_it_is_mended,
    running_out_of_time_gives_the_cause,
    what_docker_does_not_accept_fails_the_check,
);

fn a_missing_image_fails(lab: Lab) {
    lab.written("services: {app: {image: '127.0.0.1:5000/missing:1'}}");
    let cause = if lab.mode == "stack" { "No such image" } else { "connection refused" };
    for _ in 0..2 {
        lab.project.run("deploy --yes").exits(1).says(cause).says("missing:1");
    }
}

fn a_service_that_exits_badly_fails_until_it_is_mended(lab: Lab) {
    lab.project.write("web/data/status", "7");
    lab.written(
        "services: {app: {image: IMAGE, restart: 'no', volumes: ['./data:/data'], \
         command: [sh, -c, 'sleep 0.5; exit $$(cat /data/status)']}}",
    );
    let cause = if lab.mode == "stack" { "non-zero exit (7)" } else { "exited with 7" };
    lab.project.run("deploy --yes").exits(1).says(cause);
    lab.project.write("web/data/status", "0");
    lab.deploy("applied");
}

fn running_out_of_time_gives_the_cause(lab: Lab) {
    lab.written("services: {app: {IDLE, healthcheck: {test: [CMD, 'true'], interval: 1h}}}");
    lab.project.edit("deployment.yaml", "apply: 120", "apply: 8");
    lab.project.run("deploy --yes").exits(1).says("/app` did not start in time: ");
}

fn what_docker_does_not_accept_fails_the_check(lab: Lab) {
    lab.written("services: {app: {IDLE, imaeg: x}}");
    lab.project.run("step web check").exits(1).says("imaeg").says("Docker does not accept");
}

#[test]
fn a_rollback_fails() {
    let lab = Lab::new("stack");
    let with_check = |program: &str| {
        // Swarm removes an overlay network with its last task, and may then fail the next for that.
        lab.written(&format!(
            "networks: {{host: {{external: true}}}}\nservices: {{app: {{networks: [host], \
             image: IMAGE, command: [sleep, '3600'], stop_grace_period: 0s, \
             healthcheck: {{test: [CMD, '{program}'], interval: 200ms, retries: 3}}, deploy: {{\
             restart_policy: {{delay: 100ms}}, rollback_config: {{monitor: 100ms}}, \
             update_config: {{failure_action: rollback}}}}}}}}"
        ))
    };
    with_check("true").deploy("applied");
    with_check("false");
    for _ in 0..2 {
        lab.project.run("deploy --yes").exits(1).says("it was rolled back").says("unhealthy");
    }
    with_check("true").deploy("applied");
    lab.deploy("unchanged");
}

#[test]
fn a_crash_loop_fails() {
    let lab = Lab::new("stack");
    lab.written("services: {app: {image: IMAGE, command: ['false'], deploy: {restart_policy: {delay: 1ms}}}}");
    lab.project.run("deploy --yes").exits(1).says("/app` failed: task: non-zero exit (1)");
}

#[test]
fn an_unhealthy_container_fails() {
    let lab = Lab::new("compose");
    lab.written("services: {app: {IDLE, healthcheck: {test: [CMD, 'false'], interval: 100ms}}}");
    lab.project.run("deploy --yes").exits(1).says("its health check fails");
}

#[test]
fn a_stack_needs_a_swarm_manager_that_answers() {
    let mut lab = Lab::new("stack");
    lab.generated("");
    use_daemon(&mut lab.project, "compose");
    lab.project.run("deploy --yes").exits(1).says("not a Swarm manager").says("mode: compose");
    let absent = format!("unix://{}/absent.sock", lab.project.outside.display());
    lab.project.env("DOCKER_HOST", &absent).run("deploy --yes").exits(1).says("Cannot connect");
}

#[test]
fn a_secret_that_is_part_of_dockers_field_names_never_passes_for_success() {
    let mut lab = Lab::new("stack");
    lab.environment("secrets: [{key: WORD, store: environment, value: WORD}]");
    lab.written("services: {app: {image: '127.0.0.1:5000/missing:1'}}");
    lab.project.env("WORD", "Spec").run("deploy --yes").exits(1).says("answer cannot be read");
    lab.project.env("WORD", "another");
}
