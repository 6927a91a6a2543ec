//! From checked documents of either version to one [`Deployment`].
//!
//! Each part reports what it finds wrong and goes on with the rest, so that one run shows it all.

mod environments;
mod extends;
mod loader;
mod modules;
mod networking;
mod order;
mod outline;
mod overrides;
mod platform;
mod record;
mod references;
mod resources;
mod sources;
mod stages;
mod stores;
mod targets;
mod workspace;

use crate::document::Found;
use crate::library::Library;
use crate::settings::StageNames;
use crate::{Deployment, Diagnostics, Settings};
use environments::Merged;
use loader::Loader;
use outline::Outline;
use platform::Platform;

/// `problems` are those that the caller has already found.
pub fn deployment(
    library: &Library,
    settings: &Settings,
    found: &Found,
    problems: &Diagnostics,
) -> Result<Deployment, Diagnostics> {
    let mut loader = Loader::new(library, found.version);
    let outline = Outline::read(&mut loader, found);
    if let Some(outline) = outline.as_ref().filter(|_| !loader.problems.has_errors()) {
        settings.check_deployment(&found.name, &outline.names(), &mut loader.problems);
    }
    loader.problems.include(problems);
    let Some(outline) = outline else { return Err(loader.problems.sorted()) };
    let merged = Merged::read(&mut loader, &outline);
    let platform = Platform::read(&mut loader, &outline, &merged.overrides);
    let stages = stages::lower(&mut loader, &outline, &merged, &platform);

    let warnings = loader.problems.sorted();
    if warnings.has_errors() {
        return Err(warnings);
    }
    Ok(Deployment {
        name: found.name.clone(),
        place: found.place.clone(),
        stages,
        variables: merged.variables,
        features: merged.features,
        secrets: merged.secrets,
        properties: merged.properties,
        custom: merged.custom,
        overrides: merged.collisions,
        warnings: warnings.0,
    })
}

/// `None` if errors leave the names in doubt.
pub fn stage_names(library: &Library, found: &Found) -> Option<StageNames> {
    let mut loader = Loader::new(library, found.version);
    let outline = Outline::read(&mut loader, found)?;
    (!loader.problems.has_errors()).then(|| outline.names())
}
