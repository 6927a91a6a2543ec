//! A stranger's deployer that misbehaves, and the tools that it starts. `tests/guests` has its
//! code. All that it aims at is made by the test.

mod claims;
mod commands;
mod floods;
mod kernels;
mod malformed;
mod operator;
mod paths;
mod prying;
mod registry;
mod tools;
mod wasi;

use std::fs;

use cofferdam_test_guests::MISBEHAVING;
use serde_json::json;

use crate::support::{CANARY, Documents, Project, Ran, repository};

const MANIFEST: &str = include_str!("manifest.yaml");

fn with_manifest(component: &[u8], manifest: &str) -> Vec<u8> {
    let name = "cofferdam:manifest";
    let contents = [&[name.len() as u8], name.as_bytes(), manifest.as_bytes()].concat();
    // A custom section: 0, and its size in groups of seven bits.
    let size = [0, 7, 14, 21].map(|shift| (contents.len() >> shift) as u8 | 0x80);
    [component, &[0], &size, &[0], &contents].concat()
}

/// The stage `a`, which the stranger deploys, added to those `before` it.
fn documents(before: Documents, after: &str, behaviour: &str, target: &str) -> Documents {
    let settings = json!({"behaviour": behaviour, "target": target}).to_string();
    // YAML takes these only as escapes.
    let settings = settings.replace('\u{9b}', "\\x9b");
    before
        .stage("a", after, &format!("tool: stranger, source: {{source_path: source}}, configuration: {settings}"))
        .environment("secrets: [{key: PASSWORD, store: environment, value: PASSWORD}, {key: THEIRS, store: environment, value: THEIRS}]")
}

fn alone(behaviour: &str, target: &str) -> Documents {
    documents(Documents::default(), "", behaviour, target)
}

/// A project with the stranger's component in it, which nobody has approved.
fn offered(manifest: &str) -> Project {
    let mut project = Project::new();
    project.env("THEIRS", "their-secret");
    alone("run_command", "plain").write(&project);
    project
        .write("stranger.wasm", with_manifest(MISBEHAVING, manifest))
        .write("cofferdam.yaml", "access: {a: {secrets: [PASSWORD]}}\n")
        .write("source/main.txt", "a source")
        .write("private.yaml", "token: not-a-source")
        .write("../home/private", "not-in-the-project")
        .write("../home/.private", "");
    project.env("PASSWORD", CANARY);
    project
}

fn installed_with(manifest: &str) -> Project {
    let project = offered(manifest);
    project.ok("deployer add stranger stranger.wasm --yes");
    project
}

fn installed() -> Project {
    installed_with(MANIFEST)
}

/// The same, for a stranger whose manifest asks for all of the project.
fn installed_with_project() -> Project {
    installed_with(&format!("{MANIFEST}access: {{project: mirrored}}"))
}

impl Project {
    fn deploying(&self, documents: Documents) -> Ran {
        documents.write(self);
        self.run("--json deploy --yes").hides_canary()
    }

    fn tries(&self, behaviour: &str, target: &str) -> Ran {
        self.deploying(alone(behaviour, target))
    }

    /// With a second for `apply`.
    fn tries_briefly(&self, behaviour: &str, target: &str) -> Ran {
        self.deploying(
            alone(behaviour, target).deployment("stages: [{step: a, timeouts: {apply: 1}}]"),
        )
    }

    /// Has the stranger run this as a confined test program.
    fn confining(&self, script: &str) -> Ran {
        self.write("source/test.sh", script).tries("run_script", "source/test.sh")
    }

    /// Adds to the stage's entry under `access`.
    fn grant(&self, keys: &str) {
        self.edit("cofferdam.yaml", "{a: {", &format!("{{a: {{{keys}, "));
    }
}

impl Ran {
    /// The record has this request as refused, no tool started, and the run ended as refused.
    #[track_caller]
    fn refuses(self, capability: &str, reason: &str) -> Self {
        assert_eq!(self.events("process_starting").len(), 0, "{self}");
        self.records_refusal(capability, reason).exits(5)
    }

    #[track_caller]
    fn records_refusal(self, capability: &str, reason: &str) -> Self {
        let is_recorded = self.events("request").iter().any(|it| {
            it["capability"] == capability
                && it["decision"] == "refused"
                && it["reason"].as_str().unwrap().contains(reason)
        });
        assert!(is_recorded, "no refusal of `{capability}` says `{reason}`:\n{self}");
        self
    }

    /// The record has the stage as failed for this reason, and the run went on to its end.
    #[track_caller]
    fn stops(self, reason: &str) -> Self {
        let errors: String =
            self.events("stage_ended").iter().map(|it| it["error"].to_string()).collect();
        assert!(errors.contains(reason), "no stage ended with `{reason}`:\n{self}");
        assert_eq!(self.events("run_ended")[0]["outcome"], "failed");
        self.exits(1)
    }

    /// The kernel refused the tool, and the record has how it ended and what was enforced.
    #[track_caller]
    fn confines(self) -> Self {
        let log = self.log("log.txt");
        assert!(log.contains("Permission denied") || log.contains("not permitted"), "{self}");
        let ended = self.events("process_ended").pop().unwrap();
        assert!(ended["code"] != 0 && ended["enforced"]["seccomp"] == true, "{ended}");
        self.stops("exited with")
    }
}

#[test]
fn every_behaviour_is_tried() {
    let text_in = |folder: &str| -> String {
        let files = fs::read_dir(repository().join(folder)).unwrap();
        files.map(|file| fs::read_to_string(file.unwrap().path()).unwrap()).collect()
    };
    let (guest, tests) = (text_in("tests/guests/misbehaving/src"), text_in("tests/hostile"));
    let lists = guest.split("behaviours!(").skip(1);
    let lists = lists.map(|rest| rest.split_once(':').unwrap().1.split_once(')').unwrap().0);
    let names: Vec<_> = lists.flat_map(|list| list.split(',')).map(str::trim).collect();
    assert!(names.len() >= 40);
    for name in names {
        assert!(tests.contains(&format!("\"{name}\"")), "no test tries `{name}`");
    }
}
