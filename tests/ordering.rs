//! Which stages run, when, and what stops them.

use rustix::process::Signal;

use crate::support::{Documents, Project};

/// Says that it has started, and waits to be told to go on.
const WAIT: &str =
    "touch \"$BUILD_PATH/ready\"; until [ -e \"$WORK_PATH/go\" ]; do sleep 0.02; done";

fn project(documents: Documents, scripts: &[(&str, &str)]) -> Project {
    let project = Project::new();
    documents.write(&project);
    for (name, text) in scripts {
        project.write(&format!("scripts/{name}.sh"), text);
    }
    project
}

#[test]
fn independent_stages_run_side_by_side() {
    let documents = Documents::default().script("a", "").script("b", "").script("c", "a, b");
    let project = project(documents, &[("a", WAIT), ("b", WAIT), ("c", "")]);
    let running = project.start("--json deploy --yes");
    project.wait_for(".cofferdam/build/app/a/ready");
    project.wait_for(".cofferdam/build/app/b/ready");
    assert!(!project.exists(".cofferdam/build/app/c"));
    project.write("go", "");
    running.finish().exits(0).gives("a=applied b=applied c=applied");
}

#[test]
fn a_failure_stops_only_what_depends_on_it() {
    let documents = Documents::default().script("a", "").script("b", "a").script("c", "");
    let project = project(documents, &[("a", "echo broken >&2; exit 7"), ("b", ""), ("c", "")]);
    let ran = project
        .run("--json deploy --yes --jobs 1")
        .exits(1)
        .says("  | broken")
        .says("`bash a.sh` exited with 7");
    assert_eq!(
        (ran.stage("b")["status"].clone(), ran.stage("c")["status"].clone()),
        ("skipped".into(), "applied".into())
    );
    assert!(ran.log("errors.txt").contains("broken"));
}

#[test]
fn destroy_goes_in_reverse_and_keeps_what_a_failed_stage_stands_on() {
    let documents = Documents::default().script("a", "").script("b", "a").script("c", "b");
    let documents =
        documents.deployment("lifecycle: {deploy_destroy: {scripts: [scripts/down.sh]}}");
    let project =
        project(documents, &[("a", ""), ("b", ""), ("c", ""), ("down", "[ $STAGE_NAME != b ]")]);
    project.ok("deploy --yes");
    project.run("--json destroy --force").exits(1).gives("c=destroyed b=failed a=skipped");
    project.write("scripts/down.sh", "");
    assert_eq!(project.ok("destroy --force").starts(), "c:down.sh b:down.sh a:down.sh");
}

#[test]
fn a_second_run_is_told_who_holds_the_lock() {
    let project = project(Documents::default().script("a", ""), &[("a", WAIT)]);
    let running = project.start("deploy --yes");
    project.wait_for(".cofferdam/build/app/a/ready");
    project
        .run("plan")
        .exits(4)
        .says(&format!("locked by `deploy` (process {}", running.child.id()));
    project.write("go", "");
    running.finish().exits(0);
    project.run("plan").exits(0);
}

#[test]
fn an_interrupt_lets_the_tool_clean_up_and_starts_nothing_new() {
    let tidy = format!("trap 'echo tidied; exit 1' INT; {WAIT}");
    let project =
        project(Documents::default().script("a", "").script("b", "a"), &[("a", &tidy), ("b", "")]);
    let running = project.start("--json deploy --yes");
    project.wait_for(".cofferdam/build/app/a/ready");
    running.signal(Signal::TERM);
    running.finish().exits(130).says("[a] tidied").gives("a=failed b=skipped");
}

#[test]
fn a_step_has_a_time_limit() {
    let documents = Documents::default()
        .script("a", "")
        .deployment("stages: [{step: a, timeouts: {apply: 1}}]");
    project(documents, &[("a", "sleep 600")])
        .run("deploy --yes")
        .exits(1)
        .says("`apply` ran out of time");
}

#[test]
fn one_stage_can_run_on_the_outputs_of_earlier_ones() {
    let mut project = Project::copy_of("examples/hello");
    project.env("DB_PASSWORD", "correct-horse");
    project.ok("deploy --yes --stage database").gives("database=applied");
    let ran = project
        .ok("deploy --yes --stage site")
        .gives("site=applied")
        .says("connecting to 127.0.0.1:5432");
    assert_eq!(ran.starts(), "database:outputs.sh site:site.sh site:outputs.sh");
}

#[test]
fn a_stages_own_steps_limit_deploy() {
    let mut project = Project::copy_of("tests/cases/lifecycle");
    project.env("API_TOKEN", "token-1234").edit(
        "deploy.yaml",
        "type: script,",
        "type: script, steps: [setup, plan],",
    );
    assert_eq!(project.ok("deploy --yes").gives("release=planned").starts(), "release:prepare.sh");
}
