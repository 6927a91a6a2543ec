//! What is running, in the same terms for both modes.

mod containers;
mod owner;
mod swarm;

use std::collections::BTreeSet;

use cofferdam_sdk::{Command, Error, Result, Value};

use crate::docker;
use crate::mode::Mode;
pub use owner::{Address, Owner};

/// A Swarm service, or the containers of a Compose one.
#[derive(Clone)]
pub struct Live {
    pub address: Address,
    pub ownership: Ownership,
    pub ids: Vec<String>,
    /// Differs whenever someone has changed the service. It holds secrets.
    pub spec: Value,
    pub replicas: usize,
    /// Its containers are there, and none has a process.
    pub is_stopped: bool,
    pub condition: Condition,
    /// Names the tasks or processes that are up, so that a restart between two looks is seen.
    pub instances: String,
    /// Names each start that has failed.
    pub failures: Vec<String>,
}

#[derive(Clone)]
pub enum Ownership {
    Ours,
    Theirs(Owner),
    /// Deployed by hand.
    Nobodys,
}

/// From best to worst. The text is the cause.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Condition {
    Completed,
    Running,
    Starting(String),
    /// Docker will try again.
    Failing(String),
    Failed(String),
}

impl Live {
    pub fn is_ours(&self) -> bool {
        matches!(self.ownership, Ownership::Ours)
    }

    pub fn is_well(&self) -> bool {
        self.condition <= Condition::Running
    }

    pub fn state(&self) -> &'static str {
        match self.condition {
            Condition::Completed => "completed",
            Condition::Running => "running",
            Condition::Starting(_) => "starting",
            Condition::Failing(_) | Condition::Failed(_) => "failed",
        }
    }
}

pub fn ours(live: &[Live]) -> impl Iterator<Item = (&Address, &Live)> {
    live.iter().filter(|it| it.is_ours()).map(|it| (&it.address, it))
}

pub fn find<'a>(live: &'a [Live], address: &Address) -> Option<&'a Live> {
    live.iter().find(|it| it.address == *address)
}

/// The stage's own services wherever they are, and all others in these stacks.
pub fn survey(mode: Mode, owner: &Owner, stacks: &[&str]) -> Result<Vec<Live>> {
    let listing = mode.listing();
    let inspection = if mode == Mode::Stack { "service-inspect" } else { "container-inspect" };
    let mut own = BTreeSet::new();
    let found = inspect(inspection, || {
        own = list(listing, &owner.filter())?;
        let mut ids = own.clone();
        for stack in stacks {
            ids.extend(list(listing, &[(mode.stack_label(), stack)])?);
        }
        Ok(ids)
    })?;
    let ownership = |id: &str, labels: &Value| match Owner::of(labels) {
        _ if own.contains(id) => Ownership::Ours,
        Some(other) => Ownership::Theirs(other),
        None => Ownership::Nobodys,
    };
    let mut live = match mode {
        Mode::Stack => swarm::read(&found, &ownership)?,
        Mode::Compose => containers::read(&found, &ownership),
    };
    live.sort_by_key(|it| it.address.to_string());
    Ok(live)
}

/// The short IDs of what has all these labels.
pub fn list(command: &str, labels: &[(&str, &str)]) -> Result<BTreeSet<String>> {
    let command = docker::command(command).fill_each("label", labels.iter().map(|it| it.0));
    ids(&command.fill_each("value", labels.iter().map(|it| it.1)))
}

fn ids(command: &Command) -> Result<BTreeSet<String>> {
    let id = |id: &Value| id.as_str().map(str::to_owned).ok_or_else(hidden);
    command.run()?.items().iter().map(id).collect()
}

/// Each listed ID with its description. One can go between the two commands, so a failure counts
/// only if the list is still the same.
fn inspect(
    command: &str,
    mut list: impl FnMut() -> Result<BTreeSet<String>>,
) -> Result<Vec<(String, Value)>> {
    let mut failed_on = None;
    loop {
        let ids = list()?;
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        match docker::command(command).fill_each("id", &ids).run() {
            Err(Error::ToolFailed(_)) if failed_on.as_ref() != Some(&ids) => failed_on = Some(ids),
            found => return Ok(ids.into_iter().zip(readable(found?)?).collect()),
        }
    }
}

/// The items of a list, unless a field's name was masked: a missing field would pass for all well.
fn readable(found: Value) -> Result<Vec<Value>> {
    fn has_masked_key(value: &Value) -> bool {
        value
            .members()
            .any(|(key, it)| key.contains("***") || (key != "Labels" && has_masked_key(it)))
    }
    if found.items().iter().any(has_masked_key) {
        Err(hidden())
    } else {
        Ok(found.items().to_vec())
    }
}

fn hidden() -> Error {
    Error::failed("Docker's answer cannot be read, since a secret happens to be part of it")
        .hint("make the shortest secret longer, or declare it as a variable")
}
