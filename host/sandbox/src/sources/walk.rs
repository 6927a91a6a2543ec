//! Going through all of a project, without following its links.

use std::collections::HashMap;
use std::fs::DirEntry;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

use super::NEVER_MIRRORED;
use super::ignored::Ignored;
use crate::{Layout, Manifest};

#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    /// All but the folders and files that git ignores.
    Tracked,
    /// The ignored files in those folders too.
    Folders,
    Everything,
}

/// Shows `visit` each entry with its path, and enters a folder if that gives `true`. Protected
/// ones are left out.
pub fn walk(
    layout: &Layout,
    extent: Extent,
    visit: &mut dyn FnMut(&Path, &DirEntry) -> bool,
) -> io::Result<()> {
    let (root, protected) = (&layout.root, layout.protected());
    let mut waiting = vec![(root.clone(), Ignored::in_folder(root, root))];
    while let Some((folder, ignored)) = waiting.pop() {
        let entries = match std::fs::read_dir(&folder) {
            // No tool could read it either.
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => continue,
            entries => entries?,
        };
        for entry in entries {
            let entry = entry?;
            let (path, is_folder) = (entry.path(), entry.file_type()?.is_dir());
            let heeds_git = extent == Extent::Tracked || (extent == Extent::Folders && is_folder);
            let is_left_out = NEVER_MIRRORED.iter().any(|name| entry.file_name() == *name)
                || protected.contains(&path)
                || (heeds_git && ignored.covers(&path, is_folder));
            if !is_left_out && visit(path.strip_prefix(root).unwrap_or(&path), &entry) && is_folder
            {
                waiting.push((path.clone(), ignored.within(&path)));
            }
        }
    }
    Ok(())
}

/// The state that each deployer's tool has left in the project when it was run by hand.
#[derive(Default)]
pub struct StateFiles(Mutex<HashMap<String, Arc<[PathBuf]>>>);

impl StateFiles {
    pub fn of(&self, layout: &Layout, manifest: &Manifest) -> io::Result<Arc<[PathBuf]>> {
        let mut known = self.0.lock();
        if !known.contains_key(&manifest.name) && !manifest.state.written().is_empty() {
            let mut found = Vec::new();
            walk(layout, Extent::Folders, &mut |_, entry| {
                let is_state = manifest.state.matches(entry.file_name());
                found.extend(is_state.then(|| entry.path()));
                !is_state && !manifest.ignore.matches(entry.file_name())
            })?;
            known.insert(manifest.name.clone(), found.into());
        }
        Ok(known.get(&manifest.name).cloned().unwrap_or_default())
    }
}
