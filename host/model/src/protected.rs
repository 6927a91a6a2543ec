//! The files in which any of a project's documents keeps a secret.

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::document::Kind;
use crate::{Node, Project, lower};

impl Project {
    /// Every file that a `file` store names, whichever deployment uses it, and the env files of
    /// v1's profile; the ledger, if it is a folder; and for a link also the file that it leads to. The paths are absolute.
    pub fn protected(&self) -> Vec<PathBuf> {
        let is_file = |entry: &&Node| entry.str_at("store") == Some("file");
        let mut files = lower::env_files(&self.library);
        for found in lower::reachable(&self.library).iter().filter(|found| {
            found.kind == Kind::Environment
                && found.root.items_at("spec.secrets").iter().any(|entry| is_file(&entry))
        }) {
            let document = self.library.checked(found);
            let entries = document.spec.items_at("secrets").iter().filter(is_file);
            let named = entries.filter_map(|entry| entry.get("value")?.spelling());
            files.extend(named.map(str::to_owned));
        }
        files.extend(self.settings.ledger().map(|(it, _)| it).filter(|it| !it.contains("://")));
        let mut paths = BTreeSet::new();
        for file in files {
            let path: PathBuf = self.root.join(file).components().collect();
            paths.extend(path.canonicalize());
            paths.insert(path);
        }
        paths.into_iter().collect()
    }
}
