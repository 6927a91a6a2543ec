//! In v1, the stages of one provisioner work on one state.

use crate::support::{Project, v1};

fn project(second_provisioner: &str) -> Project {
    let project = super::project();
    let provisioner =
        |name| format!("{{name: {name}, provisioner: terraform, source: {{source_path: tf}}}}");
    let workspace = format!("provisioners: [{}, {}]", provisioner("tf"), provisioner("other"));
    let deployment = format!(
        "workspace: {{name: w, file: workspace.yaml}}, stages: [{{name: first, provisioner: tf}}, \
         {{name: second, provisioner: {second_provisioner}}}]"
    );
    project
        .write("workspace.yaml", v1("workspace", "w", &workspace))
        .write("deployment.yaml", v1("deployment", "shop", &deployment))
        .write("tf/main.tf", "resource \"terraform_data\" \"server\" {}\n");
    project
}

#[test]
fn a_resource_is_created_and_destroyed_once() {
    let project = project("tf");
    project.ok("deploy --yes").gives("first=applied second=unchanged");
    project.ok("deploy --yes --stage second").gives("second=unchanged");
    project.ok("destroy --force").gives("second=destroyed first=unchanged");
    project.ok("deploy --yes").gives("first=applied second=unchanged");
}

#[test]
fn a_stage_with_a_state_of_its_own_stops_until_it_has_its_own_provisioner() {
    let project = project("other");
    project.ok("deploy --yes").gives("first=applied second=applied");
    project.edit("deployment.yaml", "provisioner: other", "provisioner: tf");
    project.run("deploy --yes").exits(5).says("give `second` a provisioner of its own");
    project.edit("deployment.yaml", "second, provisioner: tf", "second, provisioner: other");
    project.ok("deploy --yes").gives("first=unchanged second=unchanged");
}
