//! Order, the choice of provisioner, and which secrets a stage gets.

use cofferdam_model::{Deployment, Step};
use insta::assert_snapshot;

use crate::fixture::{Fixture, annotated, document, json};

const PROVISIONERS: &str = "provisioners:
- {name: machines, provisioner: terraform}
- {name: setup, provisioner: ansible}
- {name: patch, provisioner: ansible}
topology: [{name: web, provisioner: machines, type: single}, {name: early, provisioner: terraform, type: single}]";

fn order(deployment: &Deployment) -> String {
    deployment.stages.iter().map(|stage| format!("{}{:?} ", stage.name, stage.after)).collect()
}

#[test]
fn v1_stages_run_one_at_a_time_unless_annotated() {
    let stages = "stages: [{name: c, type: script, depends_on: b}, {name: a, type: script}, \
                  {name: b, type: script}, {name: d, type: script}]";
    let fixture = Fixture::with_v1("{}", stages);
    assert_eq!(order(&fixture.load()), "a[] b[0] c[1] d[2] ");
    let text = fs_err::read_to_string(fixture.root().join("site.yaml")).unwrap();
    let parallel = fixture.file("site.yaml", annotated(&text, "cofferdam/parallel: 'true'"));
    assert_eq!(order(&parallel.load()), "a[] b[] c[1] d[] ");
}

#[test]
fn a_provisioner_is_chosen_by_name_topology_or_type() {
    let stages = "stages:
- {name: named, provisioner: patch, topology: web}
- {name: by_topology, topology: web}
- {name: by_tool, topology: early}
- {name: by_type, type: terraform}
- {name: none, type: script, topology: web}";
    let stages = Fixture::with_v1(PROVISIONERS, stages).load().stages;
    let chosen: Vec<_> =
        stages.iter().map(|stage| format!("{}:{}", stage.access_key(), stage.deployer)).collect();
    assert_eq!(
        chosen,
        [
            "patch:ansible",
            "machines:terraform",
            "machines:terraform",
            "machines:terraform",
            "none:script"
        ]
    );
}

#[test]
fn an_unclear_provisioner_is_an_error() {
    let stages = "stages:
- {name: any}
- {name: several, type: ansible, topology: web}
- {name: misspelt, type: terrafrom}
- {name: at_odds, type: ansible, provisioner: machines}
- {name: unknown, provisioner: machine}
- {name: nowhere, topology: wbe}";
    assert_snapshot!(Fixture::with_v1(PROVISIONERS, stages).errors());
}

#[test]
fn faults_in_the_order_are_errors() {
    let cycle = "provisioners: [{name: tf, tool: terraform}]\nexecution:
- {name: last, provisioner: tf, depends_on: [a, frist]}
- {name: a, provisioner: tf, depends_on: [first, b]}
- {name: b, provisioner: tf, depends_on: [a]}
- {name: first, provisioner: tf}
- {name: ../up, provisioner: tf}";
    let unordered = "resources: [{name: box, managed_by: provisioner}]
topology: [{name: web, type: single, components: [{resource: box}]}]
provisioners:
- {name: tf, tool: terraform}
- {name: user, tool: terraform, configuration: {x: '${output:a.ip}', y: '${output:c.ip}', z: '${output:d.ip}'}}
execution:
- {name: a, provisioner: tf, resources: [box]}
- {name: b, provisioner: tf, topologies: [web]}
- {name: c, provisioner: user, depends_on: [b], targets: [box]}";
    assert_snapshot!(
        [cycle, unordered, "{}"].map(|spec| Fixture::with_workspace(spec).errors()).concat()
    );
}

#[test]
fn v1_extends_merges_stages_by_name() {
    let base = "partial: true\nworkspace: {name: main, file: main.yaml}\nenvironments: [one.yaml]\n\
                stages: [{name: a, type: script, enabled: false, timeouts: {plan: 5}, steps: [plan]}]";
    let site = "extends: base.yaml\nenvironments: [{file: two.yaml}]\n\
                stages: [{name: b, type: script}, {name: a, enabled: true, timeouts: {apply: 7}}]";
    let deployment = Fixture::with_v1("{}", "")
        .v1("deployment", "base", base)
        .v1("deployment", "site", site)
        .v1("environment", "one", "properties: {a: 1, b: 1}")
        .v1("environment", "two", "properties: {b: 2}")
        .load();
    assert_eq!(order(&deployment), "a[] b[0] ");
    assert_eq!(format!("{:?}", deployment.stages[0].timeouts), "{Apply: 7s}");
    assert_eq!(deployment.stages[0].steps, Some(vec![Step::Plan]));
    assert_eq!(json(&deployment.properties, ""), r#"{"a":1,"b":2}"#);
}

#[test]
fn a_stage_gets_the_secrets_that_it_lists_or_names() {
    let secrets = ["listed", "setting", "property", "module", "record", "unused"];
    let secrets =
        secrets.map(|key| format!("\n- {{key: {key}, store: environment, value: X}}")).concat();
    let workspace = "namespaces: [front]\ndns_zones: [zones]\nprovisioners:
- {name: tf, tool: terraform, configuration: {a: '${secret:setting}'}}
- {name: charts, tool: helm}
execution:
- {name: infra, provisioner: tf, dns_zones: [zones], namespaces: [front]}
- {name: apps, provisioner: charts}
- {name: all, provisioner: charts}";
    let site = "workspace: main\nenvironments: [e]\nstages: [{step: infra, secrets: [listed]}, {step: all, secrets: ['*']}]";
    let stages = Fixture::with_workspace(workspace)
        .v2("deployment", "site", site)
        .v2(
            "environment",
            "e",
            &format!("properties: {{a: '${{secret:property}}'}}\nsecrets:{secrets}"),
        )
        .v2("namespace", "front", "modules: [{name: api, module: api}]")
        .v2("module", "api", "type: helm\nconfiguration: {a: '${secret:module}'}")
        .file(
            "z.yaml",
            document(
                2,
                "dns",
                "zones",
                "zones: [{name: z, records: [{name: a, type: TXT, value: '${secret:record}'}]}]",
            ),
        )
        .load()
        .stages;
    assert_eq!(
        Vec::from_iter(&stages[0].secrets.named),
        ["listed", "property", "record", "setting"]
    );
    assert_eq!(Vec::from_iter(&stages[1].secrets.named), ["module", "property"]);
    assert_eq!(stages[2].secrets.named.len(), 6);
    assert_eq!(
        stages
            .iter()
            .map(|stage| stage.secrets.beyond == cofferdam_model::Beyond::All)
            .collect::<Vec<_>>(),
        [false, true, false]
    );
    assert_eq!(json(&stages[0].platform, "/dns/zones/zones/z/ttl"), "3600");
    assert_eq!(json(&stages[1].platform, "/dns"), "{}");
}
