//! `--limits`, and what policy is shown.

use super::servers::Server;
use super::{limit, script};
use crate::support::Documents;

#[test]
fn a_project_that_asks_for_more_is_refused_at_its_line() {
    let mut project = script("echo ran");
    limit(&mut project, "env: [APP_*]\nread: [data]\nnetwork: ['*.example.test']");
    project.write("../secret/key", "");
    std::os::unix::fs::symlink(project.outside.join("secret"), project.root.join("data")).unwrap();
    for (settings, refusal) in [
        ("tools: {bash: ./bash}", "the program `./bash`"),
        ("access: {a: {presets: [aws]}}", "the preset `aws`"),
        ("access: {a: {env: ['*']}}", "the variable `*`"),
        ("access: {a: {read: [.git]}}", "`read` of `.git`"),
        ("access: {a: {read: [data]}}", "`read` of `data`"),
        ("access: {a: {write: [scripts]}}", "`write` of `scripts`"),
        ("access: {a: {network: true}}", "the whole network"),
        ("access: {a: {network: [example.test]}}", "the host `example.test`"),
        ("deployments: {app: {set_env: {BASH_ENV: x}}}", "the variable `BASH_ENV`"),
        ("stores: {own: {command: [touch, '{value}']}}", "a store `own` of the project's own"),
        ("policy: [../secret]", "reading `../secret`"),
    ] {
        project.write("cofferdam.yaml", format!("\n{settings}"));
        for command in ["validate", "plan", "build", "doctor", "secrets check"] {
            project
                .run(command)
                .exits(5)
                .says(&format!("{refusal} is beyond the limits"))
                .says("cofferdam.yaml:2");
        }
    }
    assert!(!project.exists(".cofferdam"));
    project.write("cofferdam.yaml", "access: {a: {env: [APP_NAME_*], network: [a.example.test]}}");
    project.ok("deploy --yes").says("[a] ran");
}

#[test]
fn nor_can_its_documents_fetch_or_read_anything_more() {
    let (mut project, server) = (script("true"), Server::answering("404 Not Found"));
    limit(&mut project, "");
    for (entry, refusal) in [
        (
            "variables: [{key: a, store: environment, value: RUNNER_TOKEN}]",
            "the variable `RUNNER_TOKEN`",
        ),
        ("secrets: [{key: a, store: file, value: /etc/hostname}]", "reading `/etc/hostname`"),
        ("secrets: [{key: a, store: file, value: .git/config}]", "reading `.git/config`"),
        ("secrets: [{key: a, store: vault, value: 'secret/a#b'}]", "the store `vault`"),
    ] {
        Documents::default().script("a", "").environment(entry).write(&project);
        project.run("plan").exits(5).says(refusal).says("environment.yaml:");
    }
    limit(&mut project, "stores: {sops: shipped}");
    let entry = "variables: [{key: a, store: sops, value: '../limits.yaml#a'}]";
    Documents::default().script("a", "").environment(entry).write(&project);
    project.run("plan").exits(5).says("reading `../limits.yaml`");

    let check = format!("{{name: up, type: http, url: 'http://{}/'}}", server.address());
    let stages = format!("stages: [{{step: a, health_checks: [{check}]}}]");
    Documents::default().script("a", "").deployment(&stages).write(&project);
    project.run("validate").exits(5).says(&format!("the host `{}`", server.address()));

    Documents::default().terraform("a", "").write(&project);
    project.write("a/main.tf", "").run("plan").exits(5).says("the deployer `terraform` is beyond");

    Documents::default()
        .stage("a", "", "tool: script, source: {remote: far, source_path: a}, script: {file: a.sh}")
        .write(&project);
    let remote =
        format!("{{name: far, type: git, url: 'http://{}/a', reference: main}}", server.address());
    project.write("strata.yaml", format!("apiVersion: strata.huybrechts.xyz/v2\nkind: solution\nmeta: {{name: app}}\nspec: {{remotes: [{remote}]}}"));
    project.run("plan").exits(5).says(&format!("the host `{}`", server.address()));
    assert_eq!(server.heard(), "");
}

#[test]
fn programs_stores_and_policies_are_the_operators_own() {
    let mut project = script("echo \"got $size\"");
    Documents::default()
        .script("a", "")
        .environment("variables: [{key: size, store: own, value: large}]")
        .write(&project);
    limit(&mut project, "stores: {own: {command: [echo, '{value}']}}");
    project.write("bin/bash", "#!/bin/sh\necho planted");
    project.program("chmod").args(["+x", "bin/bash"]).status().unwrap();
    project
        .env("PATH", &format!("{}/bin:{}", project.root.display(), std::env::var("PATH").unwrap()));
    let ran = project.ok("deploy --yes").says("got large");
    assert_eq!(ran.events("store_command")[0]["argv"], serde_json::json!(["echo", "large"]));

    project.write("../deny.rego", "package cofferdam.stage\ndeny contains \"never\" if true");
    limit(&mut project, "stores: {own: {command: [echo, '{value}']}}\npolicy: [deny.rego]");
    project.run("plan").exits(5).says("never");
    project
        .write("limits.yaml", "")
        .run("plan --limits limits.yaml")
        .exits(3)
        .says("is in the checkout");
}

#[test]
fn policy_sees_the_grant_as_it_is_resolved_before_any_store_runs() {
    let project = script("true");
    Documents::default()
        .script("a", "")
        .environment("variables: [{key: size, store: own, value: ../ran}]")
        .write(&project);
    let set_env = format!("{{SSL_CERT_DIR: {}/keys}}", project.outside.display());
    let settings = format!(
        "stores: {{own: {{command: [touch, '{{value}}']}}}}\ndeployments: {{app: {{set_env: {set_env}}}}}"
    );
    let policy = r#"package cofferdam.stage
        deny contains sprintf("%s %s %s", [path, input.resolved.programs.bash, input.stores[0].program]) if {
            some path in input.resolved.read
            endswith(path, "/keys")
            "SSL_CERT_DIR" in input.grant.env
        }"#;
    project.write("cofferdam.yaml", settings).write("../keys/key", "").write("../see.rego", policy);
    project.run("plan --policy ../see.rego").exits(5).says("/keys /").says("/bash touch");
    assert!(!project.exists("../ran"));
    project.ok("audit verify");
}
