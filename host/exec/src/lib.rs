//! Starting, confining, masking and stopping a process.
//!
//! A tool never runs as a child of the host. It runs under a supervisor, our own binary
//! re-executed, which confines it, holds its pipes and outlives a killed host.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

/// The first argument that makes our binary a supervisor.
pub const SUPERVISE: &str = "__supervise";

/// The supervisor's `main`.
pub fn supervise() -> std::process::ExitCode {
    todo!()
}

/// One process to run. Has no `Debug`, because it holds secrets.
pub struct Job {
    pub program: PathBuf,
    pub args: Vec<String>,
    /// The whole environment.
    pub env: Vec<(String, String)>,
    pub dir: PathBuf,
    /// The job's `TMPDIR`, from [`temp_dir`]. The supervisor removes it.
    pub temp: PathBuf,
    /// Without it, stdin is empty.
    pub stdin: Option<Vec<u8>>,
    pub files: Vec<MemoryFile>,
    pub capture: Option<Capture>,
    pub confinement: Confinement,
    pub deadline: Instant,
}

/// A file that the tool can open by name, whose contents never reach a disk.
pub struct MemoryFile {
    /// Its name in the job's temporary folder.
    pub name: String,
    pub contents: Vec<u8>,
    /// A named pipe, read once, for tools that resolve links before they open them.
    pub fifo: bool,
}

pub enum Capture {
    /// `echo` also passes the lines on.
    Stdout { echo: bool },
    /// A memory file of this name in the job's temporary folder, which the tool writes.
    File(String),
}

/// What a tool may reach, beyond the system's folders and its temporary folder.
#[derive(Clone, Debug, Default)]
pub struct Confinement {
    /// To read and run.
    pub read: Vec<PathBuf>,
    /// To read, run and write; for a Unix socket, to connect.
    pub write: Vec<PathBuf>,
    /// Cut out of any broader rule. A rule for a path below one of these still holds.
    pub never: Vec<PathBuf>,
    pub network: bool,
}

/// What this kernel enforces.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Enforcement {
    /// 0 without Landlock.
    pub landlock_abi: u32,
    pub seccomp: bool,
}

impl Enforcement {
    pub fn detect() -> Self {
        todo!()
    }

    /// Each part of confinement that is missing here, in plain words.
    pub fn gaps(&self) -> Vec<&'static str> {
        todo!()
    }
}

pub struct Finished {
    /// 128 plus its number, if a signal ended the tool.
    pub code: i32,
    /// Set if we stopped it.
    pub stopped: Option<Stopped>,
    /// Not masked.
    pub captured: Vec<u8>,
    pub enforced: Enforcement,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stopped {
    TimedOut,
    Interrupted,
    CapturedTooMuch,
}

/// Starts jobs for one run, and stops them all when it is interrupted.
pub struct Runner {}

impl Runner {
    /// `supervisor` is our own binary.
    pub fn new(supervisor: PathBuf, masker: Arc<Masker>) -> Self {
        todo!("{supervisor:?} {:p}", masker)
    }

    /// Every later supervisor holds this lock too, so that it lasts as long as any tool does.
    pub fn hold_lock(&self, lock: File) {
        todo!("{lock:?}")
    }

    /// Blocks until the tool and its descendants are gone. `line` gets each whole line of output
    /// as it comes, masked and safe for a terminal.
    pub fn run(&self, job: Job, line: &mut dyn FnMut(&str)) -> std::io::Result<Finished> {
        line("");
        todo!("{:?}", job.program)
    }

    /// The first call interrupts each tool once and lets nothing new start. The second kills them.
    pub fn interrupt(&self) {}

    pub fn is_interrupted(&self) -> bool {
        todo!()
    }
}

/// A new private folder with a path short enough for Unix sockets.
pub fn temp_dir(preferred: Option<&Path>) -> std::io::Result<tempfile::TempDir> {
    todo!("{preferred:?}")
}

/// Knows every secret of a run, and hides each in any text that passes through.
#[derive(Default)]
pub struct Masker {}

impl Masker {
    pub fn add(&self, secret: &str) {
        todo!("{secret}")
    }

    pub fn mask(&self, text: &str) -> String {
        todo!("{text}")
    }

    /// Whether `text` gives a secret away.
    pub fn reveals(&self, text: &str) -> bool {
        todo!("{text}")
    }
}

/// `text` without the control characters that could steer a terminal. Keeps newlines and tabs.
pub fn printable(text: &str) -> String {
    todo!("{text}")
}

/// Finds a program on `search_path`; a name with a `/` in it is taken relative to `base`.
pub fn find_program(name: &str, search_path: &str, base: &Path) -> Option<PathBuf> {
    todo!("{name} {search_path:?} {base:?}")
}

/// The paths that a program needs to read in order to start.
pub fn installation(program: &Path, home: Option<&Path>) -> Vec<PathBuf> {
    todo!("{program:?} {home:?}")
}

/// The paths that the programs in the folders of `search_path` need.
pub fn installations_on(search_path: &str, home: Option<&Path>) -> Vec<PathBuf> {
    todo!("{search_path:?} {home:?}")
}
