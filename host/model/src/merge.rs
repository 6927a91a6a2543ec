//! Laying one tree over another, keeping what was replaced.

use std::sync::Arc;

use crate::{Node, NodeKind};

/// A value that a merge replaces.
pub(crate) struct Collision<'a> {
    pub path: &'a [&'a str],
    pub earlier: &'a Node,
    pub later: &'a Node,
}

/// Maps merge at any depth, `{}` changes nothing, and anything else replaces. The cost is that of
/// `over`, since `base` is copied only where it is still shared.
pub fn deep(base: &mut Node, over: &Node) {
    deep_watching(base, over, &mut |_| {});
}

pub(crate) fn deep_watching(base: &mut Node, over: &Node, watch: &mut impl FnMut(Collision)) {
    merge_at(&mut Vec::new(), base, over, watch);
}

fn merge_at<'a>(
    path: &mut Vec<&'a str>,
    base: &mut Node,
    over: &'a Node,
    watch: &mut impl FnMut(Collision),
) {
    match (&mut base.kind, &over.kind) {
        (_, NodeKind::Map(members)) if members.is_empty() => {}
        (NodeKind::Map(merged), NodeKind::Map(members)) => {
            let merged = Arc::make_mut(merged);
            for (key, member) in members.iter() {
                path.push(key);
                match merged.get_mut(key) {
                    Some(earlier) => merge_at(path, earlier, member, watch),
                    None => drop(merged.insert(key.clone(), member.clone())),
                }
                path.pop();
            }
        }
        _ => {
            watch(Collision { path, earlier: base, later: over });
            // `over` has a history of its own if it comes from an `extends`.
            for later in history(over).collect::<Vec<_>>().into_iter().rev() {
                let earlier = std::mem::replace(base, later.clone());
                base.replaced = Some(Arc::new(earlier));
            }
        }
    }
}

/// Each member of `over` replaces the member of `base` whole.
pub fn shallow(base: &mut Node, over: &Node) {
    over.members().for_each(|(key, member)| base.set(key, member.clone()));
}

/// The node, and then all that it took the place of.
pub(crate) fn history(node: &Node) -> impl Iterator<Item = &Node> {
    std::iter::successors(Some(node), |node| node.replaced.as_deref())
}
