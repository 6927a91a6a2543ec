//! Writing a deployer: the scaffold and the examples, built and installed as a stranger's would be.

mod contract;
mod kubernetes;
mod python_component;
mod scaffold;

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{Project, Ran};

const WASM: &str = "wasm32-unknown-unknown";

/// Shared, so that the SDK's dependencies are compiled once.
fn target_folder() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("authoring")
}

/// Gives its stdout.
#[track_caller]
fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    assert!(output.status.success(), "{command:?}\n{stdout}{stderr}");
    stdout
}

/// Offline, since the workspace has fetched every crate that the SDK needs.
#[track_caller]
fn cargo(folder: &Path, args: &str) -> String {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(folder).env("CARGO_TARGET_DIR", target_folder()).arg("--offline");
    succeed(cargo.args(args.split(' ')))
}

/// Builds the crate in `folder`, and packs it as `NAME.wasm` beside the project.
#[track_caller]
fn build_and_pack(project: &Project, folder: &Path, name: &str) {
    cargo(folder, &format!("build --release --target {WASM}"));
    let module = format!("{WASM}/release/{}.wasm", name.replace('-', "_"));
    std::fs::copy(target_folder().join(module), project.outside.join("module.wasm")).unwrap();
    project.ok(&format!("deployer pack ../module.wasm --out ../{name}.wasm"));
}

/// The checks of `deployer test --json` that did not pass.
fn unmet(ran: &Ran) -> Vec<String> {
    let checks = ran.json()["checks"].as_array().unwrap().clone();
    assert_eq!(checks.len(), 8, "{ran}");
    checks.iter().filter(|check| check["status"] != "passed").map(ToString::to_string).collect()
}

/// A stage's planned changes, sorted, each as `ACTION ADDRESS`.
fn changes(ran: &Ran, stage: &str) -> Vec<String> {
    let line = |it: &serde_json::Value| {
        format!("{} {}", it["action"].as_str().unwrap(), it["address"].as_str().unwrap())
    };
    let mut lines: Vec<_> =
        ran.stage(stage)["plan"]["changes"].as_array().unwrap().iter().map(line).collect();
    lines.sort();
    lines
}
