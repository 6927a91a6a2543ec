//! The operator's files, as one stage may see them.

mod ignored;
mod layers;
mod private;
mod walk;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ignored::Ignored;
pub use ignored::is_ignored;
pub use layers::{Left, left_at};
pub use private::{Exceptions, Private, PrivateFiles};
pub use walk::{Extent, StateFiles, walk};

use crate::bindings::{Decision, Error, Problem};
use crate::{Deployer, Layout};

/// Folders that are never a source, wherever they are.
const NEVER_MIRRORED: [&str; 2] = [".git", ".cofferdam"];
const MOST_FILES: usize = 200_000;

pub struct Sources {
    root: PathBuf,
    /// Folders with what earlier stages wrote, the latest first. They lie over the project.
    layers: Vec<PathBuf>,
    protected: Vec<PathBuf>,
    deployer: Arc<Deployer>,
    /// The paths that the deployer may ask for, with all below them.
    reach: Vec<String>,
    pub exceptions: Exceptions,
}

#[derive(Clone)]
pub struct Source {
    /// With no link in it.
    pub real: PathBuf,
    pub is_folder: bool,
}

/// Whether a deployer's path is relative and plain, so that it cannot lead out of a folder.
pub fn is_plain(path: &str) -> bool {
    let is_segment =
        |segment: &str| !["", ".", ".."].contains(&segment) && !segment.contains(char::is_control);
    path == "." || (path.len() <= 1024 && path.split('/').all(is_segment))
}

pub fn require_plain(path: &str) -> Decision<()> {
    if is_plain(path) {
        Ok(())
    } else {
        Err(Error::denied(format!("`{path}` is not a plain relative path")))
    }
}

pub fn child(folder: &str, name: &str) -> String {
    if folder == "." { name.to_owned() } else { format!("{folder}/{name}") }
}

impl Sources {
    pub fn new(
        layout: &Layout,
        deployer: Arc<Deployer>,
        reach: Vec<String>,
        layers: Vec<PathBuf>,
        exceptions: Exceptions,
    ) -> Self {
        Self {
            root: layout.root.clone(),
            layers,
            protected: layout.protected(),
            deployer,
            reach,
            exceptions,
        }
    }

    /// Decides whether the deployer may have a path, and finds what is there. Links are the
    /// operator's own, and are followed as long as they stay in the project.
    pub fn find(&self, path: &str) -> Decision<Option<Source>> {
        require_plain(path)?;
        if !self.reach.iter().any(|reach| reach == "." || Path::new(path).starts_with(reach)) {
            return Err(Error::denied(format!("`{path}` is not among this stage's sources")));
        }
        let origin = self.origin(path);
        if let Some((_, left)) = self.left_at(path) {
            let is_folder = left == Left::Folder;
            return Ok(
                (is_folder || left == Left::File).then_some(Source { is_folder, real: origin })
            );
        }
        let real = match origin.canonicalize() {
            Ok(real) => real,
            Err(error)
                if matches!(
                    error.kind(),
                    io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
                ) =>
            {
                return Ok(None);
            }
            Err(error) => return Err(Error::failed(format!("`{path}`: {error}"))),
        };
        let metadata = fs_err::metadata(&real).map_err(Error::failed)?;
        if self.is_protected(&real, &metadata) {
            return Err(Error::denied(format!(
                "`{path}` holds secrets, or git's or Cofferdam's own files, and is never a source"
            )));
        }
        if !real.starts_with(&self.root) {
            let problem = Problem::new(format!("`{path}` is a link that leads out of the project"));
            return Err(Error::Invalid(problem.hint("copy what it leads to into the project")));
        }
        let is_folder = metadata.is_dir();
        if let Some(private) =
            self.exceptions.withholding(&real, is_folder).filter(|_| !self.is_state_at(&real))
        {
            let shown = private.strip_prefix(&self.root).unwrap_or(&private).display();
            let problem =
                Problem::new(format!("`{shown}` is withheld, as such files hold secrets"));
            return Err(Error::Denied(
                problem.hint(format!("to grant it, add `read: [{shown}]` to the stage's `access`")),
            ));
        }
        Ok((is_folder || metadata.is_file()).then_some(Source { real, is_folder }))
    }

    pub fn is_protected(&self, real: &Path, metadata: &std::fs::Metadata) -> bool {
        let is_hard_link_to = |path: &PathBuf| {
            metadata.is_file()
                && metadata.nlink() > 1
                && path
                    .metadata()
                    .is_ok_and(|it| (it.dev(), it.ino()) == (metadata.dev(), metadata.ino()))
        };
        let below_root = real.strip_prefix(&self.root).unwrap_or(Path::new(""));
        below_root.iter().any(|name| NEVER_MIRRORED.iter().any(|never| name == *never))
            || self.protected.iter().any(|path| real.starts_with(path) || is_hard_link_to(path))
    }

    /// Whether the deployer could read this file, and so may have a line of it shown.
    pub fn is_quotable(&self, path: &str) -> bool {
        matches!(self.find(path), Ok(Some(found)) if !self.is_state(&found))
    }

    /// State is what a tool wrote, and holds secrets.
    pub fn is_state(&self, source: &Source) -> bool {
        self.is_state_at(&source.real)
    }

    fn is_state_at(&self, real: &Path) -> bool {
        let below_root = real.strip_prefix(&self.root).unwrap_or(real);
        below_root.iter().any(|name| self.deployer.manifest.state.matches(name))
    }

