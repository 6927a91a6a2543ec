//! A process to run, and how it ended.

use std::path::PathBuf;
use std::time::Instant;

use serde::{Deserialize, Serialize};

use crate::{Confinement, Connection, Enforcement, Observation, View};

/// The most output that one job may capture, in bytes.
pub const CAPTURE_LIMIT: usize = 256 << 20;

/// One process to run. Has no `Debug`, because it holds secrets.
pub struct Job {
    pub program: PathBuf,
    pub args: Vec<String>,
    /// The whole environment.
    pub env: Vec<(String, String)>,
    pub dir: PathBuf,
    /// The job's `TMPDIR`, from [`temp_dir`](crate::temp_dir). The supervisor removes it.
    pub temp: PathBuf,
    /// Without it, stdin is empty.
    pub stdin: Option<Vec<u8>>,
    pub files: Vec<MemoryFile>,
    pub capture: Option<Capture>,
    pub confinement: Confinement,
    pub view: Option<View>,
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

pub struct Finished {
    /// 128 plus its number, if a signal ended the tool. 130 if it was stopped before it started.
    pub code: i32,
    /// Set if we stopped it.
    pub stopped: Option<Stopped>,
    /// Not masked. Empty if there was more than [`CAPTURE_LIMIT`].
    pub captured: Vec<u8>,
    pub enforced: Enforcement,
    /// None without a view, and where the kernel cannot show the tool's calls.
    pub observation: Option<Observation>,
    /// Those that it asked for under a list of hosts.
    pub connections: Vec<Connection>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Stopped {
    TimedOut,
    Interrupted,
    CapturedTooMuch,
}
