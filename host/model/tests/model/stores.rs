//! Stores that are defined as a command.

use cofferdam_model::Store;
use insta::assert_snapshot;

use crate::fixture::Fixture;

const DEFINED: &str = r#"stores: {safe: {command: [safe, show, "{value}", '{"of": "{value}"}']}}"#;

fn with_secret(entry: &str) -> Fixture {
    Fixture::with_environments(&[format!("secrets: [{{key: S, {entry}}}]")])
        .file("cofferdam.yaml", DEFINED)
}

fn command_line(entry: &str) -> String {
    let site = with_secret(entry).load();
    let Store::Command(lookup) = &site.secrets["S"].store else { panic!("not a command") };
    format!("{}|{}", lookup.program, lookup.args.join("|"))
}

#[test]
fn a_value_stays_one_argument() {
    assert_eq!(
        command_line("store: safe, value: 'a b; {path} #c'"),
        r#"safe|show|a b; {path} #c|{"of": "a b; {path} #c"}"#
    );
    assert_eq!(
        command_line("store: vault, value: secret/db"),
        "vault|kv|get|-format=table|-field=value|secret/db"
    );
    assert_eq!(
        command_line("store: vault, value: 'secret/db#user', version: 2"),
        "vault|kv|get|-format=table|-field=user|-version=2|secret/db"
    );
}

#[test]
fn faulty_entries_and_definitions_are_errors() {
    let entries = [
        "store: safe, value: --all",
        "store: vault, value: '-x#y'",
        "store: vault, value: 'a#'",
        "store: safe, value: a, version: 2",
        "store: sfae, value: a",
        "store: file, value: ~/key",
    ];
    let definitions = "stores:
  file: {command: [cat, '{value}']}
  fixed: {command: [cat, '{vaule}']}";
    let definitions = with_secret("store: safe, value: a").file("cofferdam.yaml", definitions);
    assert_snapshot!(entries.map(|it| with_secret(it).errors()).concat() + &definitions.errors());
}
