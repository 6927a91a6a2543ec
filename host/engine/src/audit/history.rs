//! Looking back: past runs.

use std::collections::BTreeSet;
use std::io::{self, BufRead, BufReader};
use std::path::PathBuf;
use std::sync::Arc;

use cofferdam_exec::Connection;
use cofferdam_model::Diagnostic;
use cofferdam_sandbox::Layout;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::shipping::{self, SUMMARIES, summary_key};
use super::verify::verify;
use super::{FILE, UNFINISHED, Verification};
use crate::ledger::{Storage, folders};
use crate::{Failure, Outcome};

#[derive(Serialize, Deserialize)]
pub struct PastRun {
    pub run: String,
    /// The first entry of its record: what it was, who ran it, and on which commit.
    pub started: Json,
    /// None if it crashed, or is still going.
    pub outcome: Option<String>,
}

/// The runs in this checkout, and in the team's ledger. Where both have one, the ledger's counts.
pub struct AuditLogs {
    folder: PathBuf,
    team: Option<Arc<dyn Storage>>,
}

fn shipped_runs(team: &dyn Storage) -> io::Result<BTreeSet<String>> {
    let keys = team.list(SUMMARIES)?.into_iter();
    Ok(keys
        .filter_map(|(key, _)| Some(key.rsplit('/').next()?.strip_suffix(".json")?.to_owned()))
        .collect())
}

impl AuditLogs {
    pub(crate) fn new(layout: &Layout, team: Option<Arc<dyn Storage>>) -> Self {
        Self { folder: layout.runs(), team }
    }

    /// Oldest first.
    fn run_ids(&self) -> io::Result<Vec<String>> {
        let mut ids = self.team.as_deref().map(shipped_runs).transpose()?.unwrap_or_default();
        ids.extend(folders(&self.folder)?);
        Ok(ids.into_iter().collect())
    }

    /// The run whose id starts or ends with `id`; without one, the latest.
    pub fn find_run(&self, id: Option<&str>) -> Result<String, Failure> {
        let mut ids = self.run_ids()?;
        ids.retain(|it| id.is_none_or(|id| it.starts_with(id) || it.ends_with(id)));
        let problem = match (id, ids.pop()) {
            (None, Some(latest)) => return Ok(latest),
            (Some(_), Some(only)) if ids.is_empty() => return Ok(only),
            (Some(id), Some(_)) => format!("several runs match `{id}`"),
            (Some(id), None) => format!("there is no run `{id}`"),
            (None, None) => "there has been no run".to_owned(),
        };
        Err(Failure::new(
            Outcome::Usage,
            Diagnostic::error(problem).hint("`cofferdam runs` lists them"),
        ))
    }

    pub(super) fn local_summary(&self, run: String) -> PastRun {
        let folder = self.folder.join(&run);
        let first = fs_err::File::open(folder.join(FILE))
            .ok()
            .and_then(|it| BufReader::new(it).lines().next()?.ok());
        let recap = fs_err::read_to_string(folder.join("recap.txt")).unwrap_or_default();
        let outcome =
            recap.lines().rev().find_map(|line| line.strip_prefix("outcome: ")).map(str::to_owned);
        PastRun {
            run,
            started: first.and_then(|line| serde_json::from_str(&line).ok()).unwrap_or_default(),
            outcome,
        }
    }

    /// `None` for each that the team's ledger does not have.
    fn shipped_summaries(&self, runs: &[String]) -> io::Result<Vec<Option<PastRun>>> {
        let Some(team) = &self.team else { return Ok(runs.iter().map(|_| None).collect()) };
        let keys = Vec::from_iter(runs.iter().map(|run| summary_key(run)));
        let summaries = keys.iter().zip(team.get_all(&keys)?).map(|(key, object)| {
            let summary = object.map(|it| serde_json::from_slice(&it.bytes)).transpose();
            summary.map_err(|error| io::Error::other(format!("cannot read `{key}`: {error}")))
        });
        summaries.collect()
    }

    pub fn past_runs(&self) -> io::Result<Vec<PastRun>> {
        let ids = self.run_ids()?;
        let shipped = self.shipped_summaries(&ids)?.into_iter().zip(ids);
        Ok(shipped.map(|(summary, id)| summary.unwrap_or_else(|| self.local_summary(id))).collect())
    }

    /// A run's log, and whether the run has yet to end. `None` if the log is missing.
    fn log(&self, run: &str) -> io::Result<Option<(Vec<u8>, bool)>> {
        if let Some((team, summary)) =
            self.team.as_ref().zip(self.shipped_summaries(&[run.to_owned()])?.remove(0))
        {
            return Ok(
                shipping::joined_parts(&**team, run)?.map(|log| (log, summary.outcome.is_none()))
            );
        }
        let folder = self.folder.join(run);
        let was_running = folder.join(UNFINISHED).exists() && !folder.join("recap.txt").exists();
        Ok(fs_err::read(folder.join(FILE)).ok().map(|log| (log, was_running)))
    }

    /// A run's entries. One that does not parse is null.
    pub fn entries(&self, run: &str) -> io::Result<Vec<Json>> {
        let (bytes, _) = self
            .log(run)?
            .ok_or_else(|| io::Error::other(format!("the record of `{run}` is missing")))?;
        Ok(String::from_utf8_lossy(&bytes)
            .lines()
            .map(|line| serde_json::from_str(line).unwrap_or_default())
            .collect())
    }

    /// Gives how many runs the other ledger lacked.
    pub(crate) fn copy_to(&self, other: &dyn Storage) -> io::Result<usize> {
        let (mut runs, there) = (self.past_runs()?, shipped_runs(other)?);
        runs.retain(|it| !there.contains(&it.run));
        runs.iter().try_for_each(|run| self.copy_run_to(other, run)).map(|()| runs.len())
    }

    pub(super) fn copy_run_to(&self, other: &dyn Storage, run: &PastRun) -> io::Result<()> {
        let Some((log, _)) = self.log(&run.run)? else { return Ok(()) };
        shipping::put_part(other, &run.run, 0, &log)?;
        shipping::put_summary(other, run)
    }

    /// By stage: the hosts that were asked for in the deployment's latest run that started a tool.
    pub(crate) fn last_connections(
        &self,
        deployment: &str,
    ) -> Result<Vec<(String, Connection)>, Failure> {
        let runs = self
            .past_runs()?
            .into_iter()
            .rev()
            .filter(|run| run.started["deployment"] == deployment);
        for run in runs {
            let entries = self.entries(&run.run)?;
            if entries.iter().any(|entry| entry["event"] == "process_ended") {
                let connections =
                    entries.into_iter().filter(|entry| entry["event"] == "connection");
                let parse = |entry: Json| {
                    Some((entry["stage"].as_str()?.to_owned(), serde_json::from_value(entry).ok()?))
                };
                return Ok(connections.filter_map(parse).collect());
            }
        }
        Ok(Vec::new())
    }

    pub fn verify(&self, run: &str, expected: Option<&str>) -> io::Result<Verification> {
        Ok(verify(self.log(run)?, run, expected))
    }
}
