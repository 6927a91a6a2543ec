//! State is never lost, and never the wrong one.

use std::fs;

use super::{project, using, with_each_tool};
use crate::support::{Documents, HttpBackend, Project};

const MODULE: &str = r#"resource "terraform_data" "a" {}
output "id" { value = terraform_data.a.id }
"#;

fn one_stage(project: &Project, keys: &str) {
    Documents::default().terraform_with("a", "", keys).write(project);
    project.write("a/main.tf", MODULE);
}

fn by_hand(project: &Project, tool: &str, args: &str) {
    let output = project.program(tool).arg("-chdir=a").args(args.split(' ')).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

fn remote(project: &Project, address: &str) {
    one_stage(
        project,
        &format!("backend: {{type: http, configuration: {{address: '{address}'}}}}"),
    );
    project.write("a/backend.tf", "terraform {\n  backend \"http\" {}\n}");
}

#[test]
fn local_state_survives_a_rebuild_an_edit_a_new_version_and_a_move() {
    with_each_tool(|_, mut project| {
        one_stage(&project, "");
        let id = project.ok("deploy --yes").stage("a")["outputs"]["id"].clone();

        project.ok("build");
        fs::remove_dir_all(project.root.join(".cofferdam/build")).unwrap();
        project.ok("deploy --yes").gives("a=unchanged");

        project.edit("deployment.yaml", "{name: app}", "{name: app, labels: {version: 2.0.0}}");
        project.write("a/more.tf", r#"resource "terraform_data" "b" {}"#);
        assert_eq!(project.ok("deploy --yes").gives("a=applied").stage("a")["outputs"]["id"], id);

        fs::rename(&project.root, project.outside.join("moved")).unwrap();
        project.root = project.outside.join("moved");
        project.ok("deploy --yes").gives("a=unchanged");
    });
}

#[test]
fn state_in_the_source_stops_the_run_until_it_is_adopted() {
    with_each_tool(|tool, project| {
        one_stage(&project, "");
        by_hand(&project, tool, "apply -auto-approve");
        let state = project.read("a/terraform.tfstate");
        project.run("deploy --yes").exits(5).says("`cofferdam state adopt app a`");
        project.ok("state adopt app a");
        assert!(!project.exists("a/terraform.tfstate"));
        project.ok("deploy --yes").gives("a=unchanged");

        project.write("a/terraform.tfstate", &state).run("state adopt a").exits(5).says("also has");
        assert_eq!(project.read("a/terraform.tfstate"), state);
    });
}

#[test]
fn a_renamed_stage_or_deployment_stops_the_run_until_its_state_is_adopted() {
    let project = project();
    one_stage(&project, "");
    project.ok("deploy --yes");
    project.edit("workspace.yaml", "{name: a, provisioner", "{name: b, provisioner");
    project.run("plan").exits(5).says("`app/a` has left some behind");
    project.ok("state adopt b");
    project.ok("deploy --yes").gives("b=unchanged");

    project.edit("deployment.yaml", "{name: app}", "{name: shop}");
    project.run("plan").exits(5).says("`cofferdam state adopt shop b`");
    project.ok("state adopt shop b");
    project.ok("deploy --yes").gives("b=unchanged");
}

#[test]
fn under_ci_local_state_must_be_asked_for() {
    let mut project = project();
    one_stage(&project, "");
    project.env("CI", "true").ok("plan");
    project.run("deploy --yes").exits(5).says("`state: local`");
    project.edit("cofferdam.yaml", "tools:", "state: local\ntools:");
    project.ok("deploy --yes");
}

#[test]
fn a_workspace_is_only_ever_the_one_in_the_documents() {
    with_each_tool(|tool, mut project| {
        one_stage(&project, "");
        by_hand(&project, tool, "workspace new blue");
        by_hand(&project, tool, "apply -auto-approve");
        project.run("plan").exits(3).says("has the workspace `blue` selected");

        one_stage(&project, "configuration: {workspace: blue}");
        project.ok("state adopt a");
        project.ok("deploy --yes").gives("a=unchanged");

        fs::remove_dir_all(project.root.join("a/.terraform")).unwrap();
        one_stage(&project, "configuration: {workspace: green}");
        project.run("plan").exits(5).says("was deployed with its state in");
        project.run("state adopt a").exits(5).says("is missing or empty");
        project.ok("state forget app a");
        project.ok("deploy --yes").gives("a=applied");
        project.env("TF_WORKSPACE", "blue").run("plan").exits(3).says("`TF_WORKSPACE` is set");
    });
}

#[test]
fn a_remote_backend_is_configured_off_the_command_line_and_shared_between_checkouts() {
    with_each_tool(|tool, project| {
        let backend = HttpBackend::start();
        let address = format!("{}/one", backend.url);
        remote(&project, &address);
        let ran = project.ok("deploy --yes").gives("a=applied");
        assert!(!ran.log("commands.txt").contains(&address));
        assert!(backend.state("/one").unwrap().contains("terraform_data"));

        let other = using(tool, Project::new());
        remote(&other, &address);
        assert_eq!(other.ok("output").stage("a")["outputs"], ran.stage("a")["outputs"]);

        remote(&project, &format!("{}/two", backend.url));
        project.run("deploy --yes").exits(5).says("at another address");
    });
}

#[test]
fn two_stages_or_deployments_cannot_share_an_address() {
    let (project, backend) = (project(), HttpBackend::start());
    remote(&project, &backend.url);
    project
        .write("prod.yaml", project.read("deployment.yaml").replace("{name: app}", "{name: prod}"));
    project.run("deploy app --yes").exits(3).says("the same address as `prod/a`");

    fs::remove_file(project.root.join("prod.yaml")).unwrap();
    project.write(
        "workspace.yaml",
        project.read("workspace.yaml") + "    - {name: b, provisioner: a}\n",
    );
    project.run("validate").exits(3).says("the same address as `app/a`");
}

#[test]
fn an_address_that_opentofu_fills_in_is_guarded_too() {
    let (project, backend) = (project(), HttpBackend::start());
    one_stage(&project, "");
    let block = format!("backend \"http\" {{ address = \"{}/${{var.site}}\" }}", backend.url);
    project.write("a/backend.tf", format!("variable \"site\" {{}}\nterraform {{\n  {block}\n}}"));
    project.write("a/terraform.tfvars", "site = \"a@one\"").ok("deploy --yes").gives("a=applied");
    project.write("a/terraform.tfvars", "site = \"b@one\"");
    project.run("deploy --yes").exits(5).says("at another address");
}

#[test]
fn backend_settings_for_a_module_without_that_backend_are_refused() {
    let project = project();
    one_stage(&project, "backend: {type: s3, configuration: {bucket: b}}");
    project.run("plan").exits(3).says("has no `s3` backend");
}
