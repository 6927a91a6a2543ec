//! However a secret is miswritten, no message or quoted line shows it.

use cofferdam_model::{Ambient, Values};

use crate::fixture::Fixture;

#[test]
fn no_error_shows_a_secret() {
    let specs = [
        "secrets: [{key: S, store: constant, value: canary, oops: 1}]",
        "secrets: [{key: S, store: constant, value: a,canary}]",
        "secrets: [{key: S, store: constant, value: !canary }]",
        "secrets: [{key: S, store: constant, value: *canary}]",
        "secrets: [{key: S, store: constant, value: '${canary}'}]",
        "secrets: [{key: S, store: constant, value: [canary]}]",
        "secrets: [{key: S, store: constant, value: 'canary}]",
        "secrets: [{key: S, store: constnat, value: canary}]",
        "secrets: [{key: S, store: canary, value: constant}]",
        "secrets: [{key: S, store: environment, value: canary!}]",
        "secrets: [{key: S, store: constant, value: canary, value: canary}]",
        "secrets: [{key: S, value: canary}]",
        "secrets: [canary]",
        "secrets: [S=canary, S=canary]",
        "secrets: {S: canary}",
        "secrets: canary",
        "secerts: [{key: S, store: constant, value: canary}]",
        "secrets:\n- key: S\n  store: constant\nvalue: canary",
        "oops: &s canary\nsecrets: [{key: S, store: constant, value: *s}]",
        "secrets: [{key: S, store: constant, value: canary}]\ncustom: {a: '${value:environment.e0.spec.secrets.0.value}'}",
    ];
    for spec in specs {
        let errors = Fixture::with_environments(&[spec]).rendered_errors();
        assert!(errors.contains("e0.yaml:") && !errors.contains("canary"), "{spec}\n{errors}");
    }
}

#[test]
fn a_deployment_does_not_print_its_constant_secret() {
    let deployment =
        Fixture::with_environments(&["secrets: [{key: S, store: constant, value: canary}]"]).load();
    let printed = format!("{deployment:?} {:?}", deployment.explain(None));
    assert!(printed.contains("ConstantSecret") && !printed.contains("canary"));
}

#[test]
fn a_fault_in_dotenv_gives_only_its_line_number() {
    let fixture = Fixture::new()
        .file(".env", "A=1\ncanary\nB='canary'x\nC=\"canary\nD=\"canary\"\nE='canary");
    let Err(errors) = Values::open(fixture.root(), &Ambient::default()) else { panic!("no error") };
    let lines: Vec<_> = errors.0.iter().map(|error| error.place.as_ref().unwrap().line).collect();
    assert_eq!(lines, [2, 3, 4, 6]);
    assert!(!errors.render(fixture.root()).contains("canary"));
}
