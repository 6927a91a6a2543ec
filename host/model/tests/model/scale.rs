//! Large projects: nothing is read twice, and stages share their trees.

use std::sync::Arc;

use cofferdam_model::{Node, NodeKind};

use crate::fixture::{Fixture, document};

#[test]
fn ten_thousand_fragments_merge_and_keep_their_history() {
    let count = 10_000;
    let fragment = |n| {
        document(
            2,
            "environment",
            &format!("f{n}"),
            &format!("properties: {{last: {n}, all: {{k{n}: 1}}}}"),
        )
    };
    let names: Vec<_> = (0..count).map(|n| format!("f{n}")).collect();
    let deployment = Fixture::with_environments(&[""])
        .file("fragments.yaml", (0..count).map(fragment).collect::<Vec<_>>().join("---\n"))
        .v2("deployment", "site", &format!("workspace: main\nenvironments: [{}]", names.join(", ")))
        .load();
    assert_eq!(deployment.properties.get("all").unwrap().members().count(), count);
    assert_eq!(deployment.overrides, count - 1);
    assert_eq!(deployment.explain(Some("last")).unwrap()[0].overrode.len(), count - 1);
}

#[test]
fn a_chain_of_diamonds_shares_one_platform() {
    let diamond = |n: usize| {
        let step = |name: &str, after: String| {
            format!("- {{name: {name}, provisioner: tf, depends_on: [{after}]}}\n")
        };
        step(&format!("l{n}"), format!("j{}", n - 1))
            + &step(&format!("r{n}"), format!("j{}", n - 1))
            + &step(&format!("j{n}"), format!("l{n}, r{n}"))
    };
    let steps: String = (1..=166).rev().map(diamond).collect();
    let spec = format!(
        "provisioners: [{{name: tf, tool: terraform}}]\nexecution:\n{steps}- {{name: j0, provisioner: tf}}"
    );
    let stages = Fixture::with_workspace(&spec).load().stages;
    assert_eq!(stages.len(), 499);
    let address = |node: &Node| match &node.kind {
        NodeKind::Map(map) => Arc::as_ptr(map),
        _ => panic!("not a map"),
    };
    for (position, stage) in stages.iter().enumerate() {
        assert!(stage.after.iter().all(|earlier| *earlier < position));
        assert_eq!(address(&stage.platform), address(&stages[0].platform));
        assert_eq!(address(&stage.settings), address(&stages[0].settings));
    }
}

#[test]
fn no_file_is_read_twice() {
    let fixture = Fixture::with_v1(
        "{}",
        "environments: [e.yaml, build/e.yaml]\nstages: [{name: a, type: script}]",
    )
    .v1("environment", "e", "properties: {a: 1}")
    .file("build/e.yaml", document(1, "environment", "e", "properties: {b: 1}"));
    let project = fixture.project();
    let load = || project.load(&project.select("site")[0]).unwrap().properties.as_written();
    let first = load();
    drop(fixture);
    assert_eq!(load(), first);
}
