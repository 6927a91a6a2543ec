//! Merging a deployment's layers of values, and noticing where one environment overrides another.

use std::collections::BTreeMap;
use std::sync::Arc;

use indexmap::IndexMap;

use super::loader::Loader;
use super::outline::Outline;
use super::overrides::Overrides;
use super::stores::{self, Section};
use crate::document::{Document, Kind};
use crate::schema::EXCLUSIVE;
use crate::{Declared, Node, Place, explain, merge};

pub struct Merged {
    pub properties: Node,
    pub custom: Node,
    pub variables: IndexMap<String, Declared>,
    pub features: IndexMap<String, Declared>,
    pub secrets: IndexMap<String, Declared>,
    /// How many values one environment overrides in another.
    pub collisions: usize,
    pub overrides: Overrides,
    /// No environment is missing or faulty, so a key that is not here is truly undeclared.
    pub is_complete: bool,
}

impl Merged {
    pub fn read(loader: &mut Loader, outline: &Outline) -> Self {
        let specs = outline.tenant.iter().map(|tenant| &tenant.spec).chain([&outline.spec]);
        let references: Vec<_> = specs.flat_map(|spec| spec.items_at("environments")).collect();
        let environments: Vec<_> = references
            .iter()
            .filter_map(|reference| loader.follow(Kind::Environment, reference))
            .collect();
        let is_complete = environments.len() == references.len()
            && outline.spec.get("tenant").is_some() == outline.tenant.is_some()
            && !environments.iter().any(|environment| environment.problems.has_errors());

        let own = || environments.iter().map(|environment| &environment.spec);
        let mut layers = vec![&outline.workspace.document.spec];
        layers.extend(own());
        layers.extend(own().filter_map(|spec| spec.get("overrides")));
        let collidable = layers.len();
        if !loader.is_v1() {
            layers.extend(outline.tenant.iter().map(|tenant| &tenant.spec).chain([&outline.spec]));
        }

        let mut watch = Watch::new(loader, &outline.workspace.document, &environments);
        let [properties, custom] = ["properties", "custom"].map(|section| {
            let mut merged = Node::empty_map(&outline.deployment.place);
            let trees = |layers: &'_ [&'_ Node]| -> Vec<Node> {
                layers.iter().filter_map(|layer| layer.get(section)).cloned().collect()
            };
            for tree in trees(&layers[..collidable]) {
                merge::deep_watching(&mut merged, &tree, &mut |collision| {
                    let path = [&[section], collision.path].concat();
                    watch.tree(&path, collision.earlier, &collision.later.place);
                });
            }
            trees(&layers[collidable..]).iter().for_each(|tree| merge::deep(&mut merged, tree));
            merged
        });
        let [variables, features, secrets] =
            Section::ALL.map(|section| watch.entries(section, &environments));
        let (collisions, overrides) = (watch.count, Overrides::collect(&environments));
        Self {
            properties,
            custom,
            variables,
            features,
            secrets,
            collisions,
            overrides,
            is_complete,
        }
    }
}

/// Counts the values that one environment overrides in another, and refuses the exclusive ones.
struct Watch<'a, 'l> {
    loader: &'a mut Loader<'l>,
    /// By where each starts, which finds the document that a place is in.
    documents: BTreeMap<&'a Place, &'a Document>,
    count: usize,
}

impl<'a, 'l> Watch<'a, 'l> {
    fn new(
        loader: &'a mut Loader<'l>,
        workspace: &'a Document,
        environments: &'a [Arc<Document>],
    ) -> Self {
        let documents = environments.iter().map(Arc::as_ref).chain([workspace]);
        Self {
            loader,
            documents: documents.map(|document| (&document.start, document)).collect(),
            count: 0,
        }
    }

    fn entries(
        &mut self,
        section: Section,
        environments: &[Arc<Document>],
    ) -> IndexMap<String, Declared> {
        let mut merged = IndexMap::<String, Declared>::new();
        for entry in
            environments.iter().flat_map(|environment| environment.spec.items_at(section.key()))
        {
            let key = entry.str_at("key").unwrap_or_default();
            let read = self.loader.with_artifact_read(entry);
            let later = stores::declare(self.loader, section, key, &read);
            let Some(slot) = merged.get_mut(key) else {
                merged.insert(key.to_owned(), later);
                continue;
            };
            self.leaf(&[section.key(), key], &slot.place, &later.place);
            let mut earlier = std::mem::replace(slot, later);
            slot.replaced = std::mem::take(&mut earlier.replaced);
            slot.replaced.push(earlier);
        }
        merged
    }

    fn tree(&mut self, path: &[&str], earlier: &Node, later: &Place) {
        if !earlier.is_map() {
            self.leaf(path, &earlier.place, later);
        }
        for (key, member) in earlier.members() {
            self.tree(&[path, &[key]].concat(), member, later);
        }
    }

    fn leaf(&mut self, path: &[&str], earlier: &Place, later: &Place) {
        let (Some(loser), Some(winner)) =
            (self.environment_at(earlier), self.environment_at(later))
        else {
            return;
        };
        if loser.place == winner.place {
            return;
        }
        self.count += 1;
        if let Some(exclusive) =
            [winner, loser].into_iter().find(|document| document.is_annotated(EXCLUSIVE))
        {
            let path = explain::join(path);
            let message = format!(
                "`{}` overrides `{path}`, which `{}` sets at {earlier}",
                winner.name, loser.name
            );
            let hint = format!(
                "`{}` is annotated `{EXCLUSIVE}`; set this value in only one of them",
                exclusive.name
            );
            self.loader.error(later, message, hint);
        }
    }

    fn environment_at(&self, place: &Place) -> Option<&'a Document> {
        let (_, document) = self.documents.range::<&Place, _>(..=place).next_back()?;
        (document.kind == Kind::Environment).then_some(document)
    }
}
