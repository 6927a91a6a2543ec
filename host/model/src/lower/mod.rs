//! From checked documents of either version to one [`Deployment`].
//!
//! Each part reports what it finds wrong and goes on with the rest, so that one run shows it all.

mod assets;
mod environments;
mod extends;
mod foreign;
mod health;
mod lifecycle;
mod loader;
mod modules;
mod networking;
mod order;
mod outline;
mod overrides;
mod pins;
mod platform;
mod record;
mod references;
mod remotes;
mod resources;
mod sources;
mod stages;
mod store_settings;
mod stores;
mod targets;
mod unstaged;
mod workspace;

use std::collections::HashSet;
use std::sync::Arc;

use crate::document::{Found, Kind, Version};
use crate::library::Library;
use crate::settings::StageNames;
use crate::{Deployment, DeploymentBuilder, Diagnostics, Placeholders, Settings};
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
    let assets = assets::claimed(&mut loader, &outline, &merged.properties);
    let stages::Lowered { stages, hooks, unstaged } =
        stages::lower(&mut loader, &outline, &merged, &platform, &assets);
    let placeholders = if loader.is_v1() {
        Placeholders::new(&platform.shared, &merged.variables, &merged.features)
    } else {
        Placeholders::default()
    };
    let env_files = store_settings::env_files(&mut loader);

    let warnings = loader.problems.sorted();
    if warnings.has_errors() {
        return Err(warnings);
    }
    let builder = DeploymentBuilder::new(&found.name, &found.place)
        .values(merged.variables, merged.features)
        .secrets(merged.secrets)
        .properties(merged.properties, merged.custom);
    Ok(Deployment {
        hooks,
        unstaged,
        assets,
        placeholders,
        foreign_outputs: loader.foreign_outputs,
        set_env: settings.set_env(&found.name),
        env_files,
        overrides: merged.collisions,
        warnings: warnings.0,
        ..stages.into_iter().fold(builder, DeploymentBuilder::stage).build()
    })
}

/// `None` if errors leave the names in doubt.
pub fn stage_names(library: &Library, found: &Found) -> Option<StageNames> {
    let mut loader = Loader::new(library, found.version);
    let outline = Outline::read(&mut loader, found)?;
    (!loader.problems.has_errors()).then(|| outline.names())
}

pub fn env_files(library: &Library) -> Vec<String> {
    store_settings::env_files(&mut Loader::new(library, Version::V1))
}

/// The discovered documents, and the tenants, bases and environments that v1 paths lead to from them.
pub fn reachable(library: &Library) -> Vec<Arc<Found>> {
    let mut loader = Loader::new(library, Version::V1);
    let mut all = library.discovered.clone();
    let mut seen: HashSet<_> = all.iter().map(|found| found.place.clone()).collect();
    let mut next = 0;
    while let Some(found) = all.get(next).cloned() {
        next += 1;
        let Some(spec) = found.root.get("spec").filter(|_| found.version == Version::V1) else {
            continue;
        };
        let tenant = spec.get("tenant").and_then(outline::tenant_file);
        let references = (spec.items_at("environments").iter().map(|it| (Kind::Environment, it)))
            .chain(spec.get("extends").map(|it| (Kind::Deployment, it)))
            .chain(tenant.as_ref().map(|it| (Kind::Tenant, it)));
        let referred = references.filter_map(|(kind, reference)| loader.find(kind, reference));
        all.extend(referred.filter(|found| seen.insert(found.place.clone())));
    }
    all
}
