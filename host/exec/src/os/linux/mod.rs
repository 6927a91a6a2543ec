//! Confinement on Linux: no capabilities, Landlock for paths, and seccomp for the rest.

mod attributes;
mod bpf;
mod connections;
mod file_calls;
mod guard;
mod landlock;
mod lifeline;
mod named_file;
mod notification;
mod observing;
mod routing;
mod scheduling;
mod seccomp;
mod signals;

use std::fs::{self, File};
use std::io;
use std::process::{Child, Command};
use std::sync::Arc;
use std::thread;

use rustix::fs::MemfdFlags;
use rustix::io::Errno;
use rustix::process::{self, DumpableBehavior, Pid, Signal, WaitId, WaitIdOptions};
use rustix::thread::{CapabilitySet, CapabilitySets};

pub use self::landlock::Paths;
pub use self::lifeline::Lifeline;
pub use self::observing::Observing;
use crate::wire::Terms;
use crate::{Enforcement, Gateway, View};

pub fn detect() -> Enforcement {
    // Only trying tells: a container's own filter may refuse ours, or have the one listener.
    let installs = |listen| on_own_thread(|| bpf::install(&bpf::allow(), listen)).is_ok();
    let can_listen = installs(true);
    let can_answer = can_listen && notification::can_read_callers();
    Enforcement {
        landlock_abi: landlock::abi(),
        seccomp: can_listen || installs(false),
        file_attributes: can_answer,
        observes: can_answer,
        can_connect: can_answer && connections::can_borrow_descriptors(),
    }
}

/// Hides this process's memory from the tool, has the tool's orphans come to it, and gives up
/// every capability, so that what it does for the tool is done with the tool's own rights.
pub fn become_supervisor() -> io::Result<()> {
    let held = rustix::thread::capabilities(None)?;
    // Without this right the bounding set stays, but `no_new_privs` makes it moot.
    if held.effective.contains(CapabilitySet::SETPCAP) {
        for capability in (0..u64::BITS).map(|bit| CapabilitySet::from_bits_retain(1 << bit)) {
            match rustix::thread::remove_capability_from_bounding_set(capability) {
                Err(Errno::INVAL) => break,
                removed => removed?,
            }
        }
    }
    // The ambient set empties along with these.
    let none = CapabilitySet::empty();
    let sets = CapabilitySets { effective: none, permitted: none, inheritable: none };
    rustix::thread::set_capabilities(None, sets)?;
    rustix::thread::set_no_new_privs(true)?;
    process::set_dumpable_behavior(DumpableBehavior::NotDumpable)?;
    Ok(process::set_child_subreaper(Some(process::getpid()))?)
}

pub fn memory_file() -> io::Result<Option<File>> {
    let file = rustix::fs::memfd_create("cofferdam", MemfdFlags::CLOEXEC)?;
    // Some tools refuse a key or a login that anyone else could read.
    rustix::fs::fchmod(&file, rustix::fs::Mode::from_raw_mode(0o600))?;
    Ok(Some(file.into()))
}

/// The outer error is a failure to confine, and the inner one a failure to start.
///
/// Landlock and seccomp bind a thread and what it starts, so a thread confines itself, starts the
/// tool and ends. For that instant Landlock sees it as one of the tool's own. The tool still cannot
/// read our memory, as we are not dumpable, or signal the thread, as the filter refuses that.
pub fn spawn_confined(
    mut command: Command,
    paths: &Paths,
    Terms { confinement, enforcement, .. }: &Terms,
    view: Option<&View>,
    gateway: Option<Arc<Gateway>>,
) -> io::Result<(io::Result<Child>, Option<Observing>)> {
    let (observing, sieve) = view.map(|view| observing::start(view, paths)).transpose()?.unzip();
    let (mut guarded, sees_files) = (enforcement.guarded(), view.is_some() || gateway.is_some());
    guarded.connections |= gateway.is_some();
    let start_guard = || guard::start(paths.writable.clone(), guarded, sieve, gateway);
    let guard = enforcement.file_attributes.then(start_guard).transpose()?;
    let child = on_own_thread(move || {
        paths.restrict()?;
        if enforcement.seccomp {
            let filter = seccomp::filter(&confinement.network, guarded, sees_files);
            if let Some((listener, guard)) = bpf::install(&filter, guard.is_some())?.zip(guard) {
                guard.send(listener).map_err(io::Error::other)?;
            }
        }
        Ok(command.spawn())
    })?;
    Ok((child, observing))
}

/// Kills our children. None can be reaped, and its number reused, except by the calling thread.
pub fn kill_orphans(_tool: Pid) {
    let peek = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
    let is_child = |which| process::waitid(which, peek).is_ok();
    if !is_child(WaitId::All) {
        return;
    }
    for child in processes().filter_map(Pid::from_raw).filter(|&it| is_child(WaitId::Pid(it))) {
        let _ = process::kill_process(child, Signal::KILL);
    }
}

fn processes() -> impl Iterator<Item = libc::pid_t> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok())
}

fn on_own_thread<T: Send>(work: impl FnOnce() -> io::Result<T> + Send) -> io::Result<T> {
    thread::scope(|scope| {
        let thread = thread::Builder::new().spawn_scoped(scope, work)?;
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
