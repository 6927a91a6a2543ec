//! Sources that are fetched from another repository.

use super::shell;
use crate::support::{Documents, Project};

/// Its stage runs `tasks/run.sh` of the repository beside it.
fn project() -> Project {
    let project = Project::new();
    let stage =
        "tool: script, source: {remote: library, source_path: tasks}, script: {file: run.sh}";
    Documents::default().stage("a", "", stage).write(&project);
    project
}

fn at<'a>(project: &'a Project, reference: &str) -> &'a Project {
    let url = format!("file://{}/library", project.outside.display());
    let spec = format!(
        "{{remotes: [{{name: library, type: git, url: '{url}', reference: '{reference}'}}]}}"
    );
    project.write("strata.yaml", format!("apiVersion: strata.huybrechts.xyz/v2\nkind: solution\nmeta: {{name: app}}\nspec: {spec}"))
}

#[test]
fn a_git_source_is_fetched_at_its_reference() {
    let project = project();
    let first = project.write("../library/tasks/run.sh", "echo first").commit("../library");
    project.write("../library/tasks/run.sh", "echo second").commit("../library");
    at(&project, &first).ok("validate");
    let ran = project.ok("deploy --yes").says("[a] first");
    assert_eq!(ran.events("run_started")[0]["remotes"][0]["commit"], first.as_str());
    at(&project, "main").ok("deploy --yes").says("[a] second");
    at(&project, "nowhere").run("deploy --yes").exits(3).says("cannot fetch `nowhere`");

    std::fs::remove_dir_all(project.outside.join("library")).unwrap();
    at(&project, &first).ok("deploy --yes").says("[a] first");
}

#[test]
fn its_submodules_come_with_it() {
    let project = project();
    project.write("../home/.gitconfig", "[protocol \"file\"]\nallow = always");
    project.write("../rules/one.txt", "from the submodule").commit("../rules");
    project.write("../library/tasks/run.sh", "cat rules/one.txt").commit("../library");
    shell(&project, "../library", "git submodule --quiet add ../rules tasks/rules");
    project.commit("../library");
    at(&project, "main").ok("deploy --yes").says("[a] from the submodule");
}

#[test]
fn another_deployment_does_not_move_it_under_a_run() {
    let project = project();
    let script = format!(
        "cd '{}'; touch out/started; until [ -e go ]; do sleep 0.05; done",
        project.root.display()
    );
    project.write("../library/tasks/run.sh", script).commit("../library");
    project.write("out/.keep", "").write("cofferdam.yaml", "access: {a: {write: [out]}}");
    project
        .write("other.yaml", project.read("deployment.yaml").replace("name: app", "name: other"));
    let running = at(&project, "main").start("deploy app --yes");
    project.wait_for("out/started");

    project.ok("plan other");
    project.commit("../library");
    project.run("plan other").exits(4).says("another run is using its files");
    project.write("go", "");
    running.finish().exits(0);
    project.ok("plan other");
}
