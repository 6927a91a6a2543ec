//! The `proxmox_lxc` target, over real SSH, against a stand-in for `pct`.

use super::machine::Machine;
use super::toolchain;
use crate::support::Project;

fn container(options: &str) -> Project {
    let target = format!("{{kind: proxmox_lxc, options: {{hostname: box, vmid: 120, {options}}}}}");
    let project =
        toolchain(&target, "copy: {content: '{{ inventory_hostname }}', dest: /opt/reached}");
    let defaults = "defaults:\n  template: debian-12.tar.zst\n  features: nesting=1,mount=nfs;cifs";
    project.edit("app.yaml", "defaults:", defaults);
    project.write(
        "inventory",
        "[proxmox]\nlab ansible_host=127.0.0.1\n[all:vars]\nansible_port = 2222\n",
    );
    project
}

/// The subcommands since the last call.
fn calls(project: &Project) -> String {
    let log = project.read("../machine/pct.log");
    project.write("../machine/pct.log", "");
    log.lines().flat_map(|line| line.split(' ').next()).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_container_is_created_once_and_asked_for_its_address_each_time() {
    let project = container("cores: 3");
    let machine = Machine::start(&project);
    project.write("../machine/slow", "2");

    machine.run("app install box").exits(0).gives("provision=applied install=applied");
    let created = "create 120 local:vztmpl/debian-12.tar.zst --hostname box --rootfs local:8 --cores 3 \
        --memory 1024 --swap 512 --features nesting=1,mount=nfs;cifs --onboot 0 --unprivileged 1 \
        --net0 name=eth0,bridge=vmbr0,ip=dhcp --ssh-public-keys /";
    assert!(project.read("../machine/pct.log").contains(created));
    assert_eq!(calls(&project), "list create start exec exec exec");
    assert_eq!(machine.shell("cat /opt/reached"), "192.0.2.10");
    assert!(project.read("app.yaml").contains("address: \"192.0.2.10\""));

    machine.run("app install box").exits(0).gives("provision=unchanged install=unchanged");
    assert_eq!(calls(&project), "list exec");
}

#[test]
fn without_a_vmid_a_container_is_found_by_name_and_never_created() {
    let project = container("");
    project.edit("app.yaml", "vmid: 120, ", "");
    let machine = Machine::start(&project);
    machine.run("app install box").exits(1).says("no container is called `box`");
    assert_eq!(calls(&project), "list");

    project.write("../machine/container", "140 stopped box\n");
    project.write("../machine/container_keys", project.read("../machine/authorized_keys"));
    machine.run("app install box").exits(0).gives("provision=applied install=applied");
    assert_eq!(calls(&project), "list start exec");
}

#[test]
fn a_failure_on_the_node_stops_before_the_role() {
    let project = container("lease_seconds: 2");
    let hosts = "all: {children: {proxmox: {hosts: {127.0.0.1: {ansible_port: 2222}}}}}";
    let machine = Machine::start(project.write("inventory.yml", hosts));
    let fails =
        || machine.run("app install box").exits(1).gives("provision=failed install=skipped");

    project.write("../machine/full", "");
    fails().says("no space left on device");
    assert_eq!(calls(&project), "list create");

    project.write("../machine/container", "120 stopped box\n").write("../machine/slow", "9");
    fails().says("container 120 has no address after 2 s");
    assert_eq!(calls(&project), "list start exec exec");

    project.write("../machine/container", "120 running mail\n");
    fails().says("container 120 is `mail`, not `box`").says("app.yaml:26:");
    assert_eq!(calls(&project), "list");

    project.edit("app.yaml", "lease_seconds: 2", "node: '127.0.0.1:2223'");
    fails().says("`pct list` failed on `127.0.0.1:2223`");
    project.edit("app.yaml", "hostname: box", "hostname: \"it's\"");
    machine.run("app install box").exits(3).says("`hostname` cannot hold a `'`");
}
