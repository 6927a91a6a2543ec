//! Receives the system calls that the filter leaves to us, and answers them.

use std::ffi::CString;
use std::fs::{self, File};
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::FileExt;

use libc::{seccomp_notif, seccomp_notif_resp};
use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::{Errno, retry_on_intr};

/// Whether a process may read its descendants' memory. The strictest Yama settings forbid it.
pub fn can_read_callers() -> bool {
    let scope = fs::read_to_string("/proc/sys/kernel/yama/ptrace_scope");
    !scope.is_ok_and(|scope| matches!(scope.trim(), "2" | "3"))
}

/// Answers each call with the result of `carry_out`, until no process is left under the filter.
/// The kernel never makes the call itself, so the tool gains nothing by changing its arguments.
#[expect(unsafe_code, reason = "the kernel wants the structure zeroed")]
pub fn serve(listener: &OwnedFd, carry_out: impl Fn(&Call) -> io::Result<()>) {
    let mut waiting = [PollFd::new(listener, PollFlags::IN)];
    while retry_on_intr(|| poll(&mut waiting, None)).is_ok()
        && !waiting[0].revents().contains(PollFlags::HUP)
    {
        // SAFETY: it holds only integers.
        let mut notice: seccomp_notif = unsafe { std::mem::zeroed() };
        // Either request fails if the caller has been killed meanwhile.
        if ioctl(listener, libc::SECCOMP_IOCTL_NOTIF_RECV, &mut notice).is_ok() {
            let result = File::open(format!("/proc/{}/mem", notice.pid))
                .and_then(|memory| carry_out(&Call { listener, notice, memory }));
            let errno = result.map_or_else(|e| e.raw_os_error().unwrap_or(libc::EFAULT), |()| 0);
            let mut answer = seccomp_notif_resp { id: notice.id, val: 0, error: -errno, flags: 0 };
            let _ = ioctl(listener, libc::SECCOMP_IOCTL_NOTIF_SEND, &mut answer);
        }
    }
}

/// A call that one of the tool's threads is waiting in.
pub struct Call<'a> {
    listener: &'a OwnedFd,
    notice: seccomp_notif,
    memory: File,
}

impl Call<'_> {
    pub fn number(&self) -> libc::c_long {
        self.notice.data.nr.into()
    }

    pub fn arguments(&self) -> &[u64] {
        &self.notice.data.args
    }

    /// The caller's folder in `/proc`.
    pub fn caller(&self) -> String {
        format!("/proc/{}", self.notice.pid)
    }

    /// Fails if the caller has died, in which case what we read may be another process's.
    pub fn confirm(&self) -> io::Result<()> {
        ioctl(self.listener, libc::SECCOMP_IOCTL_NOTIF_ID_VALID, &mut { self.notice.id })
    }

    pub fn bytes(&self, address: u64, length: usize) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; length];
        self.memory.read_exact_at(&mut bytes, address).map_err(|_| Errno::FAULT)?;
        Ok(bytes)
    }

    pub fn string(&self, address: u64) -> io::Result<CString> {
        let mut bytes = [0; libc::PATH_MAX as usize];
        let length = self.memory.read_at(&mut bytes, address).map_err(|_| Errno::FAULT)?;
        let string = std::ffi::CStr::from_bytes_until_nul(&bytes[..length]);
        Ok(string.map_err(|_| Errno::NAMETOOLONG)?.to_owned())
    }
}

#[expect(unsafe_code, reason = "no library that we use has these requests")]
fn ioctl<T>(listener: &OwnedFd, request: libc::Ioctl, argument: &mut T) -> io::Result<()> {
    // A request's number includes the size of its argument.
    assert_eq!((request as usize >> 16) & 0x3fff, size_of::<T>());
    // SAFETY: the kernel touches that many bytes, and each argument here holds only integers.
    match unsafe { libc::ioctl(listener.as_raw_fd(), request, std::ptr::from_mut(argument)) } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}
