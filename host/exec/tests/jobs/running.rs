//! What goes into a tool, and what comes out.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::os::fd::AsRawFd;

use cofferdam_exec::{CAPTURE_LIMIT, Capture, MemoryFile, Stopped, temp_dir};
use rustix::process::{Pid, Signal, kill_process};

use crate::support::{Lab, is_running, wait_until};

crate::tests![
    reports_how_the_tool_ended,
    a_program_that_cannot_start_is_an_error,
    the_tool_inherits_nothing,
    a_supervisors_next_job_gets_nothing_of_the_last,
    a_supervisor_that_died_between_jobs_is_replaced,
    secrets_stay_out_of_the_supervisors_argv_and_environment,
    stdin_arrives_whole_and_need_not_be_read,
    memory_files_can_be_read_again_and_pipes_once,
    a_file_name_cannot_leave_the_temporary_folder,
    captures_stdout,
    captures_a_file_however_it_is_written,
    a_captured_file_cannot_be_a_link_to_elsewhere,
    refuses_to_capture_past_the_limit,
    an_echoed_secret_is_masked_in_each_encoding,
    lines_are_whole_and_live,
    a_flood_grows_neither_host_nor_supervisor,
    the_temporary_folder_is_short_private_and_removed,
];

fn memory_file(name: &str, contents: &str, fifo: bool) -> MemoryFile {
    MemoryFile { name: name.into(), contents: contents.into(), fifo }
}

fn reports_how_the_tool_ended() {
    let lab = Lab::new();
    for (script, code) in [("exit 7", 7), ("kill -TERM $$", 143)] {
        let finished = lab.run(lab.bash(script)).finished;
        assert_eq!((finished.code, finished.stopped), (code, None));
        assert_eq!(finished.enforced, lab.runner.enforcement());
    }
}

fn a_program_that_cannot_start_is_an_error() {
    let lab = Lab::new();
    let error = lab.runner.run(lab.job(&lab.stage.join("absent"), &[]), &mut |_| {}).err().unwrap();
    assert_eq!(error.kind(), ErrorKind::NotFound);
    assert!(error.to_string().contains("absent`: No such file"), "{error}");
}

fn the_tool_inherits_nothing() {
    let lab = Lab::new();
    let stray = rustix::io::dup(File::open(lab.file("private", "")).unwrap()).unwrap();
    lab.runner.hold_lock(File::open(lab.file("lock", "")).unwrap());
    assert!(stray.as_raw_fd() > 2);
    assert_eq!(lab.lines(lab.bash("ls /proc/$$/fd; true")), ["0", "1", "2"]);

    let mut env = lab.job("/usr/bin/env".as_ref(), &[]);
    env.env = vec![("ONLY".into(), "a \"b\" $c".into())];
    assert_eq!(lab.lines(env), ["ONLY=a \"b\" $c"]);

    let masks = lab.job("/bin/grep".as_ref(), &["-E", "^Sig(Ign|Blk)", "/proc/self/status"]);
    for line in lab.lines(masks) {
        let signals = u64::from_str_radix(line.split_once('\t').unwrap().1, 16).unwrap();
        // The C library keeps the signals above these for itself.
        assert_eq!(signals & 0x7fff_ffff, 0, "{line}");
    }
}

fn a_supervisors_next_job_gets_nothing_of_the_last() {
    let lab = Lab::new();
    let lent = lab.file("lent", "");
    let mut first = lab.bash("cat $ROOT/lent && echo $PPID");
    first.files = vec![memory_file("file", "canary", false), memory_file("pipe", "canary", true)];
    first.confinement.read.push(lent);
    let supervisor = lab.lines(first).remove(0);

    let second = lab.bash("echo $PPID; ls /proc/$$/fd; ls $TMPDIR; ! cat $ROOT/lent 2>/dev/null");
    assert_eq!(lab.lines(second), [&supervisor, "0", "1", "2"]);
    lab.runner.dismiss_idle();
    assert!(!is_running(&supervisor));
}

fn a_supervisor_that_died_between_jobs_is_replaced() {
    let lab = Lab::new();
    let first = lab.lines(lab.bash("echo $PPID")).remove(0);
    kill_process(Pid::from_raw(first.parse().unwrap()).unwrap(), Signal::KILL).unwrap();
    let threads = || fs::read_dir(format!("/proc/{first}/task")).unwrap().count();
    let status = || fs::read_to_string(format!("/proc/{first}/status")).unwrap();
    wait_until(|| status().contains("zombie") && threads() == 1);
    assert_ne!(lab.lines(lab.bash("echo $PPID")), [first]);
}

fn secrets_stay_out_of_the_supervisors_argv_and_environment() {
    let lab = Lab::new();
    let mut job = lab.bash("echo $PPID; until [ -e seen ]; do sleep 0.01; done");
    job.env.push(("TOKEN".into(), "canary".into()));
    lab.run_watching(job, |supervisor| {
        let read = |name| fs::read_to_string(format!("/proc/{supervisor}/{name}"));
        assert!(read("cmdline").unwrap().ends_with("\0__supervise\0"));
        // Only root can look, as the supervisor is not dumpable.
        assert_eq!(read("environ").ok(), rustix::process::geteuid().is_root().then(String::new));
        fs::write(lab.stage.join("seen"), "").unwrap();
    });
}

fn stdin_arrives_whole_and_need_not_be_read() {
    let lab = Lab::new();
    assert_eq!(lab.lines(lab.bash("wc -c")), ["0"]);
    for (script, printed) in [("wc -c </dev/stdin", "3000000"), ("echo unread", "unread")] {
        let mut job = lab.bash(script);
        job.stdin = Some(vec![0; 3_000_000]);
        assert_eq!(lab.lines(job), [printed]);
    }
}

