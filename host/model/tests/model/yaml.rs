//! What scalars mean, files as people save them, and the limits on a file.

use insta::assert_snapshot;

use crate::fixture::{Fixture, document, json};

fn with_properties(yaml: &str) -> Fixture {
    Fixture::with_environments(&[format!("properties:\n  {}", yaml.replace('\n', "\n  "))])
}

fn properties(yaml: &str) -> String {
    json(&with_properties(yaml).load().properties, "")
}

#[test]
fn a_leading_zero_makes_text() {
    assert_eq!(
        properties("{zip: 02142, mode: 0755, account: 012345678901, sha: 0e1234, a: 0, b: -0.5}"),
        r#"{"zip":"02142","mode":"0755","account":"012345678901","sha":"0e1234","a":0,"b":-0.5}"#
    );
}

#[test]
fn only_yaml_1_2_booleans_are_booleans() {
    assert_eq!(
        properties("{a: no, b: on, c: 12:30, d: True, e: 'true', f: ~, on: 2024-01-02}"),
        r#"{"a":"no","b":"on","c":"12:30","d":true,"e":"true","f":null,"on":"2024-01-02"}"#
    );
}

#[test]
fn numbers_keep_their_spelling_and_other_spellings_are_text() {
    assert_eq!(
        properties("{1.10: [1.10, 9007199254740993, 1e3, 0x1F, +1, .5, 1_000, .inf, !!str 1]}"),
        r#"{"1.10":[1.10,9007199254740993,1e3,"0x1F","+1",".5","1_000",".inf","1"]}"#
    );
}

#[test]
fn anchors_and_merge_keys_work() {
    assert_eq!(
        properties(
            "a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc: {x: 3, <<: [*a, *b]}\nd: {'<<': *b}"
        ),
        r#"{"a":{"x":1,"y":1},"b":{"y":2,"z":2},"c":{"x":3,"y":1,"z":2},"d":{"<<":{"y":2,"z":2}}}"#
    );
}

#[test]
fn a_byte_order_mark_and_crlf_change_nothing() {
    let clean =
        document(2, "environment", "e0", "properties:\n  text: |\n    one\n    two\n  n: 1");
    let saved = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    let deployment = with_properties("{}").file("e0.yaml", saved).load();
    assert_eq!(json(&deployment.properties, ""), r#"{"text":"one\ntwo\n","n":1}"#);
    assert_eq!(deployment.properties.get("n").unwrap().place.to_string(), "e0.yaml:9:5");
}

#[test]
fn faults_in_the_yaml_are_placed() {
    let faults = [
        "a: 1\nb: 2\na: 3\nb: 4",
        "a: !vault x\nb: !!int x",
        "a: {{ x }}",
        "a: &a [*a]",
        "<<: 1",
        "a:\u{a0}1\nb: 2",
        "a: [1\nb: 2",
    ];
    assert_snapshot!(faults.map(|yaml| with_properties(yaml).errors()).concat());
}

#[test]
fn a_flood_of_errors_is_cut_short() {
    let errors = with_properties(&"a: 1\n".repeat(5000)).try_load().unwrap_err();
    assert_eq!(errors.0.len(), 101);
    let unknown: String = (0..250).map(|n| format!("k{n}: 1\n")).collect();
    assert!(Fixture::with_environments(&[unknown]).rendered_errors().ends_with("and 50 more"));
}

#[test]
fn a_code_fence_is_named_as_the_cause() {
    let fenced = format!("```yaml\n{}```\n", document(2, "environment", "e0", "{}"));
    assert!(with_properties("{}").file("e0.yaml", fenced).errors().contains("code fence"));
}

#[test]
fn input_past_a_limit_is_refused() {
    let level = |n: usize| format!("l{n}: &l{n} [{}]\n", format!("*l{}, ", n - 1).repeat(10));
    let many_values = format!("l0: &l0 x\n{}", (1..30).map(level).collect::<String>());
    let much_text = format!("a: &a {}\nb: [{}]", "x".repeat(1 << 20), "*a, ".repeat(9));
    let nested = |inner: &str, depth| format!("{}{inner}{}", "[".repeat(depth), "]".repeat(depth));
    let deep_by_alias = format!("a: &a {}\nb: {}", nested("", 50), nested("*a", 50));
    let large = format!("a: 1\n#{}", " ".repeat(8 << 20));
    let faults = [many_values, much_text, nested("", 100_000), deep_by_alias, large];
    assert_snapshot!(faults.map(|yaml| with_properties(&yaml).errors()).concat());
}
