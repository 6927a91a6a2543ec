//! Waits for the tool, stops it when asked or out of time, and ends whatever it leaves running.
//!
//! A tool is interrupted as a terminal would do it: one SIGINT, to its whole process group. Tools
//! are written for that. Plug-ins ignore the signal and leave the shutdown to their parent, and a
//! shell acts on it only when the command it is waiting for has ended, so that one needs it too.
//! A second SIGINT commonly means "abandon your work", so it is never sent.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant, SystemTime};

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::io::{Errno, retry_on_intr};
use rustix::process::{Pid, Signal, WaitOptions, kill_process, kill_process_group, wait};

use crate::wire::{self, Exit};
use crate::{Stopped, os};

const GRACE_AFTER_INTERRUPT: Duration = Duration::from_secs(5 * 60);
const GRACE_AFTER_DEADLINE: Duration = Duration::from_secs(60);
/// Lets a filter that outlives the tool, as in `exec > >(tee log)`, write its last lines.
const GRACE_FOR_DESCENDANTS: Duration = Duration::from_millis(100);

#[derive(Clone, Copy)]
enum Event {
    /// The host asked for it, died, or let its lease run out.
    Interrupt,
    Kill,
    Alarm,
}

/// How far stopping has got.
struct Progress {
    stopped: Option<Stopped>,
    /// The deadline at first, then the end of the grace.
    alarm: Option<Instant>,
}

impl Progress {
    /// The signal that the event calls for.
    fn advance(&mut self, event: Event, now: Instant) -> Option<Signal> {
        let (cause, grace) = match (event, self.stopped) {
            (Event::Interrupt, Some(_)) => return None,
            (Event::Interrupt, None) => (Stopped::Interrupted, Some(GRACE_AFTER_INTERRUPT)),
            (Event::Alarm, None) => (Stopped::TimedOut, Some(GRACE_AFTER_DEADLINE)),
            (Event::Kill | Event::Alarm, cause) => (cause.unwrap_or(Stopped::Interrupted), None),
        };
        *self = Self { stopped: Some(cause), alarm: grace.map(|grace| now + grace) };
        Some(if grace.is_some() { Signal::INT } else { Signal::KILL })
    }
}

/// A socket that gets a byte with each SIGCHLD.
pub fn exits() -> io::Result<UnixStream> {
    let (exits, notifier) = UnixStream::pair()?;
    signal_hook::low_level::pipe::register(libc::SIGCHLD, notifier)?;
    Ok(exits)
}

pub struct Watch<'a> {
    /// `None` once the host is gone.
    host: Option<&'a UnixStream>,
    exits: &'a UnixStream,
    progress: Progress,
    is_leased: bool,
}

/// The host keeps the end of its lease as the time of the lock, which is our stdout.
fn lease_left() -> io::Result<Duration> {
    let end = File::from(io::stdout().as_fd().try_clone_to_owned()?).metadata()?.modified()?;
    Ok(end.duration_since(SystemTime::now()).unwrap_or_default())
}

impl<'a> Watch<'a> {
    pub fn new(
        host: &'a UnixStream,
        exits: &'a UnixStream,
        deadline: Instant,
        is_leased: bool,
    ) -> Self {
        let progress = Progress { stopped: None, alarm: Some(deadline) };
        Self { host: Some(host), exits, progress, is_leased }
    }

    /// Why the tool should not be started at all.
    pub fn stopped_already(&mut self) -> io::Result<Option<Stopped>> {
        self.next_signal(Some(Instant::now()))?;
        Ok(self.progress.stopped)
    }

