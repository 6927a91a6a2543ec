//! From a checkout to a service that answers.

use std::fs;

use serde_json::json;

use super::machine::Machine;
use super::{add_dependency, publish, scaffolded, toolchain};
use crate::support::{CANARY, Project};

pub const OVER_SSH: &str = "{kind: ssh, options: {host: 127.0.0.1, port: 2222, user: root}}";

fn sha256(project: &Project, text: &str) -> String {
    let mut shell = project.program("sh");
    let output = shell.args(["-c", "printf %s \"$T\" | sha256sum"]).env("T", text).output();
    String::from_utf8_lossy(&output.unwrap().stdout[..64]).into_owned()
}

#[test]
fn the_sample_answers_with_its_configuration_and_secret_and_then_changes_nothing() {
    let mut project = scaffolded();
    project.env("sample_token", CANARY);
    add_dependency(&project);
    let written = format!("\u{feff}{}  # the end", project.read("app.yaml").replace('\n', "\r\n"));
    project.write("app.yaml", &written);
    let machine = Machine::start(&project);

    machine.run("app build sample").exits(0).gives("build=applied");
    machine.run("plan").exits(0).gives("verify=planned install=planned");
    machine
        .run("app install sample")
        .exits(0)
        .gives("verify=unchanged install=applied")
        .hides_canary();
    let config = json!({"greeting": "hello from sample", "port": 8080, "token": "${sample_token}"});
    assert_eq!(
        machine.get(8080),
        json!({"config": config, "token_sha256": sha256(&project, CANARY)})
    );
    assert_eq!(machine.shell("stat -c '%U %a' /etc/sample.env"), "root 600");
    machine.shell("/opt/sample/app/bin/python -c 'import helper'");

    let again = machine.run("app install sample").exits(0);
    again.gives("verify=unchanged install=unchanged").says("changed=0");

    project.edit("apps/sample/config.yml", "hello", "goodbye");
    machine.run("app install sample --verify-idempotent").exits(0);
    assert_eq!(machine.get(8080)["config"]["greeting"], "goodbye from sample");
    project.has_canary_only_in(&[]);

    let recorded = project.read("app.yaml");
    let is_state = |line: &&str| {
        ["    state:", "      built: {", "      installed: {"].iter().any(|it| line.starts_with(it))
    };
    let (state, rest): (Vec<_>, Vec<_>) = recorded.split_inclusive("\r\n").partition(is_state);
    assert_eq!((state.len(), rest.concat()), (3, written));
    let state = &project.ok("app list").json()["applications"][0]["state"];
    assert_eq!(state["installed"]["wheel"], "sample-0.1.0-py3-none-any.whl");
}

#[test]
fn a_second_application_needs_only_its_folder_and_its_entry() {
    let mut project = scaffolded();
    project.env("notes_key", "a-key-of-notes");
    publish(&project, "notes");
    let entry = format!(
        "  notes:\n    target: {OVER_SSH}\n    source: {{kind: package, package: notes==0.1.0}}
    config: {{files: [apps/notes/config.yml], vars: {{app_port: 9000, app_note: '${{var:x}} $${{y'}}}}
    secrets: [notes_key]\n"
    );
    project
        .write("app.yaml", project.read("app.yaml") + &entry)
        .write("apps/notes/config.yml", "{port: '{{ app_port }}', token: '${notes_key}'}")
        .write("apps/notes/tasks/main.yml", "- copy: {content: '{{ app_note }}', dest: /opt/note}")
        .write(
            "apps/notes/meta/main.yml",
            project.read("apps/sample/meta/main.yml").replace("sample", "notes"),
        );
    let machine = Machine::start(&project);

    machine.run("app install notes").exits(0).gives("install=applied");
    assert_eq!(machine.get(9000)["token_sha256"], sha256(&project, "a-key-of-notes"));
    assert_eq!(machine.shell("cat /opt/note"), "${var:x} $${y");
}

