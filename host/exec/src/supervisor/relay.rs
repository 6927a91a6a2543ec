//! Carries the tool's output to the host, on a thread of its own so that a slow host delays no
//! signal.

use std::fs::File;
use std::io::{self, PipeReader, PipeWriter, Read};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use super::stopping::readable;
use crate::wire::{self, Kind};

/// The most bytes in one frame.
pub const CHUNK: usize = 64 << 10;

pub struct Source {
    pub kind: Kind,
    pub pipe: File,
}

pub struct Relay {
    /// Closed to tell the thread that the tool is gone.
    running: PipeWriter,
    thread: JoinHandle<io::Result<()>>,
}

impl Relay {
    pub fn start(sources: Vec<Source>, host: Arc<UnixStream>) -> io::Result<Self> {
        let (ended, running) = io::pipe()?;
        let thread = thread::Builder::new().spawn(move || relay(sources, &ended, &host))?;
        Ok(Self { running, thread })
    }

    /// Sends what is left in the pipes. It does not wait for them to close, as the tool may have
    /// handed them to a process that is not ours to end.
    pub fn finish(self) {
        drop(self.running);
        let _ = self.thread.join();
    }
}

fn relay(mut sources: Vec<Source>, ended: &PipeReader, host: &UnixStream) -> io::Result<()> {
    let mut chunk = vec![0; CHUNK];
    let mut forward = |source: &Source| {
        let length = (&source.pipe).read(&mut chunk).unwrap_or(0);
        if length > 0 {
            // With the host gone we still read: a closed pipe would kill the tool as it cleans up.
            let _ = wire::send(host, source.kind, &chunk[..length]);
        }
        length as u64
    };
    loop {
        let pipes = sources.iter().map(|source| source.pipe.as_fd());
        let mut ready = readable([ended.as_fd()].into_iter().chain(pipes), None)?.into_iter();
        if ready.next() == Some(true) {
            break;
        }
        sources.retain(|source| ready.next() == Some(false) || forward(source) > 0);
    }
    for source in &sources {
        let mut left = rustix::io::ioctl_fionread(&source.pipe)?;
        while left > 0
            && let length @ 1.. = forward(source)
        {
            left = left.saturating_sub(length);
        }
    }
    Ok(())
}
