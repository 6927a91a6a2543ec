//! Providers and resources, as the `/platform` input has them.

use std::sync::Arc;

use indexmap::IndexMap;

use super::loader::Loader;
use super::outline::Outline;
use super::overrides::Overrides;
use super::record::{Record, number};
use super::workspace::{Workspace, name_of, names_at};
use crate::document::{Document, Kind};
use crate::{Node, merge};

pub fn providers<'a>(
    loader: &mut Loader,
    outline: &'a Outline,
    overrides: &Overrides,
) -> Vec<(&'a str, Node)> {
    let slots = &outline.workspace.providers;
    let bindings = outline.spec.items_at("providers").iter();
    let bound: IndexMap<_, _> = bindings
        .filter_map(|binding| Some((name_of(slots.find(loader, binding.get("slot")?)?), binding)))
        .collect();
    let lowered = slots.iter().filter_map(|(slot, entry)| {
        let over = overrides.provider(slot);
        let entry = bound.get(slot).copied().unwrap_or(entry);
        let reference =
            over.and_then(|over| over.get("file")).or(entry.get("provider")).unwrap_or(entry);
        if reference.get("slot").is_some() {
            let hint =
                format!("add `providers: [{{slot: {slot}, provider: NAME}}]` to the deployment");
            loader.error(&entry.place, format!("the slot `{slot}` has no provider"), hint);
        }
        let document = loader.follow(Kind::Provider, reference)?;
        let record =
            Record::of(properties(loader, &document, &["type", "region"], &["display_name"]))
                .text("provider", &*document.name)
                .copy(&["type", "region", "version", "display_name"])
                .copy_some(&["engine", "location", "organization"])
                .meta(&document)
                .then(&document.spec)
                .copy_maps(&["configuration", "custom", "default_tags"]);
        // An override's `configuration` sets the provider's own properties too.
        let record = over.and_then(|over| over.get("configuration")).into_iter().fold(
            record,
            |record, over| {
                record.then(over).copy_some(&[
                    "type",
                    "region",
                    "version",
                    "engine",
                    "location",
                    "organization",
                ])
            },
        );
        Some((slot, over.into_iter().fold(record, Record::lay_configuration).build()))
    });
    lowered.collect()
}

fn properties<'a>(
    loader: &mut Loader,
    document: &'a Document,
    required: &[&'static str],
    optional: &[&'static str],
) -> &'a Node {
    let properties = loader.properties(&document.spec, &[required, optional].concat());
    if !document.problems.has_errors() {
        for key in required {
            loader.required_choice(properties, &[key]);
        }
    }
    properties
}

/// `instances` are the workspace's enabled entries, with their overrides.
pub fn resources<'a>(
    loader: &mut Loader,
    outline: &Outline,
    instances: &IndexMap<&'a str, Node>,
) -> Vec<(&'a str, Node)> {
    let configurations = configurations(loader, outline);
    let forms = [if loader.is_v1() { "file" } else { "resource" }, "managed_by"];
    let lowered = instances.iter().filter_map(|(name, instance)| {
        check_references(loader, &outline.workspace, instance);
        let (_, reference) =
            loader.required_choice(instance, &forms).filter(|(form, _)| *form != "managed_by")?;
        let document = loader.follow(Kind::Resource, reference)?;
        Some((*name, resource(loader, &document, instance, &configurations)))
    });
    lowered.collect()
}

fn resource(
    loader: &mut Loader,
    document: &Document,
    instance: &Node,
    configurations: &[Arc<Document>],
) -> Node {
    let properties = properties(
        loader,
        document,
        &["provider_type", "resource_type"],
        &["unit_cost", "category", "subcategory"],
    );
    let configured = configurations.iter().rev().find_map(|configuration| {
        let provider =
            named(configuration.spec.items_at("providers"), properties.str_at("provider_type")?)?;
        named(provider.items_at("resources"), properties.str_at("resource_type")?)
    });
    let classified = |key| properties.get(key).or_else(|| configured?.get(key)).cloned();
    let merge = if loader.is_v1() { merge::deep } else { merge::shallow };
    Record::of(properties)
        .text("resource", &*document.name)
        .copy(&["provider_type", "resource_type"])
        .set("category", classified("category"))
        .set("subcategory", classified("subcategory"))
        .copy_or(&["unit_cost"], &number("0"))
        .meta(document)
        .then(&document.spec)
        .copy_maps(&["storage"])
        .extras()
        .then(instance)
        .copy(&["role", "subnet"])
        .copy_or(&["count"], &number("1"))
        .copy_lists(&["firewalls", "dns_zones"])
        .copy_some(&["tags"])
        .lay(&["labels"], instance, merge::shallow)
        .lay(&["configuration", "custom", "default_tags", "custom_tags"], instance, merge)
        .build()
}

fn named<'a>(entries: &'a [Node], name: &str) -> Option<&'a Node> {
    entries.iter().find(|entry| name_of(entry) == name)
}

fn check_references(loader: &mut Loader, workspace: &Workspace, instance: &Node) {
    let lists = [
        ("firewalls", &workspace.firewalls, true),
        ("dns_zones", &workspace.dns_zones, true),
        ("depends_on", &workspace.resources, false),
    ];
    for (key, entries, reaches_deployer) in lists {
        for name in names_at(instance, key) {
            loader.if_used(reaches_deployer, |loader| entries.find(loader, name));
        }
    }
}

/// In v1, the active profile's configuration documents and then the deployment's. They classify
/// resources; v2 makes no use of them.
fn configurations(loader: &mut Loader, outline: &Outline) -> Vec<Arc<Document>> {
    let library = loader.library;
    let profiles = library
        .v1_solution
        .iter()
        .filter(|_| loader.is_v1())
        .flat_map(|spec| spec.items_at("profiles"));
    let active = profiles.filter(|profile| profile.flag_at("active") == Some(true));
    let paths = active
        .flat_map(|profile| profile.items_at("configfile_paths"))
        .filter_map(|entry| entry.get("path"));
    let references: Vec<_> = paths.chain(outline.spec.items_at("configurations")).collect();
    let found = references.into_iter().filter_map(|reference| {
        let found = loader.if_used(false, |loader| loader.find(Kind::Configuration, reference))?;
        loader.is_v1().then(|| loader.open(&found))
    });
    found.collect()
}
