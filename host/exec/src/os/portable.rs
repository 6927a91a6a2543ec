//! Any other Unix: tools run, but unconfined, and [`detect`] says so.

use std::fs::File;
use std::io;
use std::process::{Child, Command};
use std::sync::Arc;

use rustix::process::{Pid, Signal};

use crate::access::Rule;
use crate::wire::Terms;
use crate::{Enforcement, Gateway, Observation, View};

pub fn detect() -> Enforcement {
    Enforcement::default()
}

pub fn become_supervisor() -> io::Result<()> {
    Ok(())
}

pub fn memory_file() -> io::Result<Option<File>> {
    Ok(None)
}

pub struct Paths;

impl Paths {
    pub fn none(_enforcement: &Enforcement) -> io::Result<Self> {
        Ok(Self)
    }

    pub fn allow(&mut self, _rules: &[Rule]) -> io::Result<()> {
        Ok(())
    }
}

pub fn spawn_confined(
    mut command: Command,
    _paths: &Paths,
    _terms: &Terms,
    _view: Option<&View>,
    _gateway: Option<Arc<Gateway>>,
) -> io::Result<(io::Result<Child>, Option<Observing>)> {
    Ok((command.spawn(), None))
}

/// No tool is observed here.
pub enum Observing {}

impl Observing {
    pub fn finish(self) -> io::Result<Observation> {
        match self {}
    }
}

/// Nothing here ends a tool whose supervisor is killed.
pub struct Lifeline;

impl Lifeline {
    pub fn to(_group: Pid) -> io::Result<Self> {
        Ok(Self)
    }
}

/// Orphans do not come to us here, so one that has left the tool's group is out of reach.
pub fn kill_orphans(tool: Pid) {
    let _ = rustix::process::kill_process_group(tool, Signal::KILL);
}
