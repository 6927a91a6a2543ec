//! `secrets init`, `set`, `list` and `check`.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Stdio;

use rustix::fs::{Mode, OFlags};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use rustix::termios::{LocalModes, tcgetattr};

use super::{project_with, received};
use crate::support::{CANARY, Project, Ran, Running};

const ONE_SECRET: &str = "secrets: [{key: S, store: environment, value: TOKEN}]";

fn start_set(project: &Project, key: &str, stdin: Stdio, stderr: Stdio) -> Running {
    let mut command = project.program(env!("CARGO_BIN_EXE_cofferdam"));
    let child = command.args(["secrets", "set", key]).stdin(stdin).stderr(stderr).spawn().unwrap();
    Running { child, root: project.root.clone() }
}

fn pipe(project: &Project, key: &str, value: &str) -> Ran {
    let mut running = start_set(project, key, Stdio::piped(), Stdio::piped());
    running.child.stdin.take().unwrap().write_all(value.as_bytes()).unwrap();
    running.finish()
}

/// Types once the prompt is there. What the terminal showed after it comes back as stderr.
fn answer(project: &Project, keys: &str) -> Ran {
    let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
    let mut keyboard = File::from(openpt(flags).unwrap());
    grantpt(&keyboard).and_then(|()| unlockpt(&keyboard)).unwrap();
    let path = ptsname(&keyboard, Vec::new()).unwrap();
    let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
    let terminal = || rustix::fs::open(&path, flags, Mode::empty()).unwrap().into();
    let running = start_set(project, "S", terminal(), terminal());

    let mut prompt = *b"Value for TOKEN: ";
    keyboard.read_exact(&mut prompt).unwrap();
    keyboard.write_all(keys.as_bytes()).unwrap();
    let mut shown = Vec::new();
    // Linux ends the read with an error once the other side is closed.
    _ = keyboard.read_to_end(&mut shown);
    assert!(tcgetattr(&keyboard).unwrap().local_modes.contains(LocalModes::ECHO));
    let mut ran = running.finish();
    ran.stderr = String::from_utf8(shown).unwrap();
    ran
}

fn mode(project: &Project, path: &str) -> u32 {
    project.root.join(path).metadata().unwrap().permissions().mode() & 0o777
}

fn git(project: &Project, args: &str) -> String {
    let output = project.program("git").args(args.split(' ')).output().unwrap();
    assert!(output.status.success(), "git {args}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn init_generates_what_it_can_and_leaves_the_rest_missing() {
    let mut project = project_with(&[
        "secrets:",
        "- {key: S, store: environment, value: TOKEN}",
        "- {key: MADE, store: environment, value: MADE, generate: {type: hex, length: 20}}",
        "- {key: KEPT, store: environment, value: KEPT, generate: {}}",
        "- {key: EXPORTED, store: environment, value: EXPORTED, generate: {}}",
    ]);
    project.env("EXPORTED", "from-outside").write(".env", "# mine\r\nKEPT=as-it-was\r\n");
    project
        .run("secrets check")
        .exits(3)
        .says("`S` has no")
        .says("`MADE` has no")
        .says("chmod 600");

    let ran = project.ok("secrets init");
    let text = project.read(".env");
    let made = text.strip_prefix("# mine\r\nKEPT=as-it-was\r\nTOKEN=\r\nMADE=").unwrap().trim();
    assert!(made.len() == 40 && made.chars().all(|c| c.is_ascii_hexdigit()));
    assert_eq!(ran.never_says(made).json()["unset"], serde_json::json!(["TOKEN"]));
    assert_eq!(mode(&project, ".env"), 0o600);
    project.ok("secrets init");
    assert_eq!(project.read(".env"), text);

    project.run("secrets check").exits(3).says("`S` has no").never_says("`MADE`");
    assert_eq!(
        project.run("secrets list").exits(0).stdout,
        "S         missing      TOKEN\n\
         MADE      .env         MADE\n\
         KEPT      .env         KEPT\n\
         EXPORTED  environment  EXPORTED\n"
    );
    pipe(&project, "S", "piped\n").exits(0);
    assert_eq!(project.read(".env"), text.replace("TOKEN=", "TOKEN=piped"));
    project.ok("secrets check");
}

#[test]
fn a_value_reaches_the_tool_exactly_or_is_refused() {
    let project = project_with(&[ONE_SECRET]);
    let value = CANARY.replace('\n', " ");
    pipe(&project, "S", &value).exits(0).hides_canary();
    project.ok("deploy --yes");
    assert_eq!(received(&project), value);
    project.has_canary_only_in(&[".env", "/received"]);

    let before = project.read(".env");
    pipe(&project, "S", CANARY).exits(3).says("cannot hold this value").hides_canary();
    pipe(&project, "S", "").exits(3).says("no value was given");
    project.run("secrets set TOKEN=Xk29canary77Zq").exits(2).hides_canary();
    assert_eq!(project.read(".env"), before);
}

#[test]
fn set_warns_of_an_argument_a_slip_and_an_export() {
    let mut project = project_with(&[ONE_SECRET]);
    project.run("secrets set TOKEM -- -x").exits(0).says("could see").says("did you mean `TOKEN`?");
    project.env("TOKEN", "exported").run("secrets set S y").exits(0).says("wins over `.env`");
    assert_eq!(project.read(".env"), "TOKEM=-x\nTOKEN=y\n");
    project.edit("environment.yaml", "store: environment", "store: file");
    project.run("secrets set S z").exits(2).says("comes from `file`");
}

#[test]
fn the_prompt_shows_nothing_and_takes_one_line() {
    let project = project_with(&[ONE_SECRET]);
    answer(&project, " Xk29canary77Zq \n").exits(0).hides_canary();
    answer(&project, "half\x03").exits(130);
    answer(&project, "one\ntwo").exits(3).says("pipe it in");
    assert_eq!(project.read(".env"), "TOKEN=' Xk29canary77Zq '\n");
}

#[test]
fn git_is_kept_from_the_file() {
    let project = project_with(&[ONE_SECRET]);
    git(&project, "init --quiet");
    project.write(".gitignore", "*.log");
    pipe(&project, "S", "one").exits(0).never_says("git");
    pipe(&project, "S", "two").exits(0);
    assert_eq!(project.read(".gitignore"), "*.log\n.env\n");
    assert!(!git(&project, "status --porcelain").contains(".env"));

    git(&project, "add --force .env");
    pipe(&project, "S", "three").exits(0).says("git would commit `.env`");
    project.run("secrets check").exits(0).says("git rm --cached .env");
}

#[test]
fn edits_at_once_all_land_and_a_link_stays_a_link() {
    let project = project_with(&[ONE_SECRET]);
    project.write("../home/real.env", "");
    symlink("../home/real.env", project.root.join(".env")).unwrap();
    let edits: Vec<_> = (0..6).map(|n| project.start(&format!("secrets set K{n} {n}"))).collect();
    edits.into_iter().for_each(|edit| drop(edit.finish().exits(0)));
    assert_eq!(project.read("../home/real.env").lines().count(), 6);
    assert!(fs::symlink_metadata(project.root.join(".env")).unwrap().is_symlink());
}
