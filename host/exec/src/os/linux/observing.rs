//! Shows the tool's calls to an [`Observer`], which runs on a thread that is confined as the tool is.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::{self, JoinHandle};

use rustix::io::Errno;
use rustix::process::{Pid, Signal};

use super::file_calls::{self, Named};
use super::landlock::Paths;
use super::notification::Call;
use crate::access;
use crate::observer::{Observer, Touch, Verdict};
use crate::view::{Observation, View};

/// The end that the supervisor keeps.
pub struct Observing {
    touches: Sender<Option<Touch>>,
    thread: JoinHandle<io::Result<Observation>>,
    has_missed_calls: Arc<AtomicBool>,
}

/// The end that answers calls. Most lie far from the project, and never leave it.
pub struct Sieve {
    /// The project, and the watched paths.
    noted: Vec<PathBuf>,
    read_no_source: Vec<String>,
    has_missed_calls: Arc<AtomicBool>,
    touches: Sender<Option<Touch>>,
    verdicts: Receiver<Verdict>,
    seen: HashSet<Touch>,
    elsewhere: HashSet<PathBuf>,
    tool: Option<libc::pid_t>,
    is_tools: HashMap<libc::pid_t, bool>,
    has_interrupted: bool,
}

pub fn start(view: &View, paths: &Paths) -> io::Result<(Observing, Sieve)> {
    let journal = File::options().append(true).create(true).open(&view.journal)?;
    let (mut observer, paths) = (Observer::new(view.clone(), journal), paths.try_clone()?);
    let ((touches, to_see), (judged, verdicts)) = (mpsc::channel(), mpsc::channel());
    let thread = thread::Builder::new().spawn(move || {
        paths.restrict()?;
        while let Ok(Some(touch)) = to_see.recv() {
            _ = judged.send(observer.see(&touch));
        }
        Ok(observer.observation)
    })?;
    let sieve = Sieve {
        noted: view.watched.iter().chain([&view.root]).cloned().collect(),
        read_no_source: view.read_no_source.clone(),
        has_missed_calls: Arc::default(),
        touches: touches.clone(),
        verdicts,
        seen: HashSet::new(),
        elsewhere: HashSet::new(),
        tool: None,
        is_tools: HashMap::new(),
        has_interrupted: false,
    };
    Ok((Observing { touches, thread, has_missed_calls: sieve.has_missed_calls.clone() }, sieve))
}

impl Observing {
    /// Once the tool and its descendants are gone.
    pub fn finish(self) -> io::Result<Observation> {
        _ = self.touches.send(None);
        let mut observation =
            self.thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        observation.is_partial |= self.has_missed_calls.load(Ordering::Relaxed);
        Ok(observation)
    }
}

impl Sieve {
    /// An error is the call's answer.
    pub fn pass(&mut self, call: &Call) -> io::Result<()> {
        if call.number() == libc::SYS_execve {
            self.tool.get_or_insert(call.thread());
        }
        let named = file_calls::named(call);
        if named.is_empty() && self.tool.is_some() && self.is_hidden(call) {
            self.has_missed_calls.store(true, Ordering::Relaxed);
        }
        for Named { path, intent, follows_link, start } in named {
            if self.tool.is_none() || self.is_elsewhere(&path) {
                continue;
            }
            let is_by_tool = self.is_tools(call.thread());
            let touch = Touch { path, intent, follows_link, start, is_by_tool };
            if self.seen.contains(&touch) {
                continue;
            }
            _ = self.touches.send(Some(touch.clone()));
            match self.verdicts.recv().map_err(|_| Errno::IO)? {
                Verdict::Noted => _ = self.seen.insert(touch),
                Verdict::Elsewhere => self.elsewhere.extend(touch.path.parent().map(Path::to_owned)),
                Verdict::Objected => return Err(self.interrupt()),
            }
        }
        Ok(())
    }

    fn is_elsewhere(&self, path: &Path) -> bool {
        path.parent().is_some_and(|folder| self.elsewhere.contains(folder))
            || (access::is_system(path) && !self.noted.iter().any(|it| path.starts_with(it)))
    }

    /// Whether the caller keeps its memory from us, and may be reading a source.
    fn is_hidden(&self, call: &Call) -> bool {
        let program = || fs::read_to_string(format!("/proc/{}/comm", call.thread()));
        call.hides_memory()
            && !program().is_ok_and(|name| self.read_no_source.iter().any(|it| it == name.trim()))
    }

    fn is_tools(&mut self, thread: libc::pid_t) -> bool {
        let task = || format!("/proc/{}/task/{thread}", self.tool.unwrap_or_default());
        *self.is_tools.entry(thread).or_insert_with(|| Path::new(&task()).exists())
    }

    /// The signal is on its way before the call returns, so a script gets no further. A second
    /// one would tell some tools to stop without saving their state.
    fn interrupt(&mut self) -> io::Error {
        if !std::mem::replace(&mut self.has_interrupted, true)
            && let Some(group) = self.tool.and_then(Pid::from_raw)
        {
            _ = rustix::process::kill_process_group(group, Signal::INT);
        }
        Errno::ACCESS.into()
    }
}
