//! Moves the records and runs that a checkout has kept so far to the ledger that the project names now.

use std::collections::BTreeSet;
use std::time::Duration;

use cofferdam_model::Diagnostic;
use cofferdam_sandbox::Key;
use serde::Serialize;

use super::address::Address;
use super::{LocalLedger, Opened, TeamLedger};
use crate::audit::AuditLogs;
use crate::{Engine, Failure, Outcome, state};

#[derive(Default, Serialize)]
pub struct Moved {
    pub records: usize,
    /// Those that the ledger had already, whose own record stands.
    pub left: Vec<String>,
    pub runs: usize,
}

impl Engine {
    /// It overwrites nothing in a team's ledger, so it can be run again, and in each checkout.
    pub fn move_ledger(&self) -> Result<Moved, Failure> {
        let (from, to) = self.ends_of_move()?;
        let is_between_teams = from.team.is_some() && to.team.is_some();
        let (own, mut moved, mut locks) =
            (LocalLedger::new(&self.layout()), Moved::default(), Vec::new());
        state::open(&self.layout())?;
        let entries = from.ledger.entries(&|_| true)?;
        for deployment in BTreeSet::from_iter(entries.iter().map(|it| &it.deployment)) {
            let holder = format!("`ledger move` (by {})", self.user());
            let leased = from.team.as_ref().or(to.team.as_ref());
            locks.push(self.lock(deployment, &holder, Duration::ZERO, leased)?);
            let there = to.ledger.records(deployment)?;
            for (stage, record) in from.ledger.records(deployment)? {
                let is_there = there
                    .get(&stage)
                    .is_some_and(|it| it.progress.is_some() || it.is_new || it.moved_to.is_some());
                if is_there && to.team.is_some() {
                    moved.left.push(format!("{deployment}/{stage}"));
                } else {
                    let record = if is_between_teams { record } else { record.without_hashes() };
                    to.ledger.save(deployment, &stage, &record)?;
                    moved.records += 1;
                }
                from.team.is_none().then(|| own.set_aside(deployment, &stage)).transpose()?;
            }
        }
        if let Some((team, named)) = to.team.as_ref().zip(self.ledgers.named.as_ref()) {
            let storage = from.team.as_ref().map(|it| it.storage.clone());
            moved.runs = AuditLogs::new(&self.layout(), storage).copy_to(&*team.storage)?;
            from.team.iter().try_for_each(|old| old.leave_for(&named.written))?;
        }
        self.ledgers.note_use(to.team.as_deref())?;
        Ok(moved)
    }

    fn ends_of_move(&self) -> Result<(Opened, Opened), Failure> {
        let (ledgers, named) = (&self.ledgers, self.ledgers.named.as_ref());
        let mut to = named.map(|it| ledgers.reach(&it.address, &it.written)).transpose()?;
        let last = ledgers.last_used()?;
        let has_used =
            last.as_ref().zip(named).is_some_and(|(last, it)| it.written == last.address);
        let last = last.filter(|_| !has_used);
        let from = match &last {
            Some(last) => Address::parse(&last.address, &self.project).map_err(Failure::invalid)?,
            None => None,
        };
        let is_same = from.is_some() && from.as_ref() == named.map(|it| &it.address);
        let from = from.zip(last.as_ref()).filter(|_| !is_same);
        let from =
            from.map(|(address, last)| ledgers.reach(&address, &last.address)).transpose()?;
        let refuse = |message: &str, hint: &str| {
            Err(Failure::new(Outcome::Refused, Diagnostic::error(message).hint(hint)))
        };
        let is_gone = |it: &Option<TeamLedger>| it.as_ref().is_some_and(|it| it.header.is_none());
        if is_gone(&from) || (has_used && is_gone(&to)) {
            return refuse("the ledger that this checkout has used is gone", "restore it first");
        }
        match (&from, &mut to) {
            (None, None) => {
                return refuse(
                    "there is no ledger to move to",
                    "add `ledger: ADDRESS` to `cofferdam.yaml`",
                );
            }
            (_, Some(to)) if to.header.as_ref().is_some_and(|it| it.moved_to.is_some()) => {
                return refuse(
                    "the ledger that `cofferdam.yaml` names has itself been moved",
                    "name a new place",
                );
            }
            (_, Some(to)) if to.header.is_none() => {
                to.create(last.map_or_else(|| Key::random().hash(""), |last| last.id))?;
            }
            _ => {}
        }
        Ok((
            from.map_or_else(|| ledgers.local(), Opened::from),
            to.map_or_else(|| ledgers.local(), Opened::from),
        ))
    }
}
