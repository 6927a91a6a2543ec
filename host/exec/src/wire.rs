//! What the host and a supervisor say to each other over their socket.
//!
//! The host sends an [`Order`], then single control bytes. The supervisor sends frames of output,
//! then an [`Outcome`], and waits for the next order. Both ends are the same binary, so the format
//! has no version.

use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{Confinement, Connection, Enforcement, Observation, Stopped, View};

/// Control byte: interrupt the tool, unless that has been done.
pub const INTERRUPT: u8 = b'i';
/// Control byte: kill the tool.
pub const KILL: u8 = b'k';

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Order,
    Stdout,
    Stderr,
    CapturedFile,
    Outcome,
}

impl Kind {
    const ALL: [Self; 5] =
        [Self::Order, Self::Stdout, Self::Stderr, Self::CapturedFile, Self::Outcome];
}

/// A job, as its supervisor needs it.
#[derive(Serialize, Deserialize)]
pub struct Order {
    pub program: PathBuf,
    pub args: Vec<String>,
    pub env: Vec<(String, String)>,
    pub dir: PathBuf,
    pub temp: PathBuf,
    pub inputs: Vec<Input>,
    pub captured_file: Option<String>,
    pub terms: Terms,
    pub view: Option<View>,
    pub time_limit: Duration,
    /// The lock's time of modification says until when the tool may run.
    pub is_leased: bool,
}

/// What a job is held to.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Terms {
    pub confinement: Confinement,
    /// What to leave out of the system's folders.
    pub root_only: Vec<PathBuf>,
    pub enforcement: Enforcement,
}

#[derive(Serialize, Deserialize)]
pub struct Input {
    pub place: Place,
    /// Travels in a frame of its own, as JSON is a poor fit for bytes.
    #[serde(skip)]
    pub contents: Vec<u8>,
}

#[derive(Serialize, Deserialize)]
pub enum Place {
    Stdin,
    File(String),
    Fifo(String),
}

impl Order {
    pub fn send(&self, mut socket: impl Write) -> io::Result<()> {
        send(&mut socket, Kind::Order, &serde_json::to_vec(self)?)?;
        self.inputs.iter().try_for_each(|input| send(&mut socket, Kind::Order, &input.contents))
    }

    pub fn receive(mut socket: impl Read) -> io::Result<Self> {
        let mut order: Self = serde_json::from_slice(&receive(&mut socket)?.1)?;
        for input in &mut order.inputs {
            input.contents = receive(&mut socket)?.1;
        }
        Ok(order)
    }
}

/// How the tool ended, or why it could not be run.
pub type Outcome = Result<Exit, Failure>;

#[derive(Default, Serialize, Deserialize)]
pub struct Exit {
    pub code: i32,
    pub stopped: Option<Stopped>,
    pub observation: Option<Observation>,
    pub connections: Vec<Connection>,
}

impl Exit {
    pub fn not_started(stopped: Stopped) -> Self {
        Self { code: 128 + libc::SIGINT, stopped: Some(stopped), ..Self::default() }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Failure {
    message: String,
    errno: Option<i32>,
}

impl Failure {
    /// For `map_err`: says what could not be done.
    pub fn to(action: impl std::fmt::Display) -> impl FnOnce(io::Error) -> Self {
        move |error| Self {
            message: format!("cannot {action}: {error}"),
            errno: error.raw_os_error(),
        }
    }
}

impl From<Failure> for io::Error {
    fn from(failure: Failure) -> Self {
        let kind = failure.errno.map(|errno| Self::from_raw_os_error(errno).kind());
        Self::new(kind.unwrap_or(io::ErrorKind::Other), failure.message)
    }
}

/// A frame is its kind, its length and its bytes.
pub fn send(mut socket: impl Write, kind: Kind, bytes: &[u8]) -> io::Result<()> {
    let length = u32::try_from(bytes.len()).map_err(io::Error::other)?;
    socket.write_all(&[&[kind as u8][..], &length.to_le_bytes(), bytes].concat())
}

pub fn receive(mut socket: impl Read) -> io::Result<(Kind, Vec<u8>)> {
    let mut header = [0; 5];
    socket.read_exact(&mut header)?;
    let [kind, length @ ..] = header;
    let kind = *Kind::ALL.get(usize::from(kind)).ok_or(io::ErrorKind::InvalidData)?;
    let mut bytes = vec![0; u32::from_le_bytes(length) as usize];
    socket.read_exact(&mut bytes)?;
    Ok((kind, bytes))
}
