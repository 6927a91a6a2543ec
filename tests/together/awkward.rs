//! One table of values, each as a variable, a secret and an upstream output, through every deployer.

use serde_json::{Value as Json, json};

use super::{cluster_secret, container_environment, with_servers};
use crate::support::{Documents, Project};

const AWKWARD: [&str; 11] = [
    " two  words ",
    "it's \"quoted\"",
    "$x",
    "${x}",
    "{{ 7*7 }}",
    "a #b",
    "two\nlines",
    "🙂",
    "007",
    "no",
    "1.10",
];

/// By name: `v0`, `s0` and `o0` hold the first value, and so on.
type Values = serde_json::Map<String, Json>;

fn named(values: &[&str], kinds: &str) -> Values {
    let of_kind = |kind| {
        values
            .iter()
            .enumerate()
            .map(move |(index, value)| (format!("{kind}{index}"), json!(value)))
    };
    kinds.chars().flat_map(of_kind).collect()
}

fn token(name: &str) -> String {
    match name.as_bytes()[0] {
        b'v' => format!("${{var:{name}}}"),
        b's' => format!("${{secret:{name}}}"),
        _ => format!("${{output:first.{name}}}"),
    }
}

fn write_documents(project: &Project, values: &[&str], names: &[&String]) {
    let declared = |kind| -> Json {
        let constant = |(key, value): (String, Json)| json!({"key": key, "store": "constant", "value": value.as_str().unwrap().replace("${", "$${")});
        named(values, kind).into_iter().map(constant).collect()
    };
    Documents::default()
        .terraform("first", "")
        .terraform("terraform", "first")
        .stage("ansible", "first", "tool: ansible, source: {source_path: ansible}")
        .stage("helm", "first", "tool: helm")
        .stage("compose", "first", "tool: compose")
        .script("script", "first")
        .environment(&format!("variables: {}", declared("v")))
        .environment(&format!("secrets: {}", declared("s")))
        .write(project);
    project.edit("workspace.yaml", "  provisioners:", "  namespaces: [awkward]\n  provisioners:");

    let entries: Json =
        names.iter().map(|name| json!({"key": name, "value": token(name)})).collect();
    let idle =
        json!({"stop_grace_period": "0s", "deploy": {"update_config": {"monitor": "100ms"}}});
    let container = json!({"name": "box", "image": "127.0.0.1:5000/busybox:lab", "command": ["sleep", "3600"], "environment": entries, "configuration": idle});
    let documents = [
        (
            "namespace",
            "awkward",
            json!({"modules": [{"name": "box", "module": "box"}, {"name": "chart", "module": "chart"}]}),
        ),
        ("module", "box", json!({"type": "compose", "services": [container]})),
        (
            "module",
            "chart",
            json!({"type": "helm", "source": {"source_path": "chart"}, "services": [{"name": "chart", "environment": entries}]}),
        ),
    ];
    let documents = documents.map(|(kind, name, spec)| format!("apiVersion: strata.huybrechts.xyz/v2\nkind: {kind}\nmeta: {{name: {name}}}\nspec: {spec}\n"));
    project.write("modules.yaml", documents.join("---\n"));
}

/// Each tool writes down what it received.
fn write_sources(project: &Project, values: &[&str], names: &[&String]) {
    let each = |piece: fn(&str) -> String| names.iter().map(|name| piece(name)).collect::<String>();
    let outputs = named(values, "o");
    let first: String = outputs
        .keys()
        .map(|it| format!("output \"{it}\" {{ value = jsondecode(file(\"values.json\")).{it} }}\n"))
        .collect();
    project
        .write("first/main.tf", first)
        .write("first/values.json", Json::Object(outputs).to_string());

    let (variables, members) =
        (each(|it| format!("variable \"{it}\" {{}}\n")), each(|it| format!("{it} = var.{it}, ")));
    project.write(
        "terraform/main.tf",
        format!("{variables}output \"all\" {{ value = {{ {members} }} }}"),
    );

    let task = format!(
        "copy: {{dest: received, content: \"{{{{ dict({}) | to_json }}}}\"}}",
        each(|it| format!("{it}={it}, "))
    );
    project.write(
        "ansible/site.yml",
        format!("- {{hosts: localhost, gather_facts: false, tasks: [{{{task}}}]}}"),
    );

    project.write("chart/Chart.yaml", "apiVersion: v2\nname: chart\nversion: 1.0.0\n");
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: received}\ndata: {all: {{ toJson .Values.chart.env | b64enc }} }\n";
    project.write("chart/templates/secret.yaml", secret);

    project.write(
        "scripts/script.sh",
        each(|it| format!("printf %s \"${it}\" > \"$BUILD_PATH/{it}\"\n")),
    );
}

fn feed(project: &Project, values: &[&str]) -> Values {
    let expected = named(values, "vso");
    let names: Vec<_> = expected.keys().collect();
    write_documents(project, values, &names);
    write_sources(project, values, &names);
    expected
}

fn assert_arrived_in_files(project: &Project, expected: &Values) {
    let received = [
        ("terraform", project.run("output terraform.all --reveal").stdout),
        ("ansible", project.read(".cofferdam/build/app/ansible/ansible/received")),
        ("helm", cluster_secret(project, "awkward", "received", "all")),
    ];
    for (deployer, json) in received {
        assert!(
            serde_json::from_str::<Values>(&json).unwrap() == *expected,
            "{deployer}: {json:.2000}"
        );
    }
}

pub fn arrive_through_every_deployer() {
    let project = with_servers(Project::new());
    let expected = feed(&project, &AWKWARD);
    project.ok("deploy --yes");
    assert_arrived_in_files(&project, &expected);
    let environment = container_environment(&project, "awkward_box");
    for (name, value) in expected.iter().map(|(name, value)| (name, value.as_str().unwrap())) {
        assert_eq!(project.read(&format!(".cofferdam/build/app/script/{name}")), value);
        assert!(environment.contains(&format!("{name}={value}")), "{name}: {environment:?}");
    }
    project.ok("destroy --force --stage compose");

    // No environment can hold this.
    let expected = feed(&project, &[&"0123456789".repeat(20_000)]);
    project.ok("deploy --yes --stage first --stage terraform --stage ansible --stage helm");
    assert_arrived_in_files(&project, &expected);
    for stage in ["script", "compose"] {
        let refusal = project.run(&format!("--json deploy --yes --stage {stage}")).stage(stage)["error"]["message"].to_string();
        assert!(refusal.contains("`v0`") && refusal.contains("128 KiB"), "{refusal}");
    }
}
