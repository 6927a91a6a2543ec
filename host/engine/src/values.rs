//! Fetches a run's values from their stores, before anything is touched.

use std::collections::BTreeSet;

use cofferdam_model::{Declared, Deployment, Diagnostics};
use cofferdam_sandbox::{Fetched, Host};
use indexmap::IndexMap;

use crate::Failure;
use crate::stores::Stores;

/// Names all that are missing at once. With no `secrets`, none is read.
pub fn fetch(
    host: &Host,
    deployment: &Deployment,
    secrets: Option<BTreeSet<String>>,
) -> Result<Fetched, Failure> {
    let is_wanted = |key: &String| secrets.as_ref().is_some_and(|wanted| wanted.contains(key));
    let wanted = || deployment.secrets.iter().filter(|(key, _)| is_wanted(key));
    let plain_entries = deployment.variables.values().chain(deployment.features.values());
    let mut stores = Stores::ask(host, deployment, plain_entries, wanted().map(|(_, it)| it))?;

    let fetched = wanted().filter_map(|(key, it)| Some((key.clone(), stores.secret(key, it)?)));
    let fetched = fetched.collect();
    let mut plain = |entries: &IndexMap<String, Declared>| {
        entries.iter().filter_map(|(key, it)| Some((key.clone(), stores.plain(key, it)?))).collect()
    };
    let (variables, features) = (plain(&deployment.variables), plain(&deployment.features));
    match stores.missing() {
        missing if missing.is_empty() => {
            Ok(Fetched { variables, features, secrets: secrets.map(|_| fetched) })
        }
        missing => Err(Diagnostics(missing).into()),
    }
}
