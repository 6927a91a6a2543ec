//! What is withheld and masked by default, and what a stranger's pull request cannot get.

mod limits;
mod links;
mod network;
mod secrets;
mod servers;

use crate::support::{Documents, Project};

/// One stage, `a`, that runs this script in `scripts`.
fn script(text: &str) -> Project {
    let project = Project::new();
    Documents::default().script("a", "").write(&project);
    project.write("scripts/a.sh", text);
    project
}

/// Puts the project under limits that allow scripts, and these too.
fn limit(project: &mut Project, more: &str) {
    project.write("../limits.yaml", format!("tools: [bash]\ndeployers: [script]\n{more}"));
    project.env("COFFERDAM_LIMITS", &project.outside.join("limits.yaml").to_string_lossy());
}
