//! `build --out`, which starts no tool.

use super::by_hand;
use crate::support::{CANARY, Documents, Project};

const PROPERTIES: &str = "out/infra/properties.auto.tfvars.json";

fn project() -> Project {
    let mut project = Project::new();
    Documents::default()
        .stage("net", "", "tool: terraform, source: {source_path: net, target_path: infra}")
        .environment("properties: {size: 3, login: '${secret:token}'}")
        .environment("secrets: [{key: token, store: environment, value: TOKEN}]")
        .write(&project);
    project.write("net/main.tf", "variable \"size\" {}\nvariable \"login\" {}\n");
    project.env("TOKEN", CANARY);
    project
}

#[test]
fn sources_and_generated_files_go_to_the_target_path_without_secrets() {
    let project = project();
    project.ok("build --out out");
    assert_eq!(project.read("out/infra/main.tf"), project.read("net/main.tf"));
    assert!(project.read(PROPERTIES).contains("\"size\": 3"));
    assert!(project.exists("out/infra/strata.auto.tfvars.json"));
    assert!(!project.exists("out/infra/cofferdam_override.tf") && !project.exists("out/.home"));
    assert!(!by_hand(&project, "grep", "-rh . out").contains(CANARY));
}

#[test]
fn only_its_own_files_are_replaced_or_removed() {
    let project = project();
    project.write("out/infra/notes.txt", "mine").write("net/old.tf", "").ok("build --out out");
    std::fs::remove_file(project.root.join("net/old.tf")).unwrap();
    project.edit("environment.yaml", "size: 3", "size: 4");
    project.ok("build --out out");
    assert!(
        project.read(PROPERTIES).contains("\"size\": 4") && !project.exists("out/infra/old.tf")
    );
    assert_eq!(project.read("out/infra/notes.txt"), "mine");

    project.write("out/infra/main.tf", "edited").edit("environment.yaml", "size: 4", "size: 5");
    project.run("build --out out").exits(5).says("`out/infra/main.tf` is there already");
    assert_eq!(project.read("out/infra/main.tf"), "edited");
    assert!(project.read(PROPERTIES).contains("\"size\": 4"));
    project.run("build --out net/out").exits(5).says("inside the source `net`");
}

#[test]
fn a_variable_that_is_not_set_only_warns() {
    let project = project();
    let variables = "variables: [{key: zone, store: environment, value: UNSET}]\n  secrets:";
    project.edit("environment.yaml", "secrets:", variables);
    project.ok("build --out out").says("warning").says("UNSET");
    project.run("plan").exits(3).says("UNSET");
}

#[test]
fn an_old_copy_in_a_hidden_folder_is_no_deployment() {
    let project = project();
    for file in ["deployment.yaml", "environment.yaml"] {
        project
            .write(&format!(".archive/{file}"), project.read(file).replace("size: 3", "size: 9"));
    }
    project.ok("build --out out");
    assert!(project.read(PROPERTIES).contains("\"size\": 3"));
}
