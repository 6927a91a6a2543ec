//! Opens the ledger that the project names, and makes sure that it is the one this checkout has used.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use cofferdam_model::{Diagnostic, Place, Project, Secret};
use cofferdam_sandbox::{Host, Key, replace_file};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::address::Address;
use super::stored::{self, FORMAT};
use super::team::Sealer;
use super::{Ledger, LocalLedger, TeamLedger, storage};
use crate::{Failure, Observer, Outcome, state};

pub const LEDGER_KEY: &str = "COFFERDAM_LEDGER_KEY";
/// The key is not stretched, so it must be too long to guess.
const SHORTEST_KEY: usize = 32;
const MOVE: &str = "`cofferdam ledger move`";

pub struct Ledgers {
    pub(super) named: Option<Named>,
    pub(super) host: Arc<Host>,
    key: Option<Secret>,
    observer: Arc<dyn Observer>,
    opened: Mutex<Option<Opened>>,
}

pub(super) struct Named {
    pub written: String,
    pub address: Address,
    place: Place,
}

#[derive(Clone)]
pub struct Opened {
    pub ledger: Arc<dyn Ledger>,
    /// The same, if it is a team's.
    pub team: Option<Arc<TeamLedger>>,
}

/// The team's ledger that this checkout last wrote to.
#[derive(Serialize, Deserialize)]
pub(super) struct LastUsed {
    format: u32,
    pub address: String,
    pub id: String,
}

impl From<TeamLedger> for Opened {
    fn from(team: TeamLedger) -> Self {
        let team = Arc::new(team);
        Self { ledger: team.clone(), team: Some(team) }
    }
}

impl Ledgers {
    /// It reaches nothing yet.
    pub fn new(
        project: &Project,
        key: Option<Secret>,
        host: Arc<Host>,
        observer: Arc<dyn Observer>,
    ) -> Result<Self, Failure> {
        let mut named = None;
        if let Some((written, place)) = project.settings.ledger() {
            let address =
                Address::parse(&written, project).map_err(|it| Failure::invalid(it.at(&place)))?;
            named = address.map(|address| Named { written, address, place });
        }
        Ok(Self { named, host, key, observer, opened: Mutex::default() })
    }

    /// This checkout's own, whatever the project names.
    pub fn local(&self) -> Opened {
        Opened { ledger: Arc::new(LocalLedger::new(&self.host.layout)), team: None }
    }

    /// With `will_write`, a team's ledger is created if it is not there yet.
    pub fn open(&self, will_write: bool) -> Result<Opened, Failure> {
        let mut opened = self.opened.lock();
        let is_created = |it: &Opened| it.team.as_ref().is_none_or(|team| team.header.is_some());
        let found = match (opened.take().filter(|it| is_created(it) || !will_write), &self.named) {
            (Some(found), _) => found,
            (None, Some(named)) => self.open_named(named, will_write)?.into(),
            (None, None) => self.require_no_other().map(|()| self.local())?,
        };
        if will_write && let Some(team) = &found.team {
            self.note_use(Some(team))?;
        }
        Ok(opened.insert(found).clone())
    }

    fn require_no_other(&self) -> Result<(), Failure> {
        let Some(last) = self.last_used()? else { return Ok(()) };
        let error = Diagnostic::error(format!(
            "this checkout's records are in the ledger `{}`, which `cofferdam.yaml` does not name",
            last.address
        ));
        let hint = format!("put `ledger:` back; or bring them to this checkout, with {MOVE}");
        Err(Failure::new(Outcome::Refused, error.hint(hint)))
    }

    fn open_named(&self, named: &Named, will_write: bool) -> Result<TeamLedger, Failure> {
        let (mut team, address) = (self.reach(&named.address, &named.written)?, &named.written);
        let refuse = |message: String, hint: String| {
            Err(Failure::new(
                Outcome::Refused,
                Diagnostic::error(message).at(&named.place).hint(hint),
            ))
        };
        let afresh =
            format!("to use it all the same, delete `{}`", self.last_used_file().display());
        match (self.last_used()?, &team.header) {
            (_, Some(header)) if let Some(new) = &header.moved_to => {
                return refuse(
                    format!("the ledger has been moved to `{new}`"),
                    "name that one".to_owned(),
                );
            }
            (Some(last), Some(header)) if last.id == header.id => {}
            (Some(last), _) if last.address == *address => {
                let message =
                    format!("the ledger that this checkout has used is no longer at `{address}`");
                return refuse(
                    message,
                    format!("restore it, or check your login and endpoint; {afresh}"),
                );
            }
            (Some(last), _) => {
                let message =
                    format!("this checkout's records are in another ledger, `{}`", last.address);
                return refuse(message, format!("move them with {MOVE}; {afresh}"));
            }
            (None, _) => {
                if let Some(stage) = self.only_local(&team)? {
                    let message = format!(
                        "`{stage}` was deployed from this checkout, and the ledger does not know"
                    );
                    return refuse(
                        message,
                        format!("move this checkout's records there, with {MOVE}"),
                    );
                }
            }
        }
        if team.header.is_none() {
            let what = if will_write { "starting a new one" } else { "a deploy will start one" };
            self.observer.warning(&Diagnostic::warning(format!(
                "there is no ledger at `{address}`: {what}"
            )));
            will_write.then(|| team.create(Key::random().hash(""))).transpose()?;
        }
        Ok(team)
    }

    /// A live stage that only this checkout's own ledger has.
    fn only_local(&self, team: &TeamLedger) -> io::Result<Option<String>> {
        let mut live = self.local().ledger.entries(&|_| true)?;
        live.retain(|it| it.record.is_live());
        if live.is_empty() {
            return Ok(None);
        }
        let known = team.entries(&|name| live.iter().any(|it| it.deployment == name))?;
        let known = Vec::from_iter(known.iter().map(ToString::to_string));
        Ok(live.iter().map(ToString::to_string).find(|name| !known.contains(name)))
    }

    pub(super) fn reach(&self, address: &Address, written: &str) -> Result<TeamLedger, Failure> {
        if self.key.as_ref().is_some_and(|key| key.expose().len() < SHORTEST_KEY) {
            let error = Diagnostic::error(format!(
                "`{LEDGER_KEY}` has fewer than {SHORTEST_KEY} characters"
            ));
            return Err(Failure::invalid(error.hint("make one with `openssl rand -hex 32`")));
        }
        let sealer = self.key.clone().map(|key| Sealer { key, masker: self.host.masker.clone() });
        Ok(TeamLedger::open(storage::open(address, written, &self.host)?, sealer)?)
    }

    fn last_used_file(&self) -> PathBuf {
        self.host.layout.states().join(".ledger")
    }

    pub(super) fn last_used(&self) -> io::Result<Option<LastUsed>> {
        let file = self.last_used_file();
        file.exists()
            .then(|| stored::decode(&file.to_string_lossy(), &fs_err::read(&file)?))
            .transpose()
    }

    /// `None` is this checkout's own.
    pub(super) fn note_use(&self, team: Option<&TeamLedger>) -> io::Result<()> {
        let file = self.last_used_file();
        let Some((named, header)) = self.named.as_ref().zip(team.and_then(|it| it.header.as_ref()))
        else {
            return fs_err::remove_file(file);
        };
        let used =
            LastUsed { format: FORMAT, address: named.written.clone(), id: header.id.clone() };
        let bytes = serde_json::to_vec_pretty(&used)?;
        if std::fs::read(&file).is_ok_and(|old| old == bytes) {
            return Ok(());
        }
        state::open(&self.host.layout)?;
        replace_file(&file, &bytes)
    }
}
