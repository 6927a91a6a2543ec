//! Receives the system calls that the filter leaves to us, and answers them.

use std::ffi::CString;
use std::fs::{self, File};
use std::{io, thread};
use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::os::unix::fs::FileExt;

use libc::{seccomp_notif, seccomp_notif_resp};
use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::{Errno, retry_on_intr};

const SET_FLAGS: libc::Ioctl = 0x4008_2104;
const SYNC_WAKE_UP: libc::c_ulong = 1;

/// Whether a process may read its descendants' memory. The strictest Yama settings forbid it.
pub fn can_read_callers() -> bool {
    let scope = fs::read_to_string("/proc/sys/kernel/yama/ptrace_scope");
    !scope.is_ok_and(|scope| matches!(scope.trim(), "2" | "3"))
}

pub enum Answer {
    /// We have made the call, so the tool gains nothing by changing what its arguments point to.
    Done,
    /// The kernel is to make it. Only for a call that was judged by its registers alone, or that
    /// Landlock judges.
    Proceed,
    /// The call gives this descriptor, which the caller has been handed.
    Opened(RawFd),
}

/// Answers each call with the result of `decide`, until no process is left under the filter.
#[expect(unsafe_code, reason = "no library that we use has these requests")]
pub fn serve(listener: &OwnedFd, decide: impl Fn(&Call) -> io::Result<Answer> + Sync) {
    // From Linux 6.6, the caller hands us its processor, and no other need be woken.
    // SAFETY: this request takes a number, and touches no memory.
    unsafe { libc::ioctl(listener.as_raw_fd(), SET_FLAGS, SYNC_WAKE_UP) };
    let mut waiting = [PollFd::new(listener, PollFlags::IN)];
    let decide = &decide;
    thread::scope(|scope| {
        while retry_on_intr(|| poll(&mut waiting, None)).is_ok()
            && !waiting[0].revents().contains(PollFlags::HUP)
        {
            // SAFETY: it holds only integers.
            let mut notice: seccomp_notif = unsafe { std::mem::zeroed() };
            // This fails if the caller has been killed meanwhile.
            if ioctl(listener, libc::SECCOMP_IOCTL_NOTIF_RECV, &mut notice).is_err() {
                continue;
            }
            let call = Call { listener, notice };
            let answer = move || call.answer(decide(&call));
            // A connection can take minutes, or wait on another of the tool's calls.
            if call.number() != libc::SYS_connect {
                answer();
            } else if let Err(error) = thread::Builder::new().spawn_scoped(scope, answer) {
                call.answer(Err(error));
            }
        }
    });
}

/// A call that one of the tool's threads is waiting in.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    listener: &'a OwnedFd,
    notice: seccomp_notif,
}

impl Call<'_> {
    pub fn number(&self) -> libc::c_long {
        self.notice.data.nr.into()
    }

    pub fn arguments(&self) -> &[u64; 6] {
        &self.notice.data.args
    }

    pub fn thread(&self) -> libc::pid_t {
        self.notice.pid as libc::pid_t
    }

    fn answer(&self, result: io::Result<Answer>) {
        let (val, errno, flags) = match result {
            Ok(Answer::Done) => (0, 0, 0),
            Ok(Answer::Proceed) => (0, 0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
            Ok(Answer::Opened(descriptor)) => (descriptor.into(), 0, 0),
            Err(error) => (0, error.raw_os_error().unwrap_or(libc::EFAULT), 0),
        };
        let mut answer = seccomp_notif_resp { id: self.notice.id, val, error: -errno, flags };
        let _ = ioctl(self.listener, libc::SECCOMP_IOCTL_NOTIF_SEND, &mut answer);
    }

    /// Gives the number that the caller has the file under.
    pub fn hand_over(&self, file: &File) -> io::Result<RawFd> {
        let (id, srcfd) = (self.notice.id, file.as_raw_fd() as u32);
        let mut request = libc::seccomp_notif_addfd { id, flags: 0, srcfd, newfd: 0, newfd_flags: libc::O_CLOEXEC as u32 };
        ioctl(self.listener, libc::SECCOMP_IOCTL_NOTIF_ADDFD, &mut request)
    }

    fn memory(&self) -> io::Result<File> {
        let memory = File::open(format!("/proc/{}/mem", self.thread()))?;
        self.confirm().map(|()| memory)
    }

    pub fn hides_memory(&self) -> bool {
        self.memory().is_err_and(|error| error.kind() == io::ErrorKind::PermissionDenied)
            && self.confirm().is_ok()
    }

    /// Fails if the caller has died, in which case what we read may be another process's.
    pub fn confirm(&self) -> io::Result<()> {
        ioctl(self.listener, libc::SECCOMP_IOCTL_NOTIF_ID_VALID, &mut { self.notice.id }).map(drop)
    }

    pub fn bytes(&self, address: u64, length: usize) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; length];
        self.memory()?.read_exact_at(&mut bytes, address).map_err(|_| Errno::FAULT)?;
        Ok(bytes)
    }

    /// Quicker than [`string`](Self::string), and not to be acted on with more than the tool's rights.
    #[expect(unsafe_code, reason = "no library that we use has this call")]
    pub fn peek_string(&self, address: u64) -> Option<Vec<u8>> {
        [256, libc::PATH_MAX as usize].into_iter().find_map(|length| {
            let mut bytes = vec![0; length];
            let ours = libc::iovec { iov_base: bytes.as_mut_ptr().cast(), iov_len: length };
            let theirs = libc::iovec { iov_base: address as *mut _, iov_len: length };
            // SAFETY: the kernel writes at most `length` bytes to ours, and only reads theirs.
            let read = unsafe { libc::process_vm_readv(self.thread(), &ours, 1, &theirs, 1, 0) };
            bytes.truncate(bytes[..usize::try_from(read).ok()?].iter().position(|&it| it == 0)?);
            Some(bytes)
        })
    }

    pub fn string(&self, address: u64) -> io::Result<CString> {
        let mut bytes = [0; libc::PATH_MAX as usize];
        let length = self.memory()?.read_at(&mut bytes, address).map_err(|_| Errno::FAULT)?;
        let string = std::ffi::CStr::from_bytes_until_nul(&bytes[..length]);
        Ok(string.map_err(|_| Errno::NAMETOOLONG)?.to_owned())
    }
}

#[expect(unsafe_code, reason = "no library that we use has these requests")]
fn ioctl<T>(listener: &OwnedFd, request: libc::Ioctl, argument: &mut T) -> io::Result<libc::c_int> {
    // A request's number includes the size of its argument.
    assert_eq!((request as usize >> 16) & 0x3fff, size_of::<T>());
    // SAFETY: the kernel touches that many bytes, and each argument here holds only integers.
    match unsafe { libc::ioctl(listener.as_raw_fd(), request, std::ptr::from_mut(argument)) } {
        -1 => Err(io::Error::last_os_error()),
        result => Ok(result),
    }
}
