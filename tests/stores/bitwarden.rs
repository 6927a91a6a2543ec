//! The `bitwarden` store. `bws` is a stand-in here: a script that replies as the real one does.

use std::fs::{Permissions, set_permissions};
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use super::{project_with, received, write_integration};
use crate::support::{CANARY, Project};

const ID: &str = "be8e0ad8-d545-4017-a55a-b02f014d4158";
const STAND_IN: &str = r#"#!/bin/sh
echo "$*" > "$HOME/arguments"
[ "$BWS_ACCESS_TOKEN" = right-token ] || { echo "Error: refused $BWS_ACCESS_TOKEN" >&2; exit 1; }
cat "$HOME/reply"
"#;

fn project_with_stand_in() -> Project {
    let mut project =
        project_with(&[&format!("secrets: [{{key: S, store: bitwarden, value: {ID}}}]")]);
    let reply = json!({"id": ID, "key": "S", "value": format!("{CANARY}\n"), "note": ""});
    project.write("../home/reply", format!("{reply:#}\n")).write("../home/bin/bws", STAND_IN);
    let bin = project.outside.join("home/bin");
    set_permissions(bin.join("bws"), Permissions::from_mode(0o755)).unwrap();
    project.env("PATH", &format!("{}:{}", bin.display(), std::env::var("PATH").unwrap()));
    project
}

#[test]
fn a_secret_is_fetched_by_its_id_and_arrives_exactly() {
    let mut project = project_with_stand_in();
    project.env("BWS_ACCESS_TOKEN", "right-token").ok("-v deploy --yes").hides_canary();
    assert_eq!(received(&project), format!("{CANARY}\n"));
    let arguments = project.read("../home/arguments");
    assert_eq!(arguments, format!("secret get --output=json --color=no {ID}\n"));
    project.has_canary_only_in(&["home/reply", "/received"]);
}

#[test]
fn an_integration_names_the_tokens_variable_and_a_failure_hides_the_token() {
    let project = project_with_stand_in();
    write_integration(
        &project,
        "type: bitwarden, endpoints: {address: 'https://bitwarden.example/api'}, \
         authentication: {method: api_key, api_key: {api_key: MY_TOKEN}}",
    );
    project.write(".env", "MY_TOKEN=wrong-token").run("secrets check").exits(3).says("refused ***");
    project.write(".env", "MY_TOKEN=right-token").ok("secrets check");
}
