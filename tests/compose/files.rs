//! The operator's own compose file, and the paths in it.

use super::{IMAGE, Lab, in_both_modes};
use crate::sources::changes::only_these_select_it;

in_both_modes!(relative_paths_and_values_work, an_edited_build_context_is_a_change);

const FILE: &str = r#"
x-base: &base {IDLE}
services:
  app:
    <<: *base
    env_file: [app.env, .env]
    environment:
      VERSION: 1.10
      FLAG: no
      BRACES: "{{ 7*7 }}"
      FILLED: $NAME ${BETA} ${ABSENT:-fallback} $$NAME
    read_only: ${BETA}
    labels: ["${NAME}.rule=a=b"]
    volumes: ["./my data:/data", "./extra.txt:/extra.txt"]
    configs: [{source: settings, target: /settings, mode: 0440}]
    secrets: [key]
configs:
  settings: {file: ../common/settings.txt}
secrets:
  key: {file: key.txt}
"#;

fn relative_paths_and_values_work(lab: Lab) {
    let project = &lab.project;
    lab.environment(
        "variables: [{key: NAME, store: constant, value: variable}], features: [\
         {key: NAME, store: constant, value: false}, {key: BETA, store: constant, value: true}]",
    );
    lab.written(&format!("\u{feff}{}", FILE.replace('\n', "\r\n")));
    lab.module(
        "compose_file: web/compose.yml, files: [{source: common/more.txt, target: extra.txt}]",
    );
    project
        .write("web/app.env", "QUOTED='it's \"a\" $b #c {{'\r\nHASH=$2a$08$xyz\r\nFLAG=loses\r\n");
    project.write("web/my data/seed", "").write("web/key.txt", "key $1\n");
    project.write("common/settings.txt", "one {{ $x }}\n").write("common/more.txt", "more\n");
    lab.deploy("applied");
    for (key, expected) in [
        ("VERSION", "1.10"),
        ("FLAG", "no"),
        ("BRACES", "{{ 7*7 }}"),
        ("FILLED", "variable true fallback $NAME"),
        ("QUOTED", "it's \"a\" $b #c {{"),
        ("HASH", "$2a$08$xyz"),
        ("NAME", "variable"),
    ] {
        assert_eq!(lab.received("app", key).as_deref(), Some(expected), "{key}");
    }
    let read = || lab.inside("app", "cat /settings /run/secrets/key /extra.txt");
    assert_eq!(read(), "one {{ $x }}\nkey $1\nmore\n");
    let settings = lab.docker(&["inspect", &lab.container("app")]);
    assert!(
        settings.contains(r#""variable.rule": "a=b""#)
            && settings.contains(r#""ReadonlyRootfs": true"#)
    );
    if lab.mode == "stack" {
        assert_eq!(lab.inside("app", "stat -c %a /settings"), "440\n");
    }

    lab.inside("app", "echo written > /data/seed");
    lab.deploy("unchanged");
    let before = lab.container("app");
    project.write("common/settings.txt", "two\n");
    assert_eq!(lab.plan(""), "update app");
    lab.deploy("applied");
    assert_eq!(read(), "two\nkey $1\nmore\n");
    assert_ne!(lab.container("app"), before);
    project.ok("destroy --force");
    assert_eq!(project.read("web/my data/seed"), "written\n");
}

fn an_edited_build_context_is_a_change(lab: Lab) {
    let project = &lab.project;
    lab.written(
        "x-keys: &keys {command: [sleep, '3600'], stop_grace_period: 0s, deploy: {update_config: {monitor: 100ms}}}\n\
         services: {app: {<<: *keys, build: ./my image}, whole: {<<: *keys, build: {context: ..}}}",
    );
    let recipe = format!("FROM {IMAGE}\nCOPY . /context\n");
    project.write("web/my image/Dockerfile", &recipe).write("web/my image/page", "one");
    project.write("Dockerfile", &recipe).write(".env", "UNUSED=secret\n");
    lab.deploy("applied");
    assert_eq!(lab.inside("app", "cat /context/page"), "one");
    let listed = lab.inside("whole", "ls -A /context");
    assert!(
        listed.contains("Dockerfile") && !listed.contains(".env") && !listed.contains(".cofferdam"),
        "{listed}"
    );
    lab.deploy("unchanged");
    project.write("web/my image/page", "two");
    project.ok("deploy --yes --changed").gives("web=applied");
    assert_eq!(lab.inside("app", "cat /context/page"), "two");
}

#[test]
fn only_what_docker_reads_selects_the_stage() {
    let lab = Lab::new("compose");
    lab.written("services: {app: {build: image, command: [sleep, '3600'], stop_grace_period: 0s}}");
    lab.project
        .write("web/image/Dockerfile", format!("FROM {IMAGE}\nCOPY page /page\n"))
        .write("web/image/page", "");
    only_these_select_it(&lab.project, &["web/image/page"], &["web/README.md"]);
}

#[test]
fn a_mount_of_what_an_earlier_stage_wrote_is_never_the_projects_old_copy() {
    let lab = Lab::new("compose");
    lab.written("services: {app: {IDLE, volumes: [../made/conf:/conf]}}");
    let project =
        lab.project.write("made/conf", "old").write("make/run.sh", "printf new >../made/conf");
    let maker = "{name: make, tool: script, source: {source_path: make}, script: {file: run.sh}}";
    project.edit("workspace.yaml", "provisioners: [", &format!("provisioners: [{maker}, "));
    project.edit(
        "workspace.yaml",
        "[{name: web, provisioner: web",
        "[{name: make, provisioner: make}, {name: web, depends_on: [make], provisioner: web",
    );
    project.run("deploy --yes").exits(1).says("an earlier stage wrote `made/conf`");

    project.write("cofferdam.yaml", "access: {make: {write: [made]}}").ok("deploy --yes");
    assert_eq!(lab.inside("app", "cat /conf"), "new");
}

#[test]
fn a_compose_secret_can_come_from_a_value() {
    let mut lab = Lab::new("compose");
    lab.environment("secrets: [{key: KEY, store: environment, value: KEY}]");
    lab.written("services: {app: {IDLE, secrets: [key]}}\nsecrets: {key: {environment: KEY}}");
    for key in ["first $key", "second $key"] {
        lab.project.env("KEY", key);
        lab.deploy("applied");
        assert_eq!(lab.inside("app", "cat /run/secrets/key"), key);
    }
}

#[test]
fn the_file_itself_can_use_swarms_templates() {
    let lab = Lab::new("stack");
    lab.environment("variables: [{key: V, store: constant, value: '{{.Task.Slot}}'}]");
    lab.written("services: {app: {IDLE, environment: {BOTH: '{{.Task.Slot}} $V'}}}")
        .deploy("applied");
    assert_eq!(lab.received("app", "BOTH").unwrap(), "1 {{.Task.Slot}}");
}

#[test]
fn faults_are_found_before_any_tool_starts() {
    let lab = Lab::new("stack");
    let bomb: String =
        (1..20).map(|n| format!("x-{n}: &a{n} [*a{0}, *a{0}, *a{0}]\n", n - 1)).collect();
    for (file, cause, place) in [
        ("services:\n  app:\n    image: a:${TAG}", "`TAG` is not set", "compose.yml:3"),
        ("services:\n  app: {image: '${TAG'}", "does not start `${KEY}`", "compose.yml:2"),
        ("services:\n  app: {}\n  app: {}", "`app` is here twice", "compose.yml:3"),
        ("services:\n  app: [", "invalid YAML", "compose.yml:"),
        ("include: [other.yml]", "cannot take in another", "compose.yml:1"),
        ("volumes: {}", "needs a map of `services`", "compose.yml:1"),
        (&format!("x-0: &a0 x\n{bomb}"), "more than 200000 values", "compose.yml:12"),
        ("services: {app: {env_file: none.env}}", "`none.env` does not exist", "relative to `web`"),
        ("services: {app: {volumes: ['~/x:/x']}}", "depends on who deploys", "an absolute"),
    ] {
        lab.written(file).project.run("validate").exits(3).says(cause).says(place);
    }
    let ran = lab.written("services: {app: {image: $TAG}}").project.run("--json deploy --yes");
    assert_eq!(ran.exits(3).says("`TAG` is not set").starts(), "");
}

#[test]
fn shows_no_secret_current_or_former() {
    let mut lab = Lab::new("compose");
    lab.environment(crate::support::ROTATED);
    lab.generated("environment: [{key: PASSWORD, value: '${secret:password}'}]");
    crate::support::hides_every_secret(&mut lab.project, 6, &[]);
}
