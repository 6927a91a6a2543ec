//! Values reach a container as they are, and secrets reach nothing else.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use super::{IMAGE, Lab, in_both_modes};
use crate::support::{CANARY, PLAIN_MARKER};

in_both_modes!(
    awkward_values_arrive_byte_for_byte,
    what_an_environment_cannot_carry_is_refused_by_name,
    the_canary_reaches_a_container_and_nothing_else,
);

const AWKWARD: [&str; 14] = [
    " two  spaces ",
    "it's \"a\" $b #c \\",
    "$x",
    "${x} $${y}",
    "{{ 7*7 }}",
    "{{{.Task.Slot}}",
    "a # b",
    "line one\nline two\n",
    "é🙂",
    "007",
    "no",
    "1.10",
    "tab\there\r",
    "",
];

/// Has the service `app` take each value as `VARIABLE_n`, `SECRET_n` and `OUTPUT_n`.
fn feed(lab: &mut Lab, values: &[[&str; 3]]) {
    let (mut variables, mut secrets, mut entries) = (String::new(), String::new(), String::new());
    let mut outputs = serde_json::Map::new();
    for (n, [variable, secret, output]) in values.iter().enumerate() {
        let mut dot_env = String::new();
        for (name, value) in [(format!("V{n}"), variable), (format!("S{n}"), secret)] {
            // Too much for the environment of the run itself.
            match value.len() > 100_000 {
                true => dot_env += &format!("{name}={value}\n"),
                false => _ = lab.project.env(&name, value),
            }
        }
        lab.project.write(".env", dot_env);
        outputs.insert(format!("o{n}"), (*output).into());
        variables += &format!("{{key: V{n}, store: environment, value: V{n}}},");
        secrets += &format!("{{key: S{n}, store: environment, value: S{n}}},");
        entries += &format!(
            "{{key: VARIABLE_{n}, value: '${{var:V{n}}}'}}, {{key: SECRET_{n}, value: '${{secret:S{n}}}'}}, \
             {{key: OUTPUT_{n}, value: '${{output:first.o{n}}}'}},"
        );
    }
    lab.environment(&format!("variables: [{variables}], secrets: [{secrets}]"));
    lab.generated(&format!("environment: [{entries}]"));
    let project = &lab.project;
    project.write("outputs.json", serde_json::Value::Object(outputs).to_string());
    project.write("outputs.sh", r#"cp outputs.json "$OUTPUT_PATH""#);
    project.edit(
        "deployment.yaml",
        "workspace:",
        "lifecycle: {deploy_output: {scripts: [outputs.sh]}}, workspace:",
    );
    project.edit(
        "workspace.yaml",
        "provisioners: [",
        "provisioners: [{name: first, tool: script}, ",
    );
    project.edit(
        "workspace.yaml",
        "provisioner: web}",
        "provisioner: web, depends_on: [first]}, {name: first, provisioner: first}",
    );
}

fn awkward_values_arrive_byte_for_byte(mut lab: Lab) {
    // A plain value that equals a secret would become one too.
    let secrets = AWKWARD.map(|it| format!("{it}§{it}"));
    let rows: Vec<_> =
        AWKWARD.iter().zip(&secrets).map(|(it, secret)| [*it, secret, *it]).collect();
    feed(&mut lab, &rows);
    assert_eq!(lab.project.ok("plan").stage("web")["status"], "deferred");
    lab.deploy("applied");
    let check = |lab: &Lab, kinds: &[&str]| {
        let environment = lab.inside("app", "cat /proc/1/environ");
        for (n, row) in rows.iter().enumerate() {
            for (kind, value) in kinds.iter().zip(row) {
                let entry = format!("{kind}_{n}={value}");
                assert!(
                    environment.split('\0').any(|it| it == entry),
                    "{entry:?} in {environment:?}"
                );
            }
        }
    };
    check(&lab, &["VARIABLE", "SECRET", "OUTPUT"]);
    lab.deploy("unchanged");

    let entries: String =
        (0..rows.len()).map(|n| format!("'V_{n}=${{V{n}}}', S_{n}=$S{n}, ")).collect();
    lab.written(&format!("services: {{app: {{IDLE, environment: [{entries}]}}}}"))
        .deploy("applied");
    check(&lab, &["V", "S"]);
}

fn what_an_environment_cannot_carry_is_refused_by_name(lab: Lab) {
    let large = "0123456789".repeat(20_000);
    for (row, key) in [
        ([&large, "secret", "o"], "VARIABLE_0"),
        (["v", &large, "o"], "SECRET_0"),
        (["v", "secret", &large], "OUTPUT_0"),
        (["v", "secret", "a\0b"], "OUTPUT_0"),
    ] {
        let mut lab = Lab::new(lab.mode);
        feed(&mut lab, &[row]);
        lab.project
            .run("deploy --yes")
            .exits(1)
            .says(&format!("`{key}` of `{}/app` is over", lab.name));
    }
}

/// A stand-in for timing: the real client, held up once the deployer has read what is running.
const SLOW_DOCKER: &str = r#"#!/bin/sh
if [ -e inspected ]; then touch ready; until [ -e go ]; do sleep 0.02; done; fi
if [ "$2" = inspect ]; then touch inspected; fi
exec docker "$@"
"#;

fn the_canary_reaches_a_container_and_nothing_else(mut lab: Lab) {
    lab.environment("secrets: [{key: TOKEN, store: environment, value: TOKEN}]");
    lab.written(&format!(
        "services: {{app: {{IDLE, environment: {{DSN: 'db://$TOKEN', PLAIN: {PLAIN_MARKER}}}}}}}"
    ));
    let project = lab.project.env("TOKEN", CANARY);
    project
        .write("cofferdam.yaml", "tools: {docker: ./slow-docker}")
        .write("slow-docker", SLOW_DOCKER);
    fs::set_permissions(project.root.join("slow-docker"), Permissions::from_mode(0o755)).unwrap();
    let project = &lab.project;
    let stage_folder = format!(".cofferdam/build/{}/web", lab.name);
    let running = project.start("-v --json deploy --yes");
    project.wait_for(&format!("{stage_folder}/ready"));
    running.hides_canary();
    project.write(&format!("{stage_folder}/go"), "");
    running.finish().exits(0).hides_canary();
    assert_eq!(lab.received("app", "DSN").unwrap(), format!("db://{CANARY}"));
    for command in [
        "build",
        "step web setup",
        "step web check",
        "plan",
        "step web show_plan",
        "output",
        "plan --destroy",
    ] {
        project.run(&format!("-v --json {command}")).exits(0).hides_canary();
    }

    // Docker quotes the value: as it checks the file, and as a container fails to start.
    let failing = [
        format!("image: '{IMAGE}', ports: ['${{secret:TOKEN}}']"),
        format!("image: '{IMAGE}', restart: 'no', command: ['${{secret:TOKEN}}']"),
    ];
    for keys in failing {
        lab.module(&format!("services: [{{name: bad, {keys}}}]"));
        project.run("-v --json deploy --yes").exits(1).hides_canary();
        project.has_canary_only_in(&[]);
    }
    project.run("-v --json destroy --force").exits(0).hides_canary();
    project.has_canary_only_in(&[]);
}
