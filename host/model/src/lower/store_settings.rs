//! Where the documents keep what chooses a store's values: integrations, and v1's active profile.

use super::loader::Loader;
use crate::document::{Found, Kind, Version};
use crate::{Diagnostic, Dotenv, Node};

/// The enabled integration whose `type` is this store. In v1, the active profile's last
/// configuration that has one decides. Otherwise the project may have only one.
pub fn integration(loader: &mut Loader, store: &str) -> Result<Option<Node>, Diagnostic> {
    for path in profile_paths(loader, "configfile_paths").into_iter().rev() {
        let found = loader.if_used(false, |loader| loader.find(Kind::Configuration, path));
        let listed: Vec<_> = found.iter().flat_map(|found| integrations(found, store)).collect();
        if let Some(enabled) = listed.iter().copied().find(|entry| is_enabled(entry)) {
            return Ok(Some(enabled.clone()));
        }
        if let Some(disabled) = listed.first() {
            let message = format!("the store `{store}` is used, but its integration is disabled");
            return Err(Diagnostic::error(message).at(&disabled.place).hint("enable it"));
        }
    }
    let documents = loader.library.discovered.iter().filter(|it| it.version == loader.version);
    let mut enabled =
        documents.flat_map(|found| integrations(found, store)).filter(|entry| is_enabled(entry));
    match (enabled.next(), enabled.next()) {
        (Some(first), Some(second)) => {
            let message = format!("the store `{store}` has another integration at {}", first.place);
            let error = Diagnostic::error(message).at(&second.place);
            Err(error.hint("give all but one of them `enabled: false`"))
        }
        (only, _) => Ok(only.cloned()),
    }
}

fn integrations<'f>(found: &'f Found, store: &str) -> impl Iterator<Item = &'f Node> {
    let all = match (found.version, found.kind, found.root.get("spec")) {
        (Version::V1, Kind::Configuration, Some(spec)) => spec.items_at("integrations"),
        (Version::V2, Kind::Integration, Some(spec)) => std::slice::from_ref(spec),
        _ => &[],
    };
    all.iter().filter(move |integration| integration.str_at("type") == Some(store))
}

/// A value that is not a flag counts as enabled here, and is refused once the store is given it.
fn is_enabled(integration: &Node) -> bool {
    integration.flag_at("enabled") != Some(false)
}

/// The active profile's files of environment variables, absolute or from the root. `.env` is
/// left out, since it is read in any case and by its own rules.
pub fn env_files(loader: &mut Loader) -> Vec<String> {
    let mut files = Vec::new();
    for node in profile_paths(loader, "envfile_paths") {
        match node.as_str() {
            Some(path) if !path.starts_with('@') => files.push(path.to_owned()),
            _ => files.extend(loader.path(node)),
        }
    }
    files.retain(|file| file.trim_start_matches("./") != Dotenv::FILE);
    files
}

fn profile_paths<'l>(loader: &Loader<'l>, list: &str) -> Vec<&'l Node> {
    let solution = loader.library.v1_solution.iter().filter(|_| loader.is_v1());
    let profiles = solution.flat_map(|spec| spec.items_at("profiles"));
    let active = profiles.filter(|profile| profile.flag_at("active") == Some(true));
    let entries = active.flat_map(|profile| profile.items_at(list));
    entries.filter_map(|entry| entry.get("path")).collect()
}
