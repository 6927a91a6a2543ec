//! Shows the tool's calls to an [`Observer`], which runs on a thread that is confined as the tool is.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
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
}

/// The end that answers calls. Most lie far from the project, and never leave it.
pub struct Sieve {
    root: PathBuf,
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
    let (seen, elsewhere, tool, is_tools, has_interrupted) = Default::default();
    let root = view.root.clone();
    let sieve = Sieve { root, touches: touches.clone(), verdicts, seen, elsewhere, tool, is_tools, has_interrupted };
    Ok((Observing { touches, thread }, sieve))
}

impl Observing {
    /// Once the tool and its descendants are gone.
    pub fn finish(self) -> io::Result<Observation> {
        _ = self.touches.send(None);
        self.thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

impl Sieve {
    /// An error is the call's answer.
    pub fn pass(&mut self, call: &Call) -> io::Result<()> {
        if call.number() == libc::SYS_execve {
            self.tool.get_or_insert(call.thread());
        }
        for Named { path, intent, follows_link, is_from_folder } in file_calls::named(call) {
            if self.tool.is_none() || self.is_elsewhere(&path) {
                continue;
            }
            let is_by_tool = self.is_tools(call.thread());
            let touch = Touch { path, intent, follows_link, is_from_folder, is_by_tool };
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
            || (access::is_system(path) && !path.starts_with(&self.root))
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
