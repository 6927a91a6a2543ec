//! The process between the host and one tool at a time. Its stdin is a socket to the host, and its
//! stdout, which it only holds open, is the deployment's lock.

mod files;
mod reach;
mod relay;
mod scratch;
mod stopping;

use std::ffi::c_int;
use std::fs;
use std::io;
use std::os::fd::{AsFd, RawFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};
use std::sync::Arc;
use std::time::Instant;

use libc::{SIGHUP, SIGINT, SIGIO, SIGQUIT, SIGTERM};
use rustix::process::Pid;

use self::files::Files;
use self::reach::Reach;
use self::relay::Relay;
use self::scratch::Scratch;
use self::stopping::Watch;
use crate::wire::{self, Exit, Failure, Kind, Order, Outcome, Terms};
use crate::{Gateway, os, temp};

/// The first argument that makes our binary a supervisor.
pub const SUPERVISE: &str = "__supervise";

/// Only the host tells a supervisor to stop, so that no request reaches a tool twice.
pub const IGNORED_SIGNALS: [c_int; 5] = [SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGIO];

/// The supervisor's `main`. Call it before starting any thread.
pub fn supervise() -> ExitCode {
    serve().map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn serve() -> io::Result<()> {
    let exits = detach().and_then(|()| stopping::exits());
    let exits = exits.map_err(Failure::to("set up the supervisor"));
    let host = Arc::new(UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?));
    let (mut reach, mut scratch) = (None, Scratch::new());
    while let Ok(mut order) = Order::receive(&*host) {
        order.view.iter().for_each(|view| scratch.add(&view.scratch));
        let exits = exits.as_ref().map_err(Failure::clone);
        let outcome = exits.and_then(|exits| run(&mut order, &host, exits, &mut reach));
        temp::remove(&order.temp);
        wire::send(&*host, Kind::Outcome, &serde_json::to_vec(&outcome)?)?;
    }
    Ok(())
}

fn run(
    order: &mut Order,
    host: &Arc<UnixStream>,
    exits: &UnixStream,
    last: &mut Option<Reach>,
) -> Outcome {
    let mut watch = Watch::new(host, exits, Instant::now() + order.time_limit, order.is_leased);
    let mut files = Files::place(order).map_err(Failure::to("prepare the tool's files"))?;
    let reach = Reach::of(order, last.take()).map_err(Failure::to("confine the tool"))?;
    let (paths, terms) = (&last.insert(reach).paths, &order.terms);
    if let Some(stopped) = watch.stopped_already().map_err(Failure::to("watch the tool"))? {
        return Ok(Exit::not_started(stopped));
    }

    let mut command = command(order);
    let gateway = gateway(terms).map_err(Failure::to("hold the tool to its hosts"))?;
    command.envs(gateway.iter().flat_map(|_| Gateway::environment()));
    let relay = files
        .connect(&mut command)
        .and_then(|sources| Relay::start(sources, host.clone()))
        .map_err(Failure::to("relay the tool's output"))?;
    let view = order.view.as_ref().filter(|_| terms.enforcement.observes);
    let (tool, observing) = os::spawn_confined(command, paths, terms, view, gateway.clone())
        .map_err(Failure::to("confine the tool"))?;
    let (program, dir) = (order.program.display(), order.dir.display());
    let tool = match tool {
        Err(_) if let Err(error) = fs::read_dir(&order.dir) => {
            let action =
                format!("enter `{dir}` with a tool's rights, which never include root's powers");
            return Err(Failure::to(action)(error));
        }
        tool => tool.map_err(Failure::to(format!("start `{program}`")))?,
    };

    let tool = Pid::from_child(&tool);
    let watched = os::Lifeline::to(tool).and_then(|line| Ok((watch.until_exit(tool)?, line)));
    watch.sweep(tool);
    relay.finish();
    files.send_captured(host).map_err(Failure::to("read the file that the tool wrote"))?;
    let observation = observing.map(os::Observing::finish).transpose();
    let observation = observation.map_err(Failure::to("observe the tool"))?;
    let (exit, _lifeline) = watched.map_err(Failure::to("watch the tool"))?;
    let connections = gateway.map(|it| it.connections()).unwrap_or_default();
    Ok(Exit { observation, connections, ..exit })
}

fn gateway(Terms { confinement, enforcement, .. }: &Terms) -> io::Result<Option<Arc<Gateway>>> {
    match confinement.network.hosts() {
        Some(_) if !enforcement.holds_to_hosts() => {
            Err(io::Error::other("that needs seccomp notifications and `pidfd_getfd`"))
        }
        hosts => Ok(hosts.map(|hosts| Gateway::new(hosts, confinement.proxies.clone()).into())),
    }
}

#[expect(clippy::disallowed_methods, reason = "this starts the tool")]
fn command(order: &Order) -> Command {
    let mut command = Command::new(&order.program);
    command.args(&order.args).env_clear().envs(order.env.iter().cloned());
    command.current_dir(&order.dir).process_group(0);
    command
}

/// Leaves behind the host's terminal, signals, descriptors and privileges.
fn detach() -> io::Result<()> {
    rustix::process::setsid()?;
    for signal in IGNORED_SIGNALS {
        // A handler ends at `exec`, whereas the tool would inherit `SIG_IGN`.
        signal_hook::flag::register(signal, Arc::default())?;
    }
    unblock_signals();
    withhold_descriptors()?;
    os::become_supervisor()
}

#[expect(unsafe_code, reason = "the standard library cannot set the signal mask")]
fn unblock_signals() {
    let mut none = std::mem::MaybeUninit::uninit();
    // SAFETY: the first call initialises the set that the second reads.
    unsafe {
        libc::sigemptyset(none.as_mut_ptr());
        libc::pthread_sigmask(libc::SIG_SETMASK, none.as_ptr(), std::ptr::null_mut());
    }
}

/// Whatever started the host may have left it descriptors, which no rule about paths would cover.
#[expect(unsafe_code, reason = "inherited descriptors have no owner to borrow them from")]
fn withhold_descriptors() -> io::Result<()> {
    for entry in fs::read_dir("/dev/fd")? {
        if let Ok(fd @ 3..) = entry?.file_name().to_string_lossy().parse::<RawFd>() {
            // SAFETY: this sets a flag, and touches no memory.
            unsafe { libc::fcntl(fd, libc::F_SETFD, libc::FD_CLOEXEC) };
        }
    }
    Ok(())
}
