//! Stores that are defined as a command.

use cofferdam_model::{Ambient, Lookup, Secret, Store, StoreEnv, Values};
use insta::assert_snapshot;

use crate::fixture::Fixture;

const INFISICAL: &str = "store: infisical, value: A";
const DEFINED: &str = r#"stores: {safe: {command: [safe, show, "{value}", '{"of": "{value}"}']}}"#;

fn with_secret(entry: &str) -> Fixture {
    Fixture::with_environments(&[format!("secrets: [{{key: S, {entry}}}]")])
        .file("cofferdam.yaml", DEFINED)
}

fn lookup(fixture: &Fixture) -> Lookup {
    let site = fixture.load();
    let Store::Command(lookup) = &site.secrets["S"].store else { panic!("not a command") };
    Lookup::clone(lookup)
}

fn command_line(entry: &str) -> String {
    let call = lookup(&with_secret(entry)).call.invocation(&StoreEnv::default()).expect("a call");
    format!("{}|{}", call.program, call.args.join("|"))
}

/// The address that the store of `S` is given, where the environment has another.
fn address(fixture: &Fixture) -> String {
    let ambient: Ambient = [("INFISICAL_ADDR", "exported")].into_iter().collect();
    let values = Values::open(fixture.root(), &ambient).expect("no `.env`");
    let address = lookup(fixture).variables[0].value(&values, &fixture.load().set_env);
    address.expect("an address").expose().to_owned()
}

/// A v1 project whose active profile has the configurations `c0`, `c1` and so on, each with
/// these integrations.
fn v1_with(entry: &str, integrations: &[&str]) -> Fixture {
    let mut fixture = Fixture::with_v1(
        "{}",
        "environments: [e.yaml]\nstages: [{name: a, type: script}]",
    )
    .v1("environment", "e", &format!("secrets: [{{key: S, {entry}}}]"));
    let mut paths = Vec::new();
    for (index, list) in integrations.iter().enumerate() {
        fixture =
            fixture.v1("configuration", &format!("c{index}"), &format!("integrations: [{list}]"));
        paths.push(serde_json::json!({"path": format!("c{index}.yaml")}));
    }
    let profiles = serde_json::json!([{"active": true, "configfile_paths": paths}]);
    fixture.file(".strata/solution.json", format!(r#"{{"spec": {{"profiles": {profiles}}}}}"#))
}

#[test]
fn a_value_stays_one_argument() {
    assert_eq!(
        command_line("store: safe, value: 'a b; {path} #c'"),
        r#"safe|show|a b; {path} #c|{"of": "a b; {path} #c"}"#
    );
    assert_eq!(
        command_line("store: vault, value: secret/db"),
        "vault|kv|get|-format=json|-field=value|secret/db"
    );
    assert_eq!(
        command_line("store: vault, value: 'secret/db#user', version: 2"),
        "vault|kv|get|-format=json|-field=user|-version=2|secret/db"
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

#[test]
fn a_definition_replaces_the_shipped_one_and_reads_no_integration() {
    let own = "stores: {infisical: {command: [mine, '{value}']}}";
    let fixture = with_secret(INFISICAL).file("cofferdam.yaml", own).v2(
        "integration",
        "i",
        "{type: infisical, configuration: {secret_path: /app}}",
    );
    let call = lookup(&fixture).call.invocation(&StoreEnv::default()).expect("a call");
    assert_eq!((call.program.as_str(), call.args), ("mine", vec!["A".to_owned()]));
}

#[test]
fn in_v1_the_profiles_last_configuration_gives_its_first_enabled_integration() {
    let integrations = [
        "{type: infisical, endpoints: {address: earlier}}",
        "{type: vault, endpoints: {address: other}},
         {type: infisical, enabled: false, endpoints: {address: disabled}},
         {type: infisical, endpoints: {address: first}},
         {type: infisical, endpoints: {address: second}}",
        "{type: git}",
    ];
    assert_eq!(address(&v1_with(INFISICAL, &integrations)), "first");
    let without_profile =
        v1_with(INFISICAL, &integrations[..1]).file(".strata/solution.json", "{}");
    assert_eq!(address(&without_profile), "earlier");
}

#[test]
fn set_env_wins_over_an_integration_and_a_disabled_one_says_nothing() {
    let spec = "type: infisical\nendpoints: {address: written}";
    let fixture = with_secret(INFISICAL).v2("integration", "i", spec);
    assert_eq!(address(&fixture), "written");
    let fixture = fixture.v2("integration", "i", &format!("{spec}\nenabled: false"));
    assert_eq!(address(&fixture), "exported");
    let settings = "deployments: {site: {set_env: {INFISICAL_ADDR: set}}}";
    assert_eq!(
        address(&fixture.v2("integration", "i", spec).file("cofferdam.yaml", settings)),
        "set"
    );
}

#[test]
fn what_would_choose_or_change_a_secret_and_is_not_honoured_is_refused() {
    let with_integration = |keys: &str| {
        with_secret(INFISICAL).v2("integration", "i", &format!("type: infisical\n{keys}"))
    };
    let rotated =
        format!("{INFISICAL}, generate: {{type: hex}}, rotate: {{max_age: 9, policy: rotate}}");
    let exposed =
        "stores: {safe: {command: [safe, '{value}', '-t={T}'], env: {T: {secret: true}}}}";
    let faulty = [
        with_integration("configuration: {environment: dev, secret_path: /app}"),
        with_integration("configuration: {environment: '${var:STAGE}'}"),
        with_integration("endpoint: {address: here}"),
        with_integration("endpoints: here"),
        with_integration("command: other"),
        with_integration("enabled: 'false'"),
        with_integration("authentication: {api_key: {api_key: 'not a name'}}"),
        with_integration("").v2("integration", "j", "type: infisical"),
        with_secret("store: infisical, value: A, version: '2'"),
        with_secret("store: safe, value: a").file("cofferdam.yaml", exposed),
        v1_with(INFISICAL, &["{type: infisical, properties: {project_id: p}}"]),
        v1_with(INFISICAL, &["{type: infisical, enabled: false}"]),
        v1_with(&rotated, &[]),
    ];
    assert_snapshot!(faulty.map(|fixture| fixture.errors()).concat());
    assert_eq!(with_secret(&rotated).warnings(), "");
}

#[test]
fn a_value_is_picked_from_json_or_is_missing_or_an_error() {
    let reply = lookup(&with_secret(INFISICAL)).reply;
    let picked = |printed: &str| match reply.value(&Secret::new(printed), &StoreEnv::default()) {
        Ok(value) => format!("{:?}", value.as_ref().map(Secret::expose)),
        Err(error) => error.message,
    };
    let item = r#"{"secretKey": "A", "secretValue": ""}"#;
    let cases = [
        (format!(r#"{{"secrets": [{item}]}}"#), r#"Some("")"#),
        (r#"{"secrets": [{"secretKey": "a"}]}"#.into(), "None"),
        (r#"{"secrets": [{"secretKey": "A"}]}"#.into(), "the reply has no `/secretValue`"),
        (format!(r#"{{"secrets": [{item}, {item}]}}"#), "the reply has several items that fit"),
        (r#"{"message": "moved"}"#.into(), "the reply has no list at `/secrets`"),
        ("<html>".into(), "the reply is not JSON"),
    ];
    for (printed, expected) in cases {
        assert_eq!(picked(&printed), expected, "{printed}");
    }
}
