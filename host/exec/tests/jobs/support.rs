//! A stage's folder to run jobs in, inside a folder that they have no right to.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use cofferdam_exec::{Confinement, Finished, Job, Masker, Runner, temp_dir};
use tempfile::TempDir;

pub const PATH: &str = "/usr/bin:/bin";
/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Lab {
    _root: TempDir,
    pub root: PathBuf,
    pub stage: PathBuf,
    pub masker: Arc<Masker>,
    pub runner: Runner,
}

pub struct Ran {
    pub finished: Finished,
    pub lines: Vec<String>,
}

impl Lab {
    pub fn new() -> Self {
        Self::inside(&env::temp_dir())
    }

    pub fn inside(parent: &Path) -> Self {
        let folder = tempfile::tempdir_in(parent).unwrap();
        let root = folder.path().canonicalize().unwrap();
        let stage = root.join("stage é");
        fs::create_dir(&stage).unwrap();
        let masker = Arc::new(Masker::default());
        let runner = Runner::new(env::current_exe().unwrap(), masker.clone());
        Self { _root: folder, root, stage, masker, runner }
    }

    /// Writes a file below the root.
    pub fn file(&self, name: &str, contents: &str) -> PathBuf {
        let path = self.root.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }

    pub fn job(&self, program: &Path, args: &[&str]) -> Job {
        let temp = temp_dir(Some(&self.root)).unwrap().keep();
        let this = env::current_exe().unwrap();
        let env = [
            ("PATH", Path::new(PATH)),
            ("HOME", &self.stage),
            ("TMPDIR", &temp),
            ("ROOT", &self.root),
            ("PROBE", &this),
        ];
        Job {
            program: program.to_owned(),
            args: args.iter().map(|&arg| arg.to_owned()).collect(),
            env: env.map(|(name, path)| (name.to_owned(), path.display().to_string())).into(),
            dir: self.stage.clone(),
            temp,
            stdin: None,
            files: Vec::new(),
            capture: None,
            confinement: Confinement {
                read: vec![this],
                write: vec![self.stage.clone()],
                ..Confinement::default()
            },
            view: None,
            deadline: Instant::now() + PATIENCE,
        }
    }

    pub fn bash(&self, script: &str) -> Job {
        self.job(Path::new("/bin/bash"), &["-c", script])
    }

    pub fn run(&self, job: Job) -> Ran {
        self.run_watching(job, |_| {})
    }

    pub fn run_watching(&self, job: Job, mut on_line: impl FnMut(&str)) -> Ran {
        let (temp, mut lines) = (job.temp.clone(), Vec::new());
        let finished = self.runner.run(job, &mut |line| {
            on_line(line);
            lines.push(line.to_owned());
        });
        assert!(!temp.exists(), "the temporary folder is left");
        Ran { finished: finished.unwrap(), lines }
    }

    /// The lines of a job that must succeed.
    #[track_caller]
    pub fn lines(&self, job: Job) -> Vec<String> {
        let Ran { finished, lines } = self.run(job);
        assert_eq!((finished.code, finished.stopped), (0, None), "{lines:#?}");
        lines
    }

    /// Runs each script under the confinement that `adjust` leaves.
    #[track_caller]
    pub fn check(&self, adjust: impl Fn(&mut Confinement), allowed: &[&str], denied: &[&str]) {
        let job = |script| {
            let mut job = self.bash(script);
            adjust(&mut job.confinement);
            job
        };
        for script in denied {
            let Ran { finished, lines } = self.run(job(script));
            let is_refusal = |line: &String| {
                let refusals =
                    ["Permission denied", "not permitted", "not implemented", "cross-dev"];
                refusals.iter().any(|refusal| line.contains(refusal))
            };
            assert!(finished.code != 0 && lines.iter().any(is_refusal), "`{script}`: {lines:?}");
        }
        for script in allowed {
            let Ran { finished, lines } = self.run(job(script));
            assert_eq!(finished.code, 0, "`{script}`: {lines:?}");
        }
    }

    /// Whether the kernel has this version of Landlock, and seccomp. Says so if not.
    pub fn has_landlock(&self, abi: u32) -> bool {
        let found = self.runner.enforcement();
        let enough = found.landlock_abi >= abi && found.seccomp;
        if !enough {
            println!("skipped: needs seccomp and Landlock ABI {abi}");
        }
        enough
    }
}

/// On each side of every version at which Landlock takes something over from the supervisor.
pub fn on_each_abi(test: impl Fn(&Lab)) {
    for abi in [1, 2, 3, 5, 6, 8, 9] {
        let lab = Lab::new();
        if lab.has_landlock(abi) {
            lab.runner.limit_landlock_abi(abi);
            test(&lab);
        }
    }
}

#[track_caller]
pub fn wait_until(mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < PATIENCE, "waited in vain");
        thread::sleep(Duration::from_millis(5));
    }
}

pub fn is_running(pid: &str) -> bool {
    let pid = rustix::process::Pid::from_raw(pid.trim().parse().unwrap()).unwrap();
    rustix::process::test_kill_process(pid).is_ok()
}
