//! The `/platform` input, built once for all of a deployment's stages.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;

use super::loader::Loader;
use super::modules::Modules;
use super::outline::{Draft, Outline, topology_provisioner};
use super::overrides::Overrides;
use super::record::{Record, number};
use super::workspace::{self, Entries};
use super::{networking, resources};
use crate::document::{Document, Kind};
use crate::{Node, NodeKind, Token};

pub struct Platform<'a> {
    outline: &'a Outline,
    /// All but the documents that a step claims.
    pub shared: Node,
    /// Those, by their section and name.
    claimed: HashMap<(&'static str, &'a str), Node>,
    pub modules: Modules<'a>,
}

type Lower = fn(&mut Loader, &Document) -> Node;

/// The sections whose documents a step can claim for itself.
fn claimable(outline: &Outline) -> [(&'static str, &Entries, Kind, Lower); 3] {
    let workspace = &outline.workspace;
    [
        ("firewalls", &workspace.firewalls, Kind::Firewall, networking::firewall),
        ("dns", &workspace.dns_zones, Kind::Dns, networking::dns),
        ("networks", &workspace.networks, Kind::Network, networking::network),
    ]
}

impl<'a> Platform<'a> {
    pub fn read(loader: &mut Loader, outline: &'a Outline, overrides: &'a Overrides) -> Self {
        let (workspace, deployment) = (&outline.workspace, &*outline.deployment);
        let modules = Modules::new(outline, overrides);
        let instances: IndexMap<_, _> = (workspace.resources.iter())
            .map(|(name, entry)| (name, overrides.resource(entry)))
            .filter(|(_, instance)| instance.flag_at("enabled") != Some(false))
            .collect();
        let attached: Vec<_> = instances
            .iter()
            .flat_map(|(name, instance)| modules.listed_in(loader, "resource", name, instance))
            .collect();
        let named = |document: &'a Document| {
            Record::of(&document.spec).text("name", &*document.name).meta(document)
        };
        let mut shared = Record::of(&deployment.spec)
            .text("api_version", deployment.api_version)
            .set(
                "workspace",
                named(&workspace.document)
                    .copy_maps(&["configuration", "custom", "default_tags"])
                    .build(),
            )
            .set(
                "deployment",
                named(deployment)
                    .then(&outline.spec)
                    .copy_some(&["kube_context", "docker_context"])
                    .build(),
            )
            .set_some("tenant", outline.tenant.as_deref().map(tenant))
            .map("providers", resources::providers(loader, outline, overrides))
            .map("resources", resources::resources(loader, outline, &instances))
            .map("topologies", topologies(loader, outline, &instances))
            .map("modules", attached);
        let namespaces = workspace.namespaces.iter().filter_map(|(name, reference)| {
            let document = loader.follow(Kind::Namespace, reference)?;
            Some((name, modules.namespace(loader, name, &document)))
        });
        shared = shared.map("namespaces", namespaces);

        let (mut claimed, mut by_any) = (HashMap::new(), Vec::new());
        for (section, entries, kind, lower) in claimable(outline) {
            let claims: HashSet<_> =
                outline.stages.iter().flat_map(|stage| stage.targets.among(entries)).collect();
            let lowered = entries.iter().filter_map(|(name, reference)| {
                let document = loader.follow(kind, reference)?;
                Some((name, lower(loader, &document)))
            });
            let (taken, free): (Vec<_>, Vec<_>) =
                lowered.partition(|(name, _)| claims.contains(name));
            // Only the step that claims a document gets its outputs and secrets.
            let is_plain = |token: &Token| matches!(token, Token::Variable(_) | Token::Feature(_));
            let seen = taken.iter().map(|(name, node)| (*name, node.keeping_tokens(is_plain)));
            by_any.push((section, Node::map(seen, &deployment.place)));
            claimed.extend(taken.into_iter().map(|(name, node)| ((section, name), node)));
            shared = shared.map(section, free);
        }
        overrides.report_unused(loader, workspace);
        let shared = shared.map("claimed", by_any);
        Self { outline, shared: shared.build(), claimed, modules }
    }

    /// The documents that a stage claims, each with its section and name.
    pub fn claimed_by(
        &self,
        stage: &'a Draft,
    ) -> impl Iterator<Item = (&'static str, &'a str, &Node)> {
        claimable(self.outline).into_iter().flat_map(move |(section, entries, ..)| {
            stage
                .targets
                .among(entries)
                .filter_map(move |name| Some((section, name, self.claimed.get(&(section, name))?)))
        })
    }

    pub fn for_stage(&self, stage: &'a Draft) -> Node {
        let mut sections = IndexMap::new();
        for (section, name, document) in self.claimed_by(stage) {
            let map = sections.entry(section).or_insert_with(|| self.shared.get(section).cloned());
            map.iter_mut().for_each(|map| map.set(name, document.clone()));
        }
        let mut platform = self.shared.clone();
        sections
            .into_iter()
            .for_each(|(section, map)| map.into_iter().for_each(|map| platform.set(section, map)));
        platform
    }
}

fn tenant(document: &Document) -> Node {
    let spec = &document.spec;
    Record::of(spec)
        .text("code", spec.str_at("code").unwrap_or(&document.name))
        .set("name", spec.get("name").or(spec.get("display_name")).cloned())
        .list("zones", [spec.items_at("zones"), spec.items_at("geographies")].concat())
        .copy(&["onboarded"])
        .copy_maps(&["configuration", "custom"])
        .build()
}

fn topologies<'a>(
    loader: &mut Loader,
    outline: &'a Outline,
    instances: &IndexMap<&str, Node>,
) -> Vec<(&'a str, Node)> {
    let workspace = &outline.workspace;
    let used: HashSet<_> =
        outline.stages.iter().filter_map(|stage| stage.entry.str_at("topology")).collect();
    let targeted: HashSet<_> = outline
        .stages
        .iter()
        .flat_map(|stage| stage.targets.among(&workspace.topologies))
        .collect();
    let lowered = workspace.topologies.iter().map(|(name, topology)| {
        loader.if_used(used.contains(name) || targeted.contains(name), |loader| {
            topology_provisioner(loader, workspace, topology);
            let references = (topology
                .get("provider")
                .map(|name| (&workspace.providers, name))
                .into_iter())
            .chain(workspace::components(topology).map(|name| (&workspace.resources, name)))
            .chain(workspace::namespaces(topology).map(|name| (&workspace.namespaces, name)));
            for (entries, name) in references {
                entries.find(loader, name);
            }
        });
        let components = topology.items_at("components").iter().filter_map(|component| {
            let instance = instances.get(component.str_at("resource")?)?;
            let modules = component.get("modules").map(|modules| {
                let with_defaults = modules.items().iter().map(|module| {
                    Record::as_written(module)
                        .copy_or(&["slot_type"], &NodeKind::Text("main".to_owned()))
                        .copy_or(&["enabled"], &NodeKind::Bool(true))
                        .build()
                });
                Node::list(with_defaults, &modules.place)
            });
            let record = Record::as_written(component).set_some("modules", modules).then(instance);
            Some(record.copy(&["role"]).copy_or(&["count"], &number("1")).build())
        });
        let local = NodeKind::Text("local".to_owned());
        let volumes = topology.items_at("volumes").iter();
        let record = Record::of(topology)
            .copy(&["type", "provider", "provisioner"])
            .list("components", components)
            .list("namespaces", workspace::namespaces(topology).cloned())
            .list(
                "volumes",
                volumes.map(|volume| Record::as_written(volume).copy_or(&["type"], &local).build()),
            );
        (name, record.build())
    });
    lowered.collect()
}
