//! Stops an install that would start an application on an empty state folder.
//!
//! Installs of record format 1 forced `app_name` and the folders to follow the application's key,
//! and never ran the project's own playbook. A role's own names now hold, so its data may be
//! elsewhere than it will look.

use std::collections::BTreeSet;

use cofferdam_model::{Diagnostic, Node, Place, RunContext, text_file};

use crate::installing::{INSTALL_STAGE, ROLE_FOLDERS};
use crate::render::{fill, own_names};
use crate::{Application, files, playbook};

/// In the deployment's state folder, once an install from here has let the role have its names.
const SETTLED: &str = ".own-names";
const SETTLED_TEXT: &str = "format 1\n";
/// The parts of a role that can set a variable.
const ROLE_PARTS: [&str; 4] = ["defaults", "vars", "meta", "tasks"];

pub fn note_settled(run: &RunContext) -> Result<(), Diagnostic> {
    files::replace(&run.state_folder.join(SETTLED), SETTLED_TEXT)
        .map_err(|error| Diagnostic::error(format!("cannot write `{SETTLED}`: {error}")))
}

impl Application {
    pub(crate) fn refuse_moved_state(&self, run: &RunContext) -> Result<(), Diagnostic> {
        if !self.had_names_forced(run) {
            return Ok(());
        }
        let name = &self.name;
        let earlier = format!("`{name}` was installed with its state in `/opt/{name}/state`");
        let go_on = format!("run `cofferdam app install {name} --state-moved`");
        if self.own_playbook().is_some() {
            let message = format!("{earlier}, and `{}` now decides where", playbook::PLAYBOOK);
            let hint = format!(
                "check that the inventory names the same container; if the role has another `app_name` or \
                 `app_state_dir`, stop the service and move the data there; then {go_on}"
            );
            return Err(Diagnostic::error(message).at(&self.entry.place).hint(hint));
        }
        let Some((variable, place)) = self.differing_name() else { return Ok(()) };
        let message = format!("{earlier}, and the role's own `{variable}` now holds");
        let what_moves = match variable.as_str() {
            "app_name" => format!("`/opt/{name}` to `/opt/` and that name"),
            _ => format!("only what the role keeps in `{variable}`, which no other folder follows"),
        };
        let hint = format!(
            "to leave the data where it is, remove `{variable}` here; or stop and disable the service, \
             move {what_moves}, set the new paths in `config.vars`, and {go_on}"
        );
        Err(Diagnostic::error(message).at(&place).hint(hint))
    }

    /// `state:` travels with the project, and the stage's record also knows of failed installs.
    /// appctl's own `state:` has no `run`.
    fn had_names_forced(&self, run: &RunContext) -> bool {
        let state = self.state();
        if state.at("/installed/format").is_some() || run.state_folder.join(SETTLED).exists() {
            return false;
        }
        state.at("/installed/run").is_some() || run.live_stages.contains(&INSTALL_STAGE)
    }

    /// The first name that the role, or one that it mentions, sets otherwise than the key gives.
    fn differing_name(&self) -> Option<(String, Place)> {
        let forced = own_names(&self.name, &self.entry.place);
        let (mut waiting, mut seen) = (vec![self.role_folder()], BTreeSet::new());
        while let Some(role) = waiting.pop() {
            if !seen.insert(role.clone()) {
                continue;
            }
            let parts =
                ROLE_PARTS.map(|part| files::yaml_below(&self.root, &format!("{role}/{part}")));
            for file in parts.concat() {
                let text = text_file::read(&self.root, &file).unwrap_or_default();
                let Ok(tree) = files::parse(&file, &files::without_ansible_tags(&text)) else {
                    // Ansible is more lenient. What cannot be judged counts as differing.
                    match forced.members().find(|(name, _)| text.contains(&format!("{name}:"))) {
                        Some((name, _)) => {
                            return Some((name.to_owned(), Place::on_line(&file, 1)));
                        }
                        None => continue,
                    }
                };
                if let Some(found) = self.search(&tree, &forced, &mut waiting) {
                    return Some(found);
                }
            }
        }
        None
    }

    /// Adds to `roles` the folder of each role that any text in the tree names.
    fn search(
        &self,
        tree: &Node,
        forced: &Node,
        roles: &mut Vec<String>,
    ) -> Option<(String, Place)> {
        if let Some(word) = tree.as_str().filter(|word| !word.is_empty() && !word.contains('/')) {
            let folders = ROLE_FOLDERS.iter().map(|parent| format!("{parent}/{word}"));
            roles.extend(folders.filter(|folder| self.root.join(folder).is_dir()));
        }
        for (key, value) in tree.members() {
            if let Some(earlier) = forced.get(key)
                && !fill(value, forced).is_ok_and(|own| own.as_str() == earlier.as_str())
            {
                return Some((key.to_owned(), value.place.clone()));
            }
        }
        let mut children = tree.items().iter().chain(tree.members().map(|(_, member)| member));
        children.find_map(|child| self.search(child, forced, roles))
    }
}
