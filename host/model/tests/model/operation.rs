//! What surrounds a stage: `enabled`, health checks, hooks, remotes and other deployments' outputs.

use cofferdam_model::{Beyond, Hook, Probe, Project, Value};
use indexmap::IndexMap;
use insta::assert_snapshot;

use crate::fixture::{Fixture, ONE_STEP, document, json};

fn v1_with_environment(stages: &str, environment: &str) -> Fixture {
    Fixture::with_v1("{}", &format!("environments: [e.yaml]\n{stages}")).v1(
        "environment",
        "e",
        environment,
    )
}

#[test]
fn enabled_follows_constants_and_fetched_values() {
    let stages = "stages:
- {name: a, type: script}
- {name: b, type: script, enabled: false, on_failure: continue, scope: infra}
- {name: c, type: script, enabled: '${feature:on}'}
- {name: d, type: script, enabled: '${var:fetched}'}";
    let environment = "features: [{key: on, store: constant, value: yes}]
variables: [{key: fetched, store: environment, value: X}]";
    let site = v1_with_environment(stages, environment).load();
    let enabled = |stage: usize, fetched: &str| {
        let variables = IndexMap::from([("fetched".to_owned(), Value::from(fetched))]);
        site.is_enabled(&site.stages[stage], &variables, &IndexMap::new())
    };
    assert_eq!([0, 1, 2, 3].map(|stage| enabled(stage, "No").unwrap()), [true, false, true, false]);
    assert!(enabled(3, "1").unwrap());
    assert!(enabled(3, "off").unwrap_err().message.contains("neither on nor off"));
    assert!(site.stages[1].continues_on_failure && !site.stages[0].continues_on_failure);
    assert_eq!(site.stages[1].scope.as_deref(), Some("infra"));
}

