//! What one checkout has done, every other knows.

use rustix::process::Signal;

use super::{KEY, name_ledger, two_scripts};
use crate::support::{CANARY, Documents, Project};

const WAITS: &str = "touch $WORLD/started; until [ -e $WORLD/go ]; do sleep 0.02; done";

#[test]
fn another_checkout_has_the_status_the_runs_and_what_changed() {
    let project = two_scripts("echo $WORK_PATH", "true");
    let commit = project.commit(".");
    let deployed = project.ok("deploy --yes").says("starting a new one").json();

    let other = project.checkout();
    let status = other.ok("status").stage("b");
    assert_eq!(
        (&status["state"], &status["commit"]["id"], &status["run"]),
        (&"deployed".into(), &commit.into(), &deployed["run"])
    );
    assert_eq!(other.ok("runs").json()["runs"][0]["outcome"], "done");
    other.ok(&format!("audit verify --expect {}", deployed["audit_hash"].as_str().unwrap()));
    assert!(other.run("audit show").exits(0).stdout.contains("[b] applied"));
    other.ok("deploy --yes --changed").gives("a=skipped b=skipped");
    other
        .write("scripts/b.sh", "echo new")
        .ok("deploy --yes --changed")
        .gives("a=skipped b=applied");
    project.ok("plan --changed").gives("a=skipped b=planned");
}

#[test]
fn a_second_deploy_waits_and_a_plan_does_not() {
    let project = two_scripts("true", WAITS);
    let (other, running) = (project.checkout(), project.start("deploy --yes"));
    project.wait_for("../world/started");
    other.run("deploy --yes").exits(4).says("`app` is locked by `deploy` (process");
    other.ok("plan").says("`app` is being changed");
    let waiting = other.start("--json deploy --yes --changed --lock-timeout 2m");
    project.write("../world/go", "");
    running.finish().exits(0);
    assert_eq!(waiting.finish().exits(0).stage("a")["status"], "skipped");
}

#[test]
fn a_killed_deploy_is_resumed_elsewhere_once_its_lease_has_run_out() {
    let mut project = two_scripts("true", WAITS);
    let other = project.checkout();
    let running = project.env("COFFERDAM_LEASE_SECONDS", "6").start("deploy --yes");
    project.wait_for("../world/started");
    running.signal(Signal::KILL);
    running.finish();
    assert_eq!(other.ok("status").stage("b")["state"], "incomplete");
    assert!(other.run("audit verify").exits(1).stdout.contains("unfinished"));
    project.write("../world/go", "");
    other.ok("deploy --yes --resume --lock-timeout 2m").gives("a=skipped b=applied");
}

#[test]
fn its_own_checkout_need_not_wait_for_that() {
    let project = two_scripts("true", WAITS);
    let running = project.start("deploy --yes");
    project.wait_for("../world/started");
    running.signal(Signal::KILL);
    running.finish();
    project.write("../world/go", "").ok("deploy --yes --lock-timeout 30");
}

#[test]
fn a_suspended_holder_has_its_tool_stopped_and_then_overwrites_nothing() {
    let mut project =
        two_scripts(&format!("trap 'touch $WORLD/stopped; exit 1' INT; {WAITS}"), "echo b ran");
    let other = project.checkout();
    let running = project.env("COFFERDAM_LEASE_SECONDS", "6").start("deploy --yes");
    project.wait_for("../world/started");
    running.signal(Signal::STOP);
    project.wait_for("../world/stopped");
    project.write("../world/go", "");
    let run = other.ok("deploy --yes --lock-timeout 2m").json()["run"].clone();
    running.signal(Signal::CONT);
    running.finish().exits(4).says("has lost its lease").never_says("b ran");
    let status = project.ok("status").stage("a");
    assert_eq!((&status["state"], &status["run"]), (&"deployed".into(), &run));
}

#[test]
fn only_the_teams_key_lets_another_checkout_skip_a_stage_with_a_secret() {
    let mut project = two_scripts("test -n \"$token\"", "true");
    let secret = "secrets: [{key: token, store: environment, value: TOKEN}]";
    let stages = "stages: [{step: b, secrets: []}]";
    Documents::default()
        .script("a", "")
        .script("b", "")
        .environment(secret)
        .deployment(stages)
        .write(&project);
    project.env("TOKEN", CANARY).ok("deploy --yes");
    project.ok("plan --changed").gives("a=skipped b=skipped");
    project.checkout().ok("plan --changed").gives("a=planned b=skipped");

    project.env("COFFERDAM_LEDGER_KEY", "short").run("plan").exits(3).says("fewer than 32");
    project.env("COFFERDAM_LEDGER_KEY", KEY).ok("deploy --yes");
    project.checkout().ok("plan --changed").gives("a=skipped b=skipped");
    project.checkout().env("TOKEN", "rotated").ok("plan --changed").gives("a=planned b=skipped");
    project.has_canary_only_in(&[]);
    project.has_only_in(KEY, &[]);
}

