//! A v1 project with every kind of document, as its deployers get it.

use insta::assert_snapshot;

use crate::fixture::{Fixture, document, json, tokens};

const WORKSPACE: &str = "providers: [{name: cloud, file: '@lib/lab.yaml'}]
provisioners:
- name: tf
  provisioner: terraform
  source: {repository: lib, source_path: ./tf/, target_path: out}
  backend: {type: s3, configuration: {bucket: '${var:BUCKET}'}}
  output: {format: strata}
  properties: {a: {x: 1, y: 1}}
  configuration: {a: {y: 2}}
resources:
- {name: box, file: box.yaml, role: node, firewalls: [wall], configuration: {size: {cpu: 2}}}
- {name: spare, file: missing.yaml}
- {name: outside, managed_by: provisioner}
topology:
- name: web
  provider: cloud
  provisioner: tf
  type: single
  components: [{resource: box}, {resource: spare}]
  namespaces: [{namespace: front}]
  volumes: [{name: data}]
namespaces: [{name: front, file: front.yaml}]
firewalls: [{name: wall, file: wall.yaml}]
dns_zones: [{name: zones, file: zones.yaml}]
networks: [{name: nets, file: nets.yaml}]
properties: {who: workspace}";

const DEPLOYMENT: &str = "tenant: acme
environments: [prod.yaml]
configurations: [{name: rules, file: rules.yaml}]
stages: [{name: infra, topology: web, helm_namespaces: [front]}, {name: notify, type: script}]
lifecycle: {deploy_apply: {scripts: [a.sh, {file: '@lib/b.py', scope: deployment}]}}";

const ENVIRONMENT: &str = "variables: [{key: BUCKET, store: constant, value: state}]
secrets: [{key: PASS, store: environment, value: PASS}]
properties: {who: environment, shell: '${HOME} $${x} ${var:BUCKET} ${output:-x}', ip: '${output:infra.ip}'}
overrides:
  properties: {who: overrides}
  resources: [{resource: box, count: 3, configuration: {size: {ram: 8}}}, {resource: spare, enabled: false}]
  modules:
  - {module: api, namespace: front, chart_version: 1.10, services: [{name: app, image: new}]}
  - {module: api, chart_version: '1.0', configuration: {replicas: 2}}
  - {module: old, enabled: false}";

const MODULE: &str = "type: helm
source: {chart_name: api, chart_repository: 'oci://charts.example'}
configuration: {password: '${secret:PASS}'}
services:
- name: app
  image: old
  environment: [{key: A, value: 1}, {key: B, var: BUCKET}, {key: C, secret: PASS}]";

fn project() -> Fixture {
    let provider = "properties: {type: local, region: here, engine: kvm}";
    Fixture::with_v1(WORKSPACE, DEPLOYMENT)
        .file(".strata/solution.json", "{\n\t\"spec\": {\"repositories\": [{\"name\": \"lib\", \"type\": \"local\", \"url\": \"lib\"}]}\n}")
        .file("lib/lab.yaml", document(1, "provider", "lab", provider))
        .file("tenants/acme.yaml", document(1, "tenant", "acme", "{code: acme, name: Acme, zones: [eu]}"))
        .v1("environment", "prod", ENVIRONMENT)
        .v1("configuration", "rules", "providers: [{name: local, resources: [{name: vm, category: compute}]}]")
        .v1("resource", "box", "properties: {provider_type: local, resource_type: vm}\nconfiguration: {size: {disk: 1}}")
        .v1("namespace", "front", "modules: [{name: backend, file: api.yaml}, {name: old, file: missing.yaml}]")
        .v1("module", "api", MODULE)
        .v1("firewall", "wall", "allow: [{direction: in, proto: tcp, port: [80, 443]}]")
        .v1("dns", "zones", "zones: [{name: a.example, records: [{name: www, type: TXT, var: BUCKET}]}]")
        .v1("network", "nets", "networks: [{name: n, address_space: [{value: 10.0.0.0/8}], subnets: [{name: s, cidr: {var: BUCKET}}]}]")
}

#[test]
fn inputs() {
    let deployment = project().load();
    assert_eq!(deployment.warnings, []);
    let stage = &deployment.stages[0];
    assert_eq!(stage.source.as_deref(), Some("lib/tf"));
    assert_eq!(json(&stage.settings, ""), r#"{"a":{"x":1,"y":2}}"#);
    assert_snapshot!(
        [&stage.description, &stage.platform]
            .map(|node| node.as_written().to_json_pretty())
            .concat()
    );
}

#[test]
fn tokens_count_only_where_v1_has_them() {
    let deployment = project().load();
    assert_eq!(tokens(&deployment.properties), ["${output:infra.ip}"]);
    assert_eq!(
        json(&deployment.properties, "/shell"),
        r#""${HOME} $${x} ${var:BUCKET} ${output:-x}""#
    );
    assert_eq!(json(&deployment.properties, "/who"), r#""overrides""#);
    assert_eq!(tokens(&deployment.stages[0].description), ["${var:BUCKET}"]);
    assert_eq!(tokens(&deployment.stages[0].platform).len(), 5);
    assert!(deployment.stages.iter().all(|stage| stage.secrets.named.is_empty()
        && stage.secrets.beyond == cofferdam_model::Beyond::ThoseItsSourcesName));
}
