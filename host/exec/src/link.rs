//! The host's hold on one supervisor.

use std::fs::File;
use std::io;
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Arc;

use crate::SUPERVISE;
use crate::wire::Order;

/// A job can leave a thread behind, waiting at a pipe that the tool never opened.
const MOST_JOBS: usize = 100;

/// Starting a supervisor costs more than a small tool does, so it takes one job after another.
pub struct Link {
    pub socket: Arc<UnixStream>,
    process: Child,
    jobs: usize,
}

impl Link {
    #[expect(clippy::disallowed_methods, reason = "this starts the supervisor")]
    pub fn start(program: &Path, lock: Option<File>) -> io::Result<Self> {
        let (socket, theirs) = UnixStream::pair()?;
        let process = Command::new(program)
            .arg(SUPERVISE)
            .env_clear()
            .stdin(OwnedFd::from(theirs))
            .stdout(lock.map_or_else(Stdio::null, Stdio::from))
            .stderr(Stdio::null())
            .spawn()?;
        Ok(Self { socket: Arc::new(socket), process, jobs: 0 })
    }

    pub fn send(&mut self, order: &Order) -> io::Result<()> {
        self.jobs += 1;
        order.send(&*self.socket)
    }

    pub fn takes_more(&mut self) -> bool {
        self.jobs < MOST_JOBS && matches!(self.process.try_wait(), Ok(None))
    }

    /// Tells it to stop any tool and end.
    pub fn hang_up(&self) {
        let _ = self.socket.shutdown(Shutdown::Both);
    }

    pub fn end(&mut self) -> io::Result<ExitStatus> {
        self.hang_up();
        self.process.wait()
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        let _ = self.end();
    }
}
