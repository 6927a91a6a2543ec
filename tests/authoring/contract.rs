//! `deployer test`, on components that do not keep the contract.

use super::build_and_pack;
use crate::support::Project;

#[test]
fn each_broken_promise_is_named() {
    let mut project = Project::new();
    let temp = project.outside.to_string_lossy().into_owned();
    project.env("TMPDIR", &temp).ok("deployer new careless .");
    project.write("src/lib.rs", include_str!("careless/lib.rs"));
    project.write("manifest.yaml", include_str!("careless/manifest.yaml"));
    build_and_pack(&project, &project.root, "careless");

    let ran = project.run("deployer test ../careless.wasm --yes").exits(1);
    insta::assert_snapshot!(ran.stdout, @"
    passed   manifest  it is valid
    passed   world     it can be installed
    failed   validate  it tried to run `look`
    failed   build     `site/tally.txt` differs
    failed   apply     `site` still has 1 to update
    failed   destroy   the second time, `site` failed: sample.yaml:19:7: it is already gone
    failed   steps     `site` failed: sample.yaml:19:7: the manifest lists `show_plan`, which the deployer does not implement
    failed   requests  in `validate_workspace`: the command `look` may not run in `validate_workspace`
    ");
    let kept = ran.stderr.split_once("logs and state, is ").unwrap().1.trim();
    assert!(std::path::Path::new(kept).join(".cofferdam/runs").is_dir());

    project.edit("sample/sample.yaml", "tool: careless", "tool: script");
    project
        .run("deployer test ../careless.wasm --yes")
        .exits(3)
        .says("no stage of the sample uses");
}

#[test]
fn what_is_not_a_deployer_fails_before_any_approval() {
    let project = Project::new();
    project.write("empty.wasm", b"\0asm\x0d\0\x01\0");
    project.run("deployer test empty.wasm").exits(2).says("--project DIR");

    let statuses = |file: &str| {
        let ran = project.run(&format!("--json deployer test {file} --project .")).exits(1);
        let checks = ran.json()["checks"].as_array().unwrap().clone();
        checks.iter().map(|it| format!("{}={}", it["name"], it["status"])).collect::<Vec<_>>()
    };
    assert_eq!(statuses("empty.wasm"), [r#""manifest"="failed""#]);
    project.write("manifest", "{format: 1, name: x, steps: []}");
    project.ok("deployer pack empty.wasm --manifest manifest --out x.wasm");
    assert_eq!(statuses("x.wasm"), [r#""manifest"="passed""#, r#""world"="failed""#]);
}
