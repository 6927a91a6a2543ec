//! What the runs have left deployed.

use std::io;

use cofferdam_model::Deployment;
use serde::Serialize;

use super::{Deployed, Ledger, Progress};

#[derive(Serialize)]
pub struct StageStatus {
    pub name: String,
    pub state: &'static str,
    #[serde(flatten)]
    pub deployed: Option<Deployed>,
}

pub fn status(ledger: &dyn Ledger, deployment: &Deployment) -> io::Result<Vec<StageStatus>> {
    let current: Vec<_> = deployment.stages.iter().map(|stage| stage.name.clone()).collect();
    let records = ledger.records(&deployment.name)?;
    let mut statuses = Vec::new();
    for name in current.iter().chain(records.keys().filter(|it| !current.contains(it))).cloned() {
        let record = records.get(&name).cloned().unwrap_or_default();
        let state = match (record.progress, current.contains(&name)) {
            (Some(Progress::Deployed | Progress::Started), false) => "orphaned",
            (_, false) => continue,
            (Some(Progress::Deployed), _) if !record.owes_hook => "deployed",
            (Some(Progress::Deployed | Progress::Started), _) => "incomplete",
            (Some(Progress::Destroyed), _) => "destroyed",
            (None, _) => "not deployed",
        };
        statuses.push(StageStatus { name, state, deployed: record.deployed });
    }
    Ok(statuses)
}
