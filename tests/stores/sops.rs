//! The `sops` store, against the real sops and age.

use serde_json::json;

use super::{project_with, received};
use crate::support::{CANARY, Project};

fn output_of(project: &Project, program: &str, args: &[&str]) -> String {
    let output = project.program(program).args(args).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn a_field_is_decrypted_with_the_operators_key() {
    let mut project = project_with(&[
        "secrets: [{key: S, store: sops, value: 'prod secrets.json#token'}]",
        "variables: [{key: PORT, store: sops, value: 'prod secrets.json#port', type: number}]",
    ]);
    project.write("scripts/a.sh", r#"printf %s "$PORT $S" | tee "$BUILD_PATH/received""#);
    project.write("../home/key", output_of(&project, "age-keygen", &[]));
    let recipient = output_of(&project, "age-keygen", &["-y", "../home/key"]);
    project.write("prod secrets.json", json!({"token": CANARY, "port": 8080}).to_string());
    output_of(&project, "sops", &["encrypt", "-i", "--age", recipient.trim(), "prod secrets.json"]);

    project.run("secrets check").exits(3).says("`S` has no value from `sops`");
    project.env("SOPS_AGE_KEY_FILE", "../home/key").ok("-v deploy --yes").hides_canary();
    assert_eq!(received(&project), format!("8080 {CANARY}"));
    project.has_canary_only_in(&["/received"]);

    project.write("login.yaml", "token: {user: a}");
    output_of(&project, "sops", &["encrypt", "-i", "--age", recipient.trim(), "login.yaml"]);
    project.edit("environment.yaml", "prod secrets.json#token", "login.yaml#token");
    project.ok("deploy --yes");
    assert_eq!(received(&project).replace(char::is_whitespace, ""), r#"8080{"user":"a"}"#);

    project.edit("environment.yaml", "#token", "#absent");
    project.run("secrets check").exits(3).says("component ['absent'] not found");
}
