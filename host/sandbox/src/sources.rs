//! The operator's files, as one stage may see them.

use std::collections::BTreeMap;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::bindings::{Decision, Error, Problem};
use crate::{Deployer, Layout};

/// Folders that are never a source, wherever they are.
const NEVER_MIRRORED: [&str; 2] = [".git", ".cofferdam"];

pub struct Sources {
    root: PathBuf,
    protected: Vec<PathBuf>,
    deployer: Arc<Deployer>,
    /// The paths that the deployer may ask for, with all below them.
    reach: Vec<String>,
}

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
    pub fn new(layout: &Layout, deployer: Arc<Deployer>, reach: Vec<String>) -> Self {
        Self { root: layout.root.clone(), protected: layout.protected(), deployer, reach }
    }

    /// Decides whether the deployer may have a path, and finds what is there. Links are the
    /// operator's own, and are followed as long as they stay in the project.
    pub fn find(&self, path: &str) -> Decision<Option<Source>> {
        require_plain(path)?;
        if !self.reach.iter().any(|reach| reach == "." || Path::new(path).starts_with(reach)) {
            return Err(Error::denied(format!("`{path}` is not among this stage's sources")));
        }
        let real = match self.root.join(path).canonicalize() {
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
        Ok((is_folder || metadata.is_file()).then_some(Source { real, is_folder }))
    }

    fn is_protected(&self, real: &Path, metadata: &std::fs::Metadata) -> bool {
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
        let below_root = source.real.strip_prefix(&self.root).unwrap_or(&source.real);
        below_root.iter().any(|name| self.deployer.manifest.state.matches(name))
    }

    /// A folder's entries, but for those that are never a source.
    pub fn entries(&self, path: &str, folder: &Source) -> Decision<BTreeMap<String, Source>> {
        let mut entries = BTreeMap::new();
        for entry in fs_err::read_dir(&folder.real).map_err(Error::failed)? {
            let name = entry.map_err(Error::failed)?.file_name();
            let name = name.to_str().filter(|name| is_plain(name)).ok_or_else(|| {
                Error::Invalid(Problem::new(format!(
                    "`{path}` holds a file whose name, {name:?}, is not plain UTF-8"
                )))
            })?;
            if NEVER_MIRRORED.contains(&name) || self.deployer.manifest.ignore.matches(name) {
                continue;
            }
            match self.find(&child(path, name)) {
                Ok(Some(source)) if !self.is_state(&source) => {
                    _ = entries.insert(name.to_owned(), source)
                }
                Ok(_) | Err(Error::Denied(_)) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(entries)
    }

    /// Every file and folder at or below these paths.
    pub fn expand(&self, paths: &[String]) -> Decision<BTreeMap<String, Source>> {
        let mut all = BTreeMap::new();
        for path in paths {
            let missing = || {
                Error::Invalid(
                    Problem::new(format!("`{path}` does not exist")).at_input("/stage/source"),
                )
            };
            let source = self.find(path)?.ok_or_else(missing)?;
            if !self.is_state(&source) {
                self.collect(path, source, &mut Vec::new(), &mut all)?;
            }
        }
        Ok(all)
    }

    fn collect(
        &self,
        path: &str,
        source: Source,
        above: &mut Vec<PathBuf>,
        all: &mut BTreeMap<String, Source>,
    ) -> Decision<()> {
        if all.contains_key(path) {
            return Ok(());
        }
        if above.contains(&source.real) {
            let problem = Problem::new(format!("`{path}` is a link to a folder that holds it"));
            return Err(Error::Invalid(problem.hint("remove the link")));
        }
        if source.is_folder {
            above.push(source.real.clone());
            for (name, entry) in self.entries(path, &source)? {
                self.collect(&child(path, &name), entry, above, all)?;
            }
            above.pop();
        }
        all.insert(path.to_owned(), source);
        Ok(())
    }
}
