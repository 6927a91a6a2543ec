//! The stores, `.env`, and the types of variables and features.

use cofferdam_model::{Ambient, Store, Values};
use insta::assert_snapshot;

use crate::fixture::{Fixture, json};

/// Each variable, feature and secret with its value or its error, one to a line.
fn fetch(fixture: &Fixture, environment: &[(&str, &str)]) -> String {
    let ambient: Ambient = environment.iter().copied().collect();
    let (deployment, values) =
        (fixture.load(), Values::open(fixture.root(), &ambient).expect("a valid `.env`"));
    let plain = deployment.variables.iter().chain(&deployment.features).map(|(key, declared)| {
        let value = values.plain(key, declared).map(|value| match (value, &declared.store) {
            (None, Store::Constant(node)) => json(node, ""),
            (value, _) => value.expect("a value from the environment").masked().to_json(),
        });
        (key, value)
    });
    let secrets = deployment.secrets.iter();
    let secrets = secrets.map(|(key, declared)| {
        (key, values.secret(key, declared).map(|it| it.expose().to_owned()))
    });
    plain
        .chain(secrets)
        .map(|(key, value)| format!("{key}={}\n", value.unwrap_or_else(|it| it.to_string())))
        .collect()
}

#[test]
fn dotenv_is_read_literally() {
    let cases = [
        ("S=\"abc$def\"", "abc$def"),
        ("S=$2a$08$xyz", "$2a$08$xyz"),
        ("  export S = two words  # note", "two words"),
        ("S=a#b=c", "a#b=c"),
        ("S=#a", "#a"),
        ("S='' # note", ""),
        (r#"S='it's "a" $b #c' # note"#, r#"it's "a" $b #c"#),
        (r#"S="a\nb\""#, r"a\nb\"),
        ("S='one\n\n# two\n'\nT=1", "one\n\n# two\n"),
        ("\u{feff}# note\r\n\r\nS=\"é\r\nb\"\r\n", "é\nb"),
        ("S=old\rS=éa", "éa"),
    ];
    for (text, expected) in cases {
        let fixture =
            Fixture::with_environments(&["secrets: [{key: S, store: environment, value: S}]"]);
        assert_eq!(fetch(&fixture.file(".env", text), &[]), format!("S={expected}\n"), "{text}");
    }
}

#[test]
fn the_environment_wins_and_a_missing_value_says_what_to_set() {
    let fixture = Fixture::with_environments(&["secrets:
- {key: both, store: environment, value: BOTH}
- {key: empty, store: environment, value: EMPTY}
- {key: missing, store: environment, value: MISSING}
- {key: unset_in_github, store: github, value: EMPTY}
- {key: local, store: github, value: LOCAL}
- {key: constant, store: constant, value: 1.10}"])
    .file(".env", "BOTH=file\nLOCAL=file");
    assert_snapshot!(fetch(&fixture, &[("BOTH", "real"), ("EMPTY", ""), ("LOCAL", "")]));
}

#[test]
fn a_blank_in_dotenv_is_an_empty_variable_but_a_missing_secret() {
    let fixture =
        Fixture::with_environments(&["variables: [{key: V, store: environment, value: B}]
secrets: [{key: S, store: environment, value: B}]"]);
    let fetched = fetch(&fixture.file(".env", "B= # note"), &[]);
    assert!(fetched.starts_with("V=\"\"\n") && fetched.contains("`S` has no value"), "{fetched}");
}

#[test]
fn v1_puts_a_github_name_in_capitals() {
    let fixture = Fixture::with_v1(
        "{}",
        "environments: [e.yaml]\nstages: [{name: a, type: script}]",
    )
    .v1("environment", "e", "secrets: [{key: s, store: github, value: token}]");
    assert_eq!(fetch(&fixture, &[("TOKEN", "x")]), "s=x\n");
}

#[test]
fn types_and_defaults_are_applied() {
    let fixture = Fixture::with_environments(&["variables:
- {key: untyped, store: environment, value: N}
- {key: number, store: environment, value: N, type: number}
- {key: list, store: environment, value: L, type: list}
- {key: wrong, store: environment, value: L, type: map}
- {key: defaulted, store: environment, value: X, type: bool, default: 'true'}
- {key: text, store: constant, value: 1.10, type: string}
- {key: quoted, store: constant, value: '8080', type: number}
features:
- {key: on, store: environment, value: ON}
- {key: off, store: environment, value: OFF}
- {key: fallback, store: environment, value: X, default: false}
- {key: zero, store: constant, value: 0}
- {key: nothing, store: constant, value: null}"]);
    assert_snapshot!(fetch(
        &fixture,
        &[("N", "1.10"), ("L", "[1.10]"), ("ON", "1"), ("OFF", "No")]
    ));
}

#[test]
fn a_feature_is_clearly_on_or_off_or_else_an_error() {
    let fixture =
        Fixture::with_environments(&["features: [{key: F, store: environment, value: F}]"]);
    for word in ["true", "Yes", "ON", "1"] {
        assert_eq!(fetch(&fixture, &[("F", word)]), "F=true\n", "{word}");
    }
    for word in ["False", " no ", "0", ""] {
        assert_eq!(fetch(&fixture, &[("F", word)]), "F=false\n", "{word}");
    }
    for word in ["off", "disabled", "n", "flase", "2"] {
        let fetched = fetch(&fixture, &[("F", word)]);
        let constant = format!("features: [{{key: F, store: constant, value: '{word}'}}]");
        for error in [fetched, Fixture::with_environments(&[constant]).errors()] {
            assert!(
                error.contains(
                    "`F` must be `true`, `yes`, `on` or `1`, or else `false`, `no` or `0`"
                ),
                "{word}: {error}"
            );
        }
    }
}

#[test]
fn a_folder_named_dotenv_is_passed_over() {
    let fixture =
        Fixture::with_environments(&["secrets: [{key: S, store: environment, value: S}]"]);
    assert_eq!(fetch(&fixture.file(".env/pyvenv.cfg", ""), &[("S", "x")]), "S=x\n");
}
