//! The `file` store, and stores that are a command. The commands here are small shell scripts.

use std::io::Write;
use std::os::unix::net::UnixListener;

use rustix::process::Signal;

use super::{project_with, received};
use crate::support::{CANARY, Documents, Project};

/// Defines the store `safe` as this script, which gets the entry's value as `$1`.
fn define(project: &Project, script: &str, options: &str) {
    let store = format!("stores: {{safe: {{command: [bash, safe.sh, '{{value}}'], {options}}}}}\n");
    project.write("safe.sh", script).write("cofferdam.yaml", store);
}

#[test]
fn a_file_gives_its_one_line_or_all_of_several() {
    let project = project_with(&["secrets: [{key: S, store: file, value: keys/s}]"]);
    project.run("deploy --yes").exits(3).says("put it in the file `keys/s`");
    project.write("keys/s", "\u{feff}one line \r\n").ok("deploy --yes");
    assert_eq!(received(&project), "one line ");
    project.write("keys/s", format!("{CANARY}\n")).ok("deploy --yes").hides_canary();
    assert_eq!(received(&project), format!("{CANARY}\n"));
    project.has_canary_only_in(&["keys/s", "/received"]);
    project.write("keys/s", b"\xff").run("deploy --yes").exits(3).says("not UTF-8");
}

#[test]
fn no_script_reads_a_secrets_file_even_another_deployments() {
    let project = project_with(&[]);
    let other = "apiVersion: strata.huybrechts.xyz/v2\nkind: environment\nmeta: {name: other}
spec: {secrets: [{key: K, store: file, value: scripts/key}]}";
    project.write("other.yaml", other).write("scripts/key", CANARY).write("scripts/open", "open");
    for folder in [".", "$WORK_PATH/scripts"] {
        let script = format!(r#"cat "{folder}"/{{open,key}} > "$BUILD_PATH/received"; true"#);
        project.write("scripts/a.sh", script).run("deploy --yes").says("asked for `scripts/key`");
        assert_eq!(received(&project), "open");
    }
    project.has_canary_only_in(&["projé/scripts/key"]);
}

#[test]
fn a_command_has_the_operators_files_and_environment_and_is_never_logged() {
    let mut project = project_with(&["secrets: [{key: S, store: safe, value: 'a b;$(c)'}]"]);
    define(&project, r#"cat "$HOME/$SHELF/$PROFILE/$1" | tee /dev/stderr"#, "");
    let settings =
        project.read("cofferdam.yaml") + "deployments: {app: {set_env: {PROFILE: prod}}}";
    project.write("cofferdam.yaml", settings).write("../home/shelf/prod/a b;$(c)", CANARY);
    project.env("SHELF", "shelf").env("PROFILE", "dev").ok("-v deploy --yes").hides_canary();
    assert_eq!(received(&project), CANARY);
    project.has_canary_only_in(&["$(c)", "/received"]);
}

#[test]
fn a_command_reaches_the_operators_agent() {
    let project = project_with(&["secrets: [{key: S, store: safe, value: ../home/agent}]"]);
    let agent = UnixListener::bind(project.outside.join("home/agent")).unwrap();
    std::thread::spawn(move || agent.accept().unwrap().0.write_all(b"from-the-agent"));
    let client = "import socket, sys
s = socket.socket(socket.AF_UNIX); s.connect(sys.argv[1]); print(s.recv(99).decode())";
    define(&project, &format!(r#"python3 -c '{client}' "$1""#), "");
    project.ok("deploy --yes");
    assert_eq!(received(&project), "from-the-agent");
}

#[test]
fn each_value_is_fetched_once_side_by_side_and_only_if_a_stage_needs_it() {
    let project = Project::new();
    Documents::default()
        .script("a", "")
        .script("b", "")
        .deployment("stages:")
        .deployment("- {step: a, secrets: [S, TWIN]}")
        .deployment("- {step: b, secrets: [OTHER], enabled: '${feature:F}'}")
        .environment("variables: [{key: N, store: safe, value: '1.10', type: number}]")
        .environment("features: [{key: F, store: safe, value: 'no'}]")
        .environment("secrets:")
        .environment("- {key: S, store: safe, value: shared}")
        .environment("- {key: TWIN, store: safe, value: shared}")
        .environment("- {key: OTHER, store: safe, value: other}")
        .write(&project);
    let keep = r#"printf %s "$S $TWIN $N $F" > "$BUILD_PATH/received""#;
    project.write("scripts/a.sh", keep).write("scripts/b.sh", "");
    // None answers until two have started.
    let script =
        r#"echo "$1" >> asked; until (($(wc -l < asked) >= 2)); do sleep 0.02; done; echo "$1""#;
    define(&project, script, "");

    for command in ["validate", "explain app", "secrets list"] {
        project.ok(command);
    }
    assert!(!project.exists("asked"));
    project.ok("deploy --yes").gives("a=applied b=skipped");
    assert_eq!(received(&project), "shared shared 1.10 false");
    let mut asked: Vec<_> = project.read("asked").lines().map(str::to_owned).collect();
    asked.sort();
    assert_eq!(asked, ["1.10", "no", "shared"]);
}

#[test]
fn all_that_are_missing_are_named_and_nothing_is_touched() {
    let project = project_with(&[
        "variables:",
        "- {key: OUTAGE, store: safe, value: fail, default: 1}",
        "- {key: OPTIONAL, store: safe, value: quiet, default: 1}",
        "secrets:",
        "- {key: FAILS, store: safe, value: leak}",
        "- {key: EMPTY, store: safe, value: quiet}",
        "- {key: UNSET, store: environment, value: UNSET}",
        "- {key: ABSENT, store: vault, value: a/b}",
    ]);
    let script = "case $1 in
        fail) echo sealed >&2; exit 2 ;;
        leak) echo Xk29canary77Zq | tee /dev/stderr; exit 1 ;;
    esac";
    define(&project, script, "");
    project.edit(
        "cofferdam.yaml",
        "stores: {",
        "stores: {vault: {command: [nowhere, '{value}']}, ",
    );
    project
        .run("deploy --yes")
        .exits(3)
        .hides_canary()
        .says("`OUTAGE` has no value from `safe`: `bash` exited with 2")
        .says("it said: sealed")
        .says("`FAILS` has no value from `safe`")
        .says("the store `safe` printed nothing for `quiet`")
        .says("`UNSET` has no value")
        .says("there is no program `nowhere`")
        .never_says("`OPTIONAL`");
    assert!(!project.exists(".cofferdam/build"));
    project.ok("audit verify");
}

#[test]
fn a_command_that_hangs_is_timed_out_or_interrupted() {
    let project = project_with(&["secrets: [{key: S, store: safe, value: s}]"]);
    define(&project, "touch started; exec sleep 600", "");
    let running = project.start("deploy --yes");
    project.wait_for("started");
    running.signal(Signal::INT);
    running.finish().exits(130);

    define(&project, "exec sleep 600", "timeout: 1");
    project.run("secrets check").exits(3).says("ran past the store's `timeout`");
}
