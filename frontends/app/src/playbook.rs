//! A project laid out for appctl, whose own playbook makes the containers and applies the roles.

use std::path::Path;

use cofferdam_model::{Diagnostic, Diagnostics, Node, Place, text_file};

use crate::files;
use crate::installing::ROLE_FOLDERS;

pub const FOLDER: &str = "playbooks";
pub const PLAYBOOK: &str = "playbooks/site.yml";
pub const INVENTORY: &str = "inventory/hosts.yml";
const GROUP_VARS: &str = "inventory/group_vars";
const ROLES: &str = "app_roles";
const MOUNTS: &str = "shared_disk_mounts";

#[derive(Clone, Default)]
pub struct OwnPlaybook {
    /// The applications that some group's `app_roles` lists.
    wired: Vec<String>,
    /// What is wrong in the groups' variables.
    pub problems: Diagnostics,
}

impl OwnPlaybook {
    /// `None` unless the playbook and the inventory exist, and a group has `app_roles`.
    pub fn find(root: &Path, shared_disks: Option<&Node>) -> Option<Self> {
        if ![PLAYBOOK, INVENTORY].iter().all(|file| root.join(file).is_file()) {
            return None;
        }
        let (mut playbook, mut has_roles) = (Self::default(), false);
        for file in files::yaml_below(root, GROUP_VARS) {
            // The other files may use tags that only Ansible can read, such as `!vault`.
            let text = text_file::read(root, &file).unwrap_or_default();
            let sets = |key| text.lines().any(|it| !it.starts_with('#') && it.contains(key));
            if !sets(ROLES) && !sets(MOUNTS) {
                continue;
            }
            has_roles |= sets(ROLES);
            match files::parse(&file, &files::without_ansible_tags(&text)) {
                Ok(variables) => playbook.add_group(&variables, shared_disks),
                Err(problems) => playbook.problems.0.extend(problems.0),
            }
        }
        has_roles.then_some(playbook)
    }

    fn add_group(&mut self, variables: &Node, shared_disks: Option<&Node>) {
        let roles = variables.items_at(ROLES).iter().filter_map(Node::as_str);
        self.wired.extend(roles.map(str::to_owned));

        let Some(disks) = shared_disks else { return };
        for disk in variables.items_at(MOUNTS).iter().filter_map(|mount| mount.get("disk")) {
            let name = disk.spelling().unwrap_or_default();
            if disks.get(name).is_none() {
                let error = Diagnostic::error(format!("`{name}` is not among `shared_disks`"));
                self.problems
                    .add(error.at(&disk.place).suggest(name, disks.members().map(|it| it.0)));
            }
        }
    }

    /// The playbook would run without it, and succeed.
    pub fn require_wired(&self, application: &str, place: &Place) -> Result<(), Diagnostic> {
        if self.wired.iter().any(|name| name == application) {
            return Ok(());
        }
        Err(Diagnostic::error(format!("`{application}` is on no machine of the inventory"))
            .at(place)
            .hint(format!("add it to a group's `{ROLES}` in `{GROUP_VARS}`")))
    }
}

/// A role and those that it depends on, which may have all the tasks. Empty if that cannot be told.
pub fn with_dependencies(root: &Path, role: &str) -> Vec<String> {
    let (mut waiting, mut seen) = (vec![role.to_owned()], Vec::new());
    while let Some(role) = waiting.pop() {
        if seen.contains(&role) {
            continue;
        }
        let folders = ROLE_FOLDERS.map(|parent| format!("{parent}/{role}/meta"));
        for file in folders.iter().flat_map(|folder| files::yaml_below(root, folder)) {
            let text = text_file::read(root, &file).unwrap_or_default();
            let Ok(meta) = files::parse(&file, &files::without_ansible_tags(&text)) else {
                return Vec::new();
            };
            let names = meta.items_at("dependencies").iter().filter_map(|needed| {
                needed.as_str().or(needed.str_at("role")).or(needed.str_at("name"))
            });
            waiting.extend(names.filter_map(|name| name.rsplit('/').next()).map(str::to_owned));
        }
        seen.push(role);
    }
    seen
}
