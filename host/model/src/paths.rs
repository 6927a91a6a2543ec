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

/// Fails if a link leads a path out of the project, or into git's own files. A commit can bring
/// such a link, and a message could then quote what it leads to.
pub fn require_inside(root: &Path, path: &str) -> Result<(), Diagnostic> {
    let named = root.join(path);
    let real = named.ancestors().find_map(|it| it.canonicalize().ok()).unwrap_or_default();
    let is_dangling = named.ancestors().any(|it| it.is_symlink() && !it.exists());
    match real.strip_prefix(root) {
        Ok(below) if !is_dangling && !below.starts_with(".git") => Ok(()),
        _ => Err(Diagnostic::error(format!("`{path}` leads out of the project"))
            .hint("put the file itself there, in place of a link")),
    }
}
