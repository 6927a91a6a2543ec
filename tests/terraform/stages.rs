//! Whole deployments: planning, applying, passing outputs on, and destroying.

use serde_json::{Value as Json, json};

use super::{TOOLS, project, using, with_each_tool};
use crate::support::{CANARY, Documents, PLAIN_MARKER, Project};

#[test]
fn the_fragments_case() {
    for tool in TOOLS {
        let project = using(tool, Project::copy_of("tests/cases/fragments"));
        let ran = project.ok("deploy gateway --yes").gives("gateway=applied");
        assert_eq!(
            ran.stage("gateway")["outputs"]["hosts"],
            json!(["birch/r1", "maple/r1", "maple/r2"])
        );
        let read = |path| serde_json::from_str::<Json>(&project.read(path)).unwrap();
        assert_eq!(
            read(".cofferdam/build/gateway/gateway/terraform/properties.auto.tfvars.json"),
            read("expected.json")
        );

        let again = project.ok("deploy gateway --yes").gives("gateway=unchanged");
        assert_eq!(again.starts(), "gateway:plan");
        assert_eq!(again.stage("gateway")["outputs"], ran.stage("gateway")["outputs"]);
    }
}

fn three_stages(project: &Project) {
    Documents::default()
        .terraform("keys", "")
        .terraform("db", "keys")
        .terraform("web", "db")
        .write(project);
    project.write("modules/x/main.tf", r#"output "name" { value = "shop" }"#);
    project.write(
        "keys/main.tf",
        r#"module "x" { source = "../modules/x" }
        resource "random_password" "db" { length = 24 }
        output "name" { value = module.x.name }
        output "password" {
          value     = random_password.db.result
          sensitive = true
        }"#,
    );
    project.write(
        "db/main.tf",
        r#"variable "name" {}
        variable "password" {}
        resource "terraform_data" "db" { input = "${var.name}:${var.password}" }
        output "host" { value = "${var.name}.db" }"#,
    );
    project.write(
        "web/main.tf",
        r#"variable "host" {}
        variable "password" {}
        resource "terraform_data" "web" { input = var.host }
        output "dsn" { value = "db://${var.password}@${var.host}" }"#,
    );
}

#[test]
fn three_stages_pass_outputs_along_and_come_down_in_reverse() {
    with_each_tool(|_, project| {
        three_stages(&project);
        let planned = project.ok("plan").gives("keys=planned db=deferred web=deferred");
        assert_eq!(planned.stage("db")["waits_for"], json!(["keys.name"]));

        let first = project.ok("deploy --yes").gives("keys=applied db=applied web=applied");
        let password =
            project.run("output keys.password --reveal").exits(0).stdout.trim_end().to_owned();
        assert_eq!(password.len(), 24);
        assert_eq!(
            project.run("output web.dsn --reveal").stdout,
            format!("db://{password}@shop.db\n")
        );
        assert_eq!(first.stage("web")["outputs"]["dsn"], "***");
        assert!(
            !first.log("log.txt").contains(&password)
                && !first.log("audit.jsonl").contains(&password)
        );
        first.never_says(&password);

        let again = project.ok("deploy --yes").gives("keys=unchanged db=unchanged web=unchanged");
        assert_eq!(again.starts(), "keys:plan keys:output db:plan web:plan");
        project.run("plan --detailed-exitcode").exits(0);
        project.ok("plan --destroy").gives("web=planned db=planned keys=planned");

        let down = project
            .ok("destroy --force")
            .gives("web=destroyed db=destroyed keys=destroyed")
            .never_says(&password);
        let applies: Vec<_> = down
            .starts()
            .split(' ')
            .filter(|it| it.ends_with(":apply"))
            .map(str::to_owned)
            .collect();
        assert_eq!(applies, ["web:apply", "db:apply", "keys:apply"]);
        project.ok("destroy --force").gives("web=skipped db=skipped keys=unchanged");
        project.ok("deploy --yes").gives("keys=applied db=applied web=applied");
    });
}

#[test]
fn a_stage_is_deferred_only_by_an_output_that_is_about_to_change() {
    let project = project();
    three_stages(&project);
    project.ok("destroy --force").gives("web=unchanged db=unchanged keys=unchanged");
    project.ok("deploy --yes");
    project.write("keys/more.tf", r#"resource "terraform_data" "more" {}"#);
    project
        .run("--json plan --detailed-exitcode")
        .exits(6)
        .gives("keys=planned db=unchanged web=unchanged");
    project.edit("modules/x/main.tf", "shop", "store");
    project.ok("plan").gives("keys=planned db=deferred web=deferred");
}

#[test]
fn a_change_to_an_output_alone_is_applied() {
    with_each_tool(|_, project| {
        Documents::default().terraform("a", "").write(&project);
        project.write("a/main.tf", r#"output "n" { value = 1 }"#).ok("deploy --yes");
        project.edit("a/main.tf", "1", "9007199254740993");
        let stage = project.ok("deploy --yes").gives("a=applied").stage("a");
        assert_eq!(
            stage["plan"]["changes"],
            json!([{"address": "output.n", "type": "output", "action": "update"}])
        );
        assert_eq!(project.run("output a.n").stdout, "9007199254740993\n");
    });
}

#[test]
fn apply_after_plan_destroy_destroys_nothing() {
    with_each_tool(|_, project| {
        Documents::default().terraform("a", "").write(&project);
        project.write("a/main.tf", r#"resource "terraform_data" "kept" {}"#);
        let shown = project.run("step a show_plan").exits(0).json();
        assert_eq!(shown["resource_changes"][0]["change"]["actions"], json!(["create"]));
        project.ok("step a apply --yes").gives("a=applied");

        assert_eq!(
            project.ok("step app a plan_destroy").stage("a")["plan"]["changes"][0]["action"],
            "delete"
        );
        project.ok("step app a apply --yes").gives("a=unchanged");
        assert!(project.read(".cofferdam/state/app/a/tool/terraform.tfstate").contains("kept"));
        assert!(!project.exists(".cofferdam/build/app/a/a/cofferdam-destroy.tfplan"));
    });
}

#[test]
fn the_canary_reaches_terraform_and_nothing_else() {
    with_each_tool(|_, mut project| {
        Documents::default()
            .terraform("a", "")
            .environment("secrets: [{key: token, store: environment, value: TOKEN}]")
            .environment(&format!(
                "properties: {{plain: {PLAIN_MARKER}, login: {{password: '${{secret:token}}'}}}}"
            ))
            .write(&project);
        project.write(
            "a/main.tf",
            r#"variable "token" {}
            variable "plain" {}
            variable "login" {}
            resource "terraform_data" "a" {
              input = [var.token, var.login]
              provisioner "local-exec" {
                environment = { A = var.token, B = var.login.password }
                command = "printf %s \"$A$B\" > received; echo \"$A\"; touch ready; until [ -e go ]; do sleep 0.02; done"
              }
            }
            output "echo" { value = var.token }"#,
        );
        let running = project.env("TOKEN", CANARY).start("-v --json deploy --yes");
        project.wait_for(".cofferdam/build/app/a/a/ready");
        running.hides_canary();
        project.write(".cofferdam/build/app/a/a/go", "");
        running.finish().exits(0).hides_canary();
        assert_eq!(project.read(".cofferdam/build/app/a/a/received"), CANARY.repeat(2));
        assert!(!project.exists(".cofferdam/build/app/a/a/cofferdam-apply.tfplan"));

        for command in
            ["-v output", "-v step a show_plan", "-v plan --destroy", "-v destroy --force"]
        {
            project.run(command).exits(0).hides_canary();
        }
        project.has_canary_only_in(&[
            "/received",
            "/terraform.tfstate",
            "/terraform.tfstate.backup",
        ]);
    });
}

#[test]
fn a_failed_check_shows_what_the_tool_said() {
    let project = project();
    Documents::default().terraform("a", "").write(&project);
    project.write("a/main.tf", r#"output "x" { value = local.nope }"#);
    project
        .run("deploy --yes")
        .exits(1)
        .says("undeclared local value")
        .says("`tofu plan` exited with 1");
    project.run("step a check").exits(1).says("`tofu validate` exited with 1");
    project.write("a/main.tf", "\noutput \"x\" {").run("deploy --yes").exits(3).says("a/main.tf:2");
}

#[test]
fn stages_share_one_copy_of_a_provider_that_none_can_alter() {
    with_each_tool(|_, project| {
        let names = ["a", "b", "c", "d"];
        names
            .iter()
            .fold(Documents::default(), |all, name| all.terraform(name, ""))
            .write(&project);
        let cache = project.root.join(".cofferdam/cache/terraform/files");
        let tamper = format!("if touch '{}/planted'; then exit 1; fi", cache.display());
        for name in names {
            let provisioner = format!("provisioner \"local-exec\" {{ command = {tamper:?} }}");
            project.write(
                &format!("{name}/main.tf"),
                format!("resource \"random_pet\" \"a\" {{\n{provisioner}\n}}"),
            );
        }
        project.ok("deploy --yes").gives("a=applied b=applied c=applied d=applied");
        let everything =
            walkdir::WalkDir::new(project.root.join(".cofferdam")).into_iter().map(Result::unwrap);
        let copies = everything.filter(|it| {
            it.file_type().is_file()
                && it.file_name().to_string_lossy().starts_with("terraform-provider")
        });
        assert!(copies.count() <= 1);
    });
}

#[test]
fn a_committed_lock_file_is_honoured() {
    let project = project();
    Documents::default().terraform("a", "").write(&project);
    project.write("a/main.tf", r#"resource "random_pet" "a" {}"#).ok("plan");
    let lock = project.read(".cofferdam/build/app/a/a/.terraform.lock.hcl");
    project.write("a/.terraform.lock.hcl", &lock).ok("plan");
    let version =
        lock.lines().find(|line| line.contains("version")).unwrap().split('"').nth(1).unwrap();
    project
        .write("a/.terraform.lock.hcl", lock.replace(version, "0.0.1"))
        .run("plan")
        .exits(1)
        .says("0.0.1");
}

#[test]
fn a_path_that_leaves_the_module_is_found_or_refused() {
    let project = project();
    Documents::default().terraform("a", "").write(&project);
    project.write("policies/one.json", "").write("policies/two.json", "").write(".env", "");
    project.write(
        "a/main.tf",
        r#"output "found" { value = fileset("${path.module}/../policies", "*.json") }"#,
    );
    assert_eq!(
        project.ok("deploy --yes").stage("a")["outputs"]["found"],
        json!(["one.json", "two.json"])
    );

    project.edit("a/main.tf", "../policies", "../../policies");
    project
        .write("../policies/one.json", "")
        .run("deploy --yes")
        .exits(1)
        .says("outside the project");
    project
        .write("a/main.tf", r#"output "env" { value = file("../.env") }"#)
        .run("deploy --yes")
        .exits(1)
        .says("asked for `.env`");
}
