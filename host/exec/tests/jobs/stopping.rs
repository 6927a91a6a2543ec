//! Interrupts, deadlines, the host's death, and what a tool leaves running.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use cofferdam_exec::Stopped;
use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use crate::support::{Lab, is_running, wait_until};

crate::tests![
    a_waiting_shell_stops,
    a_slow_clean_up_is_waited_for,
    a_second_interrupt_kills,
    a_deadline_and_an_interrupt_send_one_signal,
    nothing_starts_after_an_interrupt_or_the_deadline,
    signals_to_the_hosts_group_reach_the_tool_once,
    a_killed_host_leaves_the_tool_to_finish_under_the_lock,
    a_killed_supervisor_takes_the_tool_with_it,
    no_descendant_is_left,
    a_filter_may_write_its_last_lines,
];

/// A tool with a child that ignores SIGINT.
fn counting(milliseconds: u32) -> String {
    format!("sleep 1000 & echo $! >child; exec $PROBE --probe count-interrupts {milliseconds}")
}

#[track_caller]
fn assert_stopped_cleanly(stage: &Path) {
    assert_eq!(fs::read_to_string(stage.join("interrupts")).unwrap(), "1");
    assert!(!is_running(&fs::read_to_string(stage.join("child")).unwrap()));
}

fn a_waiting_shell_stops() {
    let lab = Lab::new();
    let job = lab.bash("sh -c 'echo ready; exec sleep 1000'; echo carried on");
    let ran = lab.run_watching(job, |_| lab.runner.interrupt());
    assert_eq!((ran.finished.code, ran.finished.stopped), (130, Some(Stopped::Interrupted)));
    assert_eq!(ran.lines, ["ready"]);
}

fn a_slow_clean_up_is_waited_for() {
    let lab = Lab::new();
    let ran = lab.run_watching(lab.bash(&counting(3000)), |line| {
        if line == "ready" {
            lab.runner.interrupt();
        }
    });
    assert_eq!((ran.finished.code, ran.finished.stopped), (0, Some(Stopped::Interrupted)));
    assert_eq!(ran.lines.len(), 10);
    assert_stopped_cleanly(&lab.stage);
}

fn a_second_interrupt_kills() {
    let lab = Lab::new();
    let ran = lab.run_watching(lab.bash(&counting(1_000_000)), |_| lab.runner.interrupt());
    assert_eq!((ran.finished.code, ran.finished.stopped), (137, Some(Stopped::Interrupted)));
    assert_eq!(ran.lines, ["ready", "cleaning up"]);
}

fn a_deadline_and_an_interrupt_send_one_signal() {
    let lab = Lab::new();
    let mut job = lab.bash(&counting(300));
    job.deadline = Instant::now() + Duration::from_secs(1);
    let ran = lab.run_watching(job, |line| {
        if line == "cleaning up" {
            lab.runner.interrupt();
        }
    });
    assert_eq!(ran.finished.stopped, Some(Stopped::TimedOut));
    assert_stopped_cleanly(&lab.stage);
}

fn nothing_starts_after_an_interrupt_or_the_deadline() {
    let lab = Lab::new();
    let mut late = lab.bash(">started");
    late.deadline = Instant::now();
    assert_eq!(lab.run(late).finished.stopped, Some(Stopped::TimedOut));
    lab.runner.interrupt();
    assert!(lab.runner.is_interrupted());
    assert_eq!(lab.run(lab.bash(">started")).finished.stopped, Some(Stopped::Interrupted));
    assert!(!lab.stage.join("started").exists());
}

/// A host of its own process: takes a lock, prints its folders, then runs the script.
pub fn host(folder: &str, script: &str) {
    let lab = Lab::inside(folder.as_ref());
    let lock = File::create(Path::new(folder).join("lock")).unwrap();
    lock.lock().unwrap();
    lab.runner.hold_lock(lock);
    let job = lab.bash(script);
    println!("{}\n{}", lab.stage.display(), job.temp.display());
    let mut signals =
        signal_hook::iterator::Signals::new([libc::SIGINT, libc::SIGTERM, libc::SIGHUP]).unwrap();
    let lab = &*Box::leak(Box::new(lab));
    thread::spawn(move || signals.forever().for_each(|_| lab.runner.interrupt()));
    lab.runner.run(job, &mut |line| println!("{line:.20}")).unwrap();
}

/// Starts a host, and returns it, its stage and its temporary folder once its tool is ready.
fn start_host(lab: &Lab) -> (Child, PathBuf, PathBuf) {
    let mut host = Command::new(env::current_exe().unwrap());
    host.arg("--host").arg(&lab.root).arg(counting(500));
    let mut host = host.process_group(0).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(host.stdout.as_mut().unwrap()).lines().map(Result::unwrap);
    let [stage, temp, ready] = std::array::from_fn(|_| lines.next().unwrap());
    assert_eq!(ready, "ready");
    (host, stage.into(), temp.into())
}

/// A terminal sends Ctrl-C to the whole foreground group.
fn signals_to_the_hosts_group_reach_the_tool_once() {
    for signal in [Signal::INT, Signal::TERM, Signal::HUP] {
        let lab = Lab::new();
        let (mut host, stage, _) = start_host(&lab);
        kill_process_group(Pid::from_child(&host), signal).unwrap();
        assert!(host.wait().unwrap().success());
        assert_stopped_cleanly(&stage);
    }
}

fn a_killed_host_leaves_the_tool_to_finish_under_the_lock() {
    let lab = Lab::new();
    let (mut host, stage, temp) = start_host(&lab);
    kill_process(Pid::from_child(&host), Signal::KILL).unwrap();
    host.wait().unwrap();
    let lock = File::open(lab.root.join("lock")).unwrap();
    wait_until(|| lock.try_lock().is_ok());
    assert_stopped_cleanly(&stage);
    assert!(!temp.exists());
}

fn a_killed_supervisor_takes_the_tool_with_it() {
    let lab = Lab::new();
    let job = lab.bash("trap '' INT TERM HUP IO; sleep 1000 & sleep 0.2; echo $PPID $$ $!; wait");
    let mut pids = Vec::new();
    let lost = lab.runner.run(job, &mut |line| {
        pids = line.split(' ').map(str::to_owned).collect();
        kill_process(Pid::from_raw(pids[0].parse().unwrap()).unwrap(), Signal::KILL).unwrap();
    });
    assert!(lost.is_err_and(|error| error.to_string().contains("lost the tool's supervisor")));
    // Whoever inherits them may be slow to reap them, and a dead process has no command line.
    let is_dead = |pid| fs::read(format!("/proc/{pid}/cmdline")).unwrap_or_default().is_empty();
    wait_until(|| pids.iter().all(is_dead));
}

fn no_descendant_is_left() {
    let lab = Lab::new();
    let script = r#"sleep 1000 & echo $!
        (setsid bash -c 'trap "" TERM INT HUP; sleep 1000 & echo $$; echo $!; >up; wait' &)
        until [ -e up ]; do sleep 0.01; done"#;
    let pids = lab.lines(lab.bash(script));
    assert_eq!(pids.len(), 3);
    assert!(!pids.iter().any(|pid| is_running(pid)));
}

fn a_filter_may_write_its_last_lines() {
    let lab = Lab::new();
    let script = "exec > >(>up; mapfile all; printf %s \"${all[@]}\")
        until [ -e up ]; do sleep 0.01; done; echo last";
    assert_eq!(lab.lines(lab.bash(script)), ["last"]);
}
