//! What release 0.1 stored opens whole. It wrote all of `tests/cases/release-0.1` but the documents and sources.

use crate::support::Project;

fn project() -> Project {
    let project = Project::copy_of("tests/cases/release-0.1");
    std::fs::rename(project.root.join("dot-cofferdam"), project.root.join(".cofferdam")).unwrap();
    project
}

#[test]
fn its_records_runs_and_lock_file_are_read() {
    let project = project();
    assert_eq!(project.ok("status").stage("db")["state"], "deployed");
    let runs = project.ok("runs").json();
    assert_eq!(runs["runs"].as_array().unwrap().len(), 3);
    for run in runs["runs"].as_array().unwrap().iter().map(|it| it["run"].as_str().unwrap()) {
        project.ok(&format!("audit verify {run}"));
        let shown = project.run(&format!("-v audit show {run}")).exits(0).stdout.clone();
        assert!(shown.contains("ended: ") && !shown.contains("{\"format\""), "{shown}");
    }
    assert!(project.run("deployer list").exits(0).stdout.contains("machines.wasm"));
    project.run("deploy --plan reviewed.plan").exits(5).says("an earlier release");
}

mod terraform {
    #[test]
    fn its_state_and_what_its_tools_wrote_are_used() {
        let project = super::project();
        let token = project.read(".cofferdam/build/shop/notify/scripts/token");
        let id = project.ok("output db.id").json()["value"].as_str().unwrap().to_owned();
        let deployed = project
            .write("cofferdam.yaml", "tools: {terraform: tofu}")
            .ok("deploy --yes --changed");
        deployed
            .gives("db=unchanged notify=applied")
            .says(&format!("token {} for {id}", token.trim()));
    }
}
