//! Plans, second deploys, drift, ownership and destroying.

use serde_json::json;

use super::{IDLE, IMAGE, Lab, document, in_both_modes};

in_both_modes!(
    only_a_change_is_a_change,
    drift_is_seen_and_undone,
    a_fresh_checkout_restarts_only_what_differs,
    what_was_removed_is_a_delete,
    another_deployments_stack_is_refused,
    a_service_deployed_by_hand_is_left_alone,
    destroy_keeps_volumes_and_a_deploy_can_follow,
    a_one_shot_service_is_done,
);

fn with_password(lab: &mut Lab, password: &str) {
    lab.environment("secrets: [{key: PASSWORD, store: environment, value: PASSWORD}]");
    lab.written("services: {db: {IDLE, environment: [PASSWORD]}, cache: {IDLE}}");
    lab.project.env("PASSWORD", password);
}

fn only_a_change_is_a_change(mut lab: Lab) {
    // Docker's names for the service then give the secret away, and are withheld from the deployer.
    with_password(&mut lab, "cache");
    assert_eq!(lab.plan(""), "create db, create ***");
    lab.deploy("applied").says("variables: 0, features: 0, secrets: 1").never_says("PASSWORD");
    let cache = lab.container("cache");
    let starts = lab.deploy("unchanged").starts();
    let expected = match lab.mode {
        "stack" => "web:service web:service web:service web:service web:inspect",
        _ => "web:container web:container web:container",
    };
    assert_eq!(starts, expected);

    lab.project.env("PASSWORD", "rotated");
    assert_eq!(lab.plan(""), "update db");
    let outputs = lab.deploy("applied").stage("web")["outputs"].clone();
    let address = |service| format!("{}/{service}", lab.name);
    assert_eq!(
        outputs["compose_services"],
        json!({address("db"): "running", address("cache"): "running"})
    );
    assert_eq!(lab.received("db", "PASSWORD").unwrap(), "rotated");
    assert_eq!(lab.container("cache"), cache);
    lab.deploy("unchanged");
}

fn drift_is_seen_and_undone(lab: Lab) {
    lab.generated("").deploy("applied");
    let service = format!("{}_app", lab.name);
    match lab.mode {
        "stack" => lab.docker(&["service", "update", "--detach", "--env-add=STRAY=1", &service]),
        _ => lab.docker(&["update", "--restart=always", &lab.container("app")]),
    };
    assert_eq!(lab.plan(""), "update app");
    lab.deploy("applied");
    assert_eq!(lab.received("app", "STRAY"), None);
    assert!(!lab.docker(&["inspect", &lab.container("app")]).contains("\"always\""));

    match lab.mode {
        "stack" => lab.docker(&["service", "scale", "--detach", &format!("{service}=0")]),
        _ => lab.docker(&["stop", &lab.container("app")]),
    };
    assert_eq!(lab.plan(""), "update app");
    lab.deploy("applied");
    assert_ne!(lab.container("app"), "");
}

fn a_fresh_checkout_restarts_only_what_differs(mut lab: Lab) {
    with_password(&mut lab, "first-password");
    lab.deploy("applied");
    let (db, cache) = (lab.container("db"), lab.container("cache"));
    let mut elsewhere = Lab::new(lab.mode);
    with_password(&mut elsewhere, "first-password");
    for file in ["workspace.yaml", "deployment.yaml", "namespace.yaml"] {
        elsewhere.project.write(file, lab.project.read(file));
    }
    elsewhere.deploy("unchanged");
    assert_eq!(lab.container("db"), db);

    std::fs::remove_dir_all(elsewhere.project.root.join(".cofferdam")).unwrap();
    elsewhere.project.env("PASSWORD", "second-password");
    elsewhere.deploy("applied");
    assert_eq!(lab.received("db", "PASSWORD").unwrap(), "second-password");
    assert_eq!(lab.container("cache"), cache);
    assert_eq!(lab.plan(""), "update db");
}

