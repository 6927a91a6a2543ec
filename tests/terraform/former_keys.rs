//! Release 0.1 keyed v1's `resources` by the workspace's entries. A document with its entry's name
//! gives the same state here, so renaming that document stands in for the upgrade.

use crate::support::{Project, v1};

const STATE: &str = ".cofferdam/state/shop/infra/tool/terraform.tfstate";

fn upgraded(resource: &str) -> Project {
    let project = super::project();
    let workspace = "resources: [{name: web, file: server.yaml}], \
        provisioners: [{name: tf, provisioner: terraform, source: {source_path: tf}}]";
    let deployment = "workspace: {name: w, file: workspace.yaml}, stages: [{name: infra}]";
    project
        .write("workspace.yaml", v1("workspace", "w", workspace))
        .write("deployment.yaml", v1("deployment", "shop", deployment))
        .write("server.yaml", v1("resource", "web", "properties: {provider_type: lab, resource_type: vm}"))
        .write("tf/main.tf", format!("variable \"resources\" {{}}\nresource \"terraform_data\" \"server\" {{\n{resource}\n}}\n"));
    project.ok("deploy --yes");
    project.age_record("shop", "infra");
    project.edit("server.yaml", "name: web", "name: big_server");
    project
}

#[test]
fn a_changed_key_stops_the_plan_even_with_no_record_until_it_is_moved() {
    let project = upgraded("for_each = var.resources");
    let state = project.read(STATE);
    std::fs::remove_file(project.root.join(".cofferdam/state/shop/infra/record.json")).unwrap();
    for command in ["plan", "deploy --yes"] {
        let ran = project.run(command).says("`web` in `var.resources` is now `big_server`");
        ran.says("workspace.yaml:4").says("add `moved` blocks").never_says("applied");
    }
    assert_eq!(project.read(STATE), state);

    let moved = "moved {\n from = terraform_data.server[\"web\"]\n to = terraform_data.server[\"big_server\"]\n}";
    project.write("tf/moved.tf", moved);
    project.ok("deploy --yes").says("0 added, 0 changed, 0 destroyed");
}

#[test]
fn with_no_record_a_loss_that_the_former_key_would_avoid_stops_the_plan() {
    for resource in
        ["count = can(var.resources.web) ? 1 : 0", "triggers_replace = keys(var.resources)"]
    {
        let project = upgraded(resource);
        std::fs::remove_file(project.root.join(".cofferdam/state/shop/infra/record.json")).unwrap();
        project.run("deploy --yes").exits(5).says("`web` in `var.resources` is now `big_server`");
    }
}

#[test]
fn any_loss_stops_the_first_deploy_after_the_upgrade_and_no_later_one() {
    let project = upgraded("count = can(var.resources.web) ? 1 : 0");
    project.run("deploy --yes").says("the plan would destroy `terraform_data.server[0]`");

    project.edit("tf/main.tf", "resources.web", "resources.big_server");
    project.ok("deploy --yes").gives("infra=unchanged");
    project.edit("tf/main.tf", "? 1", "? 0");
    project.ok("deploy --yes").says("1 destroyed");
}
