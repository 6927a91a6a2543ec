//! Running only what needs it, and the keys that decide what runs.

use std::net::TcpListener;

use crate::support::{Documents, HttpBackend, Project};

/// `a`, then `b`, and `c` apart. Each has its own folder, and the first gives `a/value` as an output.
fn three_stages() -> Project {
    let project = Project::new();
    let stage = |all: Documents, name: &str, after| {
        project.write(&format!("{name}/run.sh"), "echo got ${value-}");
        all.stage(
            name,
            after,
            &format!("tool: script, source: {{source_path: {name}}}, script: {{file: run.sh}}"),
        )
    };
    let documents = stage(stage(stage(Documents::default(), "a", ""), "b", "a"), "c", "");
    documents.deployment("lifecycle: {deploy_output: {scripts: [shared/out.sh]}}").write(&project);
    project
        .write(
            "shared/out.sh",
            r#"[ $STAGE_NAME != a ] || echo "{\"value\": $(cat a/value)}" > $OUTPUT_PATH"#,
        )
        .write("a/value", "1");
    project
}

fn tune(project: &Project, stages: &str) {
    project.write(
        "deployment.yaml",
        project.read("deployment.yaml") + &format!("  stages: [{stages}]\n"),
    );
}

#[test]
fn resume_does_only_what_failed_or_did_not_run() {
    let project = three_stages();
    project
        .write("b/run.sh", "[ -e \"$WORK_PATH/mended\" ]")
        .run("--json deploy --yes")
        .exits(1)
        .gives("a=applied b=failed c=applied");
    project.run("--json deploy --yes --resume").exits(1).gives("a=skipped b=failed c=skipped");
    project.write("mended", "").write("c/run.sh", "echo edited");
    project.ok("deploy --yes --resume").gives("a=skipped b=applied c=applied");
    assert_eq!(project.ok("deploy --yes --resume").starts(), "a:out.sh");
}

#[test]
fn changed_does_only_what_changed_and_says_why() {
    let mut project = three_stages();
    project.ok("deploy --yes --changed").gives("a=applied b=applied c=applied");
    assert_eq!(
        project.ok("deploy --yes --changed").gives("a=skipped b=skipped c=skipped").starts(),
        "a:out.sh"
    );

    project
        .write("a/notes", "")
        .ok("deploy --yes --changed")
        .gives("a=skipped b=skipped c=skipped");
    project
        .write("a/run.sh", "")
        .ok("deploy --yes --changed")
        .gives("a=applied b=skipped c=skipped")
        .says("the source `a/run.sh` changed");
    project
        .write("a/value", "2")
        .ok("deploy --yes --changed")
        .gives("a=applied b=applied c=skipped")
        .says("[b] got 2")
        .says("`/outputs/value`");

    project.edit("environment.yaml", "{}", "secrets: [{key: S, store: environment, value: S}]");
    project.env("S", "first-one").ok("deploy --yes --changed");
    project
        .env("S", "rotated-one")
        .ok("deploy --yes --changed --stage c")
        .gives("c=applied")
        .says("`/secrets/S`");
}

#[test]
fn changed_since_skips_only_what_is_known_not_to_read_a_changed_file() {
    let project = three_stages();
    let first = project.commit(".");
    let command = |commit: &str| format!("deploy --yes --changed-since {commit}");
    project.checkout().ok(&command(&first)).gives("a=skipped b=skipped c=skipped");
    project.ok("deploy --yes");
    project
        .write("c/run.sh", "echo edited")
        .write("workspace.yaml", format!("# a comment\n{}", project.read("workspace.yaml")));
    let second = project.commit(".");
    project.checkout().ok(&command(&first)).gives("a=applied b=applied c=applied");
    // Another checkout may have deployed anything since this one did.
    for _ in 0..2 {
        project
            .ok(&command(&first))
            .gives("a=skipped b=skipped c=applied")
            .says("the source `c/run.sh` changed");
    }

    project.write("b/run.sh", "echo now $value");
    project.ok(&command(&second)).gives("a=skipped b=applied c=skipped").says("[b] now 1");
    project.edit("environment.yaml", "{}", "properties: {size: 2}");
    project
        .ok(&command(&second))
        .gives("a=applied b=applied c=applied")
        .says("the properties changed");
    project.run(&command("nowhere")).exits(2).says("cannot read the project at `nowhere`");
}

