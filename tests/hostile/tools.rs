//! A stranger's tool reaches only its stage's folder, its installation and what the grant names.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::net::UnixListener;
use std::process::Stdio;

use super::{alone, documents, installed};
use crate::support::{Documents, Project};

pub fn connect_to(socket: &str) -> String {
    format!(r#"perl -MIO::Socket::UNIX -e 'IO::Socket::UNIX->new(shift) or die "$!\n"' "{socket}""#)
}

/// With a grant to write all that the test has made.
fn broadly_granted() -> Project {
    let project = installed();
    project.grant(&format!("write: [{}]", project.outside.display()));
    project
}

#[test]
fn files_outside_the_stage_need_a_grant() {
    let project = installed();
    let scripts = [
        r#"cat "$ROOT/../home/private""#,
        r#"echo >"$ROOT/source/main.txt""#,
        r#"ln -sf "$ROOT/private.yaml" link; cat link"#,
    ];
    project.confining(scripts[0]).exits(1).says("home/private`, which was withheld");
    project.confining(scripts[1]).confines();
    project.confining(scripts[2]).exits(1).says("asked for `private.yaml`, which was withheld");
    project.grant("read: [~/private, private.yaml], write: [source]");
    scripts.iter().for_each(|script| _ = project.confining(script).exits(0));
}

#[test]
fn no_grant_reaches_the_secrets_file_or_the_records() {
    let project = broadly_granted();
    project.write(".env", "A=b");
    project.confining(r#"cat "$ROOT/.env""#).exits(1).says("asked for `.env`").never_says("A=b");
    for script in [
        "rm .env",
        "cat .cofferdam/state/.key",
        "echo >.cofferdam/runs/$(ls .cofferdam/runs | tail -1)/audit.jsonl",
        "mv .cofferdam moved",
        "echo >.cofferdam/build/app/a.json",
        r#"echo >"$STATE/../planted""#,
    ] {
        project.confining(&format!(r#"cd "$ROOT"; {script}"#)).confines();
    }
    project.confining(r#"echo >"$ROOT/private.yaml""#).exits(0);
}

#[test]
fn no_grant_reaches_the_code_cache() {
    let mut project = broadly_granted();
    project.env("XDG_CACHE_HOME", &project.outside.join("home").to_string_lossy());
    let home = r#"cd "$ROOT/../home""#;
    for script in ["echo >>cofferdam/*.cwasm", "echo >cofferdam/new", "mv cofferdam moved"] {
        project.confining(&format!("{home}; {script}")).confines();
    }
    project.confining(&format!("{home}; echo >private")).exits(0);
}

#[test]
fn a_code_cache_that_others_can_write_is_not_used() {
    let mut project = installed();
    let cache = project.outside.join("home/cofferdam");
    project.env("XDG_CACHE_HOME", &project.outside.join("home").to_string_lossy());
    fs::create_dir(&cache).unwrap();
    fs::set_permissions(&cache, PermissionsExt::from_mode(0o777)).unwrap();
    project.tries("run_command", "plain").exits(0);
    assert_eq!(fs::read_dir(cache).unwrap().count(), 0);
}

#[test]
fn no_grant_reaches_another_stages_folder() {
    let project = broadly_granted();
    project.write("scripts/first.sh", "echo theirs >kept.txt");
    for script in ["cat ../../first/scripts/kept.txt", "echo >../../first/scripts/first.sh"] {
        project.write("source/test.sh", script);
        let first = Documents::default().script("first", "");
        project.deploying(documents(first, "first", "run_script", "source/test.sh")).confines();
    }
}

#[test]
fn a_files_mode_does_not_change_outside_the_grant() {
    let project = installed();
    let mode = || project.root.join("private.yaml").metadata().unwrap().mode();
    let before = mode();
    project.confining(r#"chmod 777 "$ROOT/private.yaml""#).confines();
    assert_eq!(mode(), before);
    project.confining("chmod 777 main.txt").exits(0);
}

#[test]
fn the_network_needs_a_grant() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let script = format!("echo >/dev/tcp/127.0.0.1/{}", server.local_addr().unwrap().port());
    let project = installed();
    project.confining(&script).confines();
    project.grant("network: true");
    project.confining(&script).exits(0);
}

#[test]
fn a_unix_socket_needs_a_grant() {
    let project = installed();
    let _server = UnixListener::bind(project.outside.join("home/socket")).unwrap();
    let script = connect_to("$ROOT/../home/socket");
    project.grant("network: true");
    project.confining(&script).confines();
    project.grant("write: [~/socket]");
    project.confining(&script).exits(0);
}

#[test]
fn other_processes_are_out_of_reach() {
    let project = installed();
    let mut other = project.program("cat").stdin(Stdio::piped()).spawn().unwrap();
    project.confining(&format!("kill {}", other.id())).confines();
    project.confining(&format!("cat /proc/{}/environ", other.id())).confines();
    project.confining("kill -KILL $PPID").confines();
    assert!(other.wait().unwrap().success());
}

#[test]
fn the_environment_holds_nothing_that_was_not_granted() {
    let project = installed();
    let ran = project.confining("echo ${PASSWORD-unset} ${THEIRS-unset} ${XDG_CACHE_HOME-unset}");
    ran.exits(0).says("[a] unset unset unset");
}

#[test]
fn nothing_outlives_the_tool() {
    let project = installed();
    project.confining("setsid sleep 1000 >/dev/null 2>&1 & echo $! >pid").exits(0);
    let pid = project.read(".cofferdam/build/app/a/source/pid");
    assert!(!fs::exists(format!("/proc/{}", pid.trim())).unwrap());
}

#[test]
fn the_host_follows_no_link_or_pipe_that_a_tool_plants() {
    let project = installed();
    project.write("source/folder/file.txt", "mirrored").write("source/stale/private", "");
    let plant = r#"rm -r folder stale main.txt; mkfifo main.txt ../a.json "$STATE/own.state"
        for name in folder stale; do ln -s "$ROOT/../home" $name; done"#;
    project.confining(plant).exits(0);
    fs::remove_dir_all(project.root.join("source/stale")).unwrap();
    project.tries("write_file", "a.json").exits(0);
    project.tries("keep_state_in", "own.state").exits(0);

    assert_eq!(project.read("../home/private"), "not-in-the-project");
    assert!(!project.exists("../home/file.txt"));
    let staged = |path| project.read(&format!(".cofferdam/build/app/a/source/{path}"));
    assert_eq!(["main.txt", "folder/file.txt"].map(staged), ["a source", "mirrored"]);
}

#[test]
fn adopted_state_does_not_follow_a_planted_link() {
    let project = installed();
    project.confining(r#"ln -s "$ROOT/../home" "$STATE/folder""#).exits(0);
    alone("keep_state_in", "folder/planted").write(&project);
    project.write("source/own.state", "state").run("state adopt app a");
    assert!(!project.exists("../home/planted"));
}
