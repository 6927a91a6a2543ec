//! Starting a project, bringing an existing one in, and giving its tools their logins.

mod ansible;
mod build_out;
mod doctor;
mod helm;
mod kubernetes;
mod mise;
mod starter;
mod terraform;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use crate::support::{Documents, Project};

fn lab(name: &str) -> String {
    std::env::var(format!("COFFERDAM_TEST_{name}")).expect("run the tests with `scripts/test`")
}

/// A project whose one stage, `a`, runs this script.
fn running(script: &str) -> Project {
    let project = Project::new();
    Documents::default().script("a", "").write(&project);
    project.write("scripts/a.sh", script);
    project
}

/// Runs a tool as its user would have, without Cofferdam. `args` is split at spaces.
#[track_caller]
fn by_hand(project: &Project, program: &str, args: &str) -> String {
    let output = project.program(program).args(args.split_whitespace()).output().unwrap();
    assert!(output.status.success(), "{program} {args}: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}

/// A program outside the project and off `PATH`, which no tool reaches unless it is granted.
fn helper(project: &Project, path: &str, script: &str) -> PathBuf {
    project.write(&format!("../{path}"), format!("#!/bin/sh\n{script}\n"));
    let path = project.outside.join(path);
    fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
    path
}

/// Pastes what `doctor` prints into `cofferdam.yaml`, and gives it.
#[track_caller]
fn follow_doctor(project: &Project) -> String {
    let printed = project.run("doctor").exits(0).stdout;
    let grants = &printed[printed.find("access:\n").expect(&printed)..];
    project.write("cofferdam.yaml", grants);
    grants.to_owned()
}
