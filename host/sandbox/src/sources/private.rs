//! The files in a project that hold secrets by their nature, as `grants/withheld.yaml` names them.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use parking_lot::Mutex;
use serde::Deserialize;

use crate::Layout;
use crate::manifest::Patterns;

#[derive(Deserialize)]
struct Names {
    names: Patterns,
    env_files: Patterns,
    templates: Patterns,
    projects: Vec<String>,
}

static NAMES: LazyLock<Names> = LazyLock::new(|| {
    serde_saphyr::from_str(include_str!("../../../../grants/withheld.yaml"))
        .expect("the names are valid")
});

#[derive(Clone, Copy, PartialEq)]
pub enum Private {
    EnvFile,
    Project,
    Other,
}

impl Private {
    /// By its own name and contents, whatever folder it is in.
    pub fn of(path: &Path, is_folder: bool) -> Option<Self> {
        let name: &OsStr = path.file_name()?;
        if NAMES.names.matches(name) {
            Some(Self::Other)
        } else if is_folder {
            NAMES.projects.iter().any(|marker| path.join(marker).exists()).then_some(Self::Project)
        } else {
            (NAMES.env_files.matches(name) && !NAMES.templates.matches(name))
                .then_some(Self::EnvFile)
        }
    }
}

type Found = Arc<[(PathBuf, Private)]>;

/// They are looked for once in a run.
#[derive(Default)]
pub struct PrivateFiles(Mutex<Option<Found>>);

impl PrivateFiles {
    pub fn of(&self, layout: &Layout) -> io::Result<Found> {
        let mut known = self.0.lock();
        if let Some(found) = &*known {
            return Ok(found.clone());
        }
        let (mut found, own) = (Vec::new(), layout.own());
        let mut entries = walkdir::WalkDir::new(&layout.root).min_depth(1).into_iter();
        while let Some(entry) = entries.next() {
            // No tool could read a folder that we cannot.
            let Ok(entry) = entry else { continue };
            let is_folder = entry.file_type().is_dir();
            let Some(private) = Private::of(entry.path(), is_folder) else { continue };
            // A stage may be granted another project, and still not its secrets.
            if is_folder && private != Private::Project {
                entries.skip_current_dir();
            }
            found.extend((entry.path() != own).then(|| (entry.into_path(), private)));
        }
        Ok(known.insert(found.into()).clone())
    }
}

/// Which of them one stage may have all the same.
#[derive(Clone, Default)]
pub struct Exceptions {
    pub root: PathBuf,
    /// What the operator grants.
    pub granted: Vec<PathBuf>,
    pub own_sources: Vec<PathBuf>,
    pub env_files: bool,
}

impl Exceptions {
    /// A grant of the whole project names none of them.
    pub fn cover(&self, path: &Path, private: Private) -> bool {
        let mut named = self.granted.iter().filter(|granted| !self.root.starts_with(granted));
        let mut sources = self.own_sources.iter();
        named.any(|granted| path.starts_with(granted))
            || match private {
                Private::EnvFile => self.env_files && sources.any(|it| path.starts_with(it)),
                Private::Project => sources.any(|it| it.starts_with(path) && *it != self.root),
                Private::Other => false,
            }
    }

    /// What keeps the deployer itself from a real path, if anything does. One that reads env files
    /// reads those that its sources name, wherever they are.
    pub fn withholding(&self, real: &Path, is_folder: bool) -> Option<PathBuf> {
        let within =
            real.ancestors().take_while(|it| *it != self.root && it.starts_with(&self.root));
        let is_withheld = |path: &&Path| match Private::of(path, is_folder || *path != real) {
            Some(Private::EnvFile) if self.env_files => false,
            private => {
                private.is_some_and(|it| !self.cover(path, it) && !self.cover(real, Private::Other))
            }
        };
        within.filter(is_withheld).last().map(Path::to_owned)
    }
}