#[test]
fn the_values_of_extra_vars_reach_the_role_and_no_file_or_argv() {
    let project = toolchain(
        OVER_SSH,
        "debug: {msg: '{{ token }} {{ a }} {{ b }} {{ c.d }}'}
         copy: {content: '{{ token }}|{{ a }}|{{ b }}|{{ c.d }}', dest: /opt/given}
         shell: 'touch $NODE/ready; until [ -e $NODE/go ]; do sleep 0.02; done'",
    );
    let machine = Machine::start(&project);
    // Made here, so that no other test's arguments can hold it.
    let core = format!("canary{}x", std::process::id());
    let given = [
        format!("token={core}1"),
        format!("-vea='{core}2 two'"),
        format!("--extra-v=b={core}3"),
        format!("{{c: {{d: \"{core}4\\\"\"}}}}"),
    ];
    let running = machine.start_with(&[
        "app",
        "install",
        "box",
        "--",
        "-vvv",
        "-e",
        &given[0],
        &given[1],
        &given[2],
        "--extra-vars",
        &given[3],
    ]);
    project.wait_for("../machine/ready");
    let holds = |path: &std::path::Path| {
        String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).contains(&core)
    };
    let processes = fs::read_dir("/proc").unwrap().flatten();
    let holders: Vec<_> =
        processes.filter(|it| holds(&it.path().join("cmdline"))).map(|it| it.file_name()).collect();
    let ours = running.child.id().to_string();
    project.write("../machine/go", "");
    running.finish().exits(0).says("SSH: EXEC").never_says(&core);

    assert_eq!(holders, [ours.as_str()]);
    assert_eq!(machine.shell("cat /opt/given"), format!("{core}1|{core}2 two|{core}3|{core}4\""));
    for file in walkdir::WalkDir::new(&project.outside).into_iter().flatten() {
        assert!(!(file.file_type().is_file() && holds(file.path())), "{file:?}");
    }
}

#[test]
fn a_rehearsal_is_not_recorded_and_a_restless_install_is_as_failed() {
    let project = toolchain(
        OVER_SSH,
        "name: steady, file: {path: /opt/x, state: directory}\nname: restless, command: 'true'",
    );
    project.write("apps/box/meta/main.yml", "dependencies: [machine_size]");
    let (machine, before) = (Machine::start(&project), project.read("app.yaml"));

    machine.run("app install box -- --check").exits(0).gives("install=skipped");
    machine.shell("test ! -e /opt/x");
    assert_eq!(project.read("app.yaml"), before);
    let ran = machine.run("app install box --verify-idempotent").exits(1);
    ran.says("a second run still changed `127.0.0.1: box : restless`\n");
    assert_eq!(project.ok("app list").json()["applications"][1]["state"]["installed"]["failed"], 1);

    project.edit("app.yaml", "defaults:", "defaults:\n  cores: 4096");
    machine.run("app install box").exits(1).says("the machine has only");
}

#[test]
fn mistakes_exit_3_before_any_build_or_connection() {
    let project = scaffolded();
    let machine = Machine::start(&project);
    let written = project.read("app.yaml");
    for (from, to, message, line) in [
        ("kind: ssh", "kind: vm", "there is no deployer for the target `vm`", 9),
        ("user: root", "usr: root", "unknown key `usr`", 13),
        ("repo: sample", "repo: sample\n      package: x", "unknown key `package`", 17),
    ] {
        project.write("app.yaml", written.replace(from, to));
        for command in ["app build sample", "app install sample"] {
            machine.run(command).exits(3).says(message).says(&format!("app.yaml:{line}:"));
        }
    }
    project.write("app.yaml", written.replace("[sample_token]", "[sample_token, other]"));
    let ran = machine.run("app install sample").exits(3);
    ran.says("`sample_token`").says("`other`").says("app.yaml:21:");

    project.write(".env", "sample_token=long-enough\nother=as-well\n");
    machine.run("app install sample").exits(3).says("nothing is built").says("app.yaml:16:");
    assert!(!machine.was_reached() && !project.exists("apps/sample/files/BUILDINFO"));
}
