//! The ansible deployer, with real Ansible and a real SSH server.

mod arguments;
mod inventory;
mod secrecy;
mod ssh;
mod steps;
mod v1_values;
mod variables;

use std::fs;
use std::path::Path;

use crate::support::{Documents, Project};

/// The mirror of `site`, where local plays start.
const MIRROR: &str = ".cofferdam/build/app/site/site";

fn lab(name: &str) -> String {
    std::env::var(format!("COFFERDAM_TEST_{name}")).expect("run the tests with `scripts/test`")
}

/// One of the server's keys: `host`, `client`, which it lets in, or `stranger`, each with a `.pub`.
fn key(name: &str) -> String {
    fs::read_to_string(Path::new(&lab("SSH")).join(name)).unwrap()
}

/// Adds the stage `site`, whose source is the folder of that name.
fn site(documents: Documents, after: &str, configuration: &str) -> Documents {
    let source = "tool: ansible, source: {source_path: site}";
    documents.stage("site", after, &format!("{source}, configuration: {{{configuration}}}"))
}

/// `tasks` is one task a line, each a map without its braces.
fn playbook(hosts: &str, tasks: &str) -> String {
    let tasks: String = tasks.lines().map(|task| format!("    - {{{}}}\n", task.trim())).collect();
    format!("- hosts: {hosts}\n  gather_facts: false\n  tasks:\n{tasks}")
}

/// A project whose play runs on this machine, with no inventory and no ssh.
fn local(documents: Documents, tasks: &str) -> Project {
    let project = Project::new();
    documents.write(&project);
    project.write("site/site.yml", playbook("localhost", tasks));
    project
}

/// A project whose play runs on the server. `{{ out }}` is a folder beside the project, where a
/// confined tool could not write by itself.
fn remote(documents: Documents, tasks: &str) -> Project {
    let mut project = Project::new();
    documents.write(&project);
    let host = serde_json::json!({
        "ansible_host": "127.0.0.1",
        "ansible_port": lab("SSH_PORT"),
        "ansible_python_interpreter": lab("PYTHON"),
        "out": project.outside.join("out"),
    });
    project
        .write("site/inventory.yml", format!("all: {{hosts: {{box: {host}}}}}"))
        .write("site/site.yml", playbook("all", tasks));
    fs::create_dir(project.outside.join("out")).unwrap();
    project.env("SSH_PRIVATE_KEY", &key("client"));
    project
}

fn plain() -> Documents {
    site(Documents::default(), "", "")
}

/// A play that leaves `out/page` on the server.
fn with_page() -> Project {
    remote(plain(), "name: page, copy: {content: hello, dest: '{{ out }}/page'}")
}
