//! A run that is stopped halfway loses nothing, and leaves nothing behind.

use std::time::Duration;

use rustix::process::Signal;

use crate::support::{Documents, Project};

/// Counts its interrupts, takes a while to tidy up, and has a grandchild that ignores them.
const SLOW_TO_STOP: &str = r#"cd "$BUILD_PATH"
trap 'echo one >> interrupts' INT
(trap '' INT; setsid sleep 600 &)
touch ready
until [ -e interrupts ]; do sleep 0.02; done
sleep 0.5; echo still heard; touch tidied"#;

fn waiting(script: &str) -> (Project, crate::support::Running) {
    let project = Project::new();
    Documents::default().script("a", "").script("b", "a").script("tidy", "b").write(&project);
    project
        .write("scripts/a.sh", script)
        .write("scripts/b.sh", "")
        .write("scripts/tidy.sh", "echo cleaning");
    project.write("cofferdam.yaml", "deployments: {app: {stages: {tidy: {always: true}}}}");
    let running = project.start("--json deploy --yes");
    project.wait_for(".cofferdam/build/app/a/ready");
    (project, running)
}

#[test]
fn each_signal_becomes_exactly_one_interrupt_and_the_cleanup_stage_runs() {
    for signal in [Signal::INT, Signal::TERM, Signal::HUP] {
        let (project, running) = waiting(SLOW_TO_STOP);
        running.signal(signal);
        let ran = running
            .finish()
            .exits(130)
            .says("[a] still heard")
            .says("[tidy] cleaning")
            .gives("a=failed b=skipped tidy=applied");
        assert_eq!(project.read(".cofferdam/build/app/a/interrupts"), "one\n");
        assert_eq!(ran.events("run_ended")[0]["outcome"], "interrupted");
        assert_eq!(project.processes(), 0);
    }
}

#[test]
fn a_second_request_kills() {
    let (project, running) = waiting(
        "cd \"$BUILD_PATH\"; trap 'touch heard' INT; touch ready; while :; do sleep 0.02; done",
    );
    running.signal(Signal::INT);
    project.wait_for(".cofferdam/build/app/a/heard");
    running.signal(Signal::INT);
    running.finish().exits(130).gives("a=failed b=skipped tidy=skipped");
    assert_eq!(project.processes(), 0);
}

#[test]
fn a_killed_host_still_stops_its_tool_cleanly_and_the_lock_lasts_until_then() {
    let (project, running) = waiting(SLOW_TO_STOP);
    running.signal(Signal::KILL);
    running.finish();
    project.run("plan --lock-timeout 1m").exits(0);
    assert!(project.exists(".cofferdam/build/app/a/tidied"));
    assert_eq!(project.read(".cofferdam/build/app/a/interrupts"), "one\n");
    assert_eq!(project.processes(), 0);
}

#[test]
fn a_closed_output_stops_the_run_cleanly() {
    let (project, mut running) = waiting(&SLOW_TO_STOP.replace("do sleep", "do echo tick; sleep"));
    drop((running.child.stdout.take(), running.child.stderr.take()));
    running.finish().exits(130);
    assert!(project.exists(".cofferdam/build/app/a/tidied"));
    assert_eq!(project.read(".cofferdam/build/app/a/interrupts"), "one\n");
}

#[test]
fn a_second_run_can_wait_for_the_lock() {
    let (project, running) =
        waiting("touch \"$BUILD_PATH/ready\"; until [ -e \"$WORK_PATH/go\" ]; do sleep 0.02; done");
    project.run("plan --lock-timeout 1").exits(4);
    let second = project.start("plan --lock-timeout 60");
    std::thread::sleep(Duration::from_millis(300));
    project.write("go", "");
    running.finish().exits(0);
    second.finish().exits(0);
}

#[test]
fn half_lines_from_stages_side_by_side_stay_whole() {
    let project = Project::new();
    Documents::default().script("a", "").script("b", "").write(&project);
    let halves = "for n in 1 2 3; do printf 'from '; sleep 0.05; echo $STAGE_NAME; done";
    let ran =
        project.write("scripts/a.sh", halves).write("scripts/b.sh", halves).ok("deploy --yes");
    assert_eq!(ran.log("stages/a.txt").matches("from a\n").count(), 3);
    assert_eq!(
        (ran.stderr.matches("[a] from a\n").count(), ran.stderr.matches("[b] from b\n").count()),
        (3, 3)
    );
}
