//! Fetches a run's values from their stores, before anything is touched.

use std::collections::BTreeSet;

use cofferdam_model::{Declared, Deployment, Diagnostics, Values};
use cofferdam_sandbox::{Fetched, Host};
use indexmap::IndexMap;

/// Names all that are missing at once. With no `secrets`, none is read.
pub fn fetch(
    host: &Host,
    deployment: &Deployment,
    secrets: Option<BTreeSet<String>>,
) -> Result<Fetched, Diagnostics> {
    let stores = Values::open(&host.layout.root, &host.ambient)?;
    let mut missing = Vec::new();
    let mut plain = |declarations: &IndexMap<String, Declared>| {
        let fetched = declarations.iter().filter_map(|(key, declared)| {
            Some((
                key.clone(),
                stores.plain(key, declared).map_err(|error| missing.push(error)).ok()??,
            ))
        });
        fetched.collect()
    };
    let (variables, features) = (plain(&deployment.variables), plain(&deployment.features));

    let secrets = secrets.map(|wanted| {
        let wanted = deployment.secrets.iter().filter(|(key, _)| wanted.contains(*key));
        let fetched = wanted.filter_map(|(key, declared)| {
            let secret = stores.secret(key, declared).map_err(|error| missing.push(error)).ok()?;
            host.masker.add(secret.expose());
            Some((key.clone(), secret))
        });
        fetched.collect()
    });
    if missing.is_empty() {
        Ok(Fetched { variables, features, secrets })
    } else {
        Err(Diagnostics(missing))
    }
}
