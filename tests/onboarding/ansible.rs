//! A playbook that was run by hand.

use crate::support::Project;

#[test]
fn a_playbook_and_its_inventory_are_found() {
    let project = Project::new();
    let play =
        "- name: web\n  hosts: web\n  gather_facts: false\n  tasks: [{debug: {msg: reached}}]\n";
    project
        .write("ops/web.yml", play)
        .write("ops/db.yml", play)
        .write("ops/hosts.ini", "[web]\nbox ansible_connection=local\n");
    project.run("init --from ops").exits(3).says("`db.yml` or `web.yml`");
    project.ok("init --from ops --set playbook=web.yml");
    project.ok("deploy --yes").says("reached");
}
