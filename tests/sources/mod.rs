//! What tools find in the project, what is kept of their work, and what counts as a change.

pub mod changes;
mod finding;
mod remotes;
mod writing;

use crate::support::{Documents, Project};

/// One stage, `a`, that runs this script in `scripts`.
fn script(text: &str) -> Project {
    let project = Project::new();
    Documents::default().script("a", "").write(&project);
    project.write("scripts/a.sh", text);
    project
}

fn module(text: &str) -> Project {
    let project = Project::new();
    Documents::default().terraform("a", "").write(&project);
    project.write("a/main.tf", text);
    project
}

#[track_caller]
fn shell(project: &Project, folder: &str, script: &str) -> String {
    let mut command = project.program("bash");
    let output =
        command.args(["-ec", script]).current_dir(project.root.join(folder)).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn commit(project: &Project) {
    shell(
        project,
        ".",
        "git init -q; git add -A; git -c user.name=t -c user.email=t@example.test commit -qm edit",
    );
}