#[test]
fn health_checks_give_one_target() {
    let stages = "stages:
- name: a
  type: script
  health_checks:
  - {name: page, type: http, url: 'http://${output:a.ip}/up', expect_status: 204, timeout: 3}
  - {name: named, type: http, output_key: url}
  - {name: port, type: tcp, host: localhost, port: 22}";
    let site = Fixture::with_v1("{}", stages).load();
    let checks = site.stages[0].health_checks.iter();
    let checks: Vec<_> =
        checks.map(|it| (it.probe, json(&it.target, ""), it.timeout.as_secs())).collect();
    let expected = [
        (Probe::Http { expect_status: 204 }, r#""http://${output:a.ip}/up""#.to_owned(), 3),
        (Probe::Http { expect_status: 200 }, r#""${output:a.url}""#.to_owned(), 10),
        (Probe::Tcp, r#""localhost:22""#.to_owned(), 10),
    ];
    assert_eq!(checks, expected);
}

#[test]
fn faulty_switches_and_checks_are_errors() {
    let stages = "stages:
- {name: a, type: script, enabled: flase}
- {name: b, type: script, enabled: '${secret:S}'}
- {name: c, type: script, enabled: '${var:late}'}
- name: d
  type: script
  health_checks:
  - {name: secret, type: http, url: 'http://x/${secret:S}'}
  - {name: early, type: http, url: '${output:e.url}'}
  - {name: mixed, type: tcp, url: x}
  - {name: portless, type: tcp, host: x}
- {name: e, type: script}";
    let environment = "secrets: [{key: S, store: environment, value: S}]
variables: [{key: late, store: constant, value: '${output:a.x}'}]";
    assert_snapshot!(v1_with_environment(stages, environment).errors());
}

#[test]
fn a_hook_is_a_script_stage_with_its_stages_grant() {
    let site = "workspace: main
environments: [e0]
stages: [{step: infra, secrets: [S]}]
lifecycle: {deploy_run_after: {scripts: [last.sh]}, deploy_apply_before: {scripts: [a.sh, b.sh]}}";
    let settings = "access: {hooks: {env: [RUN]}, tf: {env: [TF]}}
deployments: {site: {stages: {infra: {set_env: {PROFILE: prod}, always: true}}}}";
    let fixture = Fixture::with_environments(&["secrets: [{key: S, store: github, value: S}]"])
        .v2("deployment", "site", site)
        .file("cofferdam.yaml", settings);
    let (project, site) = (fixture.project(), fixture.load());
    assert!(project.check_all().0.is_empty() && site.warnings.is_empty());

    let hook = &site.stages[0].hooks[&Hook::ApplyBefore];
    assert_eq!((&*hook.name, &*hook.deployer), ("infra.hooks", "script"));
    assert_eq!(json(&hook.description, "/name"), r#""infra""#);
    assert_eq!(json(&hook.description, "/hook"), r#""deploy_apply_before""#);
    assert_eq!(json(&hook.description, "/lifecycle"), r#"{"deploy_apply":["a.sh","b.sh"]}"#);
    assert!(hook.secrets.named.contains("S") && hook.secrets.beyond != Beyond::All);
    let settings = project.settings.for_stage("site", hook);
    assert_eq!((&*settings.access.env[0], &*settings.set_env["PROFILE"]), ("TF", "prod"));
    assert!(project.settings.for_stage("site", &site.stages[0]).always);

    let hook = &site.hooks[&Hook::RunAfter];
    assert_eq!((&*hook.name, hook.secrets.beyond), ("run.hooks", Beyond::All));
    assert_eq!(project.settings.for_stage("site", hook).access.env, ["RUN"]);
    assert_eq!((site.hooks.len(), site.stages[0].hooks.len()), (1, 1));
}

fn with_remote(remote: &str) -> Fixture {
    let workspace = "provisioners:
- {name: far, tool: terraform, source: {remote: lib, source_path: net}}
- {name: near, tool: terraform}
execution: [{name: a, provisioner: far}, {name: b, provisioner: near}]";
    let solution = format!("remotes: [{{name: lib, type: git, {remote}}}]");
    Fixture::with_workspace(workspace).v2("solution", "strata", &solution)
}

#[test]
fn a_git_source_is_listed_for_the_stages_that_use_it() {
    let site = with_remote("url: ../lib.git, reference: 1.10").load();
    assert_eq!(site.stages[0].source.as_deref(), Some(".strata/remotes/lib/1.10/net"));
    let [remote] = &site.stages[0].remotes[..] else { panic!("one remote") };
    assert_eq!(
        (&*remote.url, &*remote.reference, &*remote.path),
        ("../lib.git", "1.10", ".strata/remotes/lib/1.10")
    );
    assert!(site.stages[1].remotes.is_empty());

    let external = with_remote("url: x, reference: 1.10, fetch: external").load();
    assert_eq!(external.stages[0].source, site.stages[0].source);
    assert!(external.stages[0].remotes.is_empty());

    let workspace = "provisioners:
- {name: tf, provisioner: terraform, source: {repository: lib, reference: v2, source_path: .}}";
    let solution = r#"{"spec": {"repositories": [{"name": "lib", "type": "git", "url": "x"}]}}"#;
    let v1 = Fixture::with_v1(workspace, "stages: [{name: a}]");
    let v1 = v1.file(".strata/solution.json", solution).load();
    assert_eq!(v1.stages[0].remotes[0].path, ".strata/remotes/lib/v2");
}

#[test]
fn a_git_source_needs_a_plain_address_and_reference() {
    let faults =
        ["url: x", "url: -x, reference: v1", "url: x, reference: -x", "url: x, reference: ../x"];
    assert_snapshot!(faults.map(|remote| with_remote(remote).errors()).concat());
}

fn using_output(token: &str) -> Fixture {
    Fixture::with_environments(&[format!("properties: {{id: '{token}'}}")]).v2(
        "deployment",
        "shared",
        "workspace: main",
    )
}

#[test]
fn another_deployments_output_is_checked_and_listed() {
    let site = using_output("${output:shared/infra.id}").load();
    let named: Vec<_> = site.foreign_outputs.keys().collect();
    assert_eq!(named, [&("shared".to_owned(), "infra".to_owned())]);

    let faults =
        ["${output:shard/infra.id}", "${output:shared/infr.id}", "${output:site/infra.id}"];
    assert_snapshot!(faults.map(|token| using_output(token).errors()).concat());
}

#[test]
fn every_secret_file_is_protected_whichever_deployment_runs() {
    let secret = |path| format!("secrets: [{{key: S, store: file, value: {path}}}]");
    let fixture = Fixture::with_v1("{}", "environments: [build/e.yaml]")
        .file("build/e.yaml", document(1, "environment", "e", &secret("./keys/old")))
        .v2("environment", "unused", &secret("keys/new"));
    let project = fixture.project();
    assert_eq!(project.protected(), ["keys/new", "keys/old"].map(|path| project.root.join(path)));
}

#[test]
fn generated_documents_and_grants_join_the_projects_own() {
    let fixture = Fixture::new()
        .file("app.yaml", document(2, "deployment", "never", "workspace: main"))
        .file("cofferdam.yaml", "access: {tf: {env: [OWN], network: false}}\npolicy: [rules]");
    let documents = [
        document(2, "workspace", "main", ONE_STEP),
        document(2, "deployment", "notes", "workspace: main"),
    ];
    let generated = [
        ("app.yaml (notes)".to_owned(), documents.join("---\n")),
        ("cofferdam.yaml".to_owned(), "access: {tf: {env: [ADDED], network: true}}".to_owned()),
    ];
    let project = Project::open_with(fixture.root(), &generated).unwrap();
    let [listing] = &project.deployments()[..] else { panic!("one deployment") };
    let access =
        project.settings.for_stage("notes", &project.load(listing).unwrap().stages[0]).access;
    assert_eq!(
        (access.env.join(" "), access.network.as_ref().map(|it| it.spelling() == Some("true"))),
        ("ADDED OWN".to_owned(), Some(false))
    );
    assert_eq!(project.settings.policy()[0].0, "rules");
}
