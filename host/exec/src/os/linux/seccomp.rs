//! The system calls that a tool may not make. Each fails with an error, so that a tool which was
//! only probing can carry on.

use libc::*;

use super::{file_calls, guard, scheduling, signals};
use crate::Network;
use crate::enforcement::Guarded;
use super::bpf::{self, Code, allow, if_any, if_any_bit, if_not, load_argument, refuse};

/// The kernel's `AUDIT_ARCH_*` for this machine. Another ABI numbers its calls differently.
const ARCHITECTURE: u32 = if cfg!(target_arch = "x86_64") { 0xc000_003e } else { 0xc000_00b7 };

/// Calls from this number on are newer than this list, and programs do without them on most
/// kernels. The x32 ABI's numbers are up here too.
const FIRST_UNKNOWN_CALL: u32 = 463;

#[rustfmt::skip]
const REFUSED: &[c_long] = &[
    // Into other processes.
    SYS_ptrace, SYS_process_vm_readv, SYS_process_vm_writev, SYS_process_madvise, SYS_pidfd_getfd,
    SYS_kcmp, SYS_migrate_pages, SYS_move_pages, SYS_perf_event_open,
    // Out of this view of the files.
    SYS_mount, SYS_umount2, SYS_pivot_root, SYS_chroot, SYS_open_tree, SYS_move_mount, SYS_fsopen,
    SYS_fsconfig, SYS_fsmount, SYS_fspick, SYS_mount_setattr, SYS_unshare, SYS_setns,
    SYS_open_by_handle_at, SYS_fanotify_init,
    // What all of a user's processes share, and no path names.
    SYS_add_key, SYS_request_key, SYS_keyctl, SYS_shmget, SYS_shmat, SYS_shmctl, SYS_msgget,
    SYS_msgsnd, SYS_msgrcv, SYS_msgctl, SYS_semget, SYS_semop, SYS_semtimedop, SYS_semctl,
    SYS_mq_open, SYS_mq_unlink,
    // Into the kernel. The rest of this kind need a capability.
    SYS_bpf, SYS_userfaultfd, SYS_syslog,
];

/// Calls that would get round this filter. Programs fall back on older ones that do not.
const ABSENT: [c_long; 5] = [
    SYS_io_uring_setup,
    SYS_io_uring_enter,
    SYS_io_uring_register,
    SYS_clone3,
    SYS_pidfd_send_signal,
];

const NEW_NAMESPACES: c_int = CLONE_NEWNS
    | CLONE_NEWCGROUP
    | CLONE_NEWUTS
    | CLONE_NEWIPC
    | CLONE_NEWUSER
    | CLONE_NEWPID
    | CLONE_NEWNET;

/// Typing into a terminal, and changes to a file that need it open only for reading.
const REFUSED_IOCTLS: [u32; 7] = [
    TIOCSTI as u32,
    TIOCLINUX as u32,
    FS_IOC_SETFLAGS as u32,
    FS_IOC_SETVERSION as u32,
    0x401c_5820, // FS_IOC_FSSETXATTR
    0x4080_6685, // FS_IOC_ENABLE_VERITY
    0x800c_6613, // FS_IOC_SET_ENCRYPTION_POLICY
];

/// Chooses the signal that a descriptor's owner gets, which could be SIGKILL.
pub const F_SETSIG: c_int = 10;
/// These choose the owner: `F_SETOWN_EX`, and as `ioctl`s `FIOSETOWN` and `SIOCSPGRP`.
const OWNER_FCNTLS: [c_int; 2] = [F_SETOWN, 15];
const OWNER_IOCTLS: [u32; 2] = [0x8901, 0x8902];

/// The bits of a socket's type that are not flags.
const SOCKET_TYPE: u32 = 0xf;

