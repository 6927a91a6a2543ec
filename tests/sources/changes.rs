//! Editing a file that a tool reads selects its stage, and editing another does not.

use std::os::unix::fs::symlink;

use super::{commit, script, shell};
use crate::support::{Documents, Project};

/// The project has one stage.
#[track_caller]
pub fn only_these_select_it(project: &Project, read: &[&str], others: &[&str]) {
    for other in others {
        project.write(other, "");
    }
    project.ok("deploy --yes");
    let edit = |path: &str| _ = project.write(path, project.read(path) + "\n");
    let is_skipped =
        || project.ok("deploy --yes --changed").json()["stages"][0]["status"] == "skipped";
    others.iter().for_each(|path| edit(path));
    assert!(is_skipped(), "one of {others:?} counts");
    for path in read {
        edit(path);
        assert!(!is_skipped(), "`{path}` does not count");
    }
}

#[test]
fn with_a_script() {
    let project = script("source ../lib/common.sh; cat ../sql/*.sql; test -e ../pause || true");
    project.write("lib/common.sh", "").write("sql/1.sql", "");
    only_these_select_it(
        &project,
        &["lib/common.sh", "sql/1.sql"],
        &["lib/other.sh", "scripts/other.sh"],
    );
    for added in ["sql/2.sql", "pause"] {
        project.write(added, "").ok("deploy --yes --changed").gives("a=applied");
    }
}

#[test]
fn a_granted_file_outside_the_project_counts_unless_the_stage_wrote_it() {
    let mut project =
        script("cat \"$HOME\"/.shared/current/*; cat \"$OUT\"/log; date >>\"$OUT\"/log");
    let out = project.outside.join("out");
    let shared = project.outside.join("home/.shared");
    project.env("OUT", out.to_str().unwrap()).write("../out/log", "");
    project
        .write("cofferdam.yaml", "access: {a: {read: [~/.shared], write: [../out], env: [OUT]}}");
    let [read, other, added] =
        ["v1/a", "v2/a", "v1/b"].map(|it| shared.join(it).display().to_string());
    project.write(&read, "");
    symlink("v1", shared.join("current")).unwrap();
    only_these_select_it(&project, &[&read], &[&other]);

    project
        .write(&added, "")
        .ok("deploy --yes --changed")
        .says("the granted folder `~/.shared/v1`");
    std::fs::remove_file(shared.join("current")).unwrap();
    symlink("v2", shared.join("current")).unwrap();
    project.ok("deploy --yes --changed").gives("a=applied");
}

#[test]
fn a_program_on_the_path_counts() {
    let mut project = script("bash -c helper");
    let folder = project.outside.join("bin");
    let path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());
    project.env("PATH", &path).write("../bin/helper", "#!/bin/sh\n");
    project.write("cofferdam.yaml", "access: {a: {presets: [path]}}");
    shell(&project, "../bin", "chmod +x helper");
    only_these_select_it(&project, &["../bin/helper"], &["../bin/other"]);
}

#[test]
fn a_program_that_hides_its_calls_makes_every_file_count() {
    let hide = "import ctypes; ctypes.CDLL(None).prctl(4, 0); open('../data.txt')";
    let project = script(&format!("/usr/bin/python3 -c \"{hide}\""));
    project.write("data.txt", "");
    only_these_select_it(&project, &["data.txt"], &[]);
}

#[test]
fn with_nothing_observed_every_file_counts() {
    let mut project = script("true");
    project.env("COFFERDAM_UNOBSERVED", "1").write("notes.txt", "").ok("deploy --yes");
    project.ok("deploy --yes --changed").gives("a=skipped");
    project.write("notes.txt", "edited").ok("deploy --yes --changed").gives("a=applied");
}

#[test]
fn a_granted_variable_counts_and_a_failed_stage_is_tried_again() {
    let mut project = script("test \"$VERSION\" != 2");
    project.env("VERSION", "1").write("cofferdam.yaml", "access: {a: {env: [VERSION]}}");
    commit(&project);
    project.ok("deploy --yes");
    project.ok("plan --out ../plan");
    project
        .env("VERSION", "2")
        .run("deploy --plan ../plan")
        .exits(5)
        .says("the variable `VERSION`");
    for _ in 0..2 {
        project.run("deploy --yes --changed-since HEAD").exits(1);
    }
}

#[test]
fn a_plan_lets_no_tool_read_a_changed_file_and_minds_no_other() {
    let project = script("cat ../data.sql");
    project.write("data.sql", "reviewed").ok("plan --out scripts/saved.plan");
    project
        .write("data.sql", "dropped")
        .run("deploy --plan scripts/saved.plan")
        .exits(5)
        .says("`data.sql` changed")
        .never_says("dropped");
    project
        .write("data.sql", "reviewed")
        .write("plan.log", "")
        .ok("deploy --plan scripts/saved.plan");
}

