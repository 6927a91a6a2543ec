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
    let former = ledger.stages(&deployment.name)?.into_iter().filter(|it| !current.contains(it));
    let mut statuses = Vec::new();
    for name in current.iter().cloned().chain(former) {
        let record = ledger.record(&deployment.name, &name)?;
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
