//! Which hosts a play runs on, and what happens when there are none.

use super::{local, plain, playbook, site};
use crate::support::{Documents, Project};

const SAY_HOST: &str = "debug: {msg: 'on {{ inventory_hostname }} {{ note | default(0) }}'}";

#[test]
fn the_first_inventory_in_order_is_the_one_used() {
    let project = local(site(Documents::default(), "", "inventory: hosts/live"), "");
    project
        .write("site/site.yml", playbook("all", "import_role: {name: say}"))
        .write("roles/say/tasks/main.yml", format!("- {SAY_HOST}"))
        .write("hosts/live", "by-setting")
        .write("hosts/group_vars/all.yml", "note: beside")
        .write("site/hosts", "by-name")
        .write("other/list", "by-config")
        .write(
            "site/ansible.cfg",
            "[defaults]\r\ninventory = ../other/list\r\nroles_path=../roles\r\n",
        );
    project.ok("plan").says("on by-setting beside").never_says("on by-name");
    plain().write(&project);
    project.ok("plan").says("on by-name").never_says("on by-config");
    std::fs::remove_file(project.root.join("site/hosts")).unwrap();
    project.ok("plan").says("on by-config");
}

#[test]
fn a_run_that_reaches_no_host_fails_with_the_cause() {
    let project = local(plain(), "");
    let plays = playbook("localhost", SAY_HOST) + &playbook("web", SAY_HOST);
    project.write("site/site.yml", plays);
    project.run("deploy --yes").exits(1).says("there is no inventory for the play `web`");

    project.write("site/site.yml", playbook("typo", SAY_HOST)).write("site/hosts", "[web]\nbox");
    project.run("deploy --yes").exits(1).says("no host matches the play `typo`");

    project.write("site/hosts", "[web\nbox").run("deploy --yes").exits(1).says("parse");

    site(Documents::default(), "", "inventory: 127.0.0.1").write(&project);
    project.run("validate").exits(3).says("the inventory `127.0.0.1` does not exist");
}

mod terraform {
    use super::*;

    fn case() -> Project {
        Project::copy_of("tests/cases/terraform-then-ansible")
    }

    #[test]
    fn terraform_then_ansible() {
        let project = case();
        project.ok("plan deploy.yaml").gives("infra=planned config=deferred");
        project.ok("deploy deploy.yaml --yes").says("site on 127.0.0.1");
        for _ in 0..2 {
            let destroyed = project.ok("destroy deploy.yaml --force");
            assert_eq!(destroyed.stage("config")["status"], "skipped");
        }
        project.ok("deploy deploy.yaml --yes").says("site on 127.0.0.1");
    }

    #[test]
    fn a_topology_takes_its_hosts_from_the_output_alone() {
        let project = case();
        project.write("ansible/hosts", "left-over");
        let deploy = |output: &str| {
            project.write("terraform/main.tf", output).run("deploy deploy.yaml --yes")
        };
        deploy(r#"output "server_ip" { value = ["127.0.0.2:1", "127.0.0.2:2", "::1"] }"#)
            .exits(0)
            .says("site on 127.0.0.2_1")
            .says("site on 127.0.0.2_2")
            .says("site on ::1")
            .never_says("left-over");
        deploy(r#"output "server_ip" { value = [] }"#).exits(1).says("list of addresses is empty");
        deploy(r#"output "server_ip" { value = "" }"#).says("is not an address");
        deploy(r#"output "ip" { value = "127.0.0.1" }"#)
            .says("no upstream stage gives the output `server_ip`")
            .never_says("left-over");
    }
}
