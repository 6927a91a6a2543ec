//! Mistakes exit 3, with the place and the fix, before anything is touched.

use insta::assert_snapshot;

use crate::support::{Documents, Project, Ran};

fn two_stages() -> Documents {
    Documents::default().script("first", "").script("second", "first")
}

/// Deploys, and expects that not even the first stage, which is sound, was built.
#[track_caller]
fn refused(documents: Documents) -> Ran {
    let project = Project::new();
    documents.write(&project);
    project.write("scripts/first.sh", "echo ran").write("scripts/second.sh", "echo ran");
    let ran = project.run("deploy --yes").exits(3);
    assert!(!project.exists(".cofferdam/build"));
    ran
}

#[test]
fn a_misspelt_key() {
    assert_snapshot!(refused(two_stages().environment("varaibles: []")), @"
    exit 3
    --- stdout
    --- stderr
    error: unknown key `varaibles`
     --> environment.yaml:5:3
      |
    5 |   varaibles: []
      |   ^^^^^^^^^
      |
      = hint: did you mean `variables`?
    ");
}

#[test]
fn a_misspelt_setting() {
    assert_snapshot!(refused(two_stages().terraform_with("third", "", "configuration: {var_file: [a], workspace: 1}")), @r#"
    exit 3
    --- stdout
    --- stderr
    error: `workspace` is not of type "string"
     --> workspace.yaml:8:99
      |
    8 |     - {name: third, tool: terraform, source: {source_path: third}, configuration: {var_file: [a], workspace: 1}}
      |                                                                                                   ^^^^^^^^^

    error: `var_file` is not a setting of the `terraform` deployer
     --> workspace.yaml:8:84
      |
    8 |     - {name: third, tool: terraform, source: {source_path: third}, configuration: {var_file: [a], workspace: 1}}
      |                                                                                    ^^^^^^^^
      |
      = hint: did you mean `var_files`?
    "#);
}

#[test]
fn an_unknown_deployer() {
    refused(two_stages().stage("third", "", "tool: terafrom"))
        .says("workspace.yaml:8")
        .says("did you mean `terraform`?");
}

#[test]
fn a_missing_script() {
    assert_snapshot!(refused(two_stages().script("third", "second")), @"
    exit 3
    --- stdout
    --- stderr

    third failed:
    error: the script `scripts/third.sh` does not exist
     --> workspace.yaml:8:76
      |
    8 |     - {name: third, tool: script, source: {source_path: scripts}, script: {file: third.sh}}
      |                                                                            ^^^^
      |
      = hint: create it, or correct the path
    [the run's id and hash]
    ");
}

#[test]
fn a_missing_source() {
    refused(two_stages().terraform("third", "second"))
        .says("workspace.yaml:8")
        .says("`third` does not exist");
}

#[test]
fn a_cycle() {
    assert_snapshot!(refused(Documents::default().script("first", "second").script("second", "first")), @"
    exit 3
    --- stdout
    --- stderr
    error: stages wait for each other: first -> second -> first
     --> workspace.yaml:9:41
      |
    9 |     - {name: first, provisioner: first, depends_on: [second]}
      |                                         ^^^^^^^^^^
      |
      = hint: remove one of them from a `depends_on`
    ");
}

#[test]
fn every_missing_secret_at_once() {
    let secrets =
        "secrets: [{key: A, store: environment, value: ONE}, {key: B, store: github, value: TWO}]";
    assert_snapshot!(refused(two_stages().environment(secrets)), @"
    exit 3
    --- stdout
    --- stderr
    error: `A` has no value
    --> environment.yaml:5:13
     = hint: export `ONE`, or put `ONE=...` in `.env`

    error: `B` has no value
    --> environment.yaml:5:55
     = hint: export `TWO`, or put `TWO=...` in `.env`; a workflow passes it as `TWO: ${{ secrets.TWO }}` under `env`
    ");
}

#[test]
fn a_missing_tool() {
    let project = Project::new();
    two_stages().write(&project);
    project
        .write("scripts/first.sh", "")
        .write("scripts/second.sh", "")
        .write("cofferdam.yaml", "tools: {bash: nosuchshell}");
    project.run("validate").exits(0);
    project
        .run("deploy --yes")
        .exits(3)
        .says("`nosuchshell` is not installed")
        .says("cofferdam.yaml:1");
}

#[test]
fn errors_are_json_too() {
    let project = Project::new();
    two_stages().environment("varaibles: []").write(&project);
    let json = project.run("--json validate").exits(3).json();
    assert_eq!((&json["ok"], &json["errors"][0]["place"]["line"]), (&false.into(), &5.into()));
}
