//! Which line set a merged value, and what it overrode.

use cofferdam_value::Plain;
use indexmap::IndexMap;
use serde::Serialize;

use crate::merge::history;
use crate::{Declared, Deployment, Diagnostic, Node, NodeKind, Place, Store};

#[derive(Clone, Debug, Serialize)]
pub struct Explained {
    pub path: String,
    /// Tokens are as they were written. A value in a store is only its `store` and `name`.
    pub value: Plain,
    pub place: Place,
    /// The most recent first.
    pub overrode: Vec<Overridden>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Overridden {
    pub value: Plain,
    pub place: Place,
}

const SECTIONS: [&str; 5] = ["properties", "custom", "variables", "features", "secrets"];

impl Deployment {
    /// One entry for each leaf at or below a dotted path. What a merge replaces whole is one leaf:
    /// a list, a variable, a feature or a secret.
    pub fn explain(&self, path: Option<&str>) -> Result<Vec<Explained>, Diagnostic> {
        let trees = [
            self.properties.clone(),
            self.custom.clone(),
            self.entries(&self.variables),
            self.entries(&self.features),
            self.entries(&self.secrets),
        ];
        let root = Node::map(SECTIONS.into_iter().zip(trees), &self.place);
        let mut keys = path.map(split).unwrap_or_default();
        if keys.first().is_some_and(|first| !SECTIONS.contains(&first.as_str())) {
            keys.insert(0, SECTIONS[0].to_owned());
        }
        let mut keys: Vec<&str> = keys.iter().map(String::as_str).collect();
        let start = find(&root, &keys)?;
        let mut explained = Vec::new();
        leaves(&root, start, &mut keys, &mut explained);
        Ok(explained)
    }

    fn entries(&self, entries: &IndexMap<String, Declared>) -> Node {
        let with_history = |declared: &Declared| {
            let nodes = declared.replaced.iter().chain([declared]).map(entry);
            nodes.reduce(|earlier, mut later| {
                later.replaced = Some(earlier.into());
                later
            })
        };
        let members =
            entries.iter().filter_map(|(key, declared)| Some((key, with_history(declared)?)));
        Node::map(members, &self.place)
    }
}

fn entry(declared: &Declared) -> Node {
    let place = &declared.place;
    let members: &[(&str, &str)] = match &declared.store {
        Store::Constant(node) => return Node::new(node.kind.clone(), place),
        Store::ConstantSecret(_) => &[("store", "constant")],
        store => &[("store", store.name()), ("name", store.reference())],
    };
    Node::map(members.iter().map(|(key, text)| (*key, Node::text(*text, place))), place)
}

fn find<'a>(root: &'a Node, keys: &[&str]) -> Result<&'a Node, Diagnostic> {
    keys.iter().enumerate().try_fold(root, |node, (depth, key)| {
        node.get(key).ok_or_else(|| {
            let sections = SECTIONS.into_iter().filter(|_| keys[..depth] == SECTIONS[..1]);
            Diagnostic::error(format!("`{}` has no `{key}`", join(&keys[..depth])))
                .suggest(key, node.members().map(|(key, _)| key).chain(sections))
        })
    })
}

fn leaves<'a>(
    root: &Node,
    node: &'a Node,
    keys: &mut Vec<&'a str>,
    explained: &mut Vec<Explained>,
) {
    let is_leaf = match keys[..] {
        [] | [_] => false,
        ["properties" | "custom", ..] => node.members().next().is_none(),
        _ => true,
    };
    if is_leaf {
        let mut held = Vec::new();
        values_held(root, keys, &mut held);
        let overrode = held[1..]
            .iter()
            .map(|node| Overridden { value: node.as_written(), place: node.place.clone() })
            .collect();
        let (value, place) = (node.as_written(), node.place.clone());
        return explained.push(Explained { path: join(keys), value, place, overrode });
    }
    for (key, member) in node.members() {
        keys.push(key);
        leaves(root, member, keys, explained);
        keys.pop();
    }
}

/// All that has been at a path, newest first, and the scalars that for a time stood above it.
fn values_held<'a>(node: &'a Node, keys: &[&str], held: &mut Vec<&'a Node>) {
    for version in history(node) {
        match (keys.split_first(), &version.kind) {
            (Some((key, rest)), NodeKind::Map(_) | NodeKind::List(_)) => {
                version.get(key).into_iter().for_each(|child| values_held(child, rest, held));
            }
            _ => held.push(version),
        }
    }
}

fn split(path: &str) -> Vec<String> {
    let mut keys: Vec<String> = Vec::new();
    for piece in path.split('.') {
        match keys.last_mut().filter(|key| key.ends_with('\\')) {
            Some(key) => key.replace_range(key.len() - 1.., &format!(".{piece}")),
            None => keys.push(piece.to_owned()),
        }
    }
    keys
}

/// Keys as a dotted path, in which `\.` is a dot inside a key.
pub fn join(keys: &[&str]) -> String {
    keys.iter().map(|key| key.replace('.', "\\.")).collect::<Vec<_>>().join(".")
}
