//! One ledger for several checkouts. Most of these keep it in a folder.

mod moving;
mod relay;
mod seaweedfs;
mod sharing;

use crate::support::{Documents, Project};

const KEY: &str = "made-up-0123456789abcdef0123456789abcdef";

/// Names the ledger, and lets the stages `a` and `b` write `$WORLD`.
fn name_ledger(project: &mut Project, address: &str) {
    let world = project.outside.join("world").display().to_string();
    let grant = format!("{{write: [{world}], env: [WORLD]}}");
    project.env("WORLD", &world).write("../world/.keep", "");
    project.write(
        "cofferdam.yaml",
        format!("ledger: '{address}'\naccess: {{a: {grant}, b: {grant}}}\n"),
    );
}

/// Two script stages, the second after the first, with their ledger in `../ledger`.
fn two_scripts(a: &str, b: &str) -> Project {
    let mut project = Project::new();
    Documents::default().script("a", "").script("b", "a").write(&project);
    project.write("scripts/a.sh", a).write("scripts/b.sh", b);
    let folder = project.outside.join("ledger");
    name_ledger(&mut project, &folder.to_string_lossy());
    project
}
