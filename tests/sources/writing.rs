//! What a tool writes is kept, and reaches later stages or stops them.

use super::{script, shell};
use crate::support::{Documents, Project};

#[test]
fn a_written_file_outlasts_the_build_folder_and_yields_to_an_edit() {
    let project = script("echo x >>count; echo \"holds $(xargs <count).\"");
    project.write("scripts/count", "first\n").ok("deploy --yes").says("holds first x.");
    std::fs::remove_dir_all(project.root.join(".cofferdam/build")).unwrap();
    project.ok("deploy --yes").says("holds first x x.");
    assert_eq!(project.read("scripts/count"), "first\n");

    project.write("scripts/count", "edited\n").ok("deploy --yes").says("holds edited x.");
    assert_eq!(
        project.read(".cofferdam/state/app/a/written/replaced/scripts/count"),
        "first\nx\nx\n"
    );
}

#[test]
fn a_later_stage_gets_the_new_file_or_is_stopped() {
    let project = script("cat host >../site/hosts; touch \"$BUILD_PATH/done\"");
    Documents::default().script("a", "").script("b", "a").write(&project);
    project.write("scripts/host", "new").write("site/hosts", "retired");
    project.write(
        "scripts/b.sh",
        "test ! -e \"$BUILD_PATH/done\" && echo \"on $(cat ../site/hosts)\"",
    );
    project.ok("deploy --yes").says("on new");
    project.ok("deploy --yes --changed").gives("a=skipped b=skipped");
    project.write("scripts/host", "newer").ok("deploy --yes --changed").says("on newer");

    project.write("scripts/b.sh", "echo \"on $(cat \"$WORK_PATH/site/hosts\")\"");
    project
        .run("deploy --yes")
        .exits(1)
        .says("which `a` wrote in its own folder")
        .never_says("on retired");
    project
        .write("cofferdam.yaml", "access: {a: {write: [site]}}")
        .ok("deploy --yes")
        .says("on newer");
}

fn two_scripts(first: &str, second: &str) -> Project {
    let project = script(first);
    Documents::default().script("a", "").script("b", "a").write(&project);
    project.write("scripts/b.sh", second);
    project
}

#[test]
fn removals_moves_modes_and_links_reach_a_later_stage_as_by_hand() {
    let edits = "cd ../www; [ -d final ] && exit; rm debug.html; chmod 600 key; mv draft final; \
                 ln -s key link; mkdir empty; mkdir -m 700 private; echo k >private/k; \
                 mkdir ../dist; echo 1 >../dist/app.js";
    let listing =
        "cd ..; echo seen $(find www dist -printf '%M %p %l\\n' | sort -k2) $(cat www/final/a/b)";
    let project = two_scripts(edits, listing);
    project.write("www/debug.html", "").write("www/key", "").write("www/draft/a/b", "moved");
    let by_hand = shell(&project.checkout(), "scripts", "bash a.sh; bash b.sh");

    project.ok("deploy --yes").says(&by_hand);
    project.ok("deploy --yes --changed").gives("a=skipped b=skipped");
    std::fs::remove_dir_all(project.root.join(".cofferdam/build")).unwrap();
    project.write("scripts/a.sh", listing);
    project.ok("deploy --yes").says(&format!("[a] {by_hand}")).says(&format!("[b] {by_hand}"));
    assert!(project.exists("www/debug.html"));

    project.write("www/debug.html", "edited").ok("deploy --yes").says("www/debug.html");
}

#[test]
fn a_link_that_a_stage_leaves_gives_a_later_one_nothing_more() {
    let project = two_scripts("ln -s \"$WORK_PATH/.env\" ../www/link", "cat ../www/link");
    project.write("www/page", "").write(".env", "KEY=never-read");
    project.run("deploy --yes").exits(1).never_says("never-read");
}

#[test]
fn a_tool_that_lists_the_project_in_place_is_stopped_short_of_a_new_file() {
    let project = two_scripts("echo >../made/a.yaml", "echo \"$WORK_PATH\"/made/*");
    project.write("made/.keep", "");
    project.run("deploy --yes").exits(1).says("`made/a.yaml`, which `a` wrote in its own folder");
}

#[test]
fn a_renamed_stage_does_not_start_without_what_it_wrote() {
    let project = script("[ -e key ] || echo $RANDOM$RANDOM >key; echo \"key $(cat key)\"");
    project.ok("deploy --yes");
    let key = project.read(".cofferdam/state/app/a/written/project/scripts/key");
    project.edit("workspace.yaml", "{name: a, provisioner", "{name: b, provisioner");
    project.run("deploy --yes").exits(5).says("`app/a` is no longer a stage");
    project.ok("state adopt app b");
    project.ok("deploy --yes").says(&format!("key {key}"));
}

mod terraform {
    use super::*;

    #[test]
    fn a_plan_waits_for_a_file_that_no_stage_has_written_yet() {
        let project = Project::new();
        Documents::default().script("a", "").terraform("b", "a").write(&project);
        project.write("scripts/a.sh", "mkdir -p ../made; echo >../made/a.json");
        project.write(
            "b/main.tf",
            r#"resource "terraform_data" "x" { for_each = fileset("../made", "*") }"#,
        );
        project.ok("plan").gives("a=planned b=deferred");
        project.ok("deploy --yes").gives("a=applied b=applied");
    }

    #[test]
    fn a_plan_does_not_call_unchanged_what_a_hook_may_write() {
        let project = Project::new();
        let hook = "lifecycle: {deploy_run_before: {scripts: [hook.sh]}}";
        Documents::default().terraform("a", "").deployment(hook).write(&project);
        project
            .write("a/main.tf", r#"resource "terraform_data" "x" { input = file("../made/x") }"#);
        project.write("hook.sh", "cp draft made/x").write("draft", "1").write("made/x", "1");
        project.write("cofferdam.yaml", "access: {hooks: {write: [made]}}").ok("deploy --yes");
        project.write("draft", "2").ok("plan --changed").gives("a=planned");
        project.ok("deploy --yes --changed").gives("a=applied");
    }

    #[test]
    fn another_stages_state_is_not_taken_for_missing() {
        let project = Project::new();
        Documents::default().terraform("net", "").script("a", "net").write(&project);
        project.write("net/main.tf", "output \"id\" { value = 1 }");
        project.write("scripts/a.sh", "terraform -chdir=../net output -json");
        project.run("deploy --yes").exits(1).says("Cofferdam keeps that stage's state to itself");
    }
}
