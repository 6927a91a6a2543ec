//! What the stage remembers of where it deployed.

use std::collections::BTreeSet;

use cofferdam_sdk::{Error, Result, inputs, memo};
use serde::{Deserialize, Serialize};

use crate::names::Id;

/// Names the format too.
const KEY: &str = "deployed.1";

#[derive(Default, Serialize, Deserialize)]
pub struct Memory {
    /// Unknown if the account may not read what identifies it.
    pub cluster: Option<String>,
    pub releases: BTreeSet<Id>,
    /// Those among them that were found unchanged, and so have no revision with our labels.
    pub unlabelled: BTreeSet<Id>,
}

impl Memory {
    pub fn load() -> Result<Self> {
        let read = memo::get(KEY).map(|json| serde_json::from_str(&json)).transpose();
        Ok(read.map_err(damaged)?.unwrap_or_default())
    }

    pub fn save(&self) -> Result {
        memo::set(KEY, &serde_json::to_string(self).map_err(damaged)?)
    }

    /// Fails if the releases were left in another cluster than the one at hand. Where either has
    /// no identity, finding none of them is taken to mean that.
    pub fn check_cluster(&self, cluster: Option<&str>, is_there: impl Fn(&Id) -> bool) -> Result {
        let has_moved = match (self.cluster.as_deref(), cluster) {
            (Some(was), Some(is)) => was != is,
            _ => !self.releases.iter().any(is_there),
        };
        let Some(example) = self.releases.first().filter(|_| has_moved) else { return Ok(()) };
        let input = inputs::parse::<String>;
        let (deployment, stage) = (input("/stage/deployment")?, input("/stage/name")?);
        let message = format!("this is not the cluster where `{stage}` deployed `{example}`");
        Err(Error::failed(message).at_input("/settings/kubeconfig").hint(format!(
            "go back to that cluster, and destroy the stage there before you move it; or, if its \
             releases are gone, run `cofferdam state forget {deployment} {stage}`"
        )))
    }
}

fn damaged(error: serde_json::Error) -> Error {
    Error::failed(format!("the stage's record of its releases is damaged: {error}"))
}
