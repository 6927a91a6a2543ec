//! A v2 project in one file, as its deployers get it.

use insta::assert_snapshot;

use crate::fixture::{Fixture, document, json, tokens};

const WORKSPACE: &str = "providers: [lab, {slot: main}]
resources: [{name: box, resource: vm, configuration: {size: {cpu: 2}}, subnet: {network: n, subnet: s}}]
namespaces: [front, back]
provisioners:
- {name: run, tool: script, source: {remote: lib, source_path: hooks}, script: {file: a.sh, args: ['${var:SIZE}']}}
execution:
- {name: second, provisioner: run, depends_on: [first]}
- {name: first, provisioner: run, resources: [box]}";

const MODULE: &str = "type: helm
source: {chart_name: api, remote: charts}
endpoints: [{name: web}]
configuration: {a: 1, b: 1}
services: [{name: app, environment: [{key: IP, value: '${output:first.ip}'}]}]";

const SOLUTION: &str = "remotes:
- {name: lib, type: local, url: ./lib}
- {name: charts, type: helm, url: 'https://charts.example'}
- {name: unused, type: git, url: 'https://git.example/x', reference: main}";

#[test]
fn inputs() {
    let documents = [
        ("solution", "all", SOLUTION),
        (
            "deployment",
            "site",
            "{workspace: main, tenant: acme, environments: [e], providers: [{slot: main, provider: alpha}]}",
        ),
        ("workspace", "main", WORKSPACE),
        ("tenant", "acme", "{display_name: Acme, geographies: [eu]}"),
        ("environment", "e", "variables: [{key: SIZE, store: constant, value: 3}]"),
        ("provider", "lab", "{type: local, region: here}"),
        ("provider", "alpha", "properties: {type: local, region: there}"),
        (
            "resource",
            "vm",
            "{provider_type: local, resource_type: vm, configuration: {size: {disk: 1}, os: any}}",
        ),
        (
            "namespace",
            "front",
            "modules: [{name: one, module: api, configuration: {b: 2}}, {name: two, module: gone, enabled: false}]",
        ),
        ("namespace", "back", "{}"),
        ("module", "api", MODULE),
    ];
    let text = documents.map(|(kind, name, spec)| document(2, kind, name, spec)).join("---\n");
    let deployment = Fixture::new().file("strata.yaml", text).load();
    assert_eq!(deployment.warnings, []);
    assert_eq!(json(&deployment.stages[0].description, "/namespaces"), "[]");
    let stage = &deployment.stages[1];
    assert_snapshot!(
        [&stage.description, &stage.platform]
            .map(|node| node.as_written().to_json_pretty())
            .concat()
    );
}

#[test]
fn text_is_searched_for_tokens_only_once() {
    let deployment =
        Fixture::with_environments(&["variables: [{key: A, store: constant, value: 1}]
custom: {escaped: '$${var:A}'}
properties:
  copied: '${value:environment.e0.spec.custom.escaped}'
  joined: '${value:workspace.main.meta.name}-${var:A}-$${x}-$5'"])
        .load();
    assert_eq!(
        json(&deployment.properties, ""),
        r#"{"copied":"${var:A}","joined":"main-${var:A}-${x}-$5"}"#
    );
    assert_eq!(tokens(&deployment.properties), ["${var:A}"]);
    assert!(tokens(&deployment.custom).is_empty());
}
