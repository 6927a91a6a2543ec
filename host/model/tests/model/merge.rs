//! The deep merge, its history, and `explain`.

use cofferdam_model::Deployment;
use cofferdam_value::Plain;
use insta::assert_snapshot;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::fixture::{Fixture, ONE_STEP, annotated, document, json};

fn explained(deployment: &Deployment, path: Option<&str>) -> String {
    let mut text = String::new();
    for leaf in deployment.explain(path).expect("a known path") {
        text += &format!("{} = {} at {}\n", leaf.path, leaf.value.to_json(), leaf.place);
        for earlier in leaf.overrode {
            text += &format!("  over {} at {}\n", earlier.value.to_json(), earlier.place);
        }
    }
    text
}

#[test]
fn false_and_null_win_and_an_empty_map_changes_nothing() {
    let deployment = Fixture::with_environments(&[
        "properties: {skip: true, sel: {a: 1}, m: {x: 1}}",
        "properties: {skip: false, sel: null, m: {}}",
    ])
    .load();
    assert_eq!(json(&deployment.properties, ""), r#"{"skip":false,"sel":null,"m":{"x":1}}"#);
    assert_eq!(deployment.overrides, 2);
}

#[test]
fn explain_shows_the_winner_and_the_losers() {
    let deployment = Fixture::with_environments(&[
        "properties: {a: {b: 1}, x.y: [1, 2]}\nvariables: [{key: V, store: environment, value: VEE}]\n\
         secrets: [{key: S, store: constant, value: canary}]",
        "properties: {a: null, x.y: [3]}\ncustom: {url: 'db://${secret:S}'}\n\
         features: [{key: F, store: constant, value: 'no'}]",
        "properties: {a: {b: 2}}\nvariables: [{key: V, store: constant, value: {k: 1}}]\n\
         secrets: [{key: S, store: github, value: TOKEN}]",
    ])
    .load();
    assert_snapshot!(explained(&deployment, None));
    assert_eq!(explained(&deployment, Some("a")), explained(&deployment, Some("properties.a.b")));
    assert_eq!(
        explained(&deployment, Some(r"x\.y.0")),
        "properties.x\\.y.0 = 3 at e1.yaml:5:31\n  over 1 at e0.yaml:5:33\n"
    );
    let error = |path| deployment.explain(Some(path)).unwrap_err().to_string();
    assert_eq!(error("custom.ulr"), "`custom` has no `ulr`\nhint: did you mean `url`?");
    assert_eq!(
        error("varaibles.V"),
        "`properties` has no `varaibles`\nhint: did you mean `variables`?"
    );
}

#[test]
fn v2_layers_go_from_the_workspace_to_the_deployment() {
    let layer = |name: &str| format!("properties: {{who: {name}}}");
    let deployment = Fixture::new()
        .v2("workspace", "main", &format!("{ONE_STEP}\n{}", layer("workspace")))
        .v2("environment", "shared", &layer("shared"))
        .v2("environment", "first", &layer("first"))
        .v2("environment", "own", &layer("own"))
        .v2(
            "tenant",
            "acme",
            &format!("display_name: Acme\nenvironments: [shared]\n{}", layer("tenant")),
        )
        .v2(
            "deployment",
            "base",
            &format!("partial: true\nworkspace: main\nenvironments: [first]\n{}", layer("base")),
        )
        .v2(
            "deployment",
            "site",
            &format!("extends: base\ntenant: acme\nenvironments: [own, first]\n{}", layer("site")),
        )
        .load();
    let who = &deployment.explain(Some("who")).unwrap()[0];
    let losers: Vec<_> = who.overrode.iter().map(|it| it.value.to_text()).collect();
    assert_eq!(who.value.to_text(), "site");
    assert_eq!(losers, ["base", "tenant", "own", "first", "shared", "workspace"]);
    assert_eq!(deployment.overrides, 2);
}

#[test]
fn an_exclusive_environment_neither_overrides_nor_is_overridden() {
    let spec = "properties: {a: {b: 1}}\nvariables: [{key: V, store: constant, value: 1}]";
    let exclusive =
        annotated(&document(2, "environment", "e1", spec), "cofferdam/exclusive: 'true'");
    let fixture = Fixture::with_environments(&[spec, "", "properties: {a: null}"])
        .file("e1.yaml", &exclusive);
    assert_snapshot!(fixture.errors());
    let apart =
        Fixture::with_environments(&["properties: {a: {c: 1}}", ""]).file("e1.yaml", &exclusive);
    assert_eq!(apart.load().overrides, 0);
}

fn any_map() -> impl Strategy<Value = Plain> {
    let map_of = |value| prop::collection::vec(("[abc]", value), 0..4).prop_map(Plain::map);
    let leaf = prop_oneof![
        Just(Plain::Null),
        any::<bool>().prop_map(Plain::from),
        any::<u64>().prop_map(Plain::from),
        prop::collection::vec(0..3_u64, 0..3).prop_map(Plain::from_iter),
    ];
    map_of(leaf.prop_recursive(3, 12, 3, map_of).boxed())
}

/// The rule as the manual states it. Gives how many leaves were replaced.
fn merge(base: &mut Plain, over: &Plain) -> usize {
    fn leaves(value: &Plain) -> usize {
        if let Plain::Map(map) = value { map.values().map(leaves).sum() } else { 1 }
    }
    match (base, over) {
        (_, Plain::Map(over)) if over.is_empty() => 0,
        (Plain::Map(base), Plain::Map(over)) => (over.iter())
            .map(|(key, over)| match base.get_mut(key) {
                Some(base) => merge(base, over),
                None => base.insert(key.clone(), over.clone()).map_or(0, |_| 1),
            })
            .sum(),
        (base, over) => leaves(&std::mem::replace(base, over.clone())),
    }
}

proptest! {
    #![proptest_config(Config { cases: 128, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn the_merge_follows_its_rule_and_knows_each_origin(layers in prop::collection::vec(any_map(), 1..6)) {
        let specs: Vec<_> = layers.iter().map(|layer| format!("properties: {}", layer.to_json())).collect();
        let deployment = Fixture::with_environments(&specs).load();

        let mut expected = Plain::Map(Default::default());
        let replaced: usize = layers.iter().map(|layer| merge(&mut expected, layer)).sum();
        prop_assert_eq!(json(&deployment.properties, ""), expected.to_json());
        prop_assert_eq!(deployment.overrides, replaced);

        for leaf in deployment.explain(Some("properties")).unwrap() {
            let layer_of = |file: &str| file[1..2].parse::<usize>().unwrap();
            let pointer = leaf.path["properties".len()..].replace('.', "/");
            prop_assert_eq!(layers[layer_of(&leaf.place.file)].at(&pointer), Some(&leaf.value));
            let files = leaf.overrode.iter().map(|earlier| &earlier.place.file);
            prop_assert!([&leaf.place.file].into_iter().chain(files).is_sorted_by(|a, b| a > b));
        }
    }
}
