//! The forms of `app.yaml` and the project layout that come from appctl.

use serde_json::{Value as Json, json};

use super::machine::Machine;
use super::{add_dependency, commit, git, scaffolded};
use crate::support::{CANARY, Project};

/// A stand-in for appctl's playbook, in the same shape. Its first play finds each container's
/// address, and makes none.
const PLAYBOOK: &str = "
- hosts: lxc
  gather_facts: false
  tasks:
    - {set_fact: {ansible_host: 127.0.0.1}, tags: [lxc]}
    - {fail: {msg: this task has neither tag}, tags: [other]}
- hosts: lxc
  gather_facts: false
  tasks:
    - include_role: {name: '{{ item }}', apply: {tags: ['{{ item }}']}}
      loop: '{{ app_roles }}'
      tags: [always]
";

const APP_FILE: &str = "
shared_disks:
  media: {volume: vm-900-disk-0, idmap: 'u:1000:101000:1;g:1000:101000:1', trees: /music}
applications:
  notes:
    target: {kind: proxmox_lxc, options: {hostname: notes}}
    source: {package: 'bottle[extra]==0.13.3'}
    config: {target: /opt/ignored, files: apps/notes/config.yml, vars: {app_port: 1}}
    secrets: notes_key
  spare:
    target: {kind: proxmox_lxc, options: {hostname: spare}}
    source: {kind: toolchain}
";

fn with_own_playbook() -> Project {
    let mut project = scaffolded();
    project.env("notes_key", CANARY);
    let report = "[{copy: {dest: /opt/seen, content: '{{ seen | to_json }}'}},
        {copy: {dest: /opt/config, src: '{{ appctl_rendered_configs[app_name] }}'}}]";
    let defaults = "app_name: notes\napp_port: 8080\napp_bind_host: 127.0.0.1\nseen:
  source: ['{{ appctl_source_package }}', '{{ appctl_source_version }}']
  listens: '{{ app_bind_host }}:{{ app_port }}'
  disks: '{{ shared_disks }}'
  has_key: '{{ notes_key | length > 0 }}'
  forks: \"{{ lookup('config', 'DEFAULT_FORKS') }}\"";
    let hosts = "all: {children: {lxc: {hosts: {guest: {ansible_port: 2222, ansible_user: root}}}, \
        web: {hosts: {guest: }}}}";
    project
        .write("app.yaml", APP_FILE)
        .write("ansible.cfg", "[defaults]\nforks = 7\nroles_path = common:apps\n")
        .write("playbooks/site.yml", PLAYBOOK)
        .write("inventory/hosts.yml", hosts)
        .write("inventory/group_vars/web/main.yml", "app_roles: [notes]\napp_bind_host: 0.0.0.0\n")
        .write("common/report/tasks/main.yml", report)
        .write("apps/notes/meta/main.yml", "dependencies: [report]")
        .write("apps/notes/defaults/main.yml", defaults)
        .write("apps/notes/config.yml", "port: '{{ app_port }}'")
        .write("apps/spare/tasks/main.yml", "[]");
    project
}

#[test]
fn the_projects_own_playbook_runs_with_its_inventory_and_appctls_variables() {
    let project = with_own_playbook();
    let machine = Machine::start(&project);
    machine.run("app install notes").exits(0).gives("install=applied").hides_canary();

    let read = |file| serde_json::from_str::<Json>(&machine.shell(&format!("cat {file}"))).unwrap();
    let disk = json!({
        "storage": "data1", "size_gb": 16, "volume": "vm-900-disk-0", "filesystem": "btrfs",
        "idmap": "u:1000:101000:1;g:1000:101000:1", "host_uid": 100_000, "trees": ["/music"],
    });
    let seen = json!({
        "source": ["bottle", "0.13.3"], "listens": "0.0.0.0:8080", "disks": {"media": disk},
        "has_key": true, "forks": 7,
    });
    assert_eq!((read("/opt/seen"), read("/opt/config")), (seen, json!({"port": 1})));
    assert!(project.exists("tmp/rendered/notes/config.json"));

    project.edit("ansible.cfg", "forks = 7", "forks = 7\ndisplay_ok_hosts = false");
    machine.run("app install notes").exits(0).gives("install=unchanged");
    project.edit("playbooks/site.yml", ", apply: {tags: ['{{ item }}']}", "");
    machine.run("app install notes").exits(1).says("ran no task of the role `notes`");
}

