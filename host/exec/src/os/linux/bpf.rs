//! Just enough of the kernel's filter language to write a seccomp filter, and to install it.

use std::io;
use std::mem::offset_of;
use std::os::fd::{FromRawFd, OwnedFd, RawFd};

use libc::{BPF_ABS, BPF_JEQ, BPF_JGE, BPF_JMP, BPF_JSET, BPF_K, BPF_LD, BPF_RET, BPF_W};
use libc::{c_int, c_ulong, seccomp_data, sock_filter};

/// Instructions. Those that a test guards must end in a verdict; a failed test goes on past them.
pub type Code = Vec<sock_filter>;

pub fn load_architecture() -> Code {
    load(offset_of!(seccomp_data, arch))
}

pub fn load_call() -> Code {
    load(offset_of!(seccomp_data, nr))
}

/// The low half, which is all that the kernel reads of an `int`.
pub fn load_argument(index: usize) -> Code {
    load(offset_of!(seccomp_data, args) + index * size_of::<u64>())
}

pub fn keep_bits(bits: u32) -> Code {
    statement(libc::BPF_ALU | libc::BPF_AND | BPF_K, bits)
}

pub fn if_any(values: impl IntoIterator<Item = impl Into<i64>>, then: Code) -> Code {
    let values: Vec<u32> = values.into_iter().map(|value| value.into() as u32).collect();
    if values.is_empty() {
        return Code::new();
    }
    let tests = values.iter().zip((0..values.len()).rev()).map(|(&value, later_tests)| {
        jump(BPF_JEQ, value, later_tests, if later_tests == 0 { then.len() } else { 0 })
    });
    [tests.collect(), then].concat()
}

pub fn if_not(value: u32, then: Code) -> Code {
    [vec![jump(BPF_JEQ, value, then.len(), 0)], then].concat()
}

pub fn if_at_least(value: u32, then: Code) -> Code {
    [vec![jump(BPF_JGE, value, 0, then.len())], then].concat()
}

pub fn if_any_bit(bits: u32, then: Code) -> Code {
    [vec![jump(BPF_JSET, bits, 0, then.len())], then].concat()
}

pub fn allow() -> Code {
    statement(BPF_RET | BPF_K, libc::SECCOMP_RET_ALLOW)
}

pub fn refuse(errno: c_int) -> Code {
    statement(BPF_RET | BPF_K, libc::SECCOMP_RET_ERRNO | errno as u32)
}

/// Leaves the call to whoever holds the listener.
pub fn notify() -> Code {
    statement(BPF_RET | BPF_K, libc::SECCOMP_RET_USER_NOTIF)
}

fn load(offset: usize) -> Code {
    statement(BPF_LD | BPF_W | BPF_ABS, offset as u32)
}

fn statement(code: u32, k: u32) -> Code {
    vec![sock_filter { code: code as u16, jt: 0, jf: 0, k }]
}

fn jump(test: u32, k: u32, if_true: usize, if_false: usize) -> sock_filter {
    let [jt, jf] = [if_true, if_false].map(|n| u8::try_from(n).expect("the filter's jumps are short"));
    sock_filter { code: (BPF_JMP | test | BPF_K) as u16, jt, jf, k }
}

/// Puts the calling thread under the filter. With `listen`, returns the listener.
#[expect(unsafe_code, reason = "no library that we use can ask for a listener")]
pub fn install(filter: &Code, listen: bool) -> io::Result<Option<OwnedFd>> {
    rustix::thread::set_no_new_privs(true)?;
    let program = libc::sock_fprog { len: filter.len() as u16, filter: filter.as_ptr().cast_mut() };
    let install = |flags: c_ulong| {
        let operation = libc::SECCOMP_SET_MODE_FILTER;
        // SAFETY: the kernel only reads the program, which outlives the call.
        match unsafe { libc::syscall(libc::SYS_seccomp, operation, flags, &raw const program) } {
            -1 => Err(io::Error::last_os_error()),
            result => Ok(result as RawFd),
        }
    };
    if !listen {
        return install(0).map(|_| None);
    }
    // From Linux 5.19, a signal need not cut short a call that we are already carrying out.
    let listener = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER;
    let listener = install(listener | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV)
        .or_else(|_| install(listener))?;
    // SAFETY: the descriptor is new, and nothing else owns it.
    Ok(Some(unsafe { OwnedFd::from_raw_fd(listener) }))
}
