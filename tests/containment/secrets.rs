//! Secrets that nobody declared, or that are no longer declared.

use super::script;
use crate::support::{Documents, Project, ROTATED, hides_every_secret};

#[test]
fn what_holds_secrets_by_its_nature_is_withheld_until_a_grant_names_it() {
    for (file, named) in [
        (".git/config", ".git"),
        (".env.prod", ".env.prod"),
        ("scripts/.env", "scripts/.env"),
        ("ignored/deep/.envrc", "ignored/deep/.envrc"),
        ("net/terraform.tfstate", "net/terraform.tfstate"),
        ("team/values.txt", "team/values.txt"),
    ] {
        let project =
            script(&format!("cat ../.env.example; cat ../{file} || cat \"$WORK_PATH/{file}\""));
        project.write(file, "made-up-login").write(".env.example", "an example\n");
        project.write("team/cofferdam.yaml", "").write(".gitignore", "ignored\n");
        for unobserved in [false, true] {
            let mut project = project.checkout();
            if unobserved {
                project.env("COFFERDAM_UNOBSERVED", "1");
            }
            project.run("deploy --yes").exits(1).says("an example").never_says("made-up-login");
        }
        project.run("deploy --yes").says(&format!("read: [{named}]"));
        project.write("cofferdam.yaml", format!("access: {{a: {{read: [{named}]}}}}"));
        project.ok("deploy --yes").says("made-up-login");
    }
}

#[test]
fn git_finds_the_repository_above_a_project_or_behind_a_worktree_or_the_step_stops() {
    let mut project = script("git log --format=%s || echo none");
    let mut worktree = project.checkout();
    project.commit("..");
    worktree.commit(".");
    worktree.program("git").args(["worktree", "add", "../other"]).output().unwrap();
    worktree.root = worktree.outside.join("other");
    for project in [&mut project, &mut worktree] {
        project.run("deploy --yes").exits(1).says("read: [.git]");
        project.write("cofferdam.yaml", "access: {a: {read: [.git]}}");
        project.ok("deploy --yes").says("[a] change");
    }
}

#[test]
fn the_credentials_that_a_grant_passes_are_masked() {
    let mut project = script(
        "echo $API_TOKEN and $AWS_SECURITY_TOKEN $HTTPS_PROXY $AWS_REGION; cat ~/.aws/credentials ~/.netrc",
    );
    project
        .env("API_TOKEN", "made-up-1")
        .env("AWS_SECURITY_TOKEN", "made-up-2")
        .env("AWS_REGION", "eu-north-1");
    project.env("HTTPS_PROXY", "http://user:made-up-3@proxy.test");
    project.write("../home/.aws/credentials", "[default]\naws_secret_access_key = made-up-4\n");
    project.write("../home/.netrc", "machine a.test login user password made-up-5\n");
    project.write("cofferdam.yaml", "access: {a: {env: [API_TOKEN], presets: [aws, git]}}");
    project
        .ok("deploy --yes")
        .says("*** and *** http://user:***@proxy.test eu-north-1")
        .never_says("made-up");
}

#[test]
fn a_preset_hands_over_no_declared_secret_that_the_stage_lacks() {
    let mut project = script("echo \"length ${#AWS_SECRET_ACCESS_KEY}\"");
    let secret = "secrets: [{key: theirs, store: environment, value: AWS_SECRET_ACCESS_KEY}]";
    Documents::default()
        .script("a", "")
        .environment(secret)
        .deployment("stages: [{step: a, secrets: []}]")
        .write(&project);
    project
        .env("AWS_SECRET_ACCESS_KEY", "made-up")
        .write("cofferdam.yaml", "access: {a: {presets: [aws]}}");
    project.ok("deploy --yes").says("length 0");
    project.edit("deployment.yaml", "secrets: []", "secrets: [theirs]");
    project.ok("deploy --yes").says("length 7");
}

#[test]
fn a_stage_cannot_slow_the_next() {
    let project = script("renice -n 19 -p $PPID; renice -n 19 -p $$");
    Documents::default().script("a", "").script("b", "a").write(&project);
    project.write("scripts/b.sh", "echo \"nice $(nice).\"");
    let own = project.program("nice").output().unwrap().stdout;
    project.ok("deploy --yes").says(&format!("[b] nice {}.", String::from_utf8_lossy(&own).trim()));
}

#[test]
fn a_script_shows_no_secret_current_or_former() {
    let mut project =
        script("cat ../held/*; printf '%s\\n' \"$password\" | tee ../held/last | fold -w 60");
    Documents::default().script("a", "").environment(ROTATED).write(&project);
    project.write("held/last", "").write("cofferdam.yaml", "access: {a: {write: [held]}}");
    hides_every_secret(&mut project, 1, &["held/last"]);
}

mod terraform {
    use super::*;
    use crate::support::HttpBackend;

    const MODULE: &str = r#"variable "password" {}
        resource "terraform_data" "db" { input = { password = var.password, size = "small" } }
        resource "terraform_data" "replaced" { triggers_replace = [var.password] }
        output "url" { value = "db://app:${var.password}@db" }
        output "name" { value = "shop" }"#;

    #[test]
    fn shows_no_secret_current_or_former() {
        for (seed, tool) in [(2, "terraform"), (3, "tofu")] {
            let mut project = crate::terraform::using(tool, Project::new());
            Documents::default().terraform("a", "").environment(ROTATED).write(&project);
            project.write("a/main.tf", MODULE);
            hides_every_secret(&mut project, seed, &[".tfstate", ".tfstate.backup"]);
        }
    }

    #[test]
    fn nor_in_a_checkout_that_never_knew_the_former_one() {
        let (mut project, backend) = (Project::new(), HttpBackend::start());
        let state =
            format!("backend: {{type: http, configuration: {{address: '{}/a'}}}}", backend.url);
        Documents::default().terraform_with("a", "", &state).environment(ROTATED).write(&project);
        project.write("a/main.tf", format!("{MODULE}\nterraform {{\n backend \"http\" {{}}\n}}"));
        project.env("PASSWORD", "first line\nthe-live-one\n").ok("deploy --yes");
        project.env("PASSWORD", "first line\nthe-next-one\n");
        project.write("a/more.tf", "resource \"terraform_data\" \"more\" {}");
        let targeted = "deploy --yes -- -target=terraform_data.more";
        for command in ["plan", "output", targeted, "destroy --force"] {
            let checkout = project.checkout();
            let ran = checkout.ok(&format!("-v {command}")).never_says("the-live-one");
            assert!(command != "output" || ran.stage("a")["outputs"]["name"] == "shop", "{ran}");
            checkout.has_only_in("the-live-one", &[]);
        }
    }
}
