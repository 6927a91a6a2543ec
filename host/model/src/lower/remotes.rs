//! Git repositories whose files are fetched, and which stages need which.

use super::loader::Loader;
use super::workspace::name_of;
use crate::{Node, Remote};

const FOLDER: &str = ".strata/remotes";
const ASSETS_FOLDER: &str = ".strata/assets";

impl Loader<'_> {
    /// Where the files of a repository will be. `used` is the text that names it.
    pub fn remote(
        &mut self,
        origin: &Node,
        reference: Option<&Node>,
        used: &Node,
    ) -> Option<String> {
        let name = name_of(origin);
        let pinned = self.pin("remotes", name);
        let Some(reference) = pinned.as_ref().or(reference) else {
            let message = format!("`{name}` is a git repository with no `reference`");
            let owner = if self.is_v1() { "source" } else { "remote" };
            let hint = format!("give the {owner} a tag or a commit as its `reference`");
            self.error(&used.place, message, hint);
            return None;
        };
        self.checkout(FOLDER, name, origin, reference)
    }

    /// The same for an asset's own `location`.
    pub fn asset_checkout(&mut self, asset: &str, location: &Node) -> Option<String> {
        let reference = self.pin("assets", asset).or(location.get("reference").cloned())?;
        self.checkout(ASSETS_FOLDER, asset, location, &reference)
    }

    fn checkout(
        &mut self,
        folder: &str,
        name: &str,
        origin: &Node,
        reference: &Node,
    ) -> Option<String> {
        let url = self.required_choice(origin, &["url"])?.1;
        let (address, revision) = (url.as_str()?, reference.spelling()?);
        let fault = if address.is_empty() || address.starts_with('-') {
            Some((url, "this is not the address of a repository", "give a URL or a path"))
        } else if !revision.split('/').all(is_folder_name) {
            Some((reference, "this is not a git reference", "give a tag, a branch or a commit"))
        } else if !is_folder_name(name) {
            Some((origin, "this name cannot be that of a folder", "use letters, digits and `-`"))
        } else {
            None
        };
        if let Some((node, message, hint)) = fault {
            self.error(&node.place, message, hint);
            return None;
        }
        let path = format!("{folder}/{name}/{revision}");
        if origin.str_at("fetch") != Some("external") {
            self.remotes.entry(path.clone()).or_insert_with(|| Remote {
                url: address.to_owned(),
                reference: revision.to_owned(),
                path: path.clone(),
                place: reference.place.clone(),
            });
        }
        Some(path)
    }

    /// Those that any path in these trees leads into.
    pub fn remotes_in<'n>(&self, trees: impl IntoIterator<Item = &'n Node> + Clone) -> Vec<Remote> {
        let is_used =
            |remote: &&Remote| trees.clone().into_iter().any(|tree| leads_into(tree, &remote.path));
        self.remotes.values().filter(is_used).cloned().collect()
    }
}

pub fn is_fetched(path: &str) -> bool {
    is_within(path, FOLDER)
}

fn is_within(path: &str, folder: &str) -> bool {
    path.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

fn leads_into(tree: &Node, folder: &str) -> bool {
    tree.as_str().is_some_and(|path| is_within(path, folder))
        || tree.children().any(|child| leads_into(child, folder))
}

/// What git allows between the slashes of a reference, less what it could take for an option.
fn is_folder_name(name: &str) -> bool {
    !name.is_empty()
        && !name.starts_with(['-', '+', '.'])
        && !name.contains("..")
        && !name.contains(|c: char| c.is_control() || " ~^:?*[{\\/".contains(c))
}