#[test]
fn a_disabled_stage_is_skipped_with_its_dependents_and_can_still_be_destroyed() {
    let mut project = three_stages();
    project.edit("environment.yaml", "{}", "features: [{key: ON, store: environment, value: ON}]");
    tune(&project, "{step: a, enabled: '${feature:ON}'}");
    let ran = project.env("ON", "no").ok("deploy --yes").gives("a=skipped b=skipped c=applied");
    assert_eq!(ran.stage("b")["reason"], "`a` is disabled");
    project.env("ON", "yes").ok("deploy --yes").gives("a=applied b=applied c=applied");
    assert_eq!(
        project.env("ON", "no").ok("destroy --force").stage("a")["reason"],
        "it has nothing to run"
    );
}

#[test]
fn on_failure_continue_lets_dependents_run_and_the_run_still_fails() {
    let project = three_stages();
    tune(&project, "{step: a, on_failure: continue}");
    project
        .write("a/run.sh", "exit 1")
        .run("--json deploy --yes")
        .exits(1)
        .gives("a=failed b=applied c=applied");
}

#[test]
fn a_scope_chooses_stages() {
    let project = three_stages();
    project.edit(
        "workspace.yaml",
        "{name: c, provisioner: c,",
        "{name: c, scope: apps, provisioner: c,",
    );
    project.ok("deploy --yes --scope apps").gives("c=applied");
    project.run("deploy --yes --scope aps").exits(2).says("did you mean `apps`?");
}

#[test]
fn a_failed_health_check_fails_the_stage() {
    let (project, server) = (three_stages(), HttpBackend::start());
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    project.write("a/value", listener.local_addr().unwrap().port().to_string());
    let port = "{name: port, type: tcp, host: 127.0.0.1, port: '${output:a.value}', timeout: 1}";
    let page = format!(
        "{{name: page, type: http, url: '{}', expect_status: 404, timeout: 1}}",
        server.url
    );
    tune(&project, &format!("{{step: a, health_checks: [{port}, {page}]}}"));
    project.ok("deploy --yes").says("`port` is healthy").says("`page` is healthy");

    project.edit("deployment.yaml", "404", "200");
    project
        .run("--json deploy --yes")
        .exits(1)
        .gives("a=failed b=skipped c=applied")
        .says("it answered 404");
    project.run("--json deploy --yes --resume").exits(1).gives("a=failed b=skipped c=skipped");
}

#[test]
fn hooks_run_around_the_run_each_stage_and_each_apply() {
    let project = three_stages();
    let phases =
        ["run_before", "stage_before", "apply_before", "apply_after", "stage_after", "run_after"];
    let hooks: String = phases
        .iter()
        .map(|phase| format!("deploy_{phase}: {{scripts: [hooks/say.sh]}}, "))
        .collect();
    project.edit("deployment.yaml", "lifecycle: {", &format!("lifecycle: {{{hooks}"));
    project.write("hooks/say.sh", "echo hook ${STRATA_PHASE#deploy_} $STAGE_NAME ${value-none}");
    project.ok("plan").never_says("hook ");

    let log = project.ok("deploy --yes --stage a").log("log.txt");
    let said: Vec<_> = log.lines().filter_map(|line| Some(line.split_once("] hook ")?.1)).collect();
    let expected = [
        "run_before run none",
        "stage_before a none",
        "apply_before a none",
        "apply_after a 1",
        "stage_after a 1",
        "run_after run 1",
    ];
    assert_eq!(said, expected);

    project.write("hooks/say.sh", "[ $STRATA_PHASE != deploy_apply_before ]");
    assert!(
        !project
            .run("--json deploy --yes --stage c")
            .exits(1)
            .gives("c=failed")
            .starts()
            .contains("run.sh")
    );
    project
        .write("hooks/say.sh", "exit 1")
        .run("--json deploy --yes --stage c")
        .exits(1)
        .gives("c=skipped run.hooks=failed");
    std::fs::remove_file(project.root.join("hooks/say.sh")).unwrap();
    project.run("deploy --yes").exits(3).says("`hooks/say.sh` does not exist");
}
