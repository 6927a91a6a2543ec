//! Older kernels, forced, as root and as an ordinary user.

use std::os::unix::net::UnixListener;
use std::os::unix::process::CommandExt;
use std::process::Stdio;

use super::tools::connect_to;
use super::{alone, installed};
use crate::support::{Documents, Project, Running};

const OLDER: &str = "COFFERDAM_LANDLOCK_ABI";
const NOBODY: u32 = 65534;

/// Hands the project and a copy of the binary to an ordinary user.
fn give_away(project: &mut Project) {
    project.env("XDG_CACHE_HOME", &project.outside.join("cache").to_string_lossy());
    std::fs::copy(env!("CARGO_BIN_EXE_cofferdam"), project.outside.join("binary")).unwrap();
    let mut chown = project.program("chown");
    assert!(
        chown.args(["-R", &NOBODY.to_string()]).arg(&project.outside).status().unwrap().success()
    );
}

/// A test program tries each thing that some version of Landlock misses.
fn grants_hold_on_every_landlock(user: Option<u32>) {
    let mut project = installed();
    let as_user = |project: &Project, program: &str| {
        let mut command = project.program(program);
        user.into_iter().for_each(|user| _ = command.uid(user).gid(user));
        command
    };
    let _servers =
        ["withheld", "granted"].map(|name| UnixListener::bind(project.outside.join(name)).unwrap());
    project.grant(&format!("read: [private.yaml], write: [{}/granted]", project.outside.display()));
    alone("run_script", "source/test.sh").write(&project);
    let mut binary = env!("CARGO_BIN_EXE_cofferdam").to_owned();
    if user.is_some() {
        give_away(&mut project);
        binary = format!("{}/binary", project.outside.display());
    }
    let mut other = as_user(&project, "cat").stdin(Stdio::piped()).spawn().unwrap();
    let attempts = [
        r#"cat "$ROOT/../home/.private""#,
        r#"chmod 777 "$ROOT/private.yaml""#,
        r#"perl -e 'truncate shift, 0 or die "$!\n"' "$ROOT/private.yaml""#,
        &format!("kill -0 {}", other.id()),
        &connect_to("$ROOT/../withheld"),
        &connect_to("$ROOT/../granted"),
    ];
    let script =
        attempts.map(|it| format!("{it} &>/dev/null && printf 'done ' || printf 'refused '\n"));
    project.write("source/test.sh", script.concat());

    let mut deploy = |abi: &str| {
        project.env(OLDER, abi);
        let child = as_user(&project, &binary).args(["--json", "deploy", "--yes"]).spawn().unwrap();
        Running { child, root: project.root.clone() }.finish()
    };
    for abi in ["1", "3", "6", "9"] {
        let ran = deploy(abi).exits(0).says("[a] refused refused refused refused refused done");
        assert!(
            ran.events("process_ended")[0]["enforced"]["landlock_abi"].as_u64() <= abi.parse().ok()
        );
    }
    // Without Landlock, only the mode is still guarded.
    project.write("cofferdam.yaml", "deployers: {stranger: {confinement: none}}");
    let child =
        as_user(project.env(OLDER, "0"), &binary).args(["deploy", "--yes"]).spawn().unwrap();
    Running { child, root: project.root.clone() }
        .finish()
        .says("[a] done refused done done done done");
    assert!(other.wait().unwrap().success());
}

#[test]
fn grants_hold_on_every_landlock_as_this_user() {
    grants_hold_on_every_landlock(None);
}

/// Started by an ordinary user, this is the test above again.
#[test]
fn grants_hold_on_every_landlock_as_an_ordinary_user() {
    grants_hold_on_every_landlock(rustix::process::geteuid().is_root().then_some(NOBODY));
}

#[test]
fn without_landlock_a_third_party_is_refused_unless_excused() {
    let mut project = installed();
    project.env(OLDER, "0");
    let ran =
        project.tries("run_command", "plain").exits(5).says("cannot hold `stranger` to its grant");
    assert_eq!(ran.says("confinement: none").starts(), "");
    project.write("cofferdam.yaml", "deployers: {stranger: {confinement: none}}");
    project
        .tries("run_command", "plain")
        .exits(0)
        .says("a tool can read and write any of your files");
}

#[test]
fn without_landlock_a_built_in_runs_and_says_what_is_missing() {
    let mut project = Project::new();
    Documents::default().script("a", "").write(&project);
    project.env(OLDER, "0").write("scripts/a.sh", "echo ran");
    let ran = project
        .ok("deploy --yes")
        .says("[a] ran")
        .says("a tool can read and write any of your files");
    assert_eq!(ran.events("process_ended")[0]["enforced"]["landlock_abi"], 0);
}

#[test]
fn doctor_reports_what_is_enforced() {
    let mut project = installed();
    let mut gaps = |abi| project.env(OLDER, abi).run("--json doctor").json()["gaps"].to_string();
    assert_eq!(gaps("1"), "[]");
    assert!(gaps("0").contains("needs Landlock"));
}

/// Terraform reaches its providers over Unix sockets, and signals them.
mod terraform {
    use super::{Documents, OLDER, Project};

    #[test]
    fn providers_work_on_every_landlock() {
        let providers =
            std::env::var("COFFERDAM_TEST_PROVIDERS").expect("run the tests with `scripts/test`");
        let mirror = format!(
            "provider_installation {{\n filesystem_mirror {{\n path = {providers:?}\n }}\n}}\n"
        );
        for abi in ["1", "3", "6"] {
            let mut project = Project::new();
            Documents::default().terraform("a", "").write(&project);
            project.env(OLDER, abi).write("../home/.terraformrc", &mirror);
            project.write("cofferdam.yaml", "access: {a: {network: false}}");
            project.write("a/main.tf", r#"resource "random_pet" "it" {}"#);
            project.ok("deploy --yes").gives("a=applied").never_says("on this kernel");
        }
    }
}
