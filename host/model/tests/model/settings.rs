//! `cofferdam.yaml`.

use insta::assert_snapshot;

use crate::fixture::Fixture;

fn with_settings(text: &str) -> Fixture {
    let stages = "stages: [{name: infra, provisioner: tf}, {name: notify, type: script}]";
    Fixture::with_v1("provisioners: [{name: tf, provisioner: terraform}]", stages)
        .file("cofferdam.yaml", text)
}

#[test]
fn the_nearest_entry_wins_and_access_adds_up() {
    let fixture = with_settings(
        "tools: {terraform: tofu, helm: helm3}
access: {tf: {presets: [aws], network: true}, notify: {write: [out]}}
deployments:
  site:
    set_env: {A: '${a}', B: 1.10}
    access: {tf: {presets: [aws, git], env: [VAULT_*]}}
    stages:
      infra: {tools: {terraform: tf-1.5}, set_env: {B: b}, state: local, access: {network: false}}",
    );
    let (project, stages) = (fixture.project(), fixture.load().stages);
    assert!(project.check_all().0.is_empty());
    let [infra, notify] = [0, 1].map(|index| project.settings.for_stage("site", &stages[index]));
    assert_eq!((&*infra.tools["terraform"].0, &*infra.tools["helm"].0), ("tf-1.5", "helm3"));
    assert_eq!(format!("{:?}", infra.set_env), r#"{"A": "${a}", "B": "b"}"#);
    assert_eq!(
        infra.access.presets.iter().map(|(name, _)| name).collect::<Vec<_>>(),
        ["aws", "git"]
    );
    assert_eq!(
        (
            infra.access.network.as_ref().map(|it| it.spelling() == Some("true")),
            infra.allow_local_state
        ),
        (Some(false), true)
    );
    assert_eq!(infra.access.env, ["VAULT_*"]);
    assert_eq!((&*notify.set_env["B"], notify.allow_local_state), ("1.10", false));
    assert_eq!((notify.access.write, notify.access.presets.len()), (vec!["out".to_owned()], 0));
}

#[test]
fn unknown_keys_and_wrong_values_are_errors() {
    let text = "tool: {}\naccess: {tf: {preset: [aws], network: yes}}\nstate: remote\npolicy: p\n\
                deployers: {x: {}}\ndeployments: {site: {set_env: {'A=B': c, D: }}}";
    assert_snapshot!(with_settings(text).errors());
}

#[test]
fn a_name_that_matches_nothing_is_an_error() {
    let fixture = with_settings(
        "access: {infra: {}}\ndeployments:\n  stie: {}\n  elsewhere: {}\n  site: {access: {ft: {}}, stages: {infar: {}}}",
    );
    assert_snapshot!(format!(
        "check_all:\n{}\nload:\n{}",
        fixture.project().check_all(),
        fixture.errors()
    ));
}
