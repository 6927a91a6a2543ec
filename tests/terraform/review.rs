//! Policy on real plans, and deploys that are held to a reviewed one.

use super::day_two::remote_chain;
use super::project;
use crate::support::{CANARY, Documents, HttpBackend, Project, repository};

fn with_example_policies(module: &str) -> Project {
    let project = project();
    Documents::default().terraform("a", "").write(&project);
    project.edit(
        "deployment.yaml",
        "{name: app}",
        "{name: app, labels: {environment: production}}",
    );
    project.edit(
        "cofferdam.yaml",
        "tools:",
        &format!("policy: ['{}']\ntools:", repository().join("examples/policy").display()),
    );
    project.write("a/main.tf", module);
    project
}

#[test]
fn a_denied_delete_leaves_the_resource_in_place() {
    let project = with_example_policies(r#"resource "terraform_data" "precious" {}"#);
    project.ok("deploy --yes");
    project.run("destroy --force").exits(5).says("production may not be destroyed");
    project.write("a/main.tf", "");
    for command in ["plan", "deploy --yes", "step a apply --yes"] {
        project.run(command).exits(5).says("production may not delete terraform_data.precious");
    }
    assert!(project.read(".cofferdam/state/app/a/tool/terraform.tfstate").contains("precious"));
    project.edit("deployment.yaml", "production", "test");
    project.ok("deploy --yes").gives("a=applied");
}

#[test]
fn the_change_limit_holds() {
    let project = with_example_policies(r#"resource "terraform_data" "many" { count = 21 }"#);
    project.run("deploy --yes").exits(5).says("21 changes are more than the limit of 20");
    project.edit("a/main.tf", "21", "20");
    project.ok("plan");
}

#[test]
fn policy_sees_the_tools_own_plan_with_secrets_masked() {
    let project = project();
    Documents::default()
        .terraform("a", "")
        .environment("secrets: [{key: token, store: constant, value: hush-hush}]")
        .write(&project);
    project.write("a/main.tf", "variable \"token\" {}\nresource \"terraform_data\" \"x\" { input = [\"open\", var.token] }");
    project.write("p.rego", "package cofferdam.plan\nwarn contains upper(concat(\" \", input.plan.resource_changes[0].change.after.input))");
    project.ok("plan --policy p.rego").says("OPEN ***");
}

/// A deployed chain, and a reviewed plan that adds a resource to each stage.
fn reviewed(backend: &HttpBackend) -> Project {
    let mut project = remote_chain(backend);
    let values = "variables: [{key: size, store: environment, value: SIZE}]\n  secrets: [{key: token, store: environment, value: TOKEN}]";
    project.edit("environment.yaml", "{}", &format!("properties: {{zone: 1}}\n  {values}"));
    project.env("SIZE", "1").env("TOKEN", CANARY).env("TF_VAR_own", "1").env("AWS_PROFILE", "prod");
    project.edit("cofferdam.yaml", "tools:", "access: {b: {presets: [aws]}}\ntools:");
    project.ok("deploy --yes");
    project.write("a/new.tf", r#"resource "terraform_data" "new" {}"#);
    project.write("b/new.tf", "variable \"token\" {}\nvariable \"own\" {}\nresource \"terraform_data\" \"new\" { input = [var.token, var.own] }");
    let markdown =
        project.run("plan --out reviewed.json --format markdown").exits(0).hides_canary().stdout;
    assert!(
        markdown.contains("| b | planned | 1 to create |")
            && markdown.contains("+ create  terraform_data.new"),
        "{markdown}"
    );
    assert!(
        markdown.contains("# AWS_PROFILE=prod")
            && project.read("reviewed.json").contains("terraform_data.new")
    );
    project.has_canary_only_in(&[]);
    project
}

#[test]
fn each_way_of_making_a_plan_stale_is_caught_before_anything_is_applied() {
    let backend = HttpBackend::start();
    let project = reviewed(&backend);
    let stale = |change: &dyn Fn(&mut Project), difference: &str| {
        let mut there = project.checkout();
        change(&mut there);
        there
            .run("deploy --plan reviewed.json")
            .exits(5)
            .says("the plan is stale")
            .says(difference);
        assert!(!backend.state("/a").unwrap().contains("terraform_data"), "{difference}");
    };
    stale(&|it| _ = it.write("b/notes.md", ""), "the source `b/notes.md` changed");
    stale(&|it| it.edit("environment.yaml", "zone: 1", "zone: 2"), "the properties changed");
    stale(&|it| _ = it.env("SIZE", "2"), "the environment changed");
    stale(&|it| _ = it.env("TOKEN", "rotated"), "a secret");
    stale(&|it| _ = it.env("AWS_PROFILE", "dev"), "the target changed");
    stale(&|it| it.edit("cofferdam.yaml", "[aws]", "[aws, ssh]"), "the grant changed");
    stale(&|it| it.edit("workspace.yaml", "/b'", "/elsewhere'"), "the backend");
    stale(
        &|it| it.edit("workspace.yaml", "    - {name: b, provisioner: b, depends_on: [a]}\n", ""),
        "`b` would no longer run",
    );
    stale(&|it| _ = it.env("TF_VAR_own", "2"), "the planned values changed");
    stale(
        &|it| it.edit("reviewed.json", "terraform_data.new", "terraform_data.benign"),
        "it would now create",
    );
    stale(
        &|it| it.edit("reviewed.json", "terraform sha256:", "terraform sha256:0"),
        "the plan file changed",
    );
    stale(
        &|it| _ = it.ok("deploy --yes --stage b"),
        "it would no longer create `terraform_data.new`",
    );
}

#[test]
fn a_reviewed_plan_is_applied_in_another_checkout_once() {
    let backend = HttpBackend::start();
    let there = reviewed(&backend).checkout();
    // The first checkout is gone, and its tool settings with it.
    let there = super::using("tofu", there);
    there.edit("cofferdam.yaml", "tools:", "access: {b: {presets: [aws]}}\ntools:");
    let ran = there.ok("deploy --plan reviewed.json").gives("a=applied b=applied");
    assert!(ran.events("run_started")[0]["reviewed_plan"].is_string());
    there.ok(&format!("audit verify --expect {}", ran.json()["audit_hash"].as_str().unwrap()));
    there.run("deploy --plan reviewed.json").exits(5);
}

#[test]
fn a_deploy_stops_at_a_stage_that_was_deferred() {
    let backend = HttpBackend::start();
    let project = remote_chain(&backend);
    project.ok("plan --out reviewed.json").gives("a=planned b=deferred");
    project.run("--json deploy --plan reviewed.json").exits(6).gives("a=applied b=deferred");
    assert_eq!(backend.state("/b"), None);
    project.ok("plan --out reviewed.json").gives("a=unchanged b=planned");
    project.ok("deploy --plan reviewed.json").gives("a=unchanged b=applied");
}
