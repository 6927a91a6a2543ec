//! Which of a role's variables are its own, and what becomes of data when they move its folders.

use super::installing::OVER_SSH;
use super::machine::Machine;
use super::toolchain;
use crate::support::Project;

const OWN_NAME: &str = "app_name: notes\n";

/// The role `box` writes this text to `/opt/seen`, through a role that it depends on.
fn reporting(text: &str) -> Project {
    let project = toolchain(OVER_SSH, "meta: noop");
    let task = format!("- copy: {{content: '{text}', dest: /opt/seen}}");
    project.write("common/report/tasks/main.yml", task);
    project.write("apps/box/meta/main.yml", "dependencies: [report]");
    project
}

#[test]
fn a_role_keeps_its_own_names_and_yields_only_to_what_the_file_states() {
    let project = reporting(
        "{{ app_state_dir }} {{ app_dir }} {{ app_bind_host }} {{ colour }} {{ app_config_target }} \
         {{ lookup(\"file\", appctl_rendered_configs.box) | from_json }}",
    );
    let config = "    config: {files: apps/box/c.yml, vars: {colour: red, app_name: lost}, \
        target: '{{ app_home }}/{{ colour }}.{{ 1 + 1 }}'}\n";
    project
        .write("app.yaml", project.read("app.yaml") + config)
        .write("apps/box/c.yml", "name: '{{ app_name }}'")
        .write("apps/box/defaults/main.yml", format!("{OWN_NAME}app_bind_host: '::'\ncolour: blue"))
        .write("common/report/defaults/main.yml", "app_dir: '/srv/{{ app_name }}'");
    let machine = Machine::start(&project);
    machine.run("app install box").exits(0);
    let seen = "/opt/notes/state /srv/notes :: red /opt/notes/red.2 {'name': 'lost'}";
    assert_eq!(machine.shell("cat /opt/seen"), seen);
}

#[test]
fn an_install_that_forced_the_names_stops_until_its_state_is_moved() {
    let project = reporting("{{ app_state_dir }}");
    let machine = Machine::start(&project);
    let before = project.read("app.yaml");
    let recorded = format!("{before}    state: {{installed: {{at: then, run: '1'}}}}\n");
    project.write("app.yaml", &recorded).write("apps/box/defaults/main.yml", OWN_NAME);
    for command in ["app install box", "deploy app-box --yes", "plan box"] {
        let ran = machine.run(command).exits(3).says("with its state in `/opt/box/state`");
        ran.says("apps/box/defaults/main.yml:1:").says("--state-moved");
    }
    project.write("apps/box/defaults/main.yml", "app_home: '/opt/{{ app_name }}'");
    project.write("common/report/vars/main.yml", "app_state_dir: /srv/box");
    machine.run("app install box").exits(3).says("common/report/vars/main.yml:1:");
    assert!(!machine.was_reached());

    machine.run("app install box --state-moved").exits(0);
    assert_eq!(machine.shell("cat /opt/seen"), "/srv/box");
    // Either `app.yaml` or this folder's own state remembers that.
    let settled = project.root.join(".cofferdam/state/app-box/.own-names");
    std::fs::remove_file(&settled).unwrap();
    machine.run("app install box").exits(0);
    project.write("app.yaml", recorded);
    machine.run("app install box").exits(0);

    // Only the stage's record now tells of an earlier install.
    project.write("app.yaml", before);
    std::fs::remove_file(&settled).unwrap();
    machine.run("app install box").exits(3).says("--state-moved");
    project.write("common/report/vars/main.yml", "app_state_dir: /opt/box/state");
    machine.run("app install box").exits(0);
}
