//! Keeps a tool from slowing down any process but its own. A supervisor's later tools, and a
//! host's later supervisors, would inherit that.

use std::io;

use libc::{EPERM, c_long, pid_t};

use super::bpf::{self, Code, allow, if_any, if_not, load_argument, refuse};
use super::notification::Call;
use super::signals;

const IOPRIO_WHO_PROCESS: u32 = 1;

/// Each with the first argument that makes its second a process. Without one, its first is that.
const CALLS: [(c_long, Option<u32>); 6] = [
    (libc::SYS_setpriority, Some(libc::PRIO_PROCESS as _)),
    (libc::SYS_ioprio_set, Some(IOPRIO_WHO_PROCESS)),
    (libc::SYS_sched_setaffinity, None),
    (libc::SYS_sched_setscheduler, None),
    (libc::SYS_sched_setparam, None),
    (libc::SYS_sched_setattr, None),
];

/// Process 0 is the caller. Any other is left to the supervisor, if that `can_decide`.
pub fn filter(can_decide: bool) -> Code {
    let tests = CALLS.map(|(call, of_process)| {
        let kind = of_process.map(|it| [load_argument(0), if_not(it, refuse(EPERM))].concat());
        let other = if can_decide { bpf::notify() } else { refuse(EPERM) };
        let target = [load_argument(kind.is_some().into()), if_any([0], allow()), other].concat();
        if_any([call], [kind.unwrap_or_default(), target].concat())
    });
    tests.concat()
}

/// `None` if it is not such a call.
pub fn check(call: &Call) -> Option<io::Result<()>> {
    let (_, of_process) = CALLS.iter().find(|(number, _)| *number == call.number())?;
    Some(signals::require_tools_own(call.arguments()[usize::from(of_process.is_some())] as pid_t))
}
