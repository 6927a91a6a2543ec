//! What no stage deploys. strata builds it all the same, and pipelines pick those files up.

use indexmap::IndexMap;

use super::outline::{Draft, LIFECYCLE_TYPE, Outline, tool_of};
use super::platform::Platform;
use super::workspace::name_of;
use crate::Node;

/// A stage for each of the workspace's provisioners that no stage uses.
pub fn provisioners(outline: &Outline) -> Vec<Draft> {
    let is_used = |name: &str| {
        outline.stages.iter().any(|stage| stage.provisioner.as_ref().map(name_of) == Some(name))
    };
    let unused = outline.workspace.provisioners.iter().filter(|(name, _)| !is_used(name));
    let drafts = unused.filter_map(|(name, entry)| {
        Some(Draft { provisioner: Some(entry.clone()), ..Draft::alone(name, tool_of(entry)?) })
    });
    drafts.collect()
}

/// A stage for each `type` of module that is left undeployed, with the namespaces where it is.
pub fn modules(platform: &Platform) -> Vec<(Draft, Vec<Node>)> {
    let mut by_type = IndexMap::new();
    for (name, namespace) in platform.shared.members_at("namespaces") {
        for module_type in namespace.members_at("modules").filter_map(|(_, it)| it.get("type")) {
            // A script module has no files of its own in a build.
            let Some(deployer) = module_type.as_str().filter(|name| *name != LIFECYCLE_TYPE) else {
                continue;
            };
            if !platform.modules.is_deployed(Some(deployer), name) {
                let (_, namespaces) = by_type
                    .entry(deployer)
                    .or_insert_with(|| (Draft::alone(deployer, module_type), IndexMap::new()));
                namespaces.insert(name, Node::text(name, &namespace.place));
            }
        }
    }
    by_type.into_values().map(|(draft, names)| (draft, names.into_values().collect())).collect()
}
