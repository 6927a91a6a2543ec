//! Fetches a run's values from their stores, before anything is touched.

use std::collections::BTreeSet;

use cofferdam_model::{Declared, Deployment, Diagnostic, Diagnostics, Severity};
use cofferdam_sandbox::{Fetched, Host};
use indexmap::IndexMap;

use crate::Failure;
use crate::run_log::RunLog;
use crate::stores::Stores;

/// Names all that are missing at once. With no `secrets`, none is read.
pub fn fetch(
    host: &Host,
    deployment: &Deployment,
    secrets: Option<BTreeSet<String>>,
    log: Option<&RunLog>,
) -> Result<Fetched, Failure> {
    match fetch_available(host, deployment, secrets, log)? {
        (fetched, missing) if missing.is_empty() => Ok(fetched),
        (_, missing) => Err(Diagnostics(missing).into()),
    }
}

/// A build deploys nothing, so it leaves a missing value to the pipeline that picks it up. Gives a
/// warning for each.
pub fn fetch_for_build(
    host: &Host,
    deployment: &Deployment,
    log: Option<&RunLog>,
) -> Result<(Fetched, Vec<Diagnostic>), Failure> {
    let (fetched, missing) = fetch_available(host, deployment, None, log)?;
    let left_out = missing.into_iter().map(|error| Diagnostic {
        severity: Severity::Warning,
        message: format!("{}, so the build leaves it out", error.message),
        ..error
    });
    Ok((fetched, left_out.collect()))
}

fn fetch_available(
    host: &Host,
    deployment: &Deployment,
    secrets: Option<BTreeSet<String>>,
    log: Option<&RunLog>,
) -> Result<(Fetched, Vec<Diagnostic>), Failure> {
    let is_wanted = |key: &String| secrets.as_ref().is_some_and(|wanted| wanted.contains(key));
    let wanted = || deployment.secrets.iter().filter(|(key, _)| is_wanted(key));
    let plain_entries = deployment.variables.values().chain(deployment.features.values());
    let mut stores = Stores::ask(host, deployment, plain_entries, wanted().map(|(_, it)| it), log)?;

    let fetched = wanted().filter_map(|(key, it)| Some((key.clone(), stores.secret(key, it)?)));
    let fetched = fetched.collect();
    let mut plain = |entries: &IndexMap<String, Declared>| {
        entries.iter().filter_map(|(key, it)| Some((key.clone(), stores.plain(key, it)?))).collect()
    };
    let (variables, features) = (plain(&deployment.variables), plain(&deployment.features));
    Ok((Fetched { variables, features, secrets: secrets.map(|_| fetched) }, stores.missing()))
}
