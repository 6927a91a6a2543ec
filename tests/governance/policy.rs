//! What policy sees, and that nothing gets round it.

use super::two_scripts;

const RAN: &str = ".cofferdam/build/app/a/ran";

#[test]
fn stage_policy_refuses_before_anything_starts_on_every_path() {
    let project = two_scripts();
    project.write(
        "../gate.rego",
        "package cofferdam.stage\ndeny contains \"not b\" if input.stage.name == \"b\"",
    );
    for command in [
        "deploy --yes",
        "deploy --yes --resume",
        "deploy --yes --stage b",
        "plan",
        "step b apply --yes",
        "step b setup",
        "destroy --force",
    ] {
        let ran = project
            .run(&format!("--json {command} --policy ../gate.rego"))
            .exits(5)
            .says("denied by `../gate.rego`: not b");
        assert_eq!(
            (ran.starts().as_str(), ran.stage("b")["status"].as_str()),
            ("", Some("refused")),
            "{command}"
        );
    }
    project.ok("deploy --yes --stage a --policy ../gate.rego");
}

#[test]
fn policy_sees_the_action_the_grant_and_the_names_of_secrets() {
    let project = two_scripts();
    project.write("cofferdam.yaml", "policy: [policy]\naccess: {a: {presets: [aws]}}");
    project.write(
        "policy/show.rego",
        r#"package cofferdam.stage
        warn contains json.marshal([input.action, input.deployment, input.secrets, input.grant.presets,
            input.confinement.gaps, startswith(input.deployer.digest, "sha256:")]) if input.stage.name == "a""#,
    );
    project.write(
        "policy/plan.rego",
        "package cofferdam.plan\nwarn contains \"blind\" if input.cannot_tell",
    );
    let ran = project
        .ok("deploy --yes")
        .says(r#"["deploy","app",["TOKEN"],["aws","path"],[],true]"#)
        .says("warning: policy: blind");
    assert_eq!(ran.events("policy").len(), 4);
    project.ok("destroy --force").says(r#"["destroy","#);
}

#[test]
fn a_policy_that_cannot_judge_refuses() {
    let project = two_scripts();
    for (rego, reason) in [
        ("package cofferdam.stage\ndeny if {", "policy/a.rego:2"),
        ("package cofferdam.plan\ndeny if 1 / count(input.changes)", "could not be evaluated"),
        ("package main\ndeny if true", "no `deny` or `warn` rule"),
    ] {
        project
            .write("policy/a.rego", rego)
            .run("deploy --yes --policy policy")
            .exits(5)
            .says(reason);
    }
    project.run("deploy --yes --policy missing").exits(5);
    assert!(!project.exists(RAN));
}

#[test]
fn a_project_cannot_switch_off_a_policy_from_the_command_line() {
    let project = two_scripts();
    project.write(
        "../gate.rego",
        "package cofferdam.stage\ndefault excused := false\ndeny contains \"no\" if not excused",
    );
    project
        .write("own.rego", "package cofferdam.stage\nexcused := true\nwarn if false")
        .write("cofferdam.yaml", "policy: [own.rego]");
    project.run("deploy --yes --policy ../gate.rego").exits(5);
}

#[test]
fn a_reviewed_plan_of_scripts_is_bound_to_the_scripts_and_hooks() {
    let project = two_scripts();
    project.write("hooks/before.sh", "source hooks/library.sh").write("hooks/library.sh", "");
    project.edit(
        "deployment.yaml",
        "  workspace:",
        "  lifecycle: {deploy_run_before: {scripts: [hooks/before.sh]}}\n  workspace:",
    );
    project.ok("plan --out ../reviewed");
    project
        .write("hooks/library.sh", "echo new")
        .run("deploy --plan ../reviewed")
        .exits(5)
        .says("the source `hooks/library.sh` changed");
    assert!(!project.exists(RAN));
    project
        .write("hooks/library.sh", "")
        .ok("deploy --plan ../reviewed")
        .gives("a=applied b=applied");
}
