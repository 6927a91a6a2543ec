//! What is generated from modules, and the projects that come with the repository.

use super::{IDLE, IMAGE, Lab, document, use_daemon};
use crate::support::Project;

#[test]
fn build_merges_a_namespaces_modules_while_outputs_are_pending() {
    let project = Project::copy_of("tests/cases/mixed");
    let database = "type: compose, configuration: {networks: {back: {}}}, services: [
        {name: db, image: 'postgres:17', restart: always, ports: ['5432:5432'],
         environment: [{key: PRICE, value: 5$}, {key: 'no', value: 1.10}],
         mounts: [{volume_ref: rows}, {source_path: conf/db.ini, target_path: /etc/db.ini}],
         healthcheck: {name: up, type: tcp, target: 'localhost:5432', interval: 5s, retries: 3}},
        {name: admin, image: 'adminer:5', depends_on: [db, '@site/app', '@site'],
         healthcheck: {name: up, type: http, target: 'http://localhost/?a=1&b=2'},
         configuration: {image: 'adminer:6', networks: [back]}}]";
    project.write("db.yaml", document("module", "db", &database.replace('\n', "")));
    project.edit("docs.yaml", "{name: api, module: api}", "{name: db, module: db}");
    project.ok("build");
    let built = |file| project.read(&format!(".cofferdam/build/shop-dev/web/front/{file}"));
    assert_eq!(built(".env"), "BETA=true\nSIZE=3\n");
    insta::assert_snapshot!(built("docker-compose.yml"));
}

