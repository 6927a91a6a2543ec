//! Which daemon a stage deploys to, and what its services and volumes are called.

use super::{Lab, in_both_modes};

in_both_modes!(a_volume_under_its_former_name_stops_the_deploy);

/// Release 0.1 named them after the namespace's entry, so renaming the document stands in for the upgrade.
fn a_volume_under_its_former_name_stops_the_deploy(lab: Lab) {
    lab.generated("mounts: [{volume_ref: data, target_path: /data}]").deploy("applied");
    lab.inside("app", "echo kept > /data/rows");
    let rename = |from: &str, to: &str| {
        lab.project.edit(
            "module.yaml",
            &format!("meta: {{name: {from}}}"),
            &format!("meta: {{name: {to}}}"),
        );
        lab.project.edit("namespace.yaml", &format!("module: {from}"), &format!("module: {to}"));
    };
    rename("app", "postgres");
    let stopped = || {
        lab.project
            .run("deploy --yes")
            .says("_app_data` is now called")
            .says("from `postgres` to `app`")
    };
    stopped();
    // A volume outlives its stack and the stage's record.
    lab.project.ok("destroy --force");
    stopped();

    rename("postgres", "app");
    lab.deploy("applied");
    assert_eq!(lab.inside("app", "cat /data/rows"), "kept\n");
}

#[test]
fn a_service_under_its_former_name_stops_the_deploy() {
    let lab = Lab::new("compose");
    lab.generated("").deploy("applied");
    lab.project.edit("module.yaml", "meta: {name: app}", "meta: {name: postgres}");
    lab.project.edit("namespace.yaml", "module: app", "module: postgres");
    lab.project.run("deploy --yes").says("the service `app` is now called `postgres-app`");
    lab.project.ok("destroy --force");
    lab.deploy("applied");
    assert!(!lab.container("postgres-app").is_empty());
}

#[test]
fn the_deployments_docker_context_is_used_or_nothing_is() {
    let lab = Lab::new("stack");
    lab.generated("");
    lab.project.edit(
        "deployment.yaml",
        "workspace: app,",
        &format!("workspace: app, docker_context: {},", lab.name),
    );
    lab.project
        .run("deploy --yes")
        .exits(3)
        .says("Docker has no context")
        .says("deployment.yaml:5");
    assert_eq!(lab.container("app"), "");

    // The context's daemon is no Swarm manager, unlike the one in `DOCKER_HOST`.
    let host = std::env::var("COFFERDAM_TEST_DOCKER_PLAIN").unwrap();
    lab.docker(&["context", "create", &lab.name, "--docker", &format!("host={host}")]);
    let grant = format!("access: {{web: {{write: [{}]}}}}", host.trim_start_matches("unix://"));
    lab.project.run("deploy --yes").says(&grant);
    lab.project.write("cofferdam.yaml", &grant);
    lab.project.run("deploy --yes").says("not a Swarm manager");
    lab.project.edit("workspace.yaml", "mode: stack", "mode: compose");
    lab.deploy("applied");
    let filter = format!("name={}", lab.name);
    assert!(
        !lab.docker(&["--context", &lab.name, "ps", "--quiet", "--filter", &filter]).is_empty()
    );
    assert_eq!(lab.container("app"), "");

    lab.project.edit("deployment.yaml", &format!("docker_context: {},", lab.name), "");
    lab.project.run("destroy --force").exits(5).says("was deployed with `docker_context: ");
}
