//! Looking back: past runs.

use std::io::{BufRead, BufReader};
use std::path::PathBuf;

use cofferdam_exec::Connection;
use cofferdam_model::Diagnostic;
use serde::Serialize;
use serde_json::Value as Json;

use super::verify::verify;
use super::{FILE, Verification};
use crate::ledger::folders;
use crate::{Failure, Outcome};

#[derive(Serialize)]
pub struct PastRun {
    pub run: String,
    /// The first entry of its record: what it was, who ran it, and on which commit.
    pub started: Json,
    /// None if it crashed, or is still going.
    pub outcome: Option<String>,
}

/// The folder that has one for each run.
pub struct AuditLogs(pub(crate) PathBuf);

impl AuditLogs {
    /// Oldest first.
    fn run_ids(&self) -> Result<Vec<String>, Failure> {
        Ok(folders(&self.0)?)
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
            (None, None) => "there has been no run in this folder".to_owned(),
        };
        Err(Failure::new(
            Outcome::Usage,
            Diagnostic::error(problem).hint("`cofferdam runs` lists them"),
        ))
    }

    pub fn past_runs(&self) -> Result<Vec<PastRun>, Failure> {
        let past_run = |run: String| {
            let folder = self.0.join(&run);
            let first = fs_err::File::open(folder.join(FILE))
                .ok()
                .and_then(|it| BufReader::new(it).lines().next()?.ok());
            let recap = fs_err::read_to_string(folder.join("recap.txt")).unwrap_or_default();
            let outcome = recap
                .lines()
                .rev()
                .find_map(|line| line.strip_prefix("outcome: "))
                .map(str::to_owned);
            PastRun {
                run,
                started: first
                    .and_then(|line| serde_json::from_str(&line).ok())
                    .unwrap_or_default(),
                outcome,
            }
        };
        Ok(self.run_ids()?.into_iter().map(past_run).collect())
    }

    /// A run's entries. One that does not parse is null.
    pub fn entries(&self, run: &str) -> Result<Vec<Json>, Failure> {
        let bytes = fs_err::read(self.0.join(run).join(FILE))?;
        Ok(String::from_utf8_lossy(&bytes)
            .lines()
            .map(|line| serde_json::from_str(line).unwrap_or_default())
            .collect())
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

    pub fn verify(&self, run: &str, expected: Option<&str>) -> Verification {
        verify(&self.0.join(run), run, expected)
    }
}
