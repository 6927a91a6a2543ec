//! From `setup` to `destroy`.

use serde_json::json;

use super::{key, lab, local, plain, playbook, site, with_page};
use crate::support::{Documents, Project, Ran};

fn count_starts(ran: &Ran) -> usize {
    ran.events("process_starting").len()
}

#[test]
fn a_second_deploy_changes_nothing_and_a_destroyed_stage_deploys_again() {
    let project = with_page();
    let planned = project.ok("plan").gives("site=planned").says("+hello");
    assert_eq!(
        planned.stage("site")["plan"]["changes"],
        json!([{"address": "box: page", "type": "task", "action": "update"}])
    );
    assert!(!project.exists("../out/page"));
    assert_eq!(count_starts(&planned), 2);

    project.ok("deploy --yes").gives("site=applied");
    assert_eq!(project.read("../out/page"), "hello");
    let again = project.ok("deploy --yes").gives("site=unchanged").says("changed=0");
    assert_eq!(count_starts(&again), 2);

    let skipped = project.ok("destroy --force").gives("site=skipped");
    assert_eq!(count_starts(&skipped), 0);
    assert!(project.exists("../out/page"));

    let remove = "file: {path: '{{ out }}/page', state: absent}";
    project.write("site/destroy.yml", playbook("all", remove));
    project.ok("destroy --force").gives("site=destroyed");
    assert!(!project.exists("../out/page"));
    project.ok("deploy --yes").gives("site=applied");
    assert!(project.exists("../out/page"));
}

#[test]
fn an_empty_or_failed_check_mode_cannot_tell_and_apply_still_runs() {
    let make = "command: touch made";
    for tasks in [make.to_owned(), format!("{make}\nfile: {{path: made, mode: '0600'}}")] {
        let project = local(plain(), &tasks);
        let ran = project.ok("deploy --yes").gives("site=applied");
        assert_eq!(ran.stage("site")["plan"]["verdict"], "cannot_tell", "{ran}");
        assert!(project.exists(&format!("{}/made", super::MIRROR)));
    }
}

#[test]
fn a_faulty_playbook_fails_before_anything_runs() {
    let project = local(plain(), "command: touch made");
    project.write("site/destroy.yml", playbook("all", "no_such_module: {}"));
    let ran = project.run("--json deploy --yes").exits(1).says("no_such_module");
    assert_eq!(ran.starts(), "site:--syntax-check");

    site(Documents::default(), "", "playbook: web.yml").write(&project);
    project.run("validate").exits(3).says("no playbook `web.yml`").says("workspace.yaml:6");
}

#[test]
fn requirements_are_installed_once_and_again_when_they_change() {
    let project = local(plain(), "import_role: {name: lab.tools.greet}");
    let greeting = "site/vendor/tools/roles/greet/tasks/main.yml";
    project
        .write(
            "site/collections/requirements.yml",
            "collections: [{source: vendor/tools, type: dir}]",
        )
        .write(
            "site/vendor/tools/galaxy.yml",
            "{namespace: lab, name: tools, version: 1.0.0, readme: README.md, authors: []}",
        )
        .write(greeting, "- debug: {msg: first greeting}");
    assert_eq!(count_starts(&project.ok("plan").says("first greeting")), 3);
    assert_eq!(count_starts(&project.ok("plan").says("first greeting")), 1);
    project.edit(greeting, "first", "second");
    project.ok("plan").says("second greeting");
}

#[test]
fn the_example_deploys_and_is_destroyed() {
    let mut project = Project::copy_of("examples/ansible");
    let folder = project.outside.join("served");
    project
        .env("SITE_HOST", &format!("127.0.0.1:{}", lab("SSH_PORT")))
        .env("SITE_FOLDER", &folder.to_string_lossy())
        .env("SSH_PRIVATE_KEY", &key("client"))
        .env("API_TOKEN", "a{{b-token")
        .write("site/group_vars/all.yml", format!("ansible_python_interpreter: {}", lab("PYTHON")));
    project.ok("deploy --yes").gives("site=applied").never_says("b-token");
    assert_eq!(project.read("../served/settings.ini"), "title = Hello\ntoken = a{{b-token\n");
    project.ok("destroy --force").gives("site=destroyed");
    assert!(!project.exists("../served/settings.ini"));
}
