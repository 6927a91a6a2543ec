//! Namespaces and modules, as the `/platform` input has them.

use std::collections::HashSet;

use indexmap::IndexMap;

use super::loader::Loader;
use super::outline::Outline;
use super::overrides::{ModuleUse, Overrides};
use super::record::{Record, value_of};
use super::workspace::name_of;
use crate::document::{Document, Kind};
use crate::{Diagnostic, Node, NodeKind, paths};

pub struct Modules<'a> {
    overrides: &'a Overrides,
    /// Each stage's deployer with each of its namespaces, or with `None` if it has them all.
    deployed: HashSet<(Option<&'a str>, Option<&'a str>)>,
}

impl<'a> Modules<'a> {
    pub fn new(outline: &'a Outline, overrides: &'a Overrides) -> Self {
        let mut deployed = HashSet::new();
        for stage in &outline.stages {
            for namespace in stage.targets.module_scopes(&outline.workspace) {
                deployed.extend([(stage.deployer_name(), namespace), (None, namespace)]);
            }
        }
        Self { overrides, deployed }
    }

    /// Whether a stage deploys the modules of a type, or those with none, in a namespace.
    pub fn is_deployed(&self, module_type: Option<&str>, namespace: &str) -> bool {
        [None, Some(namespace)]
            .into_iter()
            .any(|namespace| self.deployed.contains(&(module_type, namespace)))
    }

    pub fn namespace(&self, loader: &mut Loader, name: &str, document: &Document) -> Node {
        let modules = self.listed_in(loader, "namespace", name, &document.spec);
        Record::of(&document.spec)
            .text("namespace", &*document.name)
            .meta(document)
            .copy_or(&["type"], &NodeKind::Text("dedicated".to_owned()))
            .copy_maps(&["configuration", "custom", "default_labels", "custom_labels"])
            .map("modules", modules)
            .build()
    }

    /// The enabled `modules` of a namespace or of a v1 resource, by the names of their folders.
    pub fn listed_in(
        &self,
        loader: &mut Loader,
        owner_kind: &'static str,
        owner: &str,
        spec: &Node,
    ) -> IndexMap<String, Node> {
        let mut modules = IndexMap::new();
        for reference in spec.items_at("modules") {
            let Some((folder, module)) =
                self.module(loader, &ModuleUse { owner_kind, owner, reference })
            else {
                continue;
            };
            if modules.insert(folder.clone(), module).is_some() {
                let message =
                    format!("the {owner_kind} `{owner}` has two modules named `{folder}`");
                loader.error(&reference.place, message, "give their documents different names");
            }
        }
        modules
    }

    fn module(&self, loader: &mut Loader, used: &ModuleUse) -> Option<(String, Node)> {
        let reference = used.reference;
        let is_enabled = |overrides: &[&Node]| {
            overrides.iter().rev().chain([&reference]).find_map(|layer| layer.flag_at("enabled"))
                != Some(false)
        };
        if !is_enabled(&self.overrides.module(used, None)) {
            return None;
        }
        let document = loader.follow(Kind::Module, reference.get("module").unwrap_or(reference))?;
        let overrides = self.overrides.module(used, Some(&document.name));
        if !is_enabled(&overrides) {
            return None;
        }
        let spec = &document.spec;
        if !spec.items_at("services").is_empty() {
            loader.choice(spec, &["services", "compose_file"]);
        }
        let is_deployed =
            used.owner_kind == "namespace" && self.is_deployed(spec.str_at("type"), used.owner);
        let record = Record::of(spec)
            .text("module", &*document.name)
            .text("entry", name_of(reference))
            .meta(&document)
            .copy(&["type"]);
        let record =
            loader.if_used(is_deployed, |loader| with_files(loader, record, &document, &overrides));
        let lists = ["mounts", "checks", "endpoints"];
        let properties = Record::of(loader.properties(spec, &lists)).copy_lists(&lists);
        let record = record
            .copy(&["release_name", "kubernetes_namespace"])
            .set("properties", properties.build())
            .copy_maps(&["configuration", "custom", "default_labels", "custom_labels"])
            .list("services", services(loader, spec, &overrides));
        let record = [reference]
            .iter()
            .chain(&overrides)
            .fold(record, |record, over| record.lay_configuration(over));
        let folder = if loader.is_v1() { &document.name } else { name_of(reference) };
        Some((folder.to_owned(), record.build()))
    }
}

fn with_files<'a>(
    loader: &mut Loader,
    module: Record<'a>,
    document: &Document,
    overrides: &[&Node],
) -> Record<'a> {
    let spec = &document.spec;
    let none = Node::empty_map(&spec.place);
    let source = spec.get("source").unwrap_or(&none);
    let chart_version =
        overrides.iter().rev().chain([&source]).find_map(|layer| layer.get("chart_version"));
    let pinned = source.get("chart_name").and_then(|_| loader.pin("charts", &document.name));
    let source = Record::of(source)
        .text("path", spec.get("source").and_then(|source| loader.source_folder(source)).as_deref())
        .copy(&["source_path", "target_path"])
        .set("repository", source.get("repository").or(source.get("remote")).cloned())
        .copy(&["chart_name"])
        .set("chart_version", pinned.as_ref().or(chart_version).map(Node::to_text))
        .set("chart_repository", loader.chart_repository(source))
        .set("written", source.clone());
    let compose_file = spec.get("compose_file").and_then(|file| loader.path(file));
    let files = spec.items_at("files").iter().filter_map(|file| {
        let target = file.get("target")?;
        loader.problems.take(paths::join(".", target.as_str()?, &target.place));
        Some(
            Record::of(file)
                .text("source", &*loader.path(file.get("source")?)?)
                .copy(&["target"])
                .build(),
        )
    });
    module
        .set("source", source.build())
        .text("compose_file", compose_file.as_deref())
        .list("files", files)
}

fn services(loader: &mut Loader, spec: &Node, overrides: &[&Node]) -> Vec<Node> {
    let services = spec.items_at("services");
    let mut images = IndexMap::new();
    for entry in overrides.iter().flat_map(|entry| entry.items_at("services")) {
        let name = name_of(entry);
        if !services.iter().any(|service| name_of(service) == name) {
            let error =
                Diagnostic::error(format!("the module has no service `{name}`")).at(&entry.place);
            loader.problems.add_unknown(error, name, services.iter().map(name_of));
        }
        images.extend(entry.get("image").map(|image| (name, image)));
    }
    let lowered = services.iter().map(|service| {
        let environment = service.items_at("environment").iter().filter_map(|entry| {
            Some((
                entry.str_at("key")?,
                // A process's environment holds only text.
                match value_of(loader, entry, &["value", "var", "secret", "feature"])? {
                    token if token.whole_token().is_some() => token.to_text(),
                    written => written,
                },
            ))
        });
        let environment: Vec<_> = environment.collect();
        let of_artifact = match loader.choice(service, &["image", "artifact"]) {
            Some(("artifact", name)) => loader.artifact(name, "image_ref"),
            _ => None,
        };
        let name = name_of(service);
        let overridden = images.get(name).map(|image| (*image).clone());
        let image = overridden.or(of_artifact).or(loader.pin("images", name));
        Record::as_written(service).set_some("image", image).map("environment", environment).build()
    });
    lowered.collect()
}
