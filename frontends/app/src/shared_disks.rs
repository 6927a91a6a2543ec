//! `shared_disks`: volumes that the project's own playbook makes, and mounts in several containers.

use cofferdam_model::{Diagnostic, Diagnostics, Node, NodeKind, merge};

use crate::application::as_list;

/// Each disk with all of its keys, as the roles read them.
pub fn completed(disks: &Node, problems: &mut Diagnostics) -> Node {
    let mut volumes = Vec::new();
    let mut all = Node::empty_map(&disks.place);
    for (name, written) in disks.members() {
        let place = &written.place;
        let number = |spelling: &str| Node::new(NodeKind::Number(spelling.to_owned()), place);
        let defaults = [
            ("storage", Node::text("data1", place)),
            ("size_gb", number("16")),
            ("filesystem", Node::text("btrfs", place)),
            ("host_uid", number("100000")),
        ];
        let mut disk = Node::map(defaults, place);
        merge::shallow(&mut disk, written);
        disk.set("trees", Node::list(as_list(written.get("trees")).to_vec(), place));

        let mut require = |node: Option<&Node>, holds: &dyn Fn(&str) -> bool, message: &str| {
            if let Some(node) = node.filter(|node| !node.as_str().is_some_and(holds)) {
                problems.add(Diagnostic::error(message).at(&node.place));
            }
        };
        let volume = disk.get("volume");
        require(volume, &has_owner, "`volume` must be named like `vm-900-disk-0`");
        require(volume, &|it| !volumes.contains(&Some(it)), "another disk has this `volume`");
        let message =
            "`idmap` must map one user and one group, like `u:1000:101000:1;g:1000:101000:1`";
        require(disk.get("idmap"), &is_one_to_one, message);
        for tree in disk.items_at("trees") {
            require(Some(tree), &|path| path.starts_with('/'), "a tree's path must begin with `/`");
        }
        volumes.push(written.str_at("volume"));
        all.set(name, disk);
    }
    all
}

/// Proxmox takes a volume's owner from the number in its name.
fn has_owner(volume: &str) -> bool {
    let owner = volume.strip_prefix("vm-").and_then(|rest| rest.split_once('-'));
    owner.is_some_and(|(vmid, _)| vmid.parse::<u32>().is_ok())
}

fn is_one_to_one(idmap: &str) -> bool {
    let mut kinds = Vec::new();
    for entry in idmap.split(';').filter(|entry| !entry.is_empty()) {
        match entry.split(':').collect::<Vec<_>>()[..] {
            [kind @ ("u" | "g"), inside, _, "1"] if inside.parse::<u32>().is_ok() => {
                kinds.push(kind)
            }
            _ => return false,
        }
    }
    kinds.contains(&"u") && kinds.contains(&"g")
}
