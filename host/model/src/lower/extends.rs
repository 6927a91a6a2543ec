//! A deployment's spec with all that it `extends` laid beneath it.

use std::collections::HashSet;
use std::sync::Arc;

use indexmap::IndexMap;

use super::loader::Loader;
use crate::document::{Document, Kind};
use crate::{Node, merge};

pub fn effective_spec(loader: &mut Loader, deployment: &Arc<Document>) -> Option<Node> {
    let mut chain = vec![deployment.clone()];
    while let Some(reference) = chain.last()?.spec.get("extends") {
        let base = loader.follow(Kind::Deployment, reference)?;
        if let Some(start) = chain.iter().position(|document| document.place == base.place) {
            let names: Vec<_> =
                chain[start..].iter().chain([&base]).map(|document| &*document.name).collect();
            let message = format!("deployments extend each other: {}", names.join(" -> "));
            loader.error(&reference.place, message, "remove one of these `extends`");
            return None;
        }
        chain.push(base);
    }
    let mut spec = Node::empty_map(&deployment.spec.place);
    for document in chain.iter().rev() {
        for (key, member) in document.spec.members() {
            let laid = spec
                .get(key)
                .map_or_else(|| member.clone(), |base| lay(key, base, member, loader.is_v1()));
            spec.set(key, laid);
        }
    }
    Some(spec)
}

fn lay(key: &str, base: &Node, child: &Node, is_v1: bool) -> Node {
    let both = || base.items().iter().chain(child.items());
    match (key, is_v1) {
        ("environments", true) => Node::list(both().cloned(), &child.place),
        ("environments", false) => {
            let mut seen = HashSet::new();
            Node::list(both().filter(|name| seen.insert(name.as_str())).cloned(), &child.place)
        }
        ("stages", true) => Node::list(merge_by("name", both(), merge::shallow), &child.place),
        ("stages", false) => Node::list(merge_by("step", both(), merge::deep), &child.place),
        ("providers", false) => Node::list(merge_by("slot", both(), merge::deep), &child.place),
        (_, true) => child.clone(),
        (_, false) => {
            let mut merged = base.clone();
            merge::deep(&mut merged, child);
            merged
        }
    }
}

fn merge_by<'a>(
    key: &str,
    items: impl Iterator<Item = &'a Node>,
    merge: fn(&mut Node, &Node),
) -> Vec<Node> {
    let mut merged = IndexMap::new();
    for item in items {
        merged
            .entry(item.str_at(key))
            .and_modify(|earlier| merge(earlier, item))
            .or_insert_with(|| item.clone());
    }
    merged.into_values().collect()
}