#[test]
fn a_plan_is_stale_once_a_link_a_folder_or_a_commit_gives_something_else() {
    let project =
        script("cat ../current/f; [ ! -d ../migrations ]; git -C .. archive HEAD www | tar xO");
    project.write("v1/f", "").write("v2/f", "").write("www/page", "reviewed");
    project.write("cofferdam.yaml", "access: {a: {read: [.git]}}");
    shell(&project, ".", "ln -s v1 current");
    commit(&project);
    project.ok("plan --out ../plan");
    let deploy = format!("deploy --plan {}/plan", project.outside.display());
    project.checkout().ok(&deploy);
    for edit in
        ["ln -sfn v2 current", "mkdir migrations; touch migrations/1.sql", "echo other >www/page"]
    {
        let checkout = project.checkout();
        shell(&checkout, ".", edit);
        commit(&checkout);
        checkout.run(&deploy).exits(5).says("the plan is stale");
    }
}

#[test]
fn a_reviewed_deploy_gets_past_a_script_with_outputs() {
    let mut project = Project::copy_of("examples/hello");
    project.env("DB_PASSWORD", "correct-horse");
    for code in [6, 0] {
        project.ok("plan --out ../plan");
        project.run("deploy --plan ../plan").exits(code);
    }
}

mod terraform {
    use super::*;
    use crate::sources::module;

    #[test]
    fn with_terraform() {
        let project = module(
            "resource \"terraform_data\" \"a\" { input = file(\"../${lower(\"DATA\")}/a.txt\") }",
        );
        project.write("data/a.txt", "");
        only_these_select_it(
            &project,
            &["a/main.tf", "data/a.txt"],
            &["a/README.md", "data/b.txt"],
        );
    }

    #[test]
    fn a_hook_that_failed_after_an_apply_runs_again_and_the_last_gets_sensitive_outputs() {
        let project = module("output \"key\" {\n value = \"long-enough\"\n sensitive = true\n}");
        let hooks = "lifecycle: {deploy_apply_after: {scripts: [after.sh]}, deploy_run_after: {scripts: [last.sh]}}";
        let variables = "variables: [{key: KEY, store: constant, value: '${output:a.key}'}]";
        Documents::default()
            .terraform("a", "")
            .deployment(hooks)
            .environment(variables)
            .write(&project);
        project
            .write("last.sh", "echo \"length ${#KEY}\"")
            .write("after.sh", "exit 1")
            .run("deploy --yes")
            .exits(1);
        assert_eq!(project.ok("status").stage("a")["state"], "incomplete");
        project.write("after.sh", "echo migrated").ok("deploy --yes --resume").says("migrated");
        project.ok("deploy --yes").never_says("migrated").says("length 11");
    }

    #[test]
    fn hooks_get_what_is_deployed_even_of_stages_that_do_not_run() {
        let project = module("output \"database\" { value = \"db-1\" }");
        let hooks = "lifecycle: {deploy_apply_before: {scripts: [backup.sh]}, deploy_run_after: {scripts: [notify.sh]}}";
        Documents::default()
            .terraform("a", "")
            .terraform("b", "a")
            .deployment(hooks)
            .write(&project);
        project.write("b/main.tf", "output \"address\" { value = \"web-1\" }");
        project
            .write("backup.sh", "echo \"saving $database.\"")
            .write("notify.sh", "echo \"at $address.\"");
        project.ok("deploy --yes");
        project.edit("a/main.tf", "db-1", "db-2");
        project.ok("deploy --yes --stage a").says("saving db-1.").says("at web-1.");
    }

    #[test]
    fn a_plan_does_not_skip_a_stage_whose_input_is_about_to_change() {
        let project = module("output \"address\" { value = 1 }");
        Documents::default().terraform("a", "").terraform("b", "a").write(&project);
        project.write("b/main.tf", "variable \"address\" {}").ok("deploy --yes");
        commit(&project);
        project.edit("a/main.tf", "1", "2");
        for flags in ["--changed", "--changed-since HEAD"] {
            project.ok(&format!("plan {flags}")).gives("a=planned b=deferred");
        }
    }
}

mod ansible {
    use super::*;

    #[test]
    fn with_ansible() {
        let project = Project::new();
        Documents::default()
            .stage("a", "", "tool: ansible, source: {source_path: site}")
            .write(&project);
        let play = "[{hosts: localhost, gather_facts: false, vars_files: [../vars/all.yml], tasks: [{debug: {var: tier}}]}]";
        project.write("site/site.yml", play).write("vars/all.yml", "tier: gold");
        only_these_select_it(&project, &["vars/all.yml"], &["vars/other.yml", "site/README.md"]);
    }

    #[test]
    fn an_argument_that_was_masked_in_a_plan_is_never_run() {
        let mut project = Project::new();
        Documents::default()
            .stage("a", "", "tool: ansible, source: {source_path: site}")
            .environment("secrets: [{key: name, store: environment, value: NAME}]")
            .write(&project);
        let play = "[{hosts: localhost, gather_facts: false, tasks: [{ping: {}, tags: [shop]}, {fail: {}}]}]";
        project.env("NAME", "shop").write("site/site.yml", play);
        project.ok("plan --out ../plan -- --tags shop");
        project.run("deploy --plan ../plan").exits(2).says("holds a secret");
        project.run("deploy --plan ../plan -- --tags all").exits(5);
        project.ok("deploy --plan ../plan -- --tags shop");
    }
}
