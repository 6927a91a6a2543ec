//! A v1 playbook finds the values in its environment, and by name only if it asks.

use super::playbook;
use crate::support::{Project, v1};

/// Its play prints `size`, which is 3 in the documents, both ways.
fn project() -> Project {
    let project = Project::new();
    let provisioner = "{name: play, provisioner: ansible, source: {source_path: site}}";
    let deployment = "workspace: {name: w, file: workspace.yaml}, environments: [test.yaml], \
                      stages: [{name: site}]";
    let task =
        "debug: {msg: \"by name {{ size | default(1) }}, exported {{ lookup('env', 'size') }}\"}";
    project
        .write("workspace.yaml", v1("workspace", "w", &format!("provisioners: [{provisioner}]")))
        .write(
            "test.yaml",
            v1("environment", "test", "variables: [{key: size, store: constant, value: 3}]"),
        )
        .write("deployment.yaml", v1("deployment", "shop", deployment))
        .write("site/site.yml", playbook("localhost", task));
    project
}

#[test]
fn a_value_does_not_outrank_the_playbooks_own() {
    project().ok("deploy --yes").says("by name 1, exported 3");
}

#[test]
fn a_stage_that_had_values_by_name_must_choose() {
    let project = project();
    project.ok("deploy --yes");
    project.age_record("shop", "site");
    project.run("deploy --yes").exits(5).says("site/site.yml:4").says("`values_by_name: true`");

    project.edit("workspace.yaml", "source:", "configuration: {values_by_name: true}, source:");
    project.ok("deploy --yes").says("by name 3, exported 3");
}

#[test]
fn in_a_fresh_checkout_the_host_tells_whether_it_had_values_by_name() {
    let (project, host) = (project(), tempfile::tempdir().unwrap());
    let file = host.path().join("size");
    let task =
        format!("copy: {{dest: {}, content: '{{{{ size | default(1) }}}}'}}", file.display());
    project.write("site/site.yml", playbook("localhost", &task));
    project.write(
        "cofferdam.yaml",
        format!("access: {{play: {{write: [{}]}}}}", host.path().display()),
    );

    std::fs::write(&file, "3").unwrap();
    project.run("deploy --yes").exits(5).says("site/site.yml:4").says("`values_by_name: true`");
    assert_eq!(std::fs::read_to_string(&file).unwrap(), "3");

    std::fs::write(&file, "2").unwrap();
    project.ok("deploy --yes");
    assert_eq!(std::fs::read_to_string(&file).unwrap(), "1");
}
