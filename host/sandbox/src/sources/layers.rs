//! Looks a path up among what an earlier stage left. Tools made those files, so no link is followed.

use std::path::{Path, PathBuf};

use cofferdam_exec::REMOVED;

#[derive(Debug, PartialEq)]
pub enum Left {
    File,
    Folder,
    Link(PathBuf),
    /// The stage removed it, or put something other than a folder above it.
    Removed,
}

/// `None` if the stage did nothing there.
pub fn left_at(layer: &Path, path: &Path) -> Option<Left> {
    let (mut at, mut left) = (layer.to_owned(), Left::Folder);
    for name in path.iter().filter(|name| *name != ".") {
        if left != Left::Folder {
            return Some(Left::Removed);
        }
        at.push(name);
        left = match at.read_link() {
            Ok(target) if target == Path::new(REMOVED) => Left::Removed,
            Ok(target) => Left::Link(target),
            Err(_) if at.symlink_metadata().ok()?.is_dir() => Left::Folder,
            Err(_) => Left::File,
        };
    }
    path.is_relative().then_some(left)
}
