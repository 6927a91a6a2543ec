//! What a destroy needs, and what stops one.

use super::{module, project};
use crate::support::{Documents, HttpBackend, Project, repository};

#[test]
fn a_stage_is_destroyed_after_the_one_upstream_with_what_that_last_gave() {
    let project = project();
    Documents::default().terraform("a", "").terraform("b", "a").write(&project);
    ["a", "b"].iter().for_each(|name| module(&project, name, None));
    project.write("a/word.tf", "output \"word\" {\n value = \"made-up\"\n sensitive = true\n}");
    project.write("b/input.tf", "variable \"a\" {}\nvariable \"word\" {}").ok("deploy --yes");
    project.ok("destroy --force --stage a").says("`b` stays deployed");
    project.ok("destroy --force").gives("b=destroyed a=unchanged");
    project.ok("destroy --force").gives("b=skipped a=unchanged");
}

/// The deployment `team` reads the output of `app/a`.
fn with_reader(backend: &HttpBackend) -> Project {
    let project = project();
    Documents::default()
        .terraform("b", "")
        .deployment("properties: {input: '${output:app/a.a}'}")
        .write(&project);
    let team = ["workspace.yaml", "deployment.yaml"].map(|file| project.read(file)).join("---\n");
    project.write(
        "team.yaml",
        team.replace("{name: app}", "{name: team}").replace("workspace: app", "workspace: team"),
    );
    Documents::default().terraform("a", "").write(&project);
    ["a", "b"].iter().for_each(|name| module(&project, name, Some(backend)));
    project.write("b/input.tf", "variable \"input\" {}").ok("deploy --all --yes");
    project
}

#[test]
fn a_stage_is_not_pulled_from_under_a_deployment_that_reads_it() {
    let backend = HttpBackend::start();
    let project = with_reader(&backend);
    project
        .run("destroy app --force")
        .exits(5)
        .says("`team` reads the outputs of `app/a`, and is deployed");
    project.checkout().run("destroy app --force").exits(5).says("from another checkout");
    project.ok("destroy team --force");
    project.checkout().ok("destroy app --force").gives("a=destroyed");
}

#[test]
fn neither_protect_nor_the_shipped_policy_can_be_got_round() {
    let project = project();
    Documents::default().terraform("a", "").write(&project);
    module(&project, "a", None);
    project.edit(
        "deployment.yaml",
        "{name: app}",
        "{name: app, labels: {environment: production}}",
    );
    let policy =
        std::fs::read(repository().join("examples/policy/no_production_deletes.rego")).unwrap();
    project.write("production.rego", policy).ok("deploy --yes");
    for (setting, refusal) in [
        ("deployments: {app: {protect: true}}", "is protected"),
        ("policy: [production.rego]", "may not be destroyed"),
    ] {
        project.write("cofferdam.yaml", format!("tools: {{terraform: tofu}}\n{setting}"));
        for command in [
            "destroy --force",
            "step a destroy --force",
            "exec a -- destroy -auto-approve",
            "exec a -- apply -destroy -auto-approve",
            "exec a -- apply -replace=terraform_data.a -auto-approve",
            "exec a -- workspace delete -force default",
        ] {
            project.run(command).exits(5).says(refusal);
        }
        assert_eq!(project.run("exec a -- state list").exits(0).stdout, "terraform_data.a\n");
    }
}
