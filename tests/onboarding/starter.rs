//! A plain `init`.

use crate::support::Project;

#[test]
fn a_new_project_deploys_at_once() {
    let project = Project::new();
    project.ok("init");
    project.ok("deploy --yes").gives("greet=applied").says("Hello, world");
}

#[test]
fn no_file_is_overwritten() {
    let project = Project::new();
    project.write("scripts/greet.sh", "mine");
    project.run("init").exits(5).says("would overwrite `scripts/greet.sh`");
    assert_eq!(project.read("scripts/greet.sh"), "mine");
    assert!(!project.exists("cofferdam.yaml"));
}