#[test]
fn the_mixed_cases_module_is_deployed() {
    let mut lab = Lab::new("stack");
    lab.project = Project::copy_of("tests/cases/mixed");
    use_daemon(&mut lab.project, "stack");
    let project = lab.project.env("DB_PASS", "pa$$ {{word");
    // A script stands in for Terraform, and the stages after `web` go, so that no other suite's tools are needed.
    project.write("outputs.sh", r#"echo '{"address": "127.0.0.1", "zone": null, "join_key": {"value": "k3y$", "sensitive": true}}' > "$OUTPUT_PATH""#);
    project.edit("docs.yaml", "tool: terraform, source: {source_path: tf}", "tool: script");
    project.edit(
        "docs.yaml",
        "  workspace: shop",
        "  workspace: shop\n  lifecycle: {deploy_output: {scripts: [outputs.sh]}}",
    );
    project.edit("docs.yaml", "    - {name: api, provisioner", "#");
    project.edit("docs.yaml", "    - {name: notify, provisioner", "#");
    project.edit(
        "docs.yaml",
        "- {key: JOIN,",
        "- {key: ZONE, value: '${output:infra.zone}'}\n        - {key: JOIN,",
    );
    project.edit("docs.yaml", "front", &lab.name);
    lab.deploy("applied");
    assert_eq!(lab.received("site-app", "ZONE").unwrap(), "");
    let built = format!(".cofferdam/build/shop-dev/web/{}/docker-compose.yml", lab.name);
    assert!(lab.project.read(&built).contains(r#"ZONE: """#));
    assert_eq!(lab.received("site-app", "DSN").unwrap(), "db://u:pa$$ {{word@127.0.0.1");
    assert_eq!(lab.received("site-app", "JOIN").unwrap(), "k3y$");
    assert_eq!(lab.received("site-app", "BETA").unwrap(), "true");
    lab.deploy("unchanged");
    // It has no `stop_grace_period`, and would hold up the destroy.
    lab.docker(&["kill", &lab.container("site-app")]);
}

#[test]
fn the_example_is_deployed() {
    let mut lab = Lab::new("compose");
    lab.project = Project::copy_of("examples/compose");
    use_daemon(&mut lab.project, "compose");
    lab.project.env("IMAGE", IMAGE).env("API_TOKEN", "t0ken");
    lab.deploy("applied");
    lab.name = "site".to_owned();
    assert!(lab.inside("www", "wget -qO- 127.0.0.1:8080").contains("Hello"));
    lab.name = "jobs".to_owned();
    assert_eq!(lab.received("clock", "TOKEN").unwrap(), "t0ken");
    lab.deploy("unchanged");
}

#[test]
fn v1_modules_name_values_as_compose_does() {
    let mut lab = Lab::new("compose");
    let (name, project) = (lab.name.clone(), &mut lab.project);
    project.env("PASSWORD", "s3cret$").env("RAW", "${IMG} $$");
    let workspace = format!(
        "namespaces: [{{name: {name}, file: namespace.yaml}}], \
         provisioners: [{{name: web, provisioner: compose, configuration: {{mode: compose}}}}]"
    );
    let deployment = "workspace: {name: app, file: workspace.yaml}, environments: [environment.yaml], \
        stages: [{name: web, provisioner: web}]";
    let environment = format!(
        "variables: [{{key: IMG, store: constant, value: '{IMAGE}'}}, {{key: RAW, store: environment, value: RAW}}], \
         secrets: [{{key: db_password, store: environment, value: PASSWORD}}]"
    );
    let module = format!(
        "type: compose, services: [{{name: app, configuration: {{{}}}, environment: [{{key: A, secret: db_password}}, \
         {{key: B, var: RAW}}, {{key: C, value: '${{NONE:-x}} $y $$z'}}, \
         {{key: D, value: '${{var:RAW}}!'}}, {{key: E, value: '${{var:IMG}} ${{NONE:-x}}'}}]}}]",
        IDLE.replace(IMAGE, "${IMG}")
    );
    for (kind, name, spec) in [
        ("workspace", "app", &*workspace),
        ("deployment", &name, deployment),
        ("environment", "app", &environment),
        ("namespace", &name, "modules: [{name: app, file: module.yaml}]"),
        ("module", "app", &module),
    ] {
        project.write(&format!("{kind}.yaml"), document(kind, name, spec).replace("/v2", "/v1"));
    }
    lab.deploy("applied");
    let received = ["A", "B", "C", "D", "E"].map(|key| lab.received("app", key).unwrap());
    assert_eq!(received, ["s3cret$", "${IMG} $$", "x $y $z", "${IMG} $$!", &format!("{IMAGE} x")]);
}

#[test]
fn a_secret_that_the_stage_lacks_does_not_fall_back_to_a_default() {
    let lab = Lab::new("stack");
    lab.environment("secrets: [{key: TOKEN, store: environment, value: TOKEN}]");
    lab.project.edit("deployment.yaml", "step: web,", "step: web, secrets: [],");
    lab.written("services: {app: {IDLE, environment: {A: '${TOKEN:-none}'}}}");
    lab.project.run("deploy --yes").exits(5).says("secrets: [TOKEN]").says("compose.yml:1");
}

#[test]
fn no_compose_module_is_a_warning() {
    let lab = Lab::new("stack");
    lab.project.write("namespace.yaml", document("namespace", &lab.name, ""));
    lab.deploy("unchanged").says("has a module with `type: compose`");
}

#[test]
fn a_project_that_was_run_by_hand_is_taken_over_with_its_volumes() {
    let mut lab = Lab::new("compose");
    lab.project = Project::new();
    use_daemon(&mut lab.project, "compose");
    let file = format!("{}/compose.yaml", lab.name);
    lab.project.write(
        &file,
        format!("services: {{app: {{{IDLE}, volumes: ['rows:/data']}}}}\nvolumes: {{rows: }}"),
    );
    lab.docker(&["compose", "--file", &file, "up", "--detach"]);
    lab.inside("app", "echo kept > /data/note");
    lab.project.run(&format!("init --from {}", lab.name)).exits(0);
    lab.project.run("deploy --yes").exits(0).says("app (update)");
    assert_eq!(lab.inside("app", "cat /data/note"), "kept\n");
}
