//! What reaches a module's variables.

use serde_json::json;

use super::{project, using, with_each_tool};
use crate::support::{Documents, Project};

/// A module that declares these variables, and gives them all back as one output.
fn echoing(project: &Project, declarations: &[(&str, &str)]) {
    let variables: String = declarations
        .iter()
        .map(|(name, body)| format!("variable \"{name}\" {{ {body} }}\n"))
        .collect();
    let members: String =
        declarations.iter().map(|(name, _)| format!("{name} = var.{name}, ")).collect();
    project.write("a/main.tf", format!("{variables}output \"all\" {{ value = {{ {members} }} }}"));
}

fn received(project: &Project) -> serde_json::Value {
    project.ok("deploy --yes").never_says("undeclared");
    project.run("output a.all --reveal").exits(0).json()
}

#[test]
fn values_arrive_with_their_types_and_their_text() {
    with_each_tool(|_, mut project| {
        Documents::default()
            .terraform("a", "")
            .environment("variables:")
            .environment("  - {key: texts, store: environment, value: TEXTS}")
            .environment("  - {key: zip, store: constant, value: 02142}")
            .environment("  - {key: large, store: environment, value: LARGE}")
            .environment("  - {key: unused, store: constant, value: 1}")
            .environment("features: [{key: beta, store: constant, value: 'no'}]")
            .environment("secrets: [{key: logins, store: environment, value: LOGINS}]")
            .environment("properties: {nothing: null, also_unused: 1}")
            .write(&project);
        let declarations = [
            ("texts", "type = list(string)"),
            ("zip", ""),
            ("large", ""),
            ("beta", "type = bool"),
            ("logins", "type = map(string)"),
            ("nothing", "default = 1"),
            ("own", ""),
            ("environment", "default = \"dev\""),
        ];
        echoing(&project, &declarations);
        let large = "x".repeat(120_000);
        project
            .env("TEXTS", r#"["${1+1}", "%{x}", "🙂"]"#)
            .env("LARGE", &large)
            .env("LOGINS", r#"{"root": "hush-hush"}"#);
        project.env("TF_VAR_own", "mine");
        let expected = json!({
            "texts": ["${1+1}", "%{x}", "🙂"], "zip": "02142", "large": large, "beta": false,
            "logins": {"root": "hush-hush"}, "nothing": null, "own": "mine", "environment": "dev",
        });
        assert_eq!(received(&project), expected);
    });
}

#[test]
fn the_modules_own_files_keep_their_meaning() {
    with_each_tool(|_, project| {
        Documents::default()
            .terraform_with("a", "", "configuration: {var_files: [../envs/prod.tfvars]}")
            .write(&project);
        echoing(&project, &[("size", ""), ("environment", "")]);
        project
            .write("a/terraform.tfvars", "size = 1\nenvironment = \"test\"\n")
            .write("envs/prod.tfvars", "size = 3\n");
        assert_eq!(received(&project), json!({"size": 3, "environment": "test"}));
    });
}

#[test]
fn two_sources_that_disagree_are_both_named() {
    let mut project = project();
    let documents = || {
        Documents::default()
            .terraform("a", "")
            .environment("variables: [{key: size, store: constant, value: 3}]")
    };
    echoing(&project, &[("size", "")]);

    documents().environment("properties: {size: 4}").write(&project);
    project.run("plan").exits(3).says("from the property `size` and from the variable `size`");
    documents().environment("properties: {size: '3'}").write(&project);
    project.ok("plan");
    project.env("TF_VAR_size", "5").run("plan").exits(3).says("from `TF_VAR_size`");
    project
        .write("a/terraform.tfvars", "\nsize = 1\n")
        .run("plan")
        .exits(3)
        .says("from `a/terraform.tfvars:2`");
}

#[test]
fn a_variable_that_nothing_feeds_is_found_before_any_stage_runs() {
    let project = project();
    Documents::default().terraform("a", "").write(&project);
    echoing(&project, &[("size", "")]);
    project
        .run("deploy --yes")
        .exits(3)
        .says("a/main.tf:1")
        .says("nothing gives the Terraform variable `size` a value");
}

#[test]
fn a_module_that_reads_local_strata_gets_one_object() {
    with_each_tool(|_, project| {
        Documents::default()
            .terraform("a", "")
            .environment("secrets: [{key: KEY, store: constant, value: hush-hush}]")
            .environment("properties: {site: {port: 81, a.b: 'x${secret:KEY}'}}")
            .write(&project);
        project.write(
            "a/main.tf",
            r#"output "all" { value = [length(local.strata), local.strata.properties.site] }"#,
        );
        assert_eq!(received(&project), json!([16, {"port": 81, "a.b": "xhush-hush"}]));
        let on_disk = project.read(".cofferdam/build/app/a/a/strata.auto.tfvars.json");
        assert!(on_disk.contains(r#""__strata_secret__:properties.site.a\\.b""#), "{on_disk}");

        project.write(
            "a/main.tf",
            r#"variable "strata" {}
            variable "strata_secrets" {}
            output "all" { value = [var.strata.workspace.deployment, var.strata_secrets] }"#,
        );
        assert_eq!(received(&project), json!(["app", {"properties.site.a\\.b": "xhush-hush"}]));
    });
}

#[test]
fn v1_documents_reach_a_variable_for_each_kind() {
    let project = super::using("tofu", Project::copy_of("tests/cases/every-kind"));
    project.ok("deploy --yes");
    insta::assert_snapshot!(
        serde_json::to_string_pretty(&project.run("output infra.all").json()).unwrap()
    );
}

#[test]
fn a_v1_stage_gets_the_secrets_that_its_module_names_unless_it_lists_others() {
    let project = super::using("tofu", Project::copy_of("tests/cases/every-kind"));
    let module = r#"variable "token" { default = "" }
        output "length" { value = length(var.token) }"#;
    project.write("terraform/token.tf", module);
    // It is not named, so it is not even fetched.
    project.edit(
        "test.yaml",
        "secrets: [",
        "secrets: [{key: other, store: environment, value: UNSET}, ",
    );
    assert_eq!(
        project.ok("deploy --yes").stage("infra")["outputs"]["length"],
        "not-a-real-one".len()
    );

    project.edit("deploy.yaml", "provisioner: tf", "provisioner: tf, secrets: []");
    for command in ["validate", "build", "plan"] {
        project.run(command).exits(3).says("add `secrets: [token]` to the stage");
    }
}

#[test]
fn a_token_that_is_a_whole_value_keeps_its_type_and_a_null_output_is_null() {
    let project = project();
    Documents::default()
        .terraform("a", "")
        .terraform("b", "a")
        .environment("features: [{key: cache, store: constant, value: false}]")
        .environment("variables: [{key: size, store: constant, value: 3}]")
        .environment(
            "properties: {given: {flag: '${feature:cache}', size: '${var:size}', text: 'x${var:size}', \
             zones: '${output:a.zones}', address: '${output:a.address}'}}",
        )
        .write(&project);
    project.write(
        "a/main.tf",
        "output \"zones\" { value = [1, 2] }\noutput \"address\" { value = null }",
    );
    project.write(
        "b/main.tf",
        "variable \"given\" {}\nvariable \"address\" {}\noutput \"got\" { value = [var.given, var.address] }",
    );
    let expected = serde_json::json!([
        {"flag": false, "size": 3, "text": "x3", "zones": [1, 2], "address": null},
        null,
    ]);
    assert_eq!(project.ok("deploy --yes").stage("b")["outputs"]["got"], expected);
    project.ok("plan").gives("a=unchanged b=unchanged");
    project.ok("deploy --yes --stage b").gives("b=unchanged");

    project.edit("environment.yaml", "x${var:size}", "x${output:a.address}");
    project
        .run("deploy --yes")
        .exits(1)
        .says("`${output:a.address}` is null")
        .says("environment.yaml:");
    project.edit("environment.yaml", "x${output:a.address}", "x${var:size}");

    // An output that has yet to be applied is missing from the state too, and is not null.
    project.write("a/new.tf", "output \"port\" { value = 80 }");
    project.edit("environment.yaml", "a.zones", "a.port");
    project.run("deploy --yes --stage b").says("has no output `port`");
}

#[test]
fn opentofu_encrypts_its_state_with_a_secret() {
    let project = project();
    Documents::default()
        .terraform("a", "")
        .environment("secrets: [{key: phrase, store: constant, value: sixteen-or-more-letters}]")
        .write(&project);
    let module = r#"variable "phrase" {}
        terraform {
          encryption {
            key_provider "pbkdf2" "k" { passphrase = var.phrase }
            method "aes_gcm" "m" { keys = key_provider.pbkdf2.k }
            state { method = method.aes_gcm.m }
            plan { method = method.aes_gcm.m }
          }
        }
        resource "terraform_data" "x" {}
        output "word" { value = "legible" }"#;
    let ran = project.write("a/main.tf", module).ok("deploy --yes").never_says("sixteen");
    assert_eq!(ran.stage("a")["outputs"]["word"], "legible");
    assert!(!project.read(".cofferdam/state/app/a/tool/terraform.tfstate").contains("legible"));
    project.ok("destroy --force").gives("a=destroyed");
}

#[test]
fn terraform_is_given_a_const_variable_wherever_it_demands_one() {
    let project = using("terraform", Project::new());
    Documents::default()
        .terraform("a", "")
        .environment("variables: [{key: size, store: constant, value: big}]")
        .write(&project);
    let module = "variable \"size\" { const = true }\noutput \"seen\" { value = var.size }";
    project.write("a/main.tf", module).ok("step a check");
    assert_eq!(project.ok("deploy --yes").stage("a")["outputs"]["seen"], "big");
    project.ok("destroy --force").gives("a=destroyed");
}

#[test]
fn in_a_fresh_checkout_a_null_output_is_null_and_one_that_is_not_deployed_stops_the_stage() {
    let project = project();
    Documents::default().terraform("a", "").terraform("b", "a").write(&project);
    project.write(
        "a/main.tf",
        "output \"zone\" { value = null }\nresource \"terraform_data\" \"a\" {}",
    );
    let reader = "variable \"zone\" { default = \"default\" }
        resource \"terraform_data\" \"b\" { triggers_replace = var.zone }";
    project.write("b/main.tf", reader).ok("deploy --yes");
    let forget =
        || std::fs::remove_file(project.root.join(".cofferdam/state/app/a/record.json")).unwrap();
    forget();
    project.ok("deploy --yes --stage b").gives("b=unchanged");

    project.edit("a/main.tf", "null", "\"north\"");
    forget();
    project.run("deploy --yes --stage b").exits(1).says("its output `zone` has not been deployed");
}
