//! The host's side of a job: hand it to a supervisor, and mask what comes back.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use parking_lot::{Mutex, MutexGuard};

use crate::link::Link;
use crate::mask::Lines;
use crate::wire::{self, Exit, Failure, Input, Kind, Order, Outcome, Place, Terms};
use crate::{CAPTURE_LIMIT, Capture, Enforcement, Finished, Job, Masker, Stopped};
use crate::{access, supervisor, temp};

/// Starts jobs for one run, and stops them all when it is interrupted.
pub struct Runner {
    supervisor: PathBuf,
    masker: Arc<Masker>,
    detected: OnceLock<Enforcement>,
    root_only: OnceLock<Vec<PathBuf>>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    lock: Option<File>,
    is_leased: bool,
    landlock_limit: Option<u32>,
    is_blind: bool,
    /// The control byte that every supervisor is due, once the run is interrupted.
    request: Option<u8>,
    running: Vec<Arc<UnixStream>>,
    idle: Vec<Link>,
}

impl Runner {
    /// `supervisor` is our own binary.
    pub fn new(supervisor: PathBuf, masker: Arc<Masker>) -> Self {
        let (detected, root_only, state) = Default::default();
        Self { supervisor, masker, detected, root_only, state }
    }

    /// Every later supervisor holds this lock too, so that it lasts as long as any tool does.
    pub fn hold_lock(&self, lock: File) {
        self.state().lock = Some(lock);
        self.dismiss_idle();
    }

    /// While the lock is leased, the caller keeps its time of modification in the future. Should that
    /// time pass, as when we are suspended, the supervisors interrupt their tools.
    pub fn set_leased(&self, is_leased: bool) {
        self.state().is_leased = is_leased;
    }

    /// Looks over the system in the background, as the first job would have to.
    pub fn survey_early(self: &Arc<Self>) {
        let runner = self.clone();
        std::thread::spawn(move || _ = (runner.root_only(), runner.enforcement()));
    }

    /// Has a supervisor waiting for the next job. If it cannot start, that job says so.
    pub fn stand_by(&self) {
        let link = self.free_supervisor();
        self.state().idle.extend(link);
    }

    /// Ends the supervisors that are waiting for another job.
    pub fn dismiss_idle(&self) {
        let idle = std::mem::take(&mut self.state().idle);
        // Dropping each waits for it, so they are all told first.
        idle.iter().for_each(Link::hang_up);
    }

    /// Confines later jobs as a kernel with this version of Landlock would. 0 is none at all.
    pub fn limit_landlock_abi(&self, abi: u32) {
        self.state().landlock_limit = Some(abi);
    }

    /// Runs later jobs as on a kernel that cannot show their calls.
    pub fn stop_observing(&self) {
        self.state().is_blind = true;
    }

    /// What will hold for the next job.
    pub fn enforcement(&self) -> Enforcement {
        let detected = self.detected.get_or_init(Enforcement::detect).clone();
        let limit = self.state().landlock_limit.unwrap_or(u32::MAX);
        let observes = detected.observes && !self.state().is_blind;
        Enforcement { landlock_abi: detected.landlock_abi.min(limit), observes, ..detected }
    }

    /// Blocks until the tool and its descendants are gone. `line` gets each whole line of output
    /// as it comes, masked and safe for a terminal.
    pub fn run(&self, job: Job, line: &mut dyn FnMut(&str)) -> io::Result<Finished> {
        let mut output = Output::new(&self.masker, job.capture.as_ref(), line);
        let order = self.order(job);
        let exit = if self.is_interrupted() {
            Ok(Exit::not_started(Stopped::Interrupted))
        } else {
            self.supervise(&order, &mut output)
        };
        // For a supervisor that never started, or died.
        temp::remove(&order.temp);
        let captured = output.finish();
        let Exit { code, stopped, observation, connections } = exit?;
        Ok(Finished {
            code,
            stopped: if captured.is_some() { stopped } else { Some(Stopped::CapturedTooMuch) },
            captured: captured.unwrap_or_default(),
            observation,
            connections,
            enforced: order.terms.enforcement,
        })
    }

    /// The first call interrupts each tool once and lets nothing new start. The second kills them.
    pub fn interrupt(&self) {
        let mut state = self.state();
        let request = if state.request.is_none() { wire::INTERRUPT } else { wire::KILL };
        if state.request.replace(request) != Some(request) {
            state.running.iter().for_each(|socket| ask(socket, request));
        }
    }

    pub fn is_interrupted(&self) -> bool {
        self.state().request.is_some()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }

    fn root_only(&self) -> &[PathBuf] {
        self.root_only.get_or_init(access::root_only)
    }