#[test]
fn a_stage_whose_files_are_in_another_checkout_is_run_again_or_named() {
    let project = two_scripts("echo made >hosts", "cat hosts");
    project.ok("deploy --yes").says("[b] made");
    project.ok("deploy --yes --changed").gives("a=skipped b=skipped");
    let other = project.checkout();
    other
        .run("deploy --yes --stage b")
        .exits(5)
        .says("`a` wrote `scripts/hosts` in another checkout");
    other.ok("deploy --yes --changed").says("lacks the files").says("[b] made");
}

#[test]
fn a_ledger_that_is_damaged_or_gone_is_never_taken_for_an_empty_one() {
    let project = two_scripts("true", "true");
    let run = project.ok("deploy --yes").json()["run"].as_str().unwrap().to_owned();
    let (other, record) = (project.checkout(), "../ledger/state/app/a/record.json");
    let whole = project.read(record);
    for damaged in ["", "{}", &whole[..40], "{\"format\": 2}"] {
        project.write(record, damaged);
        other.run("status").exits(1).says("cannot read `state/app/a/record.json`");
        other.run("deploy --yes").exits(1).never_says("[a]");
    }
    project.write(record, whole);
    std::fs::remove_file(project.outside.join("ledger/ledger.json")).unwrap();
    other.run("plan").exits(1).says("has lost its `ledger.json`");

    project.write("../ledger/ledger.json", project.read(".cofferdam/state/.ledger"));
    let part =
        std::fs::read_dir(project.outside.join("ledger/audit").join(&run)).unwrap().flatten();
    let part = part.map(|it| it.path()).filter(|it| it.extension().is_some()).min().unwrap();
    project.edit(&part.to_string_lossy(), "\"deploy\"", "\"plan\"");
    assert!(
        project
            .run(&format!("audit verify {run}"))
            .exits(5)
            .stdout
            .contains("line 1 has been edited")
    );

    std::fs::remove_dir_all(project.outside.join("ledger")).unwrap();
    project.run("deploy --yes").exits(5).says("is no longer at");
    project.run("ledger move").exits(5).says("is gone");
}

#[test]
fn an_address_is_checked_at_its_line_and_held_to_the_limits() {
    let mut project = two_scripts("true", "true");
    for address in
        ["http://a.test/b", "s3://", "s3://user:word@bucket", "s3://bucket?regoin=a", "."]
    {
        name_ledger(&mut project, address);
        project.run("validate").exits(3).says("cofferdam.yaml:1");
    }
    project
        .write("cofferdam.yaml", "ledger: s3://theirs")
        .write("../limits.yaml", "ledger: s3://ours");
    project
        .run("plan --limits ../limits.yaml")
        .exits(5)
        .says("the ledger `s3://theirs` is beyond the limits");
}

mod terraform {
    use super::*;
    use crate::terraform::{module, using};

    #[test]
    fn outputs_of_local_state_come_from_the_ledger_and_sensitive_ones_need_the_key() {
        let mut project = using("tofu", Project::new());
        Documents::default().terraform("a", "").script("b", "a").write(&project);
        module(&project, "a", None);
        let word = "output \"word\" {\n value = {user = \"app\", key = upper(\"made-up-word\")}\n sensitive = true\n}";
        project.write("a/word.tf", word).write("scripts/b.sh", "true");
        let folder = project.outside.join("ledger");
        name_ledger(&mut project, &folder.to_string_lossy());
        let id = project.env("COFFERDAM_LEDGER_KEY", KEY).ok("deploy --yes").stage("a")["outputs"]
            ["a"]
            .clone();
        project.has_only_in("MADE-UP-WORD", &[".tfstate"]);

        let mut other = project.checkout();
        assert_eq!(other.ok("output a.word --reveal").json()["value"]["key"], "MADE-UP-WORD");
        other.ok("deploy --yes --stage b");
        other.run("deploy --yes").exits(5).says("run this in the checkout that has it");
        other.env("COFFERDAM_LEDGER_KEY", &KEY.replace('0', "1"));
        assert_eq!(other.ok("output a.a").json()["value"], id);
        other.run("output a.word --reveal").exits(5).says("its state is missing");
    }
}
