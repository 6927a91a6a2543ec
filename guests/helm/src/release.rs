//! The releases that the documents ask for, and the order that they ask for.

use cofferdam_sdk::{Error, Result, inputs, log};
use cofferdam_shapes::services::{self, Module};

use crate::chart::Chart;
use crate::names::Id;

pub struct Release {
    pub module: Module,
    pub chart: Chart,
    /// The pointers of the modules that its services depend on.
    needs: Vec<String>,
}

/// The stage's releases in the listed order, but each after those that it depends on.
pub fn all() -> Result<Vec<Release>> {
    let only: Option<Vec<String>> = inputs::parse("/stage/helm_namespaces")?;
    let mut modules = services::modules("helm")?;
    modules.retain(|it| only.as_ref().is_none_or(|only| only.contains(&it.namespace)));
    let generated: Vec<_> = modules.iter().map(Module::folder).collect();

    let mut waiting = Vec::new();
    for module in &modules {
        let (chart, needs) = (Chart::of(module, &generated)?, needs(module, &modules)?);
        waiting.push(Release { module: module.clone(), chart, needs });
    }

    let mut ordered = Vec::new();
    while let Some(first) = waiting.first() {
        let is_ready = |it: &Release| !waiting.iter().any(|other| it.depends_on(other));
        let ready = waiting.iter().position(is_ready).ok_or_else(|| {
            let name = &first.module.name;
            Error::invalid(format!("`{name}` waits for modules that depend on each other"))
                .at_input(format!("{}/services", first.module.pointer))
                .hint("remove one of the `depends_on` entries")
        })?;
        ordered.push(waiting.remove(ready));
    }
    Ok(ordered)
}

/// The other modules that a `depends_on` names, as `@module` or `@module/service`.
fn needs(module: &Module, all: &[Module]) -> Result<Vec<String>> {
    let (siblings, _) = module.pointer.rsplit_once('/').unwrap_or_default();
    let mut needs = Vec::new();
    for service in inputs::children(&format!("{}/services", module.pointer))? {
        for entry in inputs::children(&format!("{service}/depends_on"))? {
            let written: String = inputs::parse(&entry)?;
            let name = written.strip_prefix('@').and_then(|it| it.split('/').next());
            let Some(name) = name.filter(|name| !module.is_called(name)) else { continue };
            let is_needed =
                |other: &&Module| other.namespace == module.namespace && other.is_called(name);
            match all.iter().find(is_needed) {
                Some(needed) => needs.push(needed.pointer.clone()),
                // A module of another type is another stage's.
                None if inputs::keys(siblings)?.iter().any(|sibling| sibling == name) => {}
                None => {
                    let (by, namespace) = (&module.name, &module.namespace);
                    log::warning(format!(
                        "`{by}` depends on `{name}`, which is not in `{namespace}`"
                    ));
                }
            }
        }
    }
    Ok(needs)
}

impl Release {
    fn depends_on(&self, other: &Self) -> bool {
        self.needs.contains(&other.module.pointer)
    }

    /// The names of those among these releases that it depends on.
    pub fn needs_among(&self, releases: &[Self], ids: &[Id]) -> Vec<Id> {
        let needed = releases.iter().zip(ids).filter(|(other, _)| self.depends_on(other));
        needed.map(|(_, id)| id.clone()).collect()
    }
}

/// Each release's name in the cluster, which no two may share.
pub fn ids(releases: &[Release]) -> Result<Vec<Id>> {
    let mut ids = Vec::new();
    for Release { module, .. } in releases {
        let id = Id::of(module)?;
        if let Some(first) = ids.iter().position(|it| *it == id) {
            let (first, second) = (releases[first].module.folder(), module.folder());
            return Err(Error::invalid(format!(
                "`{first}` and `{second}` are both the release `{id}`"
            ))
            .at_input(format!("{}/release_name", module.pointer))
            .hint("give one another `release_name` or `kubernetes_namespace`"));
        }
        ids.push(id);
    }
    Ok(ids)
}
