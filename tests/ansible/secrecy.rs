//! A secret reaches the hosts, and nothing else.

use super::{playbook, remote, site};
use crate::support::{CANARY, Documents, PLAIN_MARKER, Project};

fn with_secret(tasks: &str) -> Project {
    let documents = site(Documents::default(), "", "extra_vars: {extra: '${secret:token}'}")
        .environment("secrets: [{key: token, store: environment, value: TOKEN}]")
        .environment(&format!(
            "properties: {{plain: {PLAIN_MARKER}, login: {{password: '${{secret:token}}'}}}}"
        ));
    remote(documents, tasks)
}

#[test]
fn the_canary_reaches_the_host_and_nothing_else() {
    let mut project = with_secret(
        "copy: {content: '{{ token }}{{ login.password }}{{ extra }}', dest: '{{ out }}/received'}
        set_fact: {kept: '{{ token }}', cacheable: true}
        debug: {var: login}
        shell: 'touch {{ out }}/ready; until [ -e {{ out }}/go ]; do sleep 0.02; done'",
    );
    project.write("site/requirements.yml", "collections: []").write(
        "site/ansible.cfg",
        "[defaults]\nverbosity = 3\nlog_path = log.txt\nretry_files_enabled = true\n\
         fact_caching = jsonfile\nfact_caching_connection = facts\ncallback_result_format = yaml\n",
    );
    let running = project.env("TOKEN", CANARY).start("-v --json deploy --yes");
    project.wait_for("../out/ready");
    running.hides_canary();
    project.write("../out/go", "");
    running.finish().exits(0).hides_canary().says("\"password\": \"***\"");
    assert_eq!(project.read("../out/received"), CANARY.repeat(3));

    let failing = playbook("all", "fail: {msg: 'refused {{ token }}'}");
    project.write("site/site.yml", &failing).write("site/destroy.yml", &failing);
    for command in ["-v deploy --yes", "-v --json destroy --force"] {
        project.run(command).exits(1).hides_canary().says("refused ***");
    }
    project
        .write("site/site.yml", "- hosts: '{{ token }}'\n  tasks: {{")
        .ok("-v build")
        .hides_canary();
    project.run("-v step site check").exits(1).hides_canary();
    project.has_canary_only_in(&["/received"]);
}

#[test]
fn a_rotated_secret_is_a_change_and_the_old_one_is_not_shown() {
    let mut project = with_secret(r#"copy: {content: "pw={{ token }}\n", dest: '{{ out }}/pw'}"#);
    project.env("TOKEN", "first-password").ok("deploy --yes").gives("site=applied");
    project
        .env("TOKEN", "second-password")
        .ok("-v deploy --yes")
        .gives("site=applied")
        .says("+pw=***")
        .never_says("-password");
    assert_eq!(project.read("../out/pw"), "pw=second-password\n");

    // As another checkout would rotate it.
    project.write("../out/pw", "pw=third-password\n").ok("plan").never_says("-password");
}

#[test]
fn shows_no_secret_current_or_former() {
    let tasks = "command: {argv: [cat, '{{ out }}/conf']}, failed_when: false, register: held
                 debug: {var: held}
                 copy: {content: '{{ password | string }}', dest: '{{ out }}/conf'}";
    let mut project = super::remote(super::plain().environment(crate::support::ROTATED), tasks);
    crate::support::hides_every_secret(&mut project, 4, &["out/conf"]);
}

#[test]
fn a_plan_shows_nothing_that_the_vault_decrypts() {
    let project = super::remote(super::plain(), "copy: {src: key, dest: '{{ out }}/key'}");
    project.write("site/key", "made-up-vaulted").write("site/.vault", "its-password");
    project.write("site/ansible.cfg", "[defaults]\nvault_password_file = .vault\n");
    let vault = std::path::Path::new(&super::lab("PYTHON")).with_file_name("ansible-vault");
    let mut encrypt = project.program(&vault.to_string_lossy());
    encrypt
        .args(["encrypt", "key"])
        .current_dir(project.root.join("site"))
        .env("LC_ALL", "C.UTF-8");
    assert!(encrypt.output().unwrap().status.success());
    project.ok("deploy --yes").never_says("made-up-vaulted");
    assert_eq!(project.read("../out/key"), "made-up-vaulted");
}
