//! Stops an upgrade that would hand a chart its values under another key than release 0.1 did.

use cofferdam_sdk::{Error, Result};
use cofferdam_shapes::services::Module;

use crate::comparison::Comparison;

/// The chart would fall back on its defaults, which may have no persistence.
pub fn check(module: &Module, release: &Comparison) -> Result {
    let Some(stored) = release.stored.as_ref().map(|revision| revision.values()) else {
        return Ok(());
    };
    for service in module.services()? {
        let current = module.key(&service);
        if let Some(former) = module.former_key(&service)
            && stored.get(&former).is_some()
            && stored.get(&current).is_none()
            && release.target.values.get(&former).is_none()
        {
            let (id, Module { name, prefix, .. }) = (&release.target.id, module);
            return Err(Error::denied(format!("`{id}` has values under `{former}`, which is now `{current}`"))
                .at_input(&module.pointer)
                .hint(format!(
                    "to keep the key, rename the module's document from `{prefix}` to `{name}`; or, once the \
                     chart reads the new key, deploy once with `{former}: {{}}` in the module's `configuration`"
                )));
        }
    }
    Ok(())
}
