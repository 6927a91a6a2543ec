//! A seeded property: however commands and rotations follow each other, no secret, current or
//! former, is in anything that we print or store.

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::Project;

/// Declares the secret that is rotated.
pub const ROTATED: &str = "secrets: [{key: password, store: environment, value: PASSWORD}]";

/// Each `@` is a word that is then searched for.
const SHAPES: [&str; 5] = [
    "@",
    "@ and then a good many more words, so that any tool must wrap its line before @",
    r#"{"client": "@", "nested": {"token": "@"}}"#,
    "first line @\nsecond line @",
    r#"q"u'o $x \ <&> é @"#,
];
const COMMANDS: [&str; 6] =
    ["plan", "plan --out ../plan", "deploy --yes", "output", "step plan_destroy", "audit show"];

/// `tools_own` are the endings of the files in which the tool itself keeps secrets.
pub fn hides_every_secret(project: &mut Project, seed: u64, tools_own: &[&str]) {
    let mut runner =
        TestRunner::new(Config { rng_seed: RngSeed::Fixed(seed), ..Config::default() });
    let rounds = (
        Just(SHAPES.to_vec()).prop_shuffle(),
        prop::collection::vec(prop::sample::select(&COMMANDS[..]), SHAPES.len()),
    );
    let (shapes, commands) = rounds.new_tree(&mut runner).unwrap().current();
    let mut words = Vec::new();
    for (shape, command) in shapes.into_iter().zip(commands) {
        let mut secret = shape.to_owned();
        while secret.contains('@') {
            let word = "[A-Z][a-z0-9]{15}".new_tree(&mut runner).unwrap().current();
            secret = secret.replacen('@', &word, 1);
            words.push(word);
        }
        project.env("PASSWORD", &secret);
        let ran = [project.run(&format!("-v {command}")), project.run("-v deploy --yes").exits(0)];
        for word in &words {
            assert!(
                !ran.iter().any(|it| it.to_string().contains(word)),
                "`{word}` is in:\n{}\n{}",
                ran[0],
                ran[1]
            );
            project.has_only_in(word, tools_own);
        }
    }
    let ran = project.ok("-v destroy --force");
    assert!(words.iter().all(|word| !ran.to_string().contains(word)), "{ran}");
    words.iter().for_each(|word| project.has_only_in(word, tools_own));
}