fn memory_files_can_be_read_again_and_pipes_once() {
    let lab = Lab::new();
    let mut job = lab.bash("cd $TMPDIR; find . -type f; cat a.json a.json pipe; test ! -e pipe");
    job.files = vec![
        memory_file("a.json", "one\n", false),
        memory_file("pipe", "two\n", true),
        memory_file("never-opened", "three\n", true),
    ];
    assert_eq!(lab.lines(job), ["one", "one", "two"]);
}

fn a_file_name_cannot_leave_the_temporary_folder() {
    let lab = Lab::new();
    let mut job = lab.bash("true");
    job.files = vec![memory_file("../out", "", false)];
    let error = lab.runner.run(job, &mut |_| {}).err().unwrap();
    assert!(error.to_string().contains("`../out` is not a plain file name"), "{error}");
}

fn captures_stdout() {
    let lab = Lab::new();
    lab.masker.add("hunter2");
    for (echo, lines) in [(false, &["warning"][..]), (true, &["***", "warning"])] {
        let mut job = lab.bash("echo hunter2; echo warning >&2");
        job.capture = Some(Capture::Stdout { echo });
        let ran = lab.run(job);
        assert_eq!(ran.finished.captured, b"hunter2\n");
        assert_eq!(ran.lines, lines);
    }
}

fn captured_by(lab: &Lab, script: &str) -> cofferdam_exec::Finished {
    let mut job = lab.bash(&format!("OUT=$TMPDIR/out; {script}"));
    job.capture = Some(Capture::File("out".into()));
    lab.run(job).finished
}

fn captures_a_file_however_it_is_written() {
    let lab = Lab::new();
    for script in [
        "echo longer >$OUT; printf a >$OUT; printf b >>$OUT",
        "printf ab >$TMPDIR/x; mv $TMPDIR/x $OUT",
        "printf ab >x; cp -p x $OUT && chmod 600 $OUT",
    ] {
        let finished = captured_by(&lab, script);
        assert_eq!((finished.code, &finished.captured[..]), (0, &b"ab"[..]), "{script}");
    }
}

fn a_captured_file_cannot_be_a_link_to_elsewhere() {
    let lab = Lab::new();
    lab.file("private", "canary");
    for script in ["ln -sf $ROOT/private $OUT", "rm $OUT; mkfifo $OUT", "rm $OUT; mkdir $OUT"] {
        let finished = captured_by(&lab, script);
        assert_eq!((finished.code, finished.captured.len()), (0, 0), "{script}");
    }
}

fn refuses_to_capture_past_the_limit() {
    let lab = Lab::new();
    let mut endless = lab.bash("cat /dev/zero");
    endless.capture = Some(Capture::Stdout { echo: false });
    let too_large = format!("truncate -s {} $OUT", CAPTURE_LIMIT + 1);
    for finished in [lab.run(endless).finished, captured_by(&lab, &too_large)] {
        assert_eq!(
            (finished.stopped, finished.captured.len()),
            (Some(Stopped::CapturedTooMuch), 0)
        );
    }
}

fn an_echoed_secret_is_masked_in_each_encoding() {
    let lab = Lab::new();
    lab.masker.add(r#"pa"ss\word-1"#);
    let script = r#"S='pa"ss\word-1'
        printf '%s\n' "$S" 'pa\\\"ss\\\\word-1'
        printf %s "$S" | base64
        printf %s "${S:0:5}"; sleep 0.05; echo between >&2; sleep 0.05; printf %s "${S:5}""#;
    assert_eq!(lab.lines(lab.bash(script)), ["***", "***", "***", "between", "***"]);
}

fn lines_are_whole_and_live() {
    let lab = Lab::new();
    lab.masker.add("a secret\nof two lines");
    let script = "printf 'half '; sleep 0.05; echo done; until [ -e seen ]; do sleep 0.01; done";
    let ran =
        lab.run_watching(lab.bash(script), |_| fs::write(lab.stage.join("seen"), "").unwrap());
    assert_eq!((ran.finished.stopped, ran.lines), (None, vec!["half done".to_owned()]));
}

fn a_flood_grows_neither_host_nor_supervisor() {
    const FLOOD: usize = 40 << 20;
    let lab = Lab::new();
    lab.masker.add("hunter2");
    let resident_kib = |pid: &str| -> usize {
        let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
        status.split("RssAnon:").nth(1).unwrap().split_whitespace().next().unwrap().parse().unwrap()
    };
    let script = format!("echo $PPID; head -c {FLOOD} /dev/zero | tr '\\0' x");
    let (before, mut supervisor, mut seen) = (resident_kib("self"), String::new(), 0);
    let finished = lab.runner.run(lab.bash(&script), &mut |line| {
        if supervisor.is_empty() {
            return line.clone_into(&mut supervisor);
        }
        seen += line.len();
        assert!(resident_kib("self") < before + 8192);
        assert!(seen > FLOOD * 3 / 4 || resident_kib(&supervisor) < 8192);
    });
    assert_eq!((finished.unwrap().code, seen), (0, FLOOD));
}

fn the_temporary_folder_is_short_private_and_removed() {
    let lab = Lab::new();
    let deep = lab.file(&format!("{}/file", "d".repeat(100)), "");
    assert!(temp_dir(deep.parent()).unwrap().path().as_os_str().len() < 50);
    let script = "cd $TMPDIR; stat -c %a .; mkdir -p a/b; ln -s $ROOT a/b/c; chmod 0 a/b a";
    assert_eq!(lab.lines(lab.bash(script)), ["700"]);
    assert!(deep.exists());
}
