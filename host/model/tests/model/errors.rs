//! The messages for faulty documents. One run reports them all, and none is a mere consequence.

use insta::assert_snapshot;

use crate::fixture::{Fixture, ONE_STEP, annotated, document};

#[test]
fn misspelt_keys_are_shown_in_their_lines() {
    let workspace = "provisoners: [{name: tf, tool: terraform, source: {source_pth: tf}}]
execution:
  - name: infra
    provisioner: tf
    colour: é";
    assert_snapshot!(Fixture::with_workspace(workspace).rendered_errors());
}

#[test]
fn wrong_shapes() {
    let workspace = "provisioners: [{name: tf, provisioner: terraform}]
execution: [{name: infra, provisioner: tf}, {name: infra, provisioner: tf}, {provisioner: tf}]
resources: [{name: a, count: 0, enabled: no, managed_by: provisioner}, {name: b}]
namespaces: front
properties: [a]";
    let site = document(
        2,
        "deployment",
        "site",
        "workspace: main\nstages: [{step: infar, timeouts: {apply: 5m}}]",
    );
    let fixture = Fixture::with_workspace(workspace)
        .file("site.yaml", annotated(&site, "cofferdam/paralel: true"));
    assert_snapshot!(fixture.errors());
}

#[test]
fn faulty_values_and_tokens() {
    let shapes = "variables:
- {key: A, store: constnt, value: 1}
- {key: B, store: constant, value: x, type: number}
- {key: B, store: constant, value: 2}
- {key: C, store: constant, value: '${secret:S}'}
- {key: D, store: environment, value: $D}
- {key: E, value: 1}
custom: {a: '${HOME}', b: '${vars:A}', c: '${output:ip}', d: '${var:A', e: '${value:workspace.main.meta.nam}'}";
    let names = "variables: [{key: SIZE, store: constant, value: '${output:infar.size}'}]
properties: {a: '${var:SIZ}', b: '${secret:SIZE}', c: '${feature:BETA}'}";
    assert_snapshot!(
        [shapes, names].map(|spec| Fixture::with_environments(&[spec]).errors()).concat()
    );
}

#[test]
fn references_that_lead_nowhere() {
    let environments = "environments: [prd.yaml, ../up.yaml, /etc/e.yaml, '@repo/e.yaml', main.yaml, new.yaml, '@far/e.yaml']";
    let v1 = Fixture::with_v1(
        "{}",
        &format!("{environments}\ntenant: acme\nstages: [{{name: a, type: script, secrets: [S]}}]"),
    )
    .v1("environment", "prod", "{}")
    .v2("environment", "new", "{}")
    .file(
        ".strata/solution.json",
        r#"{"spec": {"repositories": [{"name": "far", "type": "local", "url": "../far"}]}}"#,
    );
    let with_site = |spec| Fixture::with_workspace(ONE_STEP).v2("deployment", "site", spec);
    let circular = with_site("extends: base").v2("deployment", "base", "extends: site");
    let fixtures = [v1, with_site("workspace: mian"), with_site("{}"), circular];
    assert_snapshot!(fixtures.map(|fixture| fixture.errors()).concat());
}

#[test]
fn what_would_guard_or_change_a_deploy_is_refused() {
    let site = "environments: [e.yaml]
gates: [{name: review}]
locking: {enabled: true}
stages:
- {name: a, type: script, on_failure: rollback}
- {name: b, type: script, enabled: true, on_failure: stop, health_checks: [], scope: infra}
lifecycle: {deploy_plan_after: {scripts: [a.sh]}, deploy_aply: {scripts: [a.sh]}, other: {scripts: []}}";
    let v1 = Fixture::with_v1("lifecycle: {deploy_apply: {scripts: [a.sh]}}", site).v1(
        "environment",
        "e",
        "secrets: [{key: S, store: azure-keyvault, value: a/b}]",
    );
    let workspace = "provisioners:
- {name: run, tool: script, source: {remote: lib, source_path: x}, script: {file: a.sh, args: ['${secret:S}']}}
execution: [{name: a, provisioner: run}]";
    let v2 = Fixture::with_environments(&["secrets: [{key: S, store: environment, value: S}]"])
        .v2("workspace", "main", workspace)
        .v2(
            "solution",
            "strata",
            "remotes: [{name: lib, type: oci, url: 'oci://registry.example/lib', reference: v1}]",
        );
    assert_snapshot!(v1.errors() + &v2.errors());
}

#[test]
fn what_no_stage_uses_is_a_warning() {
    let workspace =
        "provisioners: [{name: idle, provisioner: terraform, source: {source_path: ../x}}]
topology: [{name: web, type: single, provisioner: gone}]
namespaces: [{name: front, file: front.yaml}]";
    let site = "properties: {a: 1}\nenvironments: [e.yaml]\nconfigurations: [{name: c, file: c/c.yaml}]\n\
                stages: [{name: a, type: script}]";
    let fixture = Fixture::with_v1(workspace, site)
        .v1(
            "environment",
            "e",
            "overrides: {resources: [{resource: box}], modules: [{module: db}]}",
        )
        .v1("namespace", "front", "modules: [{name: web, file: web.yaml}]")
        .v1(
            "module",
            "web",
            "type: compose\nservices: [{name: app, environment: [{key: A, secret: A}]}]",
        );
    assert_snapshot!(fixture.warnings());
}