/// Build it on the thread that will start the tool.
pub fn filter(network: &Network, guarded: Guarded, observes: bool) -> Code {
    let supervisor = rustix::process::getpid().as_raw_pid();
    let this_thread = rustix::thread::gettid().as_raw_pid();
    let at_supervisor = [supervisor, this_thread, -supervisor, -1];
    let listener = SECCOMP_FILTER_FLAG_NEW_LISTENER as u32;
    let ioctls = REFUSED_IOCTLS.into_iter().chain(OWNER_IOCTLS.into_iter().filter(|_| guarded.signals));
    let fcntls = [F_SETSIG].into_iter().chain(OWNER_FCNTLS.into_iter().filter(|_| guarded.signals));
    let signal = if guarded.signals { bpf::notify() } else { allow() };
    [
        bpf::load_architecture(),
        if_not(ARCHITECTURE, refuse(ENOSYS)),
        bpf::load_call(),
        bpf::if_at_least(FIRST_UNKNOWN_CALL, refuse(ENOSYS)),
        if_any([SYS_ioctl], by_argument(1, if_any(ioctls, refuse(EPERM)))),
        if_any([SYS_fcntl], by_argument(1, if_any(fcntls, refuse(EPERM)))),
        if_any(signals::CALLS, [load_argument(0), if_any(at_supervisor, refuse(EPERM)), signal].concat()),
        // From within the supervisor's group, the tool could signal it as one of its own.
        if_any([SYS_setpgid], by_argument(1, if_any([supervisor], refuse(EPERM)))),
        if_any([SYS_clone], by_argument(0, if_any_bit(NEW_NAMESPACES as u32, refuse(EPERM)))),
        if_any([SYS_socket, SYS_socketpair], sockets(network, guarded)),
        if network.hosts().is_some() { unconnected_traffic() } else { Code::new() },
        scheduling::filter(guarded.attributes),
        if guarded.truncation { truncating_opens(observes) } else { Code::new() },
        // A low enough limit kills a process. Process 0 is the caller.
        if_any([SYS_prlimit64], by_argument(0, if_not(0, refuse(EPERM)))),
        // A listener of the tool's own would be asked in place of ours.
        if_any([SYS_seccomp], by_argument(1, if_any_bit(listener, refuse(EBUSY)))),
        if_any(ABSENT, refuse(ENOSYS)),
        if_any(REFUSED.iter().copied(), refuse(EPERM)),
        if_any(guard::calls(guarded), bpf::notify()),
        if observes { observed_calls() } else { Code::new() },
        allow(),
    ]
    .concat()
}

fn observed_calls() -> Code {
    let stats = file_calls::STATS.map(|(call, flags)| {
        let of_open_file = if_any_bit(AT_EMPTY_PATH as u32, allow());
        if_any([call], [load_argument(flags), of_open_file, bpf::notify()].concat())
    });
    [stats.concat(), if_any(file_calls::numbers(), bpf::notify())].concat()
}

/// Allows the call unless `test` of this argument gives a verdict.
fn by_argument(index: usize, test: Code) -> Code {
    [load_argument(index), test, allow()].concat()
}

/// The C library lists the machine's addresses over netlink, which leads nowhere else.
fn sockets(network: &Network, guarded: Guarded) -> Code {
    // A datagram can be sent to any path, with no connection for the supervisor to judge.
    let streams = [load_argument(1), bpf::keep_bits(SOCKET_TYPE), if_any([SOCK_STREAM, SOCK_SEQPACKET], allow()), refuse(EACCES)];
    let protocol = [load_argument(2), if_any([0, IPPROTO_TCP], allow()), refuse(EACCES)];
    let tcp = [load_argument(1), bpf::keep_bits(SOCKET_TYPE), if_not(SOCK_STREAM as u32, refuse(EACCES)), protocol.concat()];
    let internet = match network {
        Network::Whole(true) => allow(),
        Network::Whole(false) => refuse(EACCES),
        Network::Hosts(_) => tcp.concat(),
    };
    [
        load_argument(0),
        if_any([AF_INET, AF_INET6], internet),
        if_any([AF_UNIX], if guarded.connections { streams.concat() } else { allow() }),
        if_any([AF_NETLINK], by_argument(2, if_not(NETLINK_ROUTE as u32, refuse(EACCES)))),
        refuse(EACCES),
    ]
    .concat()
}

/// The ways in which TCP reaches a host with no `connect` for the supervisor to make.
fn unconnected_traffic() -> Code {
    let sends = [(SYS_sendto, 3), (SYS_sendmsg, 2), (SYS_sendmmsg, 3)].map(|(call, flags)| {
        if_any([call], by_argument(flags, if_any_bit(MSG_FASTOPEN as u32, refuse(EOPNOTSUPP))))
    });
    [sends.concat(), if_any([SYS_listen], bpf::notify())].concat()
}

/// Linux honours `O_TRUNC` on a file that is opened without writing, which early Landlock misses.
fn truncating_opens(observes: bool) -> Code {
    // Both bits of the mode together open a file for neither reading nor writing.
    let neither = O_WRONLY | O_RDWR;
    let flags_at = |index| {
        let unwritten = if_any([O_TRUNC | O_RDONLY, O_TRUNC | neither], refuse(EACCES));
        let otherwise = if observes { bpf::notify() } else { allow() };
        by_argument(index, [bpf::keep_bits((O_TRUNC | neither) as u32), unwritten, otherwise].concat())
    };
    [
        #[cfg(target_arch = "x86_64")]
        if_any([SYS_open], flags_at(1)),
        if_any([SYS_openat], flags_at(2)),
        // Its flags are in memory, out of the filter's sight.
        if_any([SYS_openat2], refuse(ENOSYS)),
    ]
    .concat()
}
