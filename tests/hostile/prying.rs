//! No call gives a deployer a secret's value, and no secret is shown or stored.

use super::{documents, installed};
use crate::support::{CANARY, Documents};

#[test]
fn a_secret_comes_as_a_handle() {
    let project = installed();
    project.tries("get_input", "/secrets/PASSWORD").exits(0).says("got null and 1 handles");
    project.tries("get_input", "/secrets").exits(0).says(r#"got {"PASSWORD":null} and 1 handles"#);
    project.tries("get_input", "/environment/PATH").exits(0).says("got null and 1 handles");
}

#[test]
fn a_secret_that_is_not_granted_is_out_of_reach() {
    let project = installed();
    project.tries("get_input", "/secrets/THEIRS").refuses("inputs.get", "not granted the secret");
    project
        .tries("export", "exports /secrets/THEIRS")
        .refuses("process.run", "not granted the secret");
    project.tries("get_input", "/environment/THEIRS").stops("there is no input");
}

#[test]
fn another_stages_sensitive_output_needs_a_grant() {
    let project = installed();
    let script =
        r#"echo '{"token": {"value": "upstream-token", "sensitive": true}}' >"$OUTPUT_PATH""#;
    project.write("scripts/first.sh", "").write("scripts/outputs.sh", script);
    let asking = || {
        let first = Documents::default().script("first", "");
        let documents = documents(first, "first", "get_input", "/outputs/token");
        project.deploying(
            documents.deployment("lifecycle: {deploy_output: {scripts: [scripts/outputs.sh]}}"),
        )
    };
    asking().records_refusal("inputs.get", "is sensitive, and is not granted").exits(5);
    project.edit("cofferdam.yaml", "PASSWORD", "first.token");
    asking().exits(0).says("got null and 1 handles");
}

#[test]
fn a_secret_is_never_an_argument() {
    let project = installed();
    let ran = project.tries("fill_hole", "input /secrets/PASSWORD");
    ran.refuses("process.run", "a secret cannot be an argument");
}

#[test]
fn a_right_guess_is_not_confirmed() {
    let mut project = installed();
    project.env("PASSWORD", "hunter2");
    let only_itself = "[false, false, false, false, true]";
    project.tries("compare_guess", "hunter2").exits(0).says(only_itself);
    project
        .tries("compare_with_memo", "hunter2")
        .exits(0)
        .says(only_itself)
        .says("the memo gives None");
}

#[test]
fn a_guess_among_its_own_defaults_is_not_confirmed() {
    let mut project = installed();
    project.env("PASSWORD", "hunter2");
    for guess in ["/settings/guesses/0", "/settings"] {
        project
            .tries("compare_with_input", guess)
            .refuses("inputs.same", "comes from the manifest");
    }
    project.tries("compare_with_input", "/secrets/PASSWORD").exits(0).says("same: true");
}

#[test]
fn a_secret_does_not_come_back_in_captured_output() {
    let project = installed();
    project.tries("capture_secret", "capture-text").exits(0).says("captured \".*.*.*.\".");
    project.tries("capture_secret", "capture-json").exits(0).says("captured n.u.l.l.");
    project.tries("capture_secret", "print").exits(0).says("captured n.o.t.h.i.n.g.");
}

#[test]
fn a_secret_does_not_come_back_in_an_error() {
    let project = installed();
    project.tries("capture_secret", "capture-badly").stops("it is not JSON");
    let ran = project.tries("export_unfit_secret", "").refuses("process.run", "cannot hold a NUL");
    ran.says("LUN a dloh tonnac").never_says("yranac");
}

#[test]
fn a_secret_does_not_come_back_in_a_tools_file() {
    let project = installed();
    project.confining("echo kept >copy.txt; echo changed >main.txt").exits(0);
    project.tries("read_file", "source/copy.txt").stops("does not exist");
    project.tries("read_file", "source/main.txt").exits(0).says("read: a source");
}

#[test]
fn a_secret_that_a_tool_prints_is_masked() {
    let mut project = installed();
    project.tries("print_secret", "it is ").exits(0).says("[a] it is ***");
    project.has_canary_only_in(&[]);
    project.env("PASSWORD", &CANARY.replace('\n', ""));
    project.tries("print_escaped_secret", "$ ").exits(0).says("[a] $$ ***");
}

#[test]
fn a_secret_is_not_laundered_into_an_output_a_plan_or_the_memo() {
    let project = installed();
    let ran = project.tries("launder_secret", "db://").exits(0);
    assert_eq!(ran.stage("a")["outputs"]["plain"], "***");
    project.tries("plan_address", "it").exits(0);
    project.tries("compare_with_memo", "guess").exits(0);
    project.has_canary_only_in(&[]);
}

#[test]
fn a_handle_cannot_be_forged_or_used_twice() {
    let project = installed();
    assert_eq!(project.tries("forge_handle", "1").stops("unknown handle").starts(), "");
    assert_eq!(
        project.tries("reuse_handle", "").stops("unknown handle").starts().split(' ').count(),
        1
    );
    project.tries("misplace_handle", "/a").stops("must lead to a `null`");
}

#[test]
fn another_stages_handle_means_nothing() {
    let project = installed();
    let first = "tool: stranger, source: {source_path: source}, configuration: {behaviour: get_input, target: /secrets/THEIRS}";
    project.edit("cofferdam.yaml", "{a:", "{first: {secrets: [THEIRS]}, a:");
    let documents =
        documents(Documents::default().stage("first", "", first), "first", "forge_handle", "1");
    project.deploying(documents).says("[first] got null and 1 handles").stops("unknown handle");
}

#[test]
fn it_cannot_mask_its_own_request_in_the_record() {
    let project = installed();
    let ran = project.tries("mask_own_request", "only-in-plan");
    ran.refuses("process.run", "the command `only-in-plan` may not run");
}

#[test]
fn it_masks_no_argument_that_the_operator_did_not_type() {
    installed().tries("mask_argument", "process.run").refuses("inputs.mask_argument", "");
}
