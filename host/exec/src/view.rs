//! The project as a job finds it, and what the job was seen to do with it.
//!
//! A stage's folder has a link, called a stand-in, for each of the project's entries that was not
//! copied. A call that could tell the difference is held until the real thing has taken its place.

use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

/// A file of this many bytes stays a stand-in wherever a link will do.
pub const LARGE_FILE: u64 = 16 << 20;

/// In a [`Layer`], a link to this marks a path that the stage has removed.
pub const REMOVED: &str = ".cofferdam-removed";

/// A relative path here starts at the project's root, and equally at the stage's folder.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct View {
    pub root: PathBuf,
    /// Where the host keeps its own files, the stage's folder among them.
    pub own: PathBuf,
    pub folder: PathBuf,
    /// What the folder shows of the project. The empty path is all of it.
    pub shown: Vec<PathBuf>,
    /// What earlier stages wrote, the latest first. It lies over the project.
    pub layers: Vec<Layer>,
    /// Stand-ins at or below these stay links, so that they lead to the project itself.
    pub linked: Vec<PathBuf>,
    /// The tool itself treats a link to a file as that file. What it starts may not.
    pub tool_follows_links: bool,
    /// Where each [`Filled`] is noted, as a line of JSON.
    pub journal: PathBuf,
    /// The tool may look for these, by their full paths, and carry on without them.
    pub optional: Vec<PathBuf>,
    /// Nothing below these is a mere setting, which a tool could do without.
    pub needed: Vec<PathBuf>,
    /// The real folders on `PATH`. Tools list them in search of plugins, and do without.
    pub program_folders: Vec<PathBuf>,
    /// Real paths outside the project whose use is noted too.
    pub watched: Vec<PathBuf>,
    /// Programs that hide their memory, and so their calls, but are known to read no source.
    pub read_no_source: Vec<String>,
    /// The stage's own home, and the operator's.
    pub homes: Option<(PathBuf, PathBuf)>,
    /// The names in a home under which tools look for their own things, as they do under hidden ones.
    pub tools_own: Vec<String>,
    /// Each other stage's source, and the folder that has the state which would by hand lie in it.
    pub states: Vec<(PathBuf, PathBuf)>,
    /// Files that are not as they were reviewed.
    pub unreviewed: BTreeSet<PathBuf>,
    /// A folder, and globs for the files in it that must not outlast a host that is killed.
    pub scratch: (PathBuf, Vec<String>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Layer {
    pub stage: String,
    pub folder: PathBuf,
    /// If not, a tool that reads one of its paths is stopped, as it would get an outdated file.
    pub is_shown: bool,
}

/// How a path was used. Each covers those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Use {
    /// Only whether it is there, and of which kind.
    Probed,
    Listed,
    Read,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Observation {
    /// A path is absolute if it lies outside the project.
    pub used: BTreeSet<(String, Use)>,
    /// What it wrote in the project itself, or in a watched path.
    pub written: BTreeSet<String>,
    /// What it removed or moved in the stage's folder.
    pub removed: BTreeSet<String>,
    /// The folder's top entries that it wrote in by a relative path, as it would in the project.
    pub reached_relatively: BTreeSet<String>,
    /// The names that it looked for in the folders on `PATH`.
    pub programs: BTreeSet<String>,
    /// It used more than `used` can hold or spell, or hid its calls.
    pub is_partial: bool,
    /// Why it was interrupted.
    pub objection: Option<Objection>,
}

/// A request that would have left the tool with something other than it gets by hand.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Objection {
    /// It exists, and the tool may not read it.
    Withheld(PathBuf),
    /// The tool climbed out of the stage's folder in search of this.
    Outside(PathBuf),
    Outdated {
        path: PathBuf,
        stage: String,
    },
    Unreviewed(PathBuf),
    /// Another stage's state, which the host keeps elsewhere.
    State(PathBuf),
}

/// A stand-in that the real thing has replaced.
#[derive(Serialize, Deserialize)]
pub struct Filled {
    pub path: PathBuf,
    /// None for a folder or a link.
    pub stamp: Option<Stamp>,
}

/// Tells a copy, which has its original's time and mode, from what a tool has since written there.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stamp(pub i64, pub i64, #[serde(default)] pub u32);

impl Stamp {
    pub fn of(file: &impl MetadataExt) -> Self {
        Self(file.mtime(), file.mtime_nsec(), file.mode())
    }
}

impl View {
    /// The folders that a stand-in may lead to.
    pub fn origins(&self) -> impl Iterator<Item = &Path> {
        let layers = self.layers.iter().filter(|layer| layer.is_shown);
        layers.map(|layer| &*layer.folder).chain([&*self.root])
    }

    pub fn is_watched(&self, real: &Path) -> bool {
        !real.starts_with(&self.own) && self.watched.iter().any(|it| real.starts_with(it))
    }

    /// Whether a link at this relative path, with this target, is a stand-in.
    pub fn is_stand_in(&self, path: &Path, target: &Path) -> bool {
        self.origins().any(|origin| target.strip_prefix(origin) == Ok(path))
    }
}
