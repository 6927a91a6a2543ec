//! A v2 workspace's assets: files that are copied to `assets/SLOT` for the steps that ask.

use indexmap::{IndexMap, IndexSet};

use super::loader::Loader;
use super::outline::Outline;
use super::workspace::name_of;
use crate::document::{Document, Kind};
use crate::{Asset, Copied, Node, paths};

/// The assets that any step asks for, by slot. `properties` fill the `{KEY}` in their paths.
pub fn claimed(
    loader: &mut Loader,
    outline: &Outline,
    properties: &Node,
) -> IndexMap<String, Asset> {
    let slots = &outline.workspace.assets;
    let mut bound = IndexMap::new();
    for binding in outline.spec.items_at("assets") {
        let slot = binding.get("slot").and_then(|slot| slots.find(loader, slot));
        bound.extend(slot.map(|slot| (name_of(slot), binding)));
    }
    let claims = outline.stages.iter().flat_map(|stage| stage.entry.items_at("assets"));
    let claims: IndexSet<_> =
        claims.filter_map(|slot| slots.find(loader, slot)).map(name_of).collect();

    let mut assets = IndexMap::new();
    for (slot, entry) in slots.iter().filter(|(slot, _)| claims.contains(slot)) {
        let entry = bound.get(slot).copied().unwrap_or(entry);
        let Some(document) = loader.follow(Kind::Asset, entry.get("asset").unwrap_or(entry)) else {
            continue;
        };
        if let Some(source) = source(loader, &document, properties) {
            let files = Copied { source, target: format!("assets/{slot}") };
            assets.insert(slot.to_owned(), Asset { document: document.name.clone(), files });
        }
    }
    assets
}

fn source(loader: &mut Loader, asset: &Document, properties: &Node) -> Option<Node> {
    let written = asset.spec.get("source_path")?;
    let base = match loader.choice(&asset.spec, &["remote", "location"]) {
        Some(("remote", name)) => loader.remote_folder(name)?,
        Some((_, location)) => loader.asset_checkout(&asset.name, location)?,
        None => ".".to_owned(),
    };
    let mut pieces = written.as_str()?.split('{');
    let mut path = pieces.next()?.to_owned();
    for piece in pieces {
        let (key, rest) = piece.split_once('}').unwrap_or((piece, ""));
        let Some(value) = properties.get(key).and_then(Node::spelling) else {
            let message = format!("`{{{key}}}` names no property with a plain value");
            loader.error(&written.place, message, "set it in the deployment's `properties`");
            return None;
        };
        path.extend([&globset::escape(value), rest]);
    }
    let path = loader.problems.take(paths::join(&base, &path, &written.place))?;
    Some(Node::text(path, &written.place))
}
