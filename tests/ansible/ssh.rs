//! The stage's key, and the keys of its hosts.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use super::{key, lab, local, plain, remote, site, with_page};
use crate::support::{Documents, Project};

const KNOWN_HOSTS: &str = ".cofferdam/state/app/site/tool/known_hosts";

/// Leaves the project a `PATH` with all the usual programs but these.
fn without(programs: &[&str], project: &mut Project) {
    let bin = project.outside.join("programs");
    fs::create_dir(&bin).unwrap();
    let folders = [Path::new("/usr/bin").to_owned(), Path::new(&lab("SSH")).join("bin")];
    for entry in folders.iter().flat_map(|folder| fs::read_dir(folder).unwrap()).flatten() {
        if !programs.iter().any(|name| entry.file_name() == *name) {
            _ = symlink(entry.path(), bin.join(entry.file_name()));
        }
    }
    project.env("PATH", &bin.to_string_lossy());
}

fn files_holding(text: &str, folder: &Path) -> Vec<String> {
    let files = walkdir::WalkDir::new(folder).into_iter().flatten();
    let holding = files.filter(|file| {
        file.file_type().is_file()
            && String::from_utf8_lossy(&fs::read(file.path()).unwrap_or_default()).contains(text)
    });
    holding.map(|file| file.path().display().to_string()).collect()
}

/// The command lines, of all processes, that name this folder.
fn processes_naming(folder: &Path) -> Vec<String> {
    let processes = fs::read_dir("/proc").unwrap().flatten();
    let lines = processes.filter_map(|it| fs::read_to_string(it.path().join("cmdline")).ok());
    lines.filter(|line| line.contains(&*folder.to_string_lossy())).collect()
}

#[test]
fn the_key_never_touches_disk_with_or_without_an_agent() {
    for has_agent in [true, false] {
        let mut project = remote(
            plain(),
            "shell: 'touch {{ out }}/ready; until [ -e {{ out }}/go ]; do sleep 0.02; done'",
        );
        if !has_agent {
            without(&["ssh-agent"], &mut project);
        }
        let temp = project.outside.join("t");
        fs::create_dir(&temp).unwrap();
        let private = key("client");
        // As it is after a trip through Windows and a secret store.
        let pasted = private.trim_end().replace('\n', "\r\n");
        project.env("SSH_PRIVATE_KEY", &pasted).env("TMPDIR", &temp.to_string_lossy());
        project.write("../home/.ssh/config", "Host *\n  IdentitiesOnly yes\n");
        let part = private.lines().nth(4).unwrap();

        let running = project.start("-v --json deploy --yes");
        project.wait_for("../out/ready");
        let (on_disk, processes) = (files_holding(part, &project.outside), processes_naming(&temp));
        project.write("../out/go", "");
        running.finish().exits(0).gives("site=applied").never_says(part);

        assert_eq!(on_disk, [""; 0]);
        assert_eq!(processes.iter().any(|it| it.starts_with("ssh-agent")), has_agent);
        assert!(processes.iter().any(|it| it.contains("[mux]")), "{processes:?}");
        assert_eq!(files_holding(part, &project.outside), [""; 0]);
        assert_eq!(processes_naming(&temp), [""; 0]);
    }
}

#[test]
fn the_named_secret_is_the_key_and_a_wrong_one_is_explained() {
    let mut project = with_page();
    site(Documents::default(), "", "ssh_private_key_secret: deploy_key")
        .environment("secrets: [{key: deploy_key, store: environment, value: KEY}]")
        .write(&project);
    let mut deploy = |key: &str| project.env("KEY", key).run("deploy --yes");
    deploy(&key("client.pub")).exits(1).says("`deploy_key` is not a private key");
    deploy(&key("stranger")).exits(1).says("Permission denied (publickey)");
    deploy(&key("client")).exits(0);
}

#[test]
fn with_no_key_the_users_own_configuration_applies() {
    let mut project = with_page();
    project.env("SSH_PRIVATE_KEY", &key("stranger"));
    site(Documents::default(), "", "ssh_private_key_secret: absent").write(&project);
    let identity = project.outside.join("home/.ssh/mine");
    project
        .write("../home/.ssh/mine", key("client"))
        .write("../home/.ssh/config", format!("Host *\n  IdentityFile {}\n", identity.display()))
        // These replace what Ansible is given on its command line, and files go by sftp.
        .write("site/group_vars/all.yml", "ansible_ssh_common_args: -o Compression=no")
        .write("site/ansible.cfg", "[ssh_connection]\npipelining = false\nssh_args = -C\n");
    fs::set_permissions(identity, fs::Permissions::from_mode(0o600)).unwrap();
    project.ok("deploy --yes").gives("site=applied").says("ssh uses your own keys");
}

#[test]
fn a_new_host_key_is_remembered_and_a_changed_one_refused() {
    let project = with_page();
    project.ok("plan");
    let host_key = key("host.pub");
    assert!(project.read(KNOWN_HOSTS).contains(host_key.trim()));

    let host = format!("[127.0.0.1]:{}", lab("SSH_PORT"));
    let earlier = format!("{host} {}", key("stranger.pub"));
    let refusal = format!("the host key of `{host}` has changed");
    project
        .write(KNOWN_HOSTS, &earlier)
        .run("deploy --yes")
        .exits(1)
        .says(&refusal)
        .says(KNOWN_HOSTS);
    project.write(KNOWN_HOSTS, "").write("../home/.ssh/known_hosts", &earlier);
    project.run("deploy --yes").exits(1).says(&refusal).never_says(KNOWN_HOSTS);
    assert!(!project.exists("../out/page"));
}

#[test]
fn a_local_play_needs_no_ssh() {
    let mut project = local(plain(), "copy: {content: here, dest: made}");
    without(&["ssh", "scp", "sftp", "ssh-agent", "ssh-add"], &mut project);
    project.env("LC_ALL", "C").ok("deploy --yes").gives("site=applied");
}

#[test]
fn a_key_works_under_a_list_of_hosts_and_a_plan_that_no_host_lets_in_fails() {
    let mut project = remote(plain(), "ping: {}");
    project.env("SSH_PRIVATE_KEY", &key("client"));
    let granting = |port: &str| format!("access: {{site: {{network: ['localhost:{port}']}}}}");
    project.write("cofferdam.yaml", granting(&lab("SSH_PORT"))).ok("deploy --yes");
    project.write("cofferdam.yaml", granting("1")).run("plan").exits(1).says("is not granted");
}
