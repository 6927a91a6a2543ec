//! Stages and deployments that have gone from the documents.

use super::{module, project};
use crate::support::{Documents, HttpBackend, Project};

/// `b`, which reads the output of `a` and a file that git ignores, is deployed and then removed.
fn without_b(backend: Option<&HttpBackend>, settings: &str) -> Project {
    let project = project();
    Documents::default().terraform("a", "").terraform("b", "a").write(&project);
    ["a", "b"].iter().for_each(|name| module(&project, name, backend));
    project
        .write("b/input.tf", "variable \"a\" {}\nvariable \"size\" {}")
        .write("size.tfvars", "size = 1");
    project.edit(
        "workspace.yaml",
        "{source_path: b},",
        "{source_path: b}, configuration: {var_files: [size.tfvars]}",
    );
    project
        .write("cofferdam.yaml", project.read("cofferdam.yaml") + settings)
        .write(".gitignore", "*.tfvars\nledger");
    project.commit(".");
    project.ok("deploy --yes");
    Documents::default().terraform("a", "").write(&project);
    std::fs::remove_dir_all(project.root.join("b")).unwrap();
    project.commit(".");
    project
}

#[test]
fn a_removed_stage_shows_in_every_form_of_the_plan_and_is_destroyed_from_git() {
    let project = without_b(None, "");
    let command = "cofferdam destroy app --stage b";
    project
        .run("--json plan --detailed-exitcode --out ../plan")
        .exits(6)
        .gives("a=unchanged b=orphaned");
    assert!(project.read("../plan").contains("\"orphaned\""));
    for form in [
        "plan",
        "plan --format markdown",
        "plan --all --changed",
        "plan --destroy",
        "deploy --plan ../plan",
    ] {
        assert!(project.run(form).exits(0).stdout.contains(command), "{form}");
    }
    project.run("destroy --force").exits(5).says(command);

    project.ok("plan --destroy --stage b").gives("b=planned");
    std::fs::rename(project.root.join("size.tfvars"), project.root.join("away")).unwrap();
    project.run("destroy --force --stage b").code.filter(|code| *code != 0).unwrap();
    std::fs::rename(project.root.join("away"), project.root.join("size.tfvars")).unwrap();
    project.ok("destroy app --force --stage b").gives("b=destroyed");
    assert!(
        !project.read(".cofferdam/state/app/b/tool/terraform.tfstate").contains("terraform_data")
    );
    project.ok("plan --detailed-exitcode").gives("a=unchanged");
}

#[test]
fn todays_protection_and_policy_hold_for_it_and_it_can_be_forgotten() {
    let backend = HttpBackend::start();
    let project = without_b(Some(&backend), "ledger: ledger\n");
    let settings = project.read("cofferdam.yaml");
    project.write("cofferdam.yaml", format!("{settings}deployments: {{app: {{protect: true}}}}"));
    project.run("destroy --force --stage b").exits(5).says("is protected");
    project.write("new.rego", "package cofferdam.plan\ndeny contains \"not today\" if true");
    project.write("cofferdam.yaml", format!("{settings}policy: [new.rego]"));
    project.run("destroy --force --stage b").exits(5).says("not today");

    project.ok("state forget app b");
    project.ok("plan").gives("a=unchanged");
    assert!(backend.state("/b").unwrap().contains("terraform_data"));
}

#[test]
fn with_no_ledger_git_shows_what_was_removed() {
    let backend = HttpBackend::start();
    let fresh = without_b(Some(&backend), "").checkout();
    let ran = fresh.ok("plan --changed-since HEAD~1").gives("a=unchanged b=orphaned");
    assert!(ran.stage("b")["reason"].as_str().unwrap().contains("--stage b --at HEAD~1"));
}

#[test]
fn a_removed_deployment_shows_among_all_and_is_destroyed_whole() {
    let project = project();
    Documents::default().terraform("a", "").terraform("b", "a").write(&project);
    ["a", "b"].iter().for_each(|name| module(&project, name, None));
    project
        .write("old.yaml", project.read("deployment.yaml").replace("{name: app}", "{name: old}"));
    project.ok("deploy --all --yes");
    // It was deployed before it was ever committed.
    project.commit(".");
    std::fs::remove_file(project.root.join("old.yaml")).unwrap();
    project.commit(".");
    assert!(
        project
            .run("plan --all --detailed-exitcode")
            .exits(6)
            .stdout
            .contains("destroy old --stage a")
    );
    assert!(
        project
            .checkout()
            .run("plan --all --changed-since HEAD~1")
            .stdout
            .contains("destroy old --stage a --at")
    );
    assert_eq!(project.ok("status old").stage("b")["state"], "orphaned");
    project.ok("destroy old --force").gives("b=destroyed a=destroyed");
    project.ok("plan --all --detailed-exitcode");
}

#[test]
fn a_renamed_stage_goes_on_with_the_same_remote_state_and_stops_for_another() {
    let (project, backend) = (project(), HttpBackend::start());
    Documents::default().terraform("a", "").write(&project);
    module(&project, "a", Some(&backend));
    project.ok("deploy --yes");
    project.edit("workspace.yaml", "{name: a, provisioner", "{name: b, provisioner");
    assert_eq!(
        project.ok("plan").gives("b=unchanged a=skipped").stage("a")["reason"],
        "it is now called `b`"
    );
    project.ok("deploy --yes");
    project.ok("plan").gives("b=unchanged");

    project.edit("workspace.yaml", "{name: b, provisioner", "{name: c, provisioner");
    project.edit("a/backend.tf", "/a\"", "/c\"");
    project
        .run("--json deploy --yes")
        .exits(5)
        .gives("c=refused b=orphaned")
        .says("migrate its state");
    project.ok("state adopt c");
    project.run("deploy --yes").exits(5).says("is missing or empty");
    backend.set("/c", backend.state("/a").as_deref());
    project.ok("deploy --yes").gives("c=unchanged");

    project.edit("workspace.yaml", "{name: c, provisioner", "{name: d, provisioner");
    project.edit("a/backend.tf", "/c\"", "/d\"");
    project.ok("state adopt d --new");
    project.ok("deploy --yes").gives("d=applied c=orphaned");
}

#[test]
fn a_checkout_that_is_behind_is_told_to_pull_and_destroys_nothing() {
    let project = project();
    Documents::default().terraform("a", "").write(&project);
    ["a", "b"].iter().for_each(|name| module(&project, name, None));
    project.commit(".");
    Documents::default().terraform("a", "").terraform("b", "").write(&project);
    project.commit(".");
    project.ok("deploy --yes");
    assert!(project.program("git").args(["checkout", "-q", "HEAD^"]).status().unwrap().success());
    assert!(project.ok("plan").stage("b")["reason"].as_str().unwrap().ends_with("pull first"));
    project.run("destroy app --stage b --force").exits(5).says("from a later commit");
}

#[test]
fn an_orphan_with_nothing_to_run_is_dropped() {
    let project = project();
    Documents::default().terraform("a", "").script("b", "").write(&project);
    module(&project, "a", None);
    project.write("scripts/b.sh", "true").commit(".");
    project.ok("deploy --yes");
    Documents::default().terraform("a", "").write(&project);
    project.commit(".");
    project.ok("destroy app --stage b --force").gives("b=skipped");
    project.ok("destroy --force").gives("a=destroyed");
}
