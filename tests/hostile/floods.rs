//! A deployer that uses too much is stopped, and the host goes on.

use super::{alone, installed};
use crate::support::{Project, Ran, Running};

#[test]
fn an_endless_loop_is_stopped_and_other_stages_finish() {
    let project = installed();
    project.write("scripts/other.sh", "");
    let documents = alone("spin", "")
        .script("other", "")
        .deployment("stages: [{step: a, timeouts: {apply: 1}}]");
    documents.write(&project);
    let ran = project.run("--json deploy --yes --jobs 2").stops("computed for more than 1 s");
    ran.gives("a=failed other=applied");
}

#[test]
fn endless_recursion_is_stopped() {
    installed().tries("recurse", "").stops("call stack exhausted");
}

#[test]
fn an_endless_pause_is_stopped() {
    installed().tries_briefly("pause_for_ever", "").stops("ran out of time");
}

#[test]
fn memory_is_limited() {
    installed().tries("grow_memory", "").stops("growing memory");
}

#[test]
fn handles_are_limited() {
    installed().tries("hoard_handles", "").stops("handle limit exceeded");
}

#[test]
fn the_log_is_limited() {
    let project = installed();
    let ran = project.tries("flood_log", "").stops("logged more than 4 MiB");
    assert!(ran.log("log.txt").len() < 5 << 20);
}

#[test]
fn the_record_is_limited() {
    let project = installed();
    let ran = project.tries("flood_record", "").stops("filled 64 MiB of the record");
    assert_eq!(ran.starts(), "");
}

#[test]
fn pointers_are_limited() {
    installed().tries("flood_pointers", "").stops("pointers to inputs passed 16 MiB");
}

#[test]
fn the_memo_is_limited() {
    installed().tries("flood_memo", "").refuses("memo.set", "holds 64 KiB");
}

#[test]
fn written_files_are_limited() {
    let project = installed();
    project.tries("flood_files", "").refuses("files.write", "at most 10000 files and 128 MiB");
    assert!(!project.exists(".cofferdam/build/app/a/0.json"));
}

#[test]
fn one_call_is_limited() {
    installed().tries("send_huge_text", "").stops("too much data");
}

#[test]
fn a_value_is_limited_in_width_and_depth() {
    let project = installed();
    project.tries("send_wide_value", "").stops("values and secrets passed 512 MiB");
    project.tries("send_deep_value", "").stops("nested more than 100 deep");
}

#[test]
fn built_secrets_are_limited() {
    let project = installed();
    project.tries("double_secret", "").stops("values and secrets passed 512 MiB");
    project.tries("double_escapes", "").stops("secrets that it derived passed 8 MiB");
}

#[test]
fn outputs_are_limited() {
    let project = installed();
    project.tries("output_many_bytes", "9000000").stops("outputs passed 8 MiB");
    assert_eq!(
        project.tries("output_many_bytes", "300000").exits(0).stage("a")["outputs"]["it"],
        "***"
    );
}

#[test]
fn captured_output_is_limited_in_width_and_depth() {
    let project = installed();
    let capturing = |format: &str, output: String| {
        project
            .write("source/output", output)
            .tries("fill_hole", &format!("{format} source/output"))
    };
    let aliases = (1..30).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1));
    capturing("yaml", format!("a0: &a0 x\n{}", aliases.collect::<String>()))
        .stops("too large or deep");
    capturing("yaml", "- ".repeat(100_000)).stops("too large or deep");
    capturing("json", format!("[{}0]", "0,".repeat(8_000_000))).stops("more than 8000000 values");
    capturing("yaml", "---\nkind: a\n".repeat(2000)).exits(0);
}

/// A limit on the size of files stands in for a full disk: either makes a write fail.
fn with_little_disk(project: &Project) -> Ran {
    let mut limited = project.program("bash");
    limited.args(["-c", "trap '' XFSZ; ulimit -f 64; exec \"$0\" --json deploy --yes"]);
    let child = limited.arg(env!("CARGO_BIN_EXE_cofferdam")).spawn().unwrap();
    Running { child, root: project.root.clone() }.finish()
}

#[test]
fn what_cannot_be_recorded_is_not_done() {
    let project = installed();
    alone("ask_then_run", "100").write(&project);
    with_little_disk(&project).exits(1).says("could not be recorded").never_says("plain ran");
    alone("ask_then_run", "1").write(&project);
    with_little_disk(&project).exits(0).says("plain ran");
}