    fn order(&self, job: Job) -> Order {
        let stdin = job.stdin.map(|contents| Input { place: Place::Stdin, contents });
        let files = job.files.into_iter().map(|file| Input {
            place: if file.fifo { Place::Fifo(file.name) } else { Place::File(file.name) },
            contents: file.contents,
        });
        let is_leased = self.state().is_leased;
        Order {
            is_leased,
            program: job.program,
            args: job.args,
            env: job.env,
            dir: job.dir,
            temp: job.temp,
            inputs: files.chain(stdin).collect(),
            captured_file: match job.capture {
                Some(Capture::File(name)) => Some(name),
                _ => None,
            },
            terms: Terms {
                confinement: job.confinement,
                root_only: self.root_only().to_vec(),
                enforcement: self.enforcement(),
            },
            view: job.view,
            time_limit: job.deadline.saturating_duration_since(Instant::now()),
        }
    }

    fn supervise(&self, order: &Order, output: &mut Output) -> io::Result<Exit> {
        let mut link = self.free_supervisor()?;
        let outcome = link.send(order).and_then(|()| {
            self.enlist(&link.socket);
            output.follow(&link.socket)
        });

        let mut state = self.state();
        state.running.retain(|other| !Arc::ptr_eq(other, &link.socket));
        // A control byte that came too late for this job would garble the next order.
        let was_asked = state.request.is_some() || output.captured.is_none();
        match outcome {
            Ok(Ok(exit)) if !was_asked => {
                state.idle.push(link);
                Ok(exit)
            }
            outcome => {
                drop(state);
                let status = link.end()?;
                outcome.map_or_else(|error| lost(status, &error), |outcome| Ok(outcome?))
            }
        }
    }

    fn free_supervisor(&self) -> io::Result<Link> {
        let idle = self.state().idle.pop();
        if let Some(link) = idle.and_then(|mut link| link.takes_more().then_some(link)) {
            return Ok(link);
        }
        let lock = self.state().lock.as_ref().map(File::try_clone).transpose()?;
        let action = format!("start the supervisor `{}`", self.supervisor.display());
        Ok(Link::start(&self.supervisor, lock).map_err(Failure::to(action))?)
    }

    /// Has interrupts reach this supervisor, including one that came while it was starting.
    fn enlist(&self, socket: &Arc<UnixStream>) {
        let mut state = self.state();
        state.running.push(socket.clone());
        if let Some(request) = state.request {
            ask(socket, request);
        }
    }
}

fn ask(mut supervisor: &UnixStream, request: u8) {
    // This fails only if the supervisor has ended, and then there is nothing to stop.
    let _ = supervisor.write_all(&[request]);
}

/// Accounts for a supervisor that ended without an outcome.
fn lost(status: ExitStatus, error: &io::Error) -> io::Result<Exit> {
    // Ctrl-C can reach it in the instant before it leaves our session, but never after that.
    if status.signal().is_some_and(|signal| supervisor::IGNORED_SIGNALS.contains(&signal)) {
        return Ok(Exit::not_started(Stopped::Interrupted));
    }
    Err(io::Error::other(format!("lost the tool's supervisor ({status}): {error}")))
}

/// Sorts a job's output into masked lines and captured bytes.
struct Output<'a> {
    line: &'a mut dyn FnMut(&str),
    stdout: Option<Lines<'a>>,
    stderr: Lines<'a>,
    captures: Kind,
    /// `None` once it is over the limit.
    captured: Option<Vec<u8>>,
}

impl<'a> Output<'a> {
    fn new(masker: &'a Masker, capture: Option<&Capture>, line: &'a mut dyn FnMut(&str)) -> Self {
        let (captures, echo) = match capture {
            Some(&Capture::Stdout { echo }) => (Kind::Stdout, echo),
            _ => (Kind::CapturedFile, true),
        };
        let (stdout, stderr) = (echo.then(|| Lines::new(masker)), Lines::new(masker));
        Self { line, stdout, stderr, captures, captured: Some(Vec::new()) }
    }

    fn follow(&mut self, supervisor: &UnixStream) -> io::Result<Outcome> {
        loop {
            let (kind, bytes) = wire::receive(supervisor)?;
            match (kind, &mut self.stdout) {
                (Kind::Outcome, _) => return Ok(serde_json::from_slice(&bytes)?),
                (Kind::Stdout, Some(stdout)) => stdout.push(&bytes, self.line),
                (Kind::Stderr, _) => self.stderr.push(&bytes, self.line),
                _ => {}
            }
            if let Some(captured) = self.captured.as_mut().filter(|_| kind == self.captures) {
                if captured.len() + bytes.len() <= CAPTURE_LIMIT {
                    captured.extend_from_slice(&bytes);
                } else {
                    self.captured = None;
                    ask(supervisor, wire::INTERRUPT);
                }
            }
        }
    }

    /// Passes on any unfinished lines, and returns what was captured.
    fn finish(self) -> Option<Vec<u8>> {
        for stream in self.stdout.into_iter().chain([self.stderr]) {
            stream.finish(self.line);
        }
        self.captured
    }
}
