//! Operating a deployed stage by hand, and deployments that build on each other.

use super::{project, with_each_tool};
use crate::support::{Documents, HttpBackend, Project};

#[test]
fn exec_runs_the_tool_with_the_stages_state_and_inputs() {
    with_each_tool(|_, project| {
        Documents::default()
            .terraform("a", "")
            .environment("secrets: [{key: token, store: constant, value: hush-hush}]")
            .write(&project);
        project
            .write(
                "a/main.tf",
                "variable \"token\" {}\nresource \"terraform_data\" \"old\" { input = var.token }",
            )
            .ok("deploy --yes");
        assert_eq!(project.run("exec a -- state list").exits(0).stdout, "terraform_data.old\n");

        project.edit("a/main.tf", "old", "new");
        project.run("exec app a -- state mv terraform_data.old terraform_data.new").exits(0);
        project.write("a/more.tf", "resource \"random_integer\" \"n\" {\n  min = 1\n  max = 9\n}");
        let ran = project.ok("exec a -- import random_integer.n 5,1,9");
        assert!(ran.log("commands.txt").contains("random_integer.n 5,1,9"));
        project.ok("deploy --yes").gives("a=unchanged");

        assert!(
            project
                .run("exec a -- state pull")
                .exits(0)
                .never_says("hush-hush")
                .stdout
                .contains("\"***\"")
        );
        project.run("exec a -- state rm terraform_data.nothing").exits(1);
        project.write("../gate.rego", "package cofferdam.stage\ndeny if input.action == \"exec\"");
        project.run("exec a --policy ../gate.rego -- state list").exits(5);
    });
}

#[test]
fn an_upgraded_lock_file_goes_back_to_the_source() {
    let project = project();
    Documents::default().terraform("a", "").write(&project);
    project.write("a/main.tf", r#"resource "random_pet" "a" {}"#).ok("exec a -- init -upgrade");
    let lock = project.read("a/.terraform.lock.hcl");
    let version = lock.lines().find(|line| line.contains("version")).unwrap();
    project
        .write("a/.terraform.lock.hcl", lock.replace(version, "version = \"0.0.1\""))
        .run("plan")
        .exits(1);
    project.ok("exec a -- init -upgrade").says("updated `a/.terraform.lock.hcl`");
    project.ok("plan");
}

#[test]
fn target_and_replace_reach_the_plan_of_one_stage() {
    let project = project();
    Documents::default().terraform("a", "").terraform("b", "").write(&project);
    let module = "resource \"terraform_data\" \"x\" {}\nresource \"terraform_data\" \"y\" {}";
    project.write("a/main.tf", module).write("b/main.tf", module);
    project.run("deploy --yes -- -target=terraform_data.x").exits(2).says("`--stage`");

    let changes = |command: &str| project.ok(command).stage("a")["plan"]["changes"].to_string();
    assert!(
        !changes("deploy --yes --stage a -- -target=terraform_data.x").contains("terraform_data.y")
    );
    assert!(changes("deploy --yes --stage a --changed").contains("terraform_data.y"));
    assert!(changes("plan --stage a -- -replace=terraform_data.x").contains("replace"));
    project.run("deploy --yes --stage a -- -destroy").exits(1).says("use `cofferdam destroy`");
}

/// `app` reads an output of `net`, whose name sorts after it.
fn two_deployments() -> Project {
    let project = project();
    Documents::default()
        .terraform("a", "")
        .environment("properties: {vpc: '${output:net/vpc.id}', key: '${output:net/vpc.key}'}")
        .write(&project);
    let net =
        project.read("workspace.yaml").replace("name: app", "name: net").replace(": a", ": vpc");
    project.write("net.yaml", net + "---\napiVersion: strata.huybrechts.xyz/v2\nkind: deployment\nmeta: {name: net}\nspec: {workspace: net}");
    project.write("vpc/main.tf", "output \"id\" { value = \"vpc-1\" }\noutput \"key\" {\n  value = \"minted-4711\"\n  sensitive = true\n}");
    project.write("a/main.tf", "variable \"vpc\" {}\nvariable \"key\" {}\noutput \"seen\" { value = \"${var.vpc} ${length(var.key)}\" }");
    project
}

#[test]
fn a_deployment_reads_anothers_outputs_and_all_follows_that_order() {
    let project = two_deployments();
    project.run("deploy app --yes").exits(3).says("`net/vpc.");
    let statuses = |command: &str| {
        let all = project.ok(command).never_says("minted").json();
        let one = |it: &serde_json::Value| {
            format!("{}={}", it["deployment"], it["stages"][0]["status"]).replace('"', "")
        };
        all["deployments"].as_array().unwrap().iter().map(one).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(statuses("plan --all"), "net=planned app=deferred");
    assert_eq!(statuses("deploy --all --yes"), "net=applied app=applied");
    assert_eq!(project.run("output app a.seen").stdout, "vpc-1 11\n");
    project.ok("deploy app --yes").gives("a=unchanged").never_says("minted");

    project.edit("vpc/main.tf", "vpc-1", "vpc-2");
    assert_eq!(statuses("plan --all"), "net=planned app=deferred");
    project
        .write("vpc/broken.tf", "output \"x\" { value = local.nope }")
        .run("deploy --all --yes")
        .exits(1)
        .says("`net` did not finish");
}

/// `a` gives what its file says, and `b` gives it on. Both keep their state on the server.
pub fn remote_chain(backend: &HttpBackend) -> Project {
    let project = project();
    let stage = |all: Documents, name: &str, after| {
        project.write(&format!("{name}/backend.tf"), "terraform {\n  backend \"http\" {}\n}");
        all.terraform_with(
            name,
            after,
            &format!(
                "backend: {{type: http, configuration: {{address: '{}/{name}'}}}}",
                backend.url
            ),
        )
    };
    stage(stage(Documents::default(), "a", ""), "b", "a").write(&project);
    project.write("a/main.tf", r#"output "first" { value = "one" }"#);
    project.write("b/main.tf", "variable \"first\" {}\noutput \"second\" { value = var.first }");
    project
}

#[test]
fn two_checkouts_take_turns_and_each_sees_the_others_outputs() {
    let backend = HttpBackend::start();
    let here = remote_chain(&backend);
    here.ok("deploy --yes");
    let there = here.checkout();
    there.ok("deploy --yes --stage b").gives("b=unchanged");
    there.edit("a/main.tf", "one", "two");
    there.ok("deploy --yes").gives("a=applied b=applied");
    assert_eq!(here.run("output b.second").stdout, "two\n");
    here.ok("deploy --yes").gives("a=applied b=applied");
    assert_eq!(there.run("output b.second").stdout, "one\n");
}

#[test]
fn an_output_cannot_command_a_github_runner() {
    let mut project = project();
    Documents::default().terraform("a", "").write(&project);
    project.write("a/main.tf", "output \"text\" { value = \"##[error]no\" }");
    project.env("GITHUB_ACTIONS", "true");
    let text = project.run("deploy --yes").exits(0).says("## [error]no");
    let json = project.ok("deploy --yes");
    assert!(!format!("{}{}{}", text.stdout, text.stderr, json.stdout).contains("##["));
    assert_eq!(json.stage("a")["outputs"]["text"], "##[error]no");
    assert_eq!(project.run("output a.text").stdout, "##[error]no\n");
}
