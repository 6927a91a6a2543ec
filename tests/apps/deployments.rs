//! Applications among the project's deployments.

use super::installing::OVER_SSH;
use super::machine::Machine;
use super::{commit, git, scaffolded, toolchain};
use crate::support::Documents;

#[test]
fn the_commands_that_describe_see_applications() {
    let project = scaffolded();
    project.write("cofferdam.yaml", "access: {app-sample-install: {presets: [aws]}}");
    let listed = "app-sample    app.yaml  answers with its own configuration\n\
        build-sample  app.yaml  builds sample\n";
    assert_eq!(project.run("list").exits(0).stdout, listed);
    for command in ["graph", "graph app-sample", "graph sample", "graph app.yaml"] {
        let graph = project.run(command).exits(0).stdout;
        assert_eq!(graph, "verify (wheel)\ninstall (ansible) after verify\n");
    }
    let explained = project.run("explain sample target.options.port").exits(0).stdout;
    assert_eq!(explained, "properties.target.options.port = 2222\n  set at app.yaml:12\n");
    assert_eq!(project.ok("validate").json()["deployments"][0]["stages"], 2);
    assert_eq!(project.ok("status app-sample").stage("install")["state"], "not deployed");
    assert_eq!(project.ok("doctor").json()["deployments"][1]["name"], "build-sample");
    assert!(!project.exists("apps/sample/files"));
}

#[test]
fn an_application_is_planned_deployed_and_left_alone_by_destroy() {
    let project = toolchain(OVER_SSH, "copy: {src: config.json, dest: /opt/config}");
    let entry = format!(
        "box: {{source: {{kind: toolchain}}, target: {OVER_SSH}, config: {{files: c.yml}}}}"
    );
    project.write("app.yaml", format!("applications:\n  {entry}\n")).write("c.yml", "a: 1");
    std::fs::remove_dir_all(project.root.join("sample")).unwrap();
    let machine = Machine::start(&project);

    machine.run("plan --out ../plan").exits(0).gives("install=planned");
    machine.run("deploy --plan ../plan").exits(0).gives("install=applied");
    assert!(
        project.ok("app list").json()["applications"][0]["state"]["installed"]["run"].is_string()
    );

    git(&project, "init --quiet");
    commit(&project, ".");
    machine.run("deploy --yes --changed-since HEAD").exits(0).gives("install=skipped");
    project.write("c.yml", "a: 2");
    machine.run("deploy --yes --changed-since HEAD").exits(0).gives("install=applied");
    machine.run("destroy box --force").exits(0).gives("install=skipped");
    machine.shell("grep 2 /opt/config");
}

#[test]
fn validate_reports_what_a_build_or_an_install_would_refuse() {
    let project = scaffolded();
    let written = project.read("app.yaml");
    for (from, to, message, line) in [
        ("kind: ssh", "kind: vm", "no deployer for the target `vm`", "app.yaml:9:"),
        ("  sample:", "  other:", "there is no role in `apps/other`", "app.yaml:6:"),
        ("config.yml]", "gone.yml]", "cannot read `apps/sample/gone.yml`", "app.yaml:19:"),
        ("{app_port:", "{port:", "`app_port` is not among", "apps/sample/config.yml:2:"),
        ("app_state_dir", "app_data", "`app_data` is not among", "app.yaml:18:"),
        ("host: 127.0.0.1", "host: a b", "is not an address", "app.yaml:11:"),
        ("repo: sample", "repo: x\n      build: {}\n    build: {}", "is both in", "app.yaml:17:"),
        ("applications:", "aplications:", "did you mean `applications`?", "app.yaml:5:"),
    ] {
        project.write("app.yaml", written.replace(from, to));
        project.run("validate").exits(3).says(message).says(line);
    }
    // A fresh clone has neither the checkout nor, perhaps, the inventory.
    project.write("app.yaml", written.replace("repo: sample", "repo: ../gone"));
    project.run("validate").exits(0).says("warning: `../gone` is not a folder");
    project.run("app build sample").exits(3).says("error: `../gone` is not a folder");
}

#[test]
fn a_broken_file_is_reported_and_does_not_stop_the_documents() {
    let project = scaffolded();
    Documents::default().script("greet", "").write(&project);
    assert_eq!(project.run("graph").exits(0).stdout, "greet (script)\n");

    project.edit("app.yaml", "secrets:", "secerts:");
    for command in ["list", "validate", "doctor", "graph sample", "plan --all", "secrets list"] {
        project.run(command).exits(3).says("did you mean `secrets`?");
    }
    project.run("graph").exits(0).says("`app.yaml` has errors");
    project.ok("secrets set sample_token long-enough");

    project.write("app.yaml", "runtime: python312  # another tool's, for its applications\n");
    project.run("list").exits(0).never_says("app.yaml");
}