    pub fn until_exit(&mut self, tool: Pid) -> io::Result<Exit> {
        loop {
            let signal = self.next_signal(self.progress.alarm)?;
            // Until the tool is reaped, below, its number cannot be anyone else's.
            if let Some(signal) = signal {
                let _ = kill_process_group(tool, signal);
                if signal == Signal::KILL {
                    // In case it has moved to another group.
                    let _ = kill_process(tool, signal);
                }
            }
            while let Some((child, status)) = wait(WaitOptions::NOHANG)? {
                let code = status.exit_status().or(status.terminating_signal().map(|n| 128 + n));
                if let Some(code) = code.filter(|_| child == tool) {
                    return Ok(Exit { code, stopped: self.progress.stopped, ..Exit::default() });
                }
            }
        }
    }

    /// Ends every descendant. Each becomes our child when its parent dies, so they go in rounds.
    pub fn sweep(mut self, tool: Pid) {
        let patience = Instant::now() + GRACE_FOR_DESCENDANTS;
        while children_remain() && Instant::now() < patience {
            let _ = self.next_signal(Some(patience));
        }
        os::kill_orphans(tool);
        while children_remain() {
            let _ = self.next_signal(Some(Instant::now() + GRACE_FOR_DESCENDANTS));
            os::kill_orphans(tool);
        }
    }

    /// Waits for the host to speak, a child to exit or `until` to pass.
    fn next_signal(&mut self, until: Option<Instant>) -> io::Result<Option<Signal>> {
        let sockets = [self.exits].into_iter().chain(self.host).map(AsFd::as_fd);
        let is_leased = self.is_leased && self.progress.stopped.is_none();
        // The wait does not count the time that the machine sleeps, so it is kept short.
        let left = is_leased.then(lease_left).transpose()?;
        let lease_check = left.map(|left| Instant::now() + left.min(Duration::from_secs(1)));
        let ready = readable(sockets, until.into_iter().chain(lease_check).min())?;
        if ready[0] {
            let _notices = self.exits.read(&mut [0; 256])?;
        }
        let now = Instant::now();
        let event = match self.host {
            Some(mut host) if ready[1] => {
                let mut request = [0];
                if host.read_exact(&mut request).is_err() {
                    self.host = None;
                }
                if request == [wire::KILL] { Event::Kill } else { Event::Interrupt }
            }
            _ if is_leased && lease_left()?.is_zero() => Event::Interrupt,
            _ if self.progress.alarm.is_some_and(|alarm| alarm <= now) => Event::Alarm,
            _ => return Ok(None),
        };
        Ok(self.progress.advance(event, now))
    }
}

/// Reaps the children that have ended, and says whether there are others.
fn children_remain() -> bool {
    loop {
        match wait(WaitOptions::NOHANG) {
            Ok(Some(_)) | Err(Errno::INTR) => {}
            Ok(None) => return true,
            Err(_) => return false,
        }
    }
}

/// Waits until one of `fds` can be read or has closed, and says which.
pub fn readable<'a>(
    fds: impl Iterator<Item = BorrowedFd<'a>>,
    until: Option<Instant>,
) -> io::Result<Vec<bool>> {
    let mut fds: Vec<_> = fds.map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN)).collect();
    retry_on_intr(|| {
        let left = until.map(|until| until.saturating_duration_since(Instant::now()));
        rustix::event::poll(&mut fds, left.and_then(|left| Timespec::try_from(left).ok()).as_ref())
    })?;
    Ok(fds.iter().map(|fd| !fd.revents().is_empty()).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tool_gets_one_interrupt_and_is_killed_when_its_grace_ends() {
        for (first, cause, grace) in
            [(Event::Interrupt, Stopped::Interrupted, 300), (Event::Alarm, Stopped::TimedOut, 60)]
        {
            let now = Instant::now();
            let mut progress = Progress { stopped: None, alarm: Some(now) };
            assert_eq!(progress.advance(first, now), Some(Signal::INT));
            assert_eq!(progress.advance(Event::Interrupt, now), None);
            assert_eq!(progress.alarm, Some(now + Duration::from_secs(grace)));
            assert_eq!(progress.advance(Event::Alarm, now), Some(Signal::KILL));
            assert_eq!((progress.stopped, progress.alarm), (Some(cause), None));
        }
    }
}
