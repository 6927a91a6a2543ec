//! A project in a temporary folder, and running the binary on it.

mod canary;
mod documents;
mod git;
mod http_backend;
mod ran;
mod rotation;
mod terminal;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

pub use canary::{CANARY, PLAIN_MARKER};
pub use documents::{Documents, v1};
pub use http_backend::HttpBackend;
pub use ran::{Ran, Running};
pub use rotation::{ROTATED, hides_every_secret};

pub struct Project {
    /// Holds `project/` and `home/`. What else a test puts here is outside the project.
    pub outside: PathBuf,
    pub root: PathBuf,
    env: BTreeMap<String, String>,
    _temp: tempfile::TempDir,
}

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

impl Project {
    pub fn new() -> Self {
        let temp = tempfile::tempdir().unwrap();
        let outside = temp.path().canonicalize().unwrap();
        // Every test thus also shows that such a path works.
        let root = outside.join("my projé");
        fs::create_dir(&root).unwrap();
        fs::create_dir(outside.join("home")).unwrap();
        let mut project = Self { root, outside, env: BTreeMap::new(), _temp: temp };
        project.env("PATH", &std::env::var("PATH").unwrap());
        project.env("HOME", &project.outside.join("home").to_string_lossy());
        // Shared, so that each deployer is compiled once.
        project.env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR"));
        project
    }

    /// A copy of a folder of this repository.
    pub fn copy_of(folder: &str) -> Self {
        let project = Self::new();
        let copied = Command::new("cp")
            .arg("-R")
            .arg(repository().join(folder).join("."))
            .arg(&project.root)
            .status();
        assert!(copied.unwrap().success());
        project
    }

    pub fn env(&mut self, name: &str, value: &str) -> &mut Self {
        self.env.insert(name.to_owned(), value.to_owned());
        self
    }

    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) -> &Self {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
        self
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    #[track_caller]
    pub fn edit(&self, path: &str, from: &str, to: &str) {
        let text = self.read(path);
        assert!(text.contains(from), "`{from}` is not in {path}");
        self.write(path, text.replace(from, to));
    }

    /// Makes a stage's record as release 0.1 wrote it, which knew nothing of the current names.
    pub fn age_record(&self, deployment: &str, stage: &str) {
        let path = format!(".cofferdam/state/{deployment}/{stage}/record.json");
        self.edit(&path, ",\n    \"has_current_names\": true", "");
    }

    pub fn exists(&self, path: &str) -> bool {
        self.root.join(path).exists()
    }

    #[track_caller]
    pub fn wait_for(&self, path: &str) {
        let deadline = Instant::now() + Duration::from_secs(120);
        while !self.exists(path) {
            assert!(Instant::now() < deadline, "{path} never appeared");
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    /// How many processes are running in the project.
    pub fn processes(&self) -> usize {
        let folders = fs::read_dir("/proc")
            .unwrap()
            .flatten()
            .filter_map(|it| fs::read_link(it.path().join("cwd")).ok());
        folders.filter(|folder| folder.starts_with(&self.root)).count()
    }

    /// A program, started in the project with the project's environment.
    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.root).env_clear().envs(&self.env);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// `args` is split at spaces.
    pub fn start(&self, args: &str) -> Running {
        let child = self
            .program(env!("CARGO_BIN_EXE_cofferdam"))
            .args(args.split_whitespace())
            .spawn()
            .unwrap();
        Running { child, root: self.root.clone() }
    }

    pub fn run(&self, args: &str) -> Ran {
        self.start(args).finish()
    }

    /// Runs with `--json`, and expects success.
    #[track_caller]
    pub fn ok(&self, args: &str) -> Ran {
        self.run(&format!("--json {args}")).exits(0)
    }
}