#[test]
fn what_the_projects_own_playbook_cannot_do_is_refused() {
    let project = with_own_playbook();
    project.run("validate").exits(0).says("warning: `spare` is on no machine of the inventory");
    project.run("app install spare").exits(3).says("add it to a group's `app_roles`");
    for (from, to, message) in [
        ("hostname: notes", "hostname: notes, cores: 4", "`cores` has no effect"),
        ("vm-900-disk-0", "disk", "`volume` must be named like"),
        ("1000:101000:1'", "1000:101000:9'", "`idmap` must map one user and one group"),
    ] {
        project.write("app.yaml", APP_FILE.replace(from, to));
        project.run("validate").exits(3).says(message);
    }

    project.write("app.yaml", APP_FILE);
    project.write("inventory/group_vars/all.yml", "shared_disk_mounts: [{disk: medai}]");
    project.run("validate").exits(3).says("did you mean `media`?");
    std::fs::remove_file(project.root.join("playbooks/site.yml")).unwrap();
    let ran = project.run("app install notes").exits(3);
    ran.says("`shared_disks` needs `playbooks/site.yml`").says("app.yaml:2:");
}

#[test]
fn build_beside_source_gives_appctls_layout() {
    let mut project = scaffolded();
    project.env("sample_token", "long-enough");
    add_dependency(&project);
    project.edit("app.yaml", "    config:", "    build: {lock_requirement: null}\n    config:");
    // Until there is a build of ours, the role is left to judge what it installs.
    assert_eq!(project.run("graph sample").exits(0).stdout, "install (ansible)\n");

    let machine = Machine::start(&project);
    machine.run("app build sample").exits(0);
    let info: Json =
        serde_saphyr::from_str(&project.read("apps/sample/files/dist/BUILDINFO")).unwrap();
    assert_eq!(info["fork_commit"], git(&project, "-C sample rev-parse HEAD"));
    assert_eq!(info["python_target"], "3.11");
    assert!(project.exists("apps/sample/files/dist/sample-0.1.0-py3-none-any.whl"));
    assert!(project.read("apps/sample/files/requirements.lock").starts_with("helper==0.1.0"));
    machine.run("app install").exits(0).gives("verify=unchanged install=applied");
    assert_eq!(machine.get(8080)["config"]["port"], 8080);

    project.write("apps/sample/files/requirements.lock", "");
    machine.run("app install").exits(3).says("has changed since it was built");

    project.write("wanted.txt", "# nothing\n").edit("app.yaml", "null}", "wanted.txt}");
    project.edit("app.yaml", "repo: sample", "repo: sample\n      output: wheels");
    machine.run("app build sample").exits(0);
    assert_eq!(project.read("apps/sample/files/wheels/requirements.lock").trim(), "");
}

#[test]
fn a_webui_is_built_by_npm_into_the_wheel() {
    let project = scaffolded();
    let script =
        "echo bundle >../src/sample/bundle.js && cp ../src/_build_commit.txt ../src/sample";
    let package = json!({"name": "ui", "version": "1.0.0", "scripts": {"pack-up": script}});
    let lock = json!({"name": "ui", "lockfileVersion": 3, "packages": {"": {"name": "ui"}}});
    project.write("sample/ui/package.json", package.to_string());
    project.write("sample/ui/package-lock.json", lock.to_string());
    project.write("sample/ui/.npmrc", "offline=true\naudit=false\nupdate-notifier=false\n");
    let head = commit(&project, "sample");
    let webui = "webui: {path: ui, package_manager: npm, build_command: pack-up, out: src/sample}";
    project.edit(
        "app.yaml",
        "repo: sample",
        &format!("repo: sample\n      {webui}\n    build: {{}}"),
    );
    project.ok("app build sample");

    let mut python = project.program("python3");
    python.args([
        "-m",
        "zipfile",
        "-e",
        "apps/sample/files/dist/sample-0.1.0-py3-none-any.whl",
        "out",
    ]);
    assert!(python.status().unwrap().success());
    assert_eq!(project.read("out/sample/bundle.js"), "bundle\n");
    assert_eq!(project.read("out/sample/_build_commit.txt").trim(), head);
    assert_eq!(git(&project, "-C sample status --porcelain"), "");

    project.edit("app.yaml", "out: src/sample", "out: web");
    project.run("app build sample").exits(1).says("made no folder `web`").says("app.yaml:17:");
    project.edit("app.yaml", "path: ui", "path: iu");
    project.run("app build sample").exits(1).says("the commit has no folder `iu`");
}

#[test]
fn an_empty_secret_is_missing() {
    let project = scaffolded();
    project.write(".env", "sample_token=\"\"\n");
    for command in ["secrets check", "app install sample"] {
        project.run(command).exits(3).says("`sample_token` is empty").says("app.yaml:21:");
    }
}
