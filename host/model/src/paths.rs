//! Paths in documents: relative to the root, written with `/`, and never outside it.

use std::path::{Component, Path};

use crate::{Diagnostic, Place};

/// `path` as seen from `base`, without `.` and `..`. The root itself is `.`.
pub fn join(base: &str, path: &str, place: &Place) -> Result<String, Diagnostic> {
    normalise(&Path::new(base).join(path)).ok_or_else(|| {
        Diagnostic::error(format!("`{path}` is outside the project"))
            .at(place)
            .hint("move it below the project's root, and give a relative path")
    })
}

/// `None` if the path is absolute, or climbs above where it starts.
pub fn normalise(path: &Path) -> Option<String> {
    let mut names = Vec::new();
    for component in path.components() {
        match component {
            Component::Normal(name) => names.push(name.to_string_lossy()),
            Component::ParentDir => drop(names.pop()?),
            Component::CurDir => {}
            Component::RootDir | Component::Prefix(_) => return None,
        }
    }
    Some(if names.is_empty() { ".".to_owned() } else { names.join("/") })
}

/// A path that may be absolute, as seen from the root.
pub fn below(root: &Path, path: &Path) -> Option<String> {
    normalise(path.strip_prefix(root).unwrap_or(path))
}
