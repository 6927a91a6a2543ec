//! Deploys that are interrupted or killed at a random moment, and then run again.
//!
//! `COFFERDAM_TEST_ROUNDS` sets how many; each round's moment comes from its number alone.

use std::time::{Duration, Instant};

use rustix::process::Signal;

use super::{TOOLS, using};
use crate::support::{CANARY, Documents, HttpBackend, Project};

/// With what each waits for. The first three keep local state, and the others lock remote state.
const STAGES: [(&str, &str); 5] = [("a", ""), ("b", "a"), ("c", "a"), ("d", "b, c"), ("e", "d")];

fn five_stages(tool: &str, backend: &HttpBackend) -> Project {
    let mut project = using(tool, Project::new());
    let mut documents = Documents::default()
        .environment("secrets: [{key: token, store: environment, value: TOKEN}]");
    for (index, (name, after)) in STAGES.into_iter().enumerate() {
        let mut keys = String::new();
        if index >= 3 {
            let lock = format!("'{}/{name}.lock'", backend.url);
            keys = format!(
                "backend: {{type: http, configuration: {{address: '{}/{name}', lock_address: {lock}, unlock_address: {lock}}}}}",
                backend.url
            );
            project.write(&format!("{name}/backend.tf"), "terraform {\n  backend \"http\" {}\n}");
        }
        documents = documents.terraform_with(name, after, &keys);
        let parent = after.get(..1).unwrap_or("token");
        // `made` stands for the real world: each resource that came to exist is in it.
        let module = r#"variable "token" {}
            resource "terraform_data" "x" {
              count = 2
              input = var.token
              provisioner "local-exec" { command = "echo ${self.id} >> made; sleep 0.05" }
            }
            output "NAME" { value = "NAME${length(var.PARENT)}" }"#;
        let declared =
            if after.is_empty() { String::new() } else { format!("variable \"{parent}\" {{}}\n") };
        project.write(
            &format!("{name}/main.tf"),
            declared + &module.replace("NAME", name).replace("PARENT", parent),
        );
    }
    documents.write(&project);
    let temp = project.outside.to_string_lossy().into_owned();
    project.env("TOKEN", CANARY).env("TMPDIR", &temp);
    project
}

fn state(project: &Project, backend: &HttpBackend, stage: &str) -> String {
    let local = std::fs::read_to_string(
        project.root.join(format!(".cofferdam/state/app/{stage}/tool/terraform.tfstate")),
    );
    local.ok().or_else(|| backend.state(&format!("/{stage}"))).unwrap_or_default()
}

/// Gives how long the first run took.
fn round(number: u32, whole_run: Option<Duration>) -> Duration {
    let backend = HttpBackend::start();
    let project = five_stages(TOOLS[number as usize % 2], &backend);
    let signal =
        [Signal::INT, Signal::KILL, Signal::TERM, Signal::KILL, Signal::HUP][number as usize % 5];
    let (started, running) = (Instant::now(), project.start("deploy --yes"));
    if let Some(whole_run) = whole_run {
        // Multiples of the golden ratio spread evenly over the run, however many there are.
        std::thread::sleep(whole_run.mul_f64((f64::from(number) * 0.618_033_988_75).fract()));
        running.signal(signal);
    }
    running.finish().hides_canary();
    let took = started.elapsed();

    // Waits for the lock, and so for every tool to have stopped.
    project.ok("build --lock-timeout 2m");
    for (stage, _) in STAGES {
        let made = std::fs::read_to_string(
            project.root.join(format!(".cofferdam/build/app/{stage}/{stage}/made")),
        );
        let state = state(&project, &backend, stage);
        assert!(
            made.unwrap_or_default().lines().all(|id| state.contains(id)),
            "round {number} lost a resource of {stage}"
        );
        assert_eq!(backend.state(&format!("/{stage}.lock")), None, "round {number} left a lock");
    }

    let again =
        project.ok(if number.is_multiple_of(3) { "deploy --yes --resume" } else { "deploy --yes" });
    assert_eq!(again.stage("e")["outputs"]["e"], "e2", "round {number}");
    for (stage, _) in STAGES {
        let state = state(&project, &backend, stage);
        assert!(
            state.matches("index_key").count() == 2 && !state.contains("tainted"),
            "round {number}: {state}"
        );
    }
    assert_eq!(project.processes(), 0, "round {number}");
    project.has_canary_only_in(&["/terraform.tfstate", "/terraform.tfstate.backup"]);
    took
}

#[test]
fn whenever_a_deploy_is_stopped_running_it_again_ends_in_the_same_state() {
    let rounds = std::env::var("COFFERDAM_TEST_ROUNDS").map_or(8, |rounds| rounds.parse().unwrap());
    // One lane for each tool, which times a whole run of it first.
    std::thread::scope(|scope| {
        for lane in 1..=2 {
            scope.spawn(move || {
                let whole_run = round(lane, None);
                for number in (lane..=rounds).step_by(2) {
                    round(number, Some(whole_run));
                }
            });
        }
    });
}

#[test]
fn a_killed_deploy_leaves_no_plan_file() {
    let project = Project::new();
    Documents::default().terraform("a", "").write(&project);
    let module = r#"resource "terraform_data" "x" {
        provisioner "local-exec" { command = "ls *.tfplan >seen; mv seen started; sleep 60" }
    }"#;
    let running = project.write("a/main.tf", module).start("deploy --yes");
    project.wait_for(".cofferdam/build/app/a/a/started");
    let plan = format!(
        ".cofferdam/build/app/a/a/{}",
        project.read(".cofferdam/build/app/a/a/started").trim()
    );
    assert!(plan.ends_with(".tfplan") && project.exists(&plan));
    running.signal(Signal::KILL);
    running.finish();
    // Takes the lock, and so waits for the tool, without touching the stage's folder.
    project.program("flock").args([".cofferdam/locks/app", "true"]).status().unwrap();
    assert!(!project.exists(&plan));
}
