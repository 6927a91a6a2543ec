//! Keeps the tool's signals among its own processes, where Landlock cannot.

use std::{fs, io, iter};

use libc::{c_long, pid_t};
use rustix::io::Errno;

use super::notification::Call;

/// Each names its target first: a process, a thread, or with a minus sign a group.
pub const CALLS: [c_long; 5] = [
    libc::SYS_kill,
    libc::SYS_tkill,
    libc::SYS_tgkill,
    libc::SYS_rt_sigqueueinfo,
    libc::SYS_rt_tgsigqueueinfo,
];

/// The target is in a register, which the tool cannot change once we have looked.
///
/// A group lies within one session, and no outsider is in a session with the tool. Nor can the
/// tool join our own group. So one member speaks for all, and 0, the caller's group, is safe.
pub fn check(call: &Call) -> io::Result<()> {
    let target = match call.arguments()[0] as pid_t {
        0 => return Ok(()),
        group @ ..0 => super::processes().find(|&it| related(it, "NSpgid") == group.checked_neg()),
        process => Some(process),
    };
    require_tools_own(target.ok_or(Errno::SRCH)?)
}

pub fn require_tools_own(process: pid_t) -> io::Result<()> {
    let target = related(process, "Pid");
    let parent = |&process: &pid_t| related(process, "PPid");
    let mut ancestors = iter::successors(Some(target.ok_or(Errno::SRCH)?), parent).skip(1);
    let supervisor = rustix::process::getpid().as_raw_pid();
    if ancestors.any(|it| it == supervisor) { Ok(()) } else { Err(Errno::PERM.into()) }
}

/// A number from a process's status, such as its parent's.
pub fn related(process: pid_t, field: &str) -> Option<pid_t> {
    // The process chooses its name, which need not be UTF-8. The kernel escapes its line breaks.
    let status = fs::read(format!("/proc/{process}/status")).ok()?;
    let status = String::from_utf8_lossy(&status);
    let numbers = status.lines().find_map(|line| line.strip_prefix(field)?.strip_prefix(':'))?;
    numbers.split_whitespace().next()?.parse().ok()
}
