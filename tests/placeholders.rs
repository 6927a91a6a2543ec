//! The names that are filled into a v1 project's sources.

use crate::support::{Project, v1};

fn project(text: &str) -> Project {
    let project = Project::new();
    let provisioner = "{name: tf, provisioner: terraform, source: {source_path: tf}}";
    let deployment = "workspace: {name: w, file: workspace.yaml}, environments: [test.yaml], \
                      stages: [{name: infra}]";
    let variables = "variables: [{key: size, store: constant, value: 3}]";
    project
        .write(
            "workspace.yaml",
            v1("workspace", "platform", &format!("provisioners: [{provisioner}]")),
        )
        .write("test.yaml", v1("environment", "test", variables))
        .write("deployment.yaml", v1("deployment", "shop", deployment))
        .write("tf/main.tf", "")
        .write("tf/notes.txt", text);
    project
}

#[test]
fn plain_ones_are_filled_and_other_text_stays() {
    let others = "{{ item }} ${STRATA_OTHER} $${STRATA_WORKSPACE_NAME} var.variables.size\r\n";
    let plain = "{{ STRATA_DEPLOYMENT_NAME }} ${STRATA_WORKSPACE_NAME} $STRATA_WORKSPACE_NAME {{variables.size}}";
    let project = project(&format!("{plain} {others}"));
    project.ok("build --out out");
    assert_eq!(project.read("out/tf/notes.txt"), format!("shop platform platform 3 {others}"));
}

#[test]
fn one_that_needs_jinja_is_refused_with_its_line() {
    let project = project("first\n{{ STRATA_DEPLOYMENT_NAME | upper }}\n");
    project.run("validate").exits(3).says("tf/notes.txt:2").says("Jinja");
}
