//! What a playbook is given, and that it arrives as it was written.

use serde_json::{Value as Json, json};

use super::{MIRROR, lab, local, site};
use crate::support::{Documents, Project};

/// Has the stage `up` give these outputs.
fn after_outputs(configuration: &str) -> Documents {
    site(Documents::default().script("up", ""), "up", configuration)
        .deployment("lifecycle: {deploy_output: {scripts: [scripts/outputs.sh]}}")
}

fn give_outputs(project: &Project, outputs: &Json) {
    project
        .write("scripts/up.sh", "")
        .write("scripts/outputs.json", outputs.to_string())
        .write("scripts/outputs.sh", r#"cat scripts/outputs.json > "$OUTPUT_PATH""#);
}

/// A task that writes an expression's value to `received`, as JSON.
fn report(expression: &str) -> String {
    format!("copy: {{content: \"{{{{ {expression} | to_json }}}}\", dest: received}}")
}

fn received(project: &Project) -> Json {
    serde_json::from_str(&project.read(&format!("{MIRROR}/received"))).unwrap()
}

#[test]
fn awkward_values_arrive_byte_for_byte() {
    let large = "0123456789abcdef".repeat(12_800);
    let values = [
        " two  words ",
        "it's \"quoted\"",
        "$x",
        "${x}",
        "{{ 7*7 }}",
        "a{{b",
        "{% if",
        "{# #",
        "#",
        "two\nlines\n",
        "🙂",
        "007",
        "no",
        "1.10",
        "[1, 2]",
        "",
        &large,
    ];
    let named = |prefix: &'static str| {
        values.iter().enumerate().map(move |(index, value)| (format!("{prefix}{index}"), *value))
    };
    let declared = |prefix| -> Json {
        let constant = |(key, value): (String, &str)| json!({"key": key, "store": "constant", "value": value.replace("${", "$${")});
        named(prefix).map(constant).collect()
    };
    let documents = after_outputs("")
        .environment(&format!("variables: {}", declared("v")))
        .environment(&format!("secrets: {}", declared("s")));
    let names = ["v", "s", "o"].map(|prefix| named(prefix).map(|it| it.0).collect::<Vec<_>>());
    let project = local(documents, &report(&json!(names).to_string().replace('"', "")));
    give_outputs(&project, &named("o").collect());
    project.ok("deploy --yes");
    assert!(received(&project) == json!([values, values, values]));
}

#[test]
fn each_source_of_values_has_its_rank() {
    let documents = after_outputs("extra_vars: {a: 'extra {{ 7*7 }}', ansible_user: '${output:up.c}'}")
        .environment("variables: [{key: a, store: constant, value: variable}, {key: b, store: constant, value: variable}]")
        .environment("features: [{key: beta, store: constant, value: true}]")
        .environment("properties: {b: property, typed: [no, '12:30', 010, 9007199254740993, 1.10, null]}");
    let project = local(
        documents,
        &report("[a, b, c, d, beta, typed, ansible_user, ansible_port is defined]"),
    );
    give_outputs(&project, &json!({"b": "output", "c": "{{ 7*7 }}", "ansible_port": 1}));
    let local = format!("ansible_connection=local ansible_python_interpreter={}", lab("PYTHON"));
    project.write("site/hosts", format!("localhost {local} a=1 b=1 c=1 d=inventory"));
    project
        .ok("deploy --yes")
        .says("the upstream output `ansible_port` is left out")
        .says("the number `1.10` in `typed`");
    let typed = json!(["no", "12:30", "010", 9_007_199_254_740_993_u64, 1.1, null]);
    assert_eq!(
        received(&project),
        json!([
            "extra {{ 7*7 }}",
            "variable",
            "{{ 7*7 }}",
            "inventory",
            true,
            typed,
            "{{ 7*7 }}",
            false
        ])
    );
}

#[test]
fn a_secret_that_the_stage_lacks_is_an_error_and_never_a_default() {
    let documents = site(Documents::default(), "", "")
        .environment("secrets: [{key: token, store: constant, value: withheld-token}]")
        .deployment("stages: [{step: site, secrets: []}]");
    let project = local(documents, "debug: {msg: unrelated}");
    project.ok("deploy --yes");
    project.edit("site/site.yml", "unrelated", "\"{{ token | default('weak') }}\"");
    project.run("deploy --yes").exits(1).says("add `secrets: [token]` to the stage");
}

#[test]
fn build_writes_the_documents_while_outputs_are_pending() {
    let project = Project::copy_of("tests/cases/terraform-then-ansible");
    project.edit("box.yaml", "from-resource", "'{{ size }}'");
    project.ok("build deploy.yaml");
    let folder = project.root.join(".cofferdam/build/site_dev/config/ansible");
    let files = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let generated: std::collections::BTreeMap<_, _> = files
        .filter_map(|path| {
            let name = path.file_name()?.to_str()?.strip_prefix("strata_")?.to_owned();
            Some((name, serde_json::from_slice::<Json>(&std::fs::read(path).unwrap()).unwrap()))
        })
        .collect();
    insta::assert_snapshot!(serde_json::to_string_pretty(&generated).unwrap());
}
