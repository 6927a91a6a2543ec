//! The kinds of machine that an application can be put on.

use cofferdam_model::schema::check_tree;
use cofferdam_model::{Diagnostic, Diagnostics, Node, Settings, merge};

use crate::playbook::{OwnPlaybook, PLAYBOOK};
use crate::{Application, inventory, keys};

const SSH: &str = "ssh";
const CONTAINER: &str = "proxmox_lxc";
/// The option that is for the role, whatever the kind.
pub const BIND_HOST: &str = "bind_host";
/// The options of a container that appctl has too.
const APPCTL_OPTIONS: [&str; 3] = ["hostname", "vmid", BIND_HOST];
const DEFAULT_TEMPLATE: &str = "ubuntu-26.04-standard_26.04-1_amd64.tar.zst";

pub struct Target {
    pub kind: String,
    pub description: String,
}

impl Target {
    /// The built-in kinds, and then each deployer that the operator has added.
    pub fn all(settings: &Settings) -> Vec<Self> {
        let built_in =
            [(SSH, "a machine that exists"), (CONTAINER, "a container on a Proxmox node")];
        let added = settings.deployers().map(|(name, _)| {
            (name, "a deployer that you added, if it gives `target_address` and `target_user`")
        });
        let all = built_in.into_iter().chain(added);
        all.map(|(kind, about)| Self { kind: kind.into(), description: about.into() }).collect()
    }
}

/// How an application gets its machine.
pub enum Machine {
    Existing { options: Node },
    Provisioned { deployer: Node, settings: Node },
}

/// A third party's options are left to its manifest.
pub fn check_options(target: &mut Node, problems: &mut Diagnostics) {
    let options = target.get("options").cloned().unwrap_or_else(|| Node::empty_map(&target.place));
    let checked = match target.str_at("kind") {
        Some(SSH) => check_tree("`options`", &keys::SSH_OPTIONS, &options, problems),
        Some(CONTAINER) => check_tree("`options`", &keys::CONTAINER_OPTIONS, &options, problems),
        _ => None,
    };
    target.set("options", checked.unwrap_or(options));
}

impl Application {
    /// Refuses a kind that no deployer provides. Another never takes its place.
    pub(crate) fn require_target(&self, settings: &Settings) -> Result<(), Diagnostic> {
        let (kind, known) = (self.target_kind(), Target::all(settings));
        if known.iter().any(|target| target.kind == kind) {
            return Ok(());
        }
        let place = &self.entry.at("target.kind").unwrap_or(&self.entry).place;
        Err(Diagnostic::error(format!("there is no deployer for the target `{kind}`"))
            .at(place)
            .hint(format!("use `{SSH}` or `{CONTAINER}`, or add a deployer called `{kind}`")))
    }

    /// The project's playbook, if that is what makes this application's machine.
    pub(crate) fn own_playbook(&self) -> Option<&OwnPlaybook> {
        self.playbook.as_ref().filter(|_| self.target_kind() == CONTAINER)
    }

    /// The project's own playbook would never see them.
    pub(crate) fn refuse_options_of_our_own(&self, problems: &mut Diagnostics) {
        for (name, option) in self.entry.members_at("target.options") {
            if !APPCTL_OPTIONS.contains(&name) {
                let message =
                    format!("`{name}` has no effect, since `{PLAYBOOK}` makes the container");
                let error = Diagnostic::error(message).at(&option.place);
                problems
                    .add(error.hint("remove it, and set the playbook's variable in the inventory"));
            }
        }
    }

    pub(crate) fn machine(&self, lacks: &mut Vec<Diagnostic>) -> Machine {
        let place = &self.entry.at("target.kind").unwrap_or(&self.entry).place;
        let without = |name: &str, map: Option<&Node>| {
            let members = map.into_iter().flat_map(Node::members).filter(|(key, _)| *key != name);
            Node::map(members.map(|(key, member)| (key, member.clone())), place)
        };
        let options = without(BIND_HOST, self.entry.at("target.options"));
        match self.target_kind() {
            SSH => Machine::Existing { options },
            CONTAINER => {
                let mut settings = without("python_version", Some(&self.defaults));
                merge::shallow(&mut settings, &options);
                if settings.get("template").is_none() {
                    settings.set("template", Node::text(DEFAULT_TEMPLATE, place));
                }
                if settings.get("node").is_none() {
                    let node = inventory::node(&self.root, place).unwrap_or_else(|problems| {
                        lacks.extend(problems.0);
                        // Lets the other settings be checked. With a lack, nothing runs.
                        Node::text("", place)
                    });
                    settings.set("node", node);
                }
                if let Some(disks) = &self.shared_disks {
                    let message = format!("`shared_disks` needs `{PLAYBOOK}` and its inventory");
                    let error = Diagnostic::error(message).at(&disks.place);
                    lacks.push(error.hint("only the project's own playbook makes and mounts them"));
                }
                Machine::Provisioned { deployer: Node::text("proxmox-lxc", place), settings }
            }
            other => Machine::Provisioned { deployer: Node::text(other, place), settings: options },
        }
    }
}
