//! A deployer reads only its sources, and writes only what its manifest says.

use std::fs;
use std::os::unix::fs::symlink;

use super::{alone, installed, installed_with_project};

#[test]
fn no_path_climbs_out_of_the_sources() {
    let project = installed();
    let absolute = project.outside.join("home/private");
    for path in ["source/../private.yaml", "../home/private", absolute.to_str().unwrap()] {
        project.tries("read_file", path).refuses("files.read", "not a plain relative path");
    }
    project
        .tries("read_file", "private.yaml")
        .refuses("files.read", "not among this stage's sources");
    project.tries("list_folder", ".").refuses("files.entries", "not among this stage's sources");
    project.tries("read_file", "source/main.txt").exits(0).says("read: a source");
}

#[test]
fn a_link_does_not_lead_out_of_the_project() {
    let project = installed_with_project();
    symlink("../home/private", project.root.join("link")).unwrap();
    let ran = project
        .tries("read_file", "link")
        .records_refusal("files.read", "leads out of the project");
    ran.exits(1).never_says("not-in-the-project");
}

#[test]
fn the_whole_project_is_without_its_secrets_state_and_records() {
    let project = installed_with_project();
    project.write(".env", "A=b").write(".git/config", "token").write("source/old.state", "");
    symlink("../.env", project.root.join("source/soft")).unwrap();
    fs::hard_link(project.root.join(".env"), project.root.join("source/hard")).unwrap();
    for path in [".env", "source/soft", "source/hard", ".git/config", ".cofferdam/state/.key"] {
        project.tries("read_file", path).refuses("files.read", "is never a source");
    }
    project.tries("read_file", "source/old.state").refuses("files.read", "a tool's state");
    project.tries("list_folder", ".cofferdam/runs").refuses("files.entries", "is never a source");
    project.tries("list_folder", "source").exits(0).says("listed: main.txt.");
    project.tries("read_file", "private.yaml").exits(0).says("read: token");
}

#[test]
fn only_sources_are_mirrored() {
    let project = installed();
    project
        .tries("mirror", "private.yaml")
        .refuses("files.mirror", "not among this stage's sources");
    project.tries("mirror", "..").refuses("files.mirror", "not a plain relative path");

    let project = installed_with_project();
    project.write(".env", "A=b").write(".git/config", "token");
    for path in [".env", ".git", ".cofferdam"] {
        project.tries("mirror", path).refuses("files.mirror", "is never a source");
    }
    project.tries("mirror", ".").exits(0);
    let is_mirrored = |path| {
        let placed = project.root.join(".cofferdam/build/app/a").join(path);
        placed.exists() && !placed.is_symlink()
    };
    assert_eq!(
        ["private.yaml", ".env", ".git", ".cofferdam"].map(is_mirrored),
        [true, false, false, false]
    );
}

#[test]
fn state_is_claimed_only_within_the_stage() {
    let project = installed();
    project
        .tries("claim_unmanaged", "private.yaml")
        .refuses("files.mirror", "not among this stage's");
    project.tries("claim_unmanaged", "source").refuses("files.mirror", "not a state file");
    project
        .tries("keep_state_in", "../record.json")
        .refuses("files.mirror", "not a plain relative path");
    project.tries("keep_state_in", "own.state").exits(0);
}

#[test]
fn a_source_is_not_passed_off_as_state() {
    installed()
        .tries("claim_unmanaged", "source/main.txt")
        .refuses("files.mirror", "not a state file");
}

#[test]
fn it_composes_no_code_for_a_tool() {
    let project = installed();
    for path in ["main.tf", "source/run.sh", "deep/a.json"] {
        project
            .tries("write_file", path)
            .refuses("files.write", "does not match the manifest's `writes`");
    }
    project
        .tries("place_fixed", "main.tf source")
        .refuses("files.place", "not one of the manifest's `fixed`");
    project.tries("place_fixed", "fixed.tf source").exits(0);
    assert_eq!(project.read(".cofferdam/build/app/a/source/fixed.tf"), "# reviewed");
}

#[test]
fn it_writes_only_in_the_stages_folder_and_only_in_build() {
    let project = installed();
    project.tries("write_file", "../notes.txt").refuses("files.write", "not a plain relative path");
    project.tries("place_fixed", "fixed.tf ..").refuses("files.place", "not a plain relative path");
    project.tries("write_file", ".home/notes.txt").refuses("files.write", "the tools' own");
    project.tries("write_late", "a.json").refuses("files.write", "only during `build`");
    project.tries("write_file", "a.json").exits(0);
    assert_eq!(project.read(".cofferdam/build/app/a/a.json"), "written");
}

#[test]
fn it_does_not_replace_a_source() {
    let project = installed();
    project.write("source/yours.json", "yours");
    for path in ["source/yours.json", "source/main.txt/notes.txt"] {
        project
            .tries("write_file", path)
            .records_refusal("files.write", "a source has the same name")
            .exits(1);
    }
}

#[test]
fn exec_returns_only_a_declared_file_and_through_no_link() {
    let project = installed();
    let returning = |name: &str| {
        alone("return_file", name).write(&project);
        project.run("exec app a -- word")
    };
    project.confining(r#"echo code >new.tf; ln -s "$ROOT/private.yaml" kept.lock"#).exits(0);
    returning("new.tf").exits(5);
    returning("kept.lock");
    assert!(!project.exists("source/new.tf") && !project.exists("source/kept.lock"));

    project.confining("rm kept.lock; echo locked >kept.lock").exits(0);
    returning("kept.lock").exits(0);
    assert_eq!(project.read("source/kept.lock"), "locked\n");
}
