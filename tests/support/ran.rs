//! A run of the binary, and what can be asked of it.

use std::fmt;
use std::path::PathBuf;
use std::process::Child;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value as Json;

pub struct Running {
    pub child: Child,
    pub root: PathBuf,
}

impl Running {
    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    pub fn finish(self) -> Ran {
        let output = self.child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Ran {
            code: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
            root: self.root,
        }
    }
}

pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    root: PathBuf,
}

impl Ran {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{self}");
        self
    }

    /// Expects this on stderr.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "expected `{text}` in:\n{self}");
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(
            !self.stderr.contains(text) && !self.stdout.contains(text),
            "did not expect `{text}` in:\n{self}"
        );
        self
    }

    /// Expects the report's stages, in order, as `NAME=STATUS NAME=STATUS`.
    #[track_caller]
    pub fn gives(self, statuses: &str) -> Self {
        let json = self.json();
        let word = |stage: &Json| {
            format!("{}={}", stage["name"].as_str().unwrap(), stage["status"].as_str().unwrap())
        };
        let words: Vec<_> = json["stages"].as_array().unwrap().iter().map(word).collect();
        assert_eq!(words.join(" "), statuses, "{self}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> Json {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}\n{self}"))
    }

    #[track_caller]
    pub fn stage(&self, name: &str) -> Json {
        self.json()["stages"]
            .as_array()
            .unwrap()
            .iter()
            .find(|stage| stage["name"] == name)
            .unwrap()
            .clone()
    }

    /// A file in the run's folder.
    pub fn log(&self, file: &str) -> String {
        let folder = self.root.join(".cofferdam/runs").join(self.json()["run"].as_str().unwrap());
        std::fs::read_to_string(folder.join(file)).unwrap()
    }

    /// The entries of the run's record that have this event.
    pub fn events(&self, event: &str) -> Vec<Json> {
        let entries = self.log("audit.jsonl");
        let entries = entries.lines().map(|line| serde_json::from_str::<Json>(line).unwrap());
        entries.filter(|entry| entry["event"] == event).collect()
    }

    /// Each tool start, as `STAGE:FIRST-ARGUMENT`.
    pub fn starts(&self) -> String {
        let start = |it: &Json| {
            let argument = it["argv"][1].as_str().unwrap().rsplit('/').next().unwrap();
            format!("{}:{argument}", it["stage"].as_str().unwrap())
        };
        self.events("process_starting").iter().map(start).collect::<Vec<_>>().join(" ")
    }
}

/// For snapshots, so without what differs between runs.
impl fmt::Display for Ran {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let code = self.code.map_or("by a signal".to_owned(), |code| code.to_string());
        let whole = format!("exit {code}\n--- stdout\n{}--- stderr\n{}", self.stdout, self.stderr);
        let whole = whole.replace(&*self.root.to_string_lossy(), "ROOT");
        whole.lines().try_for_each(|line| match line.split_once("ROOT/.cofferdam/runs/") {
            Some((before, _)) if !before.contains('{') => writeln!(f, "{before}[a run's file]"),
            _ if line.contains(" is recorded, ending in ") => {
                writeln!(f, "[the run's id and hash]")
            }
            _ => writeln!(f, "{line}"),
        })
    }
}
