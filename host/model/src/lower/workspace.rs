//! A workspace's lists, by name, so that references to their entries can be checked.

use std::sync::Arc;

use indexmap::IndexMap;

use super::loader::Loader;
use crate::document::Document;
use crate::{Diagnostic, Node};

pub struct Workspace {
    pub document: Arc<Document>,
    pub providers: Entries,
    pub provisioners: Entries,
    pub topologies: Entries,
    pub resources: Entries,
    pub namespaces: Entries,
    pub firewalls: Entries,
    pub dns_zones: Entries,
    pub networks: Entries,
    pub assets: Entries,
}

pub struct Entries {
    /// What a message calls one.
    pub what: &'static str,
    by_name: IndexMap<String, Node>,
}

impl Workspace {
    pub fn index(document: Arc<Document>) -> Self {
        let entries = |key, what| Entries::index(what, document.spec.items_at(key));
        Self {
            providers: entries("providers", "provider"),
            provisioners: entries("provisioners", "provisioner"),
            topologies: entries("topology", "topology"),
            resources: entries("resources", "resource"),
            namespaces: entries("namespaces", "namespace"),
            firewalls: entries("firewalls", "firewall"),
            dns_zones: entries("dns_zones", "DNS document"),
            networks: entries("networks", "network"),
            assets: entries("assets", "asset"),
            document,
        }
    }
}

impl Entries {
    pub fn index(what: &'static str, items: &[Node]) -> Self {
        Self {
            what,
            by_name: items.iter().map(|entry| (name_of(entry).to_owned(), entry.clone())).collect(),
        }
    }

    pub fn get(&self, name: &str) -> Option<&Node> {
        self.by_name.get(name)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Node)> {
        self.by_name.iter().map(|(name, entry)| (name.as_str(), entry))
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.by_name.keys().map(String::as_str)
    }

    /// The entry that a reference names. It is an error if there is none.
    pub fn find(&self, loader: &mut Loader, reference: &Node) -> Option<&Node> {
        let name = reference.as_str()?;
        let entry = self.get(name);
        if entry.is_none() {
            let error = Diagnostic::error(format!("the workspace has no {} `{name}`", self.what));
            loader.problems.add_unknown(error.at(&reference.place), name, self.names());
        }
        entry
    }
}

/// An entry is a name, or a map that has one.
pub fn name_of(entry: &Node) -> &str {
    entry.get("name").or(entry.get("slot")).unwrap_or(entry).as_str().unwrap_or_default()
}

/// The names at a key that holds one, or a list of them.
pub fn names_at<'a>(entry: &'a Node, key: &str) -> &'a [Node] {
    match entry.get(key) {
        Some(name) if name.as_str().is_some() => std::slice::from_ref(name),
        _ => entry.items_at(key),
    }
}

/// The references that a topology makes to resources.
pub fn components(topology: &Node) -> impl Iterator<Item = &Node> {
    topology.items_at("components").iter().filter_map(|component| component.get("resource"))
}

/// The references that it makes to namespaces.
pub fn namespaces(topology: &Node) -> impl Iterator<Item = &Node> {
    topology.items_at("namespaces").iter().map(|entry| entry.get("namespace").unwrap_or(entry))
}
