//! The record shows what happened, and shows if it has been altered.

use rustix::process::Signal;

use super::two_scripts;

#[test]
fn each_way_of_altering_a_record_is_caught() {
    let project = two_scripts();
    let other = project.ok("plan").log("audit.jsonl");
    let ran = project.ok("deploy --yes");
    let (run, hash) = (
        ran.json()["run"].as_str().unwrap().to_owned(),
        ran.json()["audit_hash"].as_str().unwrap().to_owned(),
    );
    let (record, path) = (ran.log("audit.jsonl"), format!(".cofferdam/runs/{run}/audit.jsonl"));
    ran.says(&hash);
    project.ok(&format!("audit verify {run} --expect {hash}"));
    project.run("audit verify --expect sha256:00").exits(5);

    let lines: Vec<_> = record.split_inclusive('\n').collect();
    let last = lines.len() - 1;
    for (altered, finding) in [
        (record.replacen("a.sh", "c.sh", 1), "edited"),
        (record.replace(r#""outcome":"done""#, r#""outcome":"failed""#), "edited"),
        (record.clone() + lines[3], "edited"),
        ([&lines[..3], &lines[4..]].concat().concat(), "removed"),
        (lines[1..].concat(), "removed"),
        ([&lines[..2], &[lines[3], lines[2]], &lines[4..]].concat().concat(), "reordered"),
        (lines[..last].concat(), "cut_off"),
        (record[..record.len() - 9].to_owned(), "cut_off"),
        (String::new(), "cut_off"),
        (other, "replaced"),
    ] {
        assert_eq!(
            project.write(&path, altered).run("--json audit verify").exits(5).json()["finding"],
            finding
        );
    }
    std::fs::remove_file(project.root.join(path)).unwrap();
    project.run("audit verify").exits(5);
}

#[test]
fn a_crashed_run_is_told_from_a_cut_record() {
    let project = two_scripts();
    let running = project
        .write("scripts/a.sh", "touch \"$BUILD_PATH/ready\"; sleep 600")
        .start("deploy --yes");
    project.wait_for(".cofferdam/build/app/a/ready");
    running.signal(Signal::KILL);
    running.finish();
    assert_eq!(project.run("--json audit verify").exits(1).json()["finding"], "unfinished");
    assert!(project.run("runs").stdout.contains("unfinished"));
    assert_eq!(project.ok("status").stage("a")["state"], "incomplete");
}

#[test]
fn the_record_says_who_ran_what_on_which_commit() {
    let mut project = two_scripts();
    let commit = project.env("USER", "operator").commit(".");
    project.ok("deploy --yes --stage a");
    let shown = project.run("audit show").exits(0).stdout;
    for expected in [
        "deploy app by operator",
        &format!("commit {:.12}\n", commit),
        "[a] apply: $ ",
        "[a] exit 0 (Landlock ABI",
        "intact",
    ] {
        assert!(shown.contains(expected), "{expected}\n{shown}");
    }
    assert!(
        !shown.contains("inputs.get") && project.run("-v audit show").stdout.contains("inputs.get")
    );

    project.write("scripts/b.sh", "").ok("deploy --yes --stage b");
    let status = project.ok("status");
    assert_eq!(status.stage("a")["commit"], serde_json::json!({"id": commit, "modified": false}));
    assert_eq!(
        (&status.stage("b")["state"], &status.stage("b")["commit"]["modified"]),
        (&"deployed".into(), &true.into())
    );
    assert_eq!(project.ok("runs").json()["runs"].as_array().unwrap().len(), 2);
}
