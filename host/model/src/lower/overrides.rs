//! A v1 environment's `overrides` of the workspace's resources, modules and providers.

use std::cell::Cell;
use std::sync::Arc;

use indexmap::IndexMap;

use super::loader::Loader;
use super::workspace::{Workspace, name_of};
use crate::document::Document;
use crate::{Diagnostic, Node, merge};

/// Across environments, the last entry for a target wins whole.
#[derive(Default)]
pub struct Overrides {
    resources: IndexMap<String, Node>,
    providers: IndexMap<String, Node>,
    /// Each with whether any module has matched it.
    modules: Vec<(Node, Cell<bool>)>,
}

/// What can narrow an override to some uses of a module.
const MODULE_FILTERS: [&str; 3] = ["namespace", "resource", "slot_type"];

/// One use of a module: by its reference, in a namespace or on a resource.
pub struct ModuleUse<'a> {
    pub owner_kind: &'static str,
    pub owner: &'a str,
    pub reference: &'a Node,
}

impl Overrides {
    pub fn collect(environments: &[Arc<Document>]) -> Self {
        let entries =
            |path| environments.iter().flat_map(move |environment| environment.spec.items_at(path));
        let by_target = |path, key| {
            entries(path)
                .filter_map(move |entry| Some((entry.str_at(key)?.to_owned(), entry.clone())))
                .collect()
        };
        let modules: IndexMap<_, _> = entries("overrides.modules")
            .map(|entry| {
                ((entry.str_at("module"), MODULE_FILTERS.map(|key| entry.str_at(key))), entry)
            })
            .collect();
        Self {
            resources: by_target("overrides.resources", "resource"),
            providers: by_target("overrides.providers", "provider"),
            modules: modules.into_values().map(|entry| (entry.clone(), Cell::new(false))).collect(),
        }
    }

    pub fn provider(&self, name: &str) -> Option<&Node> {
        self.providers.get(name)
    }

    /// A workspace's entry for a resource, as it is overridden.
    pub fn resource(&self, entry: &Node) -> Node {
        let mut resource = entry.clone();
        for (key, member) in self.resources.get(name_of(entry)).into_iter().flat_map(Node::members)
        {
            let mut laid = entry.get(key).unwrap_or(member).clone();
            match key {
                "resource" => continue,
                "configuration" | "custom" => merge::deep(&mut laid, member),
                "labels" => merge::shallow(&mut laid, member),
                _ => laid = member.clone(),
            }
            resource.set(key, laid);
        }
        resource
    }

    /// The overrides for one use of a module, the most general first.
    pub fn module(&self, used: &ModuleUse, document_name: Option<&str>) -> Vec<&Node> {
        let slot_type = used.reference.str_at("slot_type").unwrap_or("main");
        let passes = |entry: &Node, filter: &str| {
            entry.str_at(filter).is_none_or(|wanted| match filter {
                "slot_type" => wanted == slot_type,
                _ => filter == used.owner_kind && wanted == used.owner,
            })
        };
        let mut matching = Vec::new();
        for (entry, has_matched) in &self.modules {
            let is_named =
                [Some(name_of(used.reference)), document_name].contains(&entry.str_at("module"));
            if is_named && MODULE_FILTERS.iter().all(|filter| passes(entry, filter)) {
                has_matched.set(true);
                matching.push(entry);
            }
        }
        matching.sort_by_key(|entry| {
            MODULE_FILTERS.iter().filter(|filter| entry.get(filter).is_some()).count()
        });
        matching
    }

    /// Environments are shared between workspaces, so an override with no target is only a warning.
    pub fn report_unused(&self, loader: &mut Loader, workspace: &Workspace) {
        loader.if_used(false, |loader| {
            let lists =
                [(&self.resources, &workspace.resources), (&self.providers, &workspace.providers)];
            for (overrides, entries) in lists {
                for target in overrides.values().filter_map(|entry| entry.get(entries.what)) {
                    entries.find(loader, target);
                }
            }
        });
        for (entry, _) in self.modules.iter().filter(|(_, has_matched)| !has_matched.get()) {
            loader
                .problems
                .add(Diagnostic::warning("this override matches no module").at(&entry.place));
        }
    }
}
