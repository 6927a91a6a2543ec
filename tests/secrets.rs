//! A secret reaches its tool, and nothing else.

use crate::support::{CANARY, Documents, PLAIN_MARKER, Project};

fn with_secret(script: &str) -> Project {
    let project = Project::new();
    Documents::default()
        .script("a", "")
        .environment(&format!(
            "variables: [{{key: PLAIN, store: constant, value: {PLAIN_MARKER}}}]"
        ))
        .environment("secrets: [{key: TOKEN, store: environment, value: TOKEN}]")
        .environment("properties: {dsn: 'db://${secret:TOKEN}'}")
        .write(&project);
    project.write("scripts/a.sh", script);
    project
}

#[test]
fn the_canary_reaches_a_script_and_nothing_else() {
    let mut project = with_secret(
        r#"printf %s "$TOKEN" > "$BUILD_PATH/received"
        echo "raw $TOKEN"; echo "$STRATA_VALUES" >&2; printf "user:%s" "$TOKEN" | base64 -w0; echo
        touch "$BUILD_PATH/ready"; until [ -e "$WORK_PATH/go" ]; do sleep 0.02; done; exit 1"#,
    );
    let running = project.env("TOKEN", CANARY).start("-v --json deploy --yes");
    project.wait_for(".cofferdam/build/app/a/ready");
    running.hides_canary();
    project.write("go", "");
    running
        .finish()
        .exits(1)
        .hides_canary()
        .says("[a] raw ***")
        .says("[a] dXNlcj")
        .never_says("Y2FuYXJ5");
    assert_eq!(project.read(".cofferdam/build/app/a/received"), CANARY);
    project.has_canary_only_in(&["/received"]);
}

#[test]
fn dot_env_is_read_literally_and_the_environment_wins() {
    let mut project = with_secret(r#"printf %s "$TOKEN" > "$BUILD_PATH/received""#);
    project.write(".env", "TOKEN=\"$2a$08$xyz\"\n").ok("deploy --yes");
    assert_eq!(project.read(".cofferdam/build/app/a/received"), "$2a$08$xyz");
    project.env("TOKEN", "from-outside").ok("deploy --yes");
    assert_eq!(project.read(".cofferdam/build/app/a/received"), "from-outside");
}

#[test]
fn an_output_that_gives_a_secret_away_is_sensitive() {
    let mut project = with_secret("");
    project.edit(
        "deployment.yaml",
        "  workspace:",
        "  lifecycle: {deploy_output: {scripts: [out.sh]}}\n  workspace:",
    );
    project
        .write("out.sh", r#"echo "{\"url\": \"db://$TOKEN@host\", \"port\": 1}" > $OUTPUT_PATH"#);
    let ran = project.env("TOKEN", "Xk29canary77Zq").ok("deploy --yes").hides_canary();
    assert_eq!(ran.stage("a")["outputs"], serde_json::json!({"url": "***", "port": 1}));
    project.has_canary_only_in(&[]);
}
