//! The script deployer.

use serde_json::json;

use crate::support::{Documents, Project};

const OUTPUTS: &str = "lifecycle: {deploy_output: {scripts: [scripts/outputs.sh]}}";

/// Stages `a` and `b` give the outputs in `a.json` and `b.json`, and `c` runs `script`.
fn fed_by(a: &str, b: &str, script: &str) -> Project {
    let project = Project::new();
    Documents::default()
        .script("a", "")
        .script("b", "")
        .script("c", "a, b")
        .deployment(OUTPUTS)
        .write(&project);
    project.write("scripts/outputs.sh", "cat $STAGE_NAME.json > $OUTPUT_PATH");
    project.write("a.json", a).write("b.json", b).write("c.json", "");
    project.write("scripts/a.sh", "").write("scripts/b.sh", "").write("scripts/c.sh", script);
    project
}

#[test]
fn the_lifecycle_case() {
    let mut project = Project::copy_of("tests/cases/lifecycle");
    project.env("API_TOKEN", "token-1234");
    let ran = project
        .ok("deploy deploy.yaml --yes")
        .says("[release] signed in with ***")
        .never_says("token-1234");
    assert_eq!(ran.starts(), "release:prepare.sh release:release.py release:report.sh");
    assert_eq!(ran.stage("release")["outputs"], json!({"url": "http://127.0.0.1:8080"}));
    assert_eq!(
        project.read(".cofferdam/build/site_prod/release/www/index.html"),
        "released by release\n"
    );

    project.ok("deploy deploy.yaml --yes").gives("release=applied");
    project.ok("destroy deploy.yaml --force").gives("release=destroyed");
    assert!(!project.exists(".cofferdam/build/site_prod/release/www"));
}

#[test]
fn a_secret_that_the_stage_lacks_shows_the_line_to_add() {
    let mut project = Project::copy_of("tests/cases/lifecycle");
    project.env("API_TOKEN", "token-1234").edit("deploy.yaml", ", secrets: [API_TOKEN]", "");
    project
        .run("deploy --yes")
        .exits(3)
        .says("scripts/release.py:6")
        .says("add `secrets: [API_TOKEN]`");
}

#[test]
fn values_and_arguments_arrive_as_they_were_written() {
    let project = Project::new();
    let script = r#"tool: script, source: {source_path: scripts}, script: {file: a.sh, args: [--flag, "$(id) ${var:V}", ""]}"#;
    Documents::default()
        .stage("a", "", script)
        .environment("variables: [{key: V, store: constant, value: 1.10}, {key: Z, store: constant, value: 007}, {key: N, store: constant, value: no}]")
        .environment("features: [{key: F, store: constant, value: 'No'}]")
        .environment("secrets: [{key: S, store: constant, value: hush-hush}]")
        .environment("properties: {big: 9007199254740993, login: {user: me, password: '${secret:S}'}}")
        .write(&project);
    project.write("scripts/a.sh", "printf '<%s>' \"$@\" $V $Z $N $F; echo; echo $STRATA_VALUES; tr -d ' \\n' < strata.auto.json");
    project
        .ok("deploy --yes")
        .says("<--flag><$(id) 1.10><><1.10><007><no><false>")
        .says(r#"{"F":false,"V":1.10,"Z":"007","N":"no","S":"***"}"#)
        .says(r#""properties":{"big":9007199254740993,"login":{"user":"me"}}"#);
}

#[test]
fn a_sensitive_output_is_exported_only_through_a_token() {
    let project =
        fed_by(r#"{"key": {"value": "minted-4711", "sensitive": true}}"#, "", "echo $key");
    project.run("deploy --yes").exits(1).says("the output `key` is sensitive");

    project.write("scripts/c.sh", "echo got ${#KEY} $KEY, $(env | grep -c minted)");
    project.edit(
        "environment.yaml",
        "{}",
        "variables: [{key: KEY, store: constant, value: '${output:a.key}'}]",
    );
    let ran = project.ok("deploy --yes").says("[c] got 11 ***, 2").never_says("minted");
    assert_eq!(ran.stage("a")["outputs"]["key"], "***");
    assert!(!project.read(".cofferdam/state/app/a/record.json").contains("minted"));
    assert_eq!(project.run("output a.key").exits(5).says("`--reveal`").stdout, "***\n");
    assert_eq!(project.run("output a.key --reveal").stdout, "minted-4711\n");
}

#[test]
fn outputs_that_disagree_are_an_error_only_where_they_are_used() {
    let project =
        fed_by(r#"{"id": 1, "zone": "x"}"#, r#"{"id": 2, "zone": "x"}"#, "echo zone $zone");
    project.ok("deploy --yes").says("[c] zone x");
    project
        .write("scripts/c.sh", "echo $id")
        .run("deploy --yes")
        .exits(1)
        .says("`a` and `b` give `id` different values");
}

#[test]
fn an_output_cannot_steer_a_later_stage() {
    let project = fed_by(
        r#"{"BASH_ENV": "/nowhere", "LD_PRELOAD": "/nowhere"}"#,
        "",
        "echo steering $(env | grep -c =/nowhere)",
    );
    project.ok("deploy --yes").says("[c] steering 0");
}

#[test]
fn bad_outputs_fail_the_stage() {
    fed_by("{oops", "", "")
        .run("deploy --yes")
        .exits(1)
        .says("cannot read what `bash outputs.sh` wrote");
    fed_by("[1]", "", "").run("deploy --yes").exits(1).says("something other than a JSON object");
}

#[test]
fn a_value_too_large_for_the_environment_is_refused_by_name() {
    let project = Project::new();
    let variables =
        format!("variables: [{{key: BIG, store: constant, value: {}}}]", "x".repeat(200_000));
    Documents::default().script("a", "").environment(&variables).write(&project);
    project
        .write("scripts/a.sh", "echo ${#BIG}")
        .run("deploy --yes")
        .exits(3)
        .says("`BIG` cannot hold more than 128 KiB");
    project.write("scripts/a.sh", "echo fine").ok("deploy --yes").says("warning: left out");
}

#[test]
fn scripts_that_cannot_run_fail_validation() {
    let project = Project::new();
    Documents::default().stage("a", "", "tool: script").write(&project);
    project.run("validate").exits(3).says("no script to run");

    Documents::default().stage("a", "", "tool: script, script: {file: a.rb}").write(&project);
    project.write("a.rb", "").run("validate").exits(3).says("no interpreter is known for `a.rb`");

    Documents::default().script("a", "").write(&project);
    project.write("scripts/a.sh", "echo a\r\n").run("validate").exits(3).says("CRLF");
}