fn what_was_removed_is_a_delete(lab: Lab) {
    let (name, project) = (&lab.name, &lab.project);
    let second = format!("{name}b");
    lab.written("services: {keep: {IDLE}, old: {IDLE}}");
    project.write(
        "second.yaml",
        document("namespace", &second, "modules: [{name: app, module: app}]"),
    );
    project.edit("workspace.yaml", &format!("[{name}]"), &format!("[{name}, {second}]"));
    lab.deploy("applied");

    project.edit("workspace.yaml", &format!(", {second}]"), "]");
    lab.written("services: {keep: {IDLE}}");
    assert_eq!(lab.plan(""), format!("delete old, delete {second}/keep, delete {second}/old"));
    let kept = lab.container("keep");
    let outputs = lab.deploy("applied").stage("web")["outputs"].clone();
    assert_eq!(outputs["compose_services"], json!({format!("{name}/keep"): "running"}));
    assert_eq!(lab.container("keep"), kept);
    assert!(!lab.docker(&["network", "ls"]).contains(&second));
    lab.deploy("unchanged");
}

fn another_deployments_stack_is_refused(lab: Lab) {
    lab.generated("").deploy("applied");
    let other = Lab::new(lab.mode);
    for file in ["workspace.yaml", "namespace.yaml", "module.yaml"] {
        other.project.write(file, lab.project.read(file));
    }
    let owner = format!("belongs to the stage `web` of the deployment `{}`", lab.name);
    other.project.run("deploy --yes").exits(5).says(&owner);
    other.project.ok("destroy --force").gives("web=unchanged");
    lab.deploy("unchanged");
}

fn a_service_deployed_by_hand_is_left_alone(lab: Lab) {
    let name = lab.name.as_str();
    lab.project.write("by-hand.yml", format!("services: {{app: {{{IDLE}}}, other: {{{IDLE}}}}}"));
    match lab.mode {
        "stack" => lab.docker(&["stack", "deploy", "--detach=false", "-c", "by-hand.yml", name]),
        _ => lab.docker(&["compose", "-p", name, "-f", "by-hand.yml", "up", "--detach"]),
    };
    let other = lab.container("other");
    assert_eq!(lab.generated("").plan(""), "update app");
    lab.deploy("applied");
    assert_eq!(lab.plan("--destroy"), "delete app");
    lab.project.ok("destroy --force").gives("web=destroyed");
    assert!(!other.is_empty() && lab.container("other") == other);
}

fn destroy_keeps_volumes_and_a_deploy_can_follow(lab: Lab) {
    lab.generated("mounts: [{volume_ref: data}]").deploy("applied");
    lab.inside("app", "echo kept > /data/note");
    assert_eq!(lab.plan("--destroy"), "delete app");
    lab.project.ok("destroy --force").gives("web=destroyed");
    assert_eq!(lab.container("app"), "");
    let volumes = lab.project.run(&format!("exec {} web -- volume ls", lab.name)).exits(0).stdout;
    assert!(volumes.contains(&format!("{}_app_data", lab.name)), "{volumes}");
    lab.deploy("applied");
    assert_eq!(lab.inside("app", "cat /data/note"), "kept\n");
}

fn a_one_shot_service_is_done(lab: Lab) {
    lab.project.write("log/runs", "");
    let job = |word: &str| {
        lab.module(&format!(
            "services: [{{name: app, image: '{IMAGE}', restart: 'no', \
             command: [sh, -c, 'echo {word} >> /data/runs'], mounts: [{{source_path: log}}]}}]"
        ))
    };
    let outputs = job("one").deploy("applied").stage("web")["outputs"].clone();
    assert_eq!(outputs["compose_services"], json!({format!("{}/app", lab.name): "completed"}));
    lab.deploy("unchanged");
    job("two").deploy("applied");
    lab.deploy("unchanged");
    assert_eq!(lab.project.read("log/runs"), "one\ntwo\n");
}

#[test]
fn a_change_of_mode_is_refused_while_deployed() {
    let lab = Lab::new("stack");
    lab.generated("").deploy("applied");
    lab.project.edit("workspace.yaml", "mode: stack", "mode: compose");
    lab.project.run("deploy --yes").exits(1).says("was deployed with `mode: stack`");
    lab.project.edit("workspace.yaml", "mode: compose", "mode: stack");
}
