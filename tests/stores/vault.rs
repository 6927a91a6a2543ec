//! The `vault` store, against a real Vault.

use std::io::Write;
use std::process::Stdio;

use serde_json::{Value as Json, json};

use super::{project_with, received, write_integration};
use crate::support::{CANARY, Project};

fn from_suite(name: &str) -> String {
    std::env::var(name).expect("run the tests with `scripts/test`")
}

/// Logged in as `vault login` leaves a user: by a file in their home.
fn logged_in(mut project: Project) -> Project {
    project.env("VAULT_ADDR", &from_suite("COFFERDAM_TEST_VAULT"));
    project.write("../home/.vault-token", from_suite("COFFERDAM_TEST_VAULT_TOKEN"));
    project
}

fn put(project: &Project, path: &str, fields: &Json) {
    let mut command = project.program("vault");
    let mut vault = command.args(["kv", "put", path, "-"]).stdin(Stdio::piped()).spawn().unwrap();
    vault.stdin.take().unwrap().write_all(fields.to_string().as_bytes()).unwrap();
    let output = vault.wait_with_output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn a_secret_arrives_exactly_by_field_and_version() {
    let mut project = logged_in(project_with(&[
        "secrets: [{key: S, store: vault, value: secret/exact}]",
        "variables: [{key: PORT, store: vault, value: 'secret/exact#port', type: number}]",
    ]));
    put(&project, "secret/exact", &json!({"value": "first\n", "port": 1}));
    put(&project, "secret/exact", &json!({"value": CANARY, "port": 8080}));
    project.write("scripts/a.sh", r#"printf %s "$PORT $S" | tee "$BUILD_PATH/received""#);
    project.env("VAULT_FORMAT", "json").ok("-v deploy --yes").hides_canary();
    assert_eq!(received(&project), format!("8080 {CANARY}"));
    project.has_canary_only_in(&["/received"]);

    project.edit("environment.yaml", "secret/exact}", "secret/exact, version: 1}");
    project.ok("deploy --yes");
    assert_eq!(received(&project), "8080 first\n");
}

#[test]
fn a_list_arrives_as_json() {
    let project =
        logged_in(project_with(&["secrets: [{key: S, store: vault, value: secret/list}]"]));
    put(&project, "secret/list", &json!({"value": ["a", "b c"]}));
    project.write("scripts/a.sh", r#"printf %s "$S" > "$BUILD_PATH/received""#).ok("deploy --yes");
    assert_eq!(received(&project), r#"["a","b c"]"#);
}

#[test]
fn a_missing_path_a_missing_field_and_a_wrong_token_are_told_apart() {
    let mut project = logged_in(project_with(&[
        "secrets:",
        "- {key: NO_PATH, store: vault, value: secret/absent}",
        "- {key: NO_FIELD, store: vault, value: 'secret/partial#password'}",
    ]));
    put(&project, "secret/partial", &json!({"user": "admin"}));
    project
        .run("secrets check")
        .exits(3)
        .says("No value found at secret/data/absent")
        .says(r#"Field "password" not present"#);
    project.env("VAULT_TOKEN", "wrong").run("deploy --yes").exits(3).says("Code: 403");
}

#[test]
fn an_integration_chooses_the_server_and_the_tokens_variable() {
    let mut project = project_with(&["secrets: [{key: S, store: vault, value: secret/ready}]"]);
    let address = from_suite("COFFERDAM_TEST_VAULT");
    let login = "authentication: {method: api_key, api_key: {api_key: MY_TOKEN}}";
    write_integration(
        &project,
        &format!("type: vault, endpoints: {{address: '{address}'}}, {login}"),
    );
    project.env("VAULT_ADDR", "not an address").env("VAULT_TOKEN", "wrong");
    project.env("MY_TOKEN", &from_suite("COFFERDAM_TEST_VAULT_TOKEN")).ok("deploy --yes");
    assert_eq!(received(&project), "1");

    project.edit("integration.yaml", &address, "${VAULT_ADDR}");
    project.run("secrets check").exits(3);
    project.env("VAULT_ADDR", &address).ok("secrets check");
}