    /// Whether the stage's folder leaves out whatever has this name.
    pub fn is_left_out(&self, name: &str) -> bool {
        let manifest = &self.deployer.manifest;
        name == ".cofferdam"
            || [&manifest.ignore, &manifest.state, &manifest.scratch]
                .iter()
                .any(|it| it.matches(name))
    }

    /// The latest of the earlier stages to have done something at a path, and what it left there.
    pub fn left_at(&self, path: &str) -> Option<(&Path, Left)> {
        let mut all =
            self.layers.iter().filter_map(|it| Some((&**it, left_at(it, Path::new(path))?)));
        all.next().filter(|(_, left)| *left != Left::Folder || !self.root.join(path).is_dir())
    }

    /// Where the stage finds a path, whether or not it may have it.
    pub fn origin(&self, path: &str) -> PathBuf {
        self.left_at(path).map_or(&*self.root, |(layer, _)| layer).join(path)
    }

    /// The names in a folder, each with how many origins have a folder of that name.
    pub fn names(&self, folder: &str) -> BTreeMap<OsString, usize> {
        let mut names = BTreeMap::new();
        let has_folder = |layer: &&PathBuf| left_at(layer, Path::new(folder)) == Some(Left::Folder);
        for origin in self.layers.iter().filter(has_folder).chain([&self.root]) {
            for entry in std::fs::read_dir(origin.join(folder)).into_iter().flatten().flatten() {
                let is_folder = entry.file_type().is_ok_and(|it| {
                    it.is_dir()
                        || (it.is_symlink() && *origin == self.root && entry.path().is_dir())
                });
                *names.entry(entry.file_name()).or_default() += usize::from(is_folder);
            }
        }
        names.retain(|name, _| {
            let name = name.to_string_lossy();
            let is_removed =
                || matches!(self.left_at(&child(folder, &name)), Some((_, Left::Removed)));
            !self.is_left_out(&name) && (self.layers.is_empty() || !is_removed())
        });
        names
    }

    /// A folder's entries, but for those that are never a source. A link that leads out of the
    /// project is `None`, which is an error only for those who read it.
    pub fn entries(&self, path: &str) -> Decision<BTreeMap<String, Option<Source>>> {
        let mut entries = BTreeMap::new();
        for name in self.names(path).into_keys() {
            let name = name.to_str().filter(|name| is_plain(name)).ok_or_else(|| {
                Error::Invalid(Problem::new(format!(
                    "`{path}` holds a file whose name, {name:?}, is not plain UTF-8"
                )))
            })?;
            match self.find(&child(path, name)) {
                Ok(Some(source)) if !self.is_state(&source) => {
                    _ = entries.insert(name.to_owned(), Some(source))
                }
                Ok(_) | Err(Error::Denied(_)) => {}
                Err(_) => _ = entries.insert(name.to_owned(), None),
            }
        }
        Ok(entries)
    }

    /// What the stage's folder has copies of at or below these paths: nothing that git ignores,
    /// and nothing behind a link to a folder.
    pub fn tracked(&self, paths: &[String]) -> Decision<BTreeMap<String, Source>> {
        self.gather(paths, true)
    }

    /// Every file and folder at or below these paths.
    pub fn expand(&self, paths: &[String]) -> Decision<BTreeMap<String, Source>> {
        self.gather(paths, false)
    }

    fn gather(&self, paths: &[String], only_tracked: bool) -> Decision<BTreeMap<String, Source>> {
        let (mut all, mut waiting) = (BTreeMap::new(), Vec::new());
        for path in paths {
            let missing = || {
                Error::Invalid(
                    Problem::new(format!("`{path}` does not exist")).at_input("/stage/source"),
                )
            };
            let source = self.find(path)?.ok_or_else(missing)?;
            let ignored =
                only_tracked.then(|| Ignored::in_folder(&self.root, &self.root.join(path)));
            waiting.extend((!self.is_state(&source)).then(|| (path.clone(), source, ignored)));
        }
        while let Some((path, source, ignored)) = waiting.pop() {
            let is_new_folder = source.is_folder && !all.contains_key(&path);
            let entries = if is_new_folder { self.entries(&path)? } else { BTreeMap::new() };
            for (name, entry) in entries {
                let Some(entry) = entry else { continue };
                let below = child(&path, &name);
                let named = self.root.join(&below);
                let is_linked_folder = entry.is_folder && named.is_symlink();
                let is_passed_over = match &ignored {
                    Some(ignored) => is_linked_folder || ignored.covers(&named, entry.is_folder),
                    None => is_linked_folder && self.holds_itself(&below, &entry),
                };
                if !is_passed_over {
                    let ignored = ignored.as_ref().map(|it| {
                        if entry.is_folder { it.within(&named) } else { Ignored::default() }
                    });
                    waiting.push((below, entry, ignored));
                }
            }
            all.insert(path, source);
            if all.len() > MOST_FILES {
                let message =
                    format!("`{}` holds more than {MOST_FILES} files", paths.join("`, `"));
                return Err(Error::Invalid(
                    Problem::new(message).hint("have git ignore those that no tool needs"),
                ));
            }
        }
        Ok(all)
    }

    fn holds_itself(&self, link: &str, source: &Source) -> bool {
        let mut above =
            Path::new(link).ancestors().skip(1).flat_map(|it| self.root.join(it).canonicalize());
        above.any(|folder| folder == source.real)
    }
}
