//! Has the kernel kill the tool's process group if the supervisor dies.
//!
//! When one end of a pipe closes, the kernel signals the owner of the other. We alone hold both
//! ends of this one, and each is owned by the group, so the order in which they close is no matter.

use std::io::{self, PipeReader, PipeWriter};
use std::os::fd::AsRawFd;

use rustix::process::Pid;

use super::seccomp::F_SETSIG;

pub struct Lifeline {
    _ends: (PipeReader, PipeWriter),
}

impl Lifeline {
    #[expect(unsafe_code, reason = "no library that we use has these requests")]
    pub fn to(group: Pid) -> io::Result<Self> {
        let ends = io::pipe()?;
        let requests = [
            (libc::F_SETOWN, -group.as_raw_pid()),
            (F_SETSIG, libc::SIGKILL),
            (libc::F_SETFL, libc::O_ASYNC),
        ];
        for end in [ends.0.as_raw_fd(), ends.1.as_raw_fd()] {
            for (request, argument) in requests {
                // SAFETY: each takes a number, and touches no memory.
                if unsafe { libc::fcntl(end, request, argument) } == -1 {
                    return Err(io::Error::last_os_error());
                }
            }
        }
        Ok(Self { _ends: ends })
    }
}
