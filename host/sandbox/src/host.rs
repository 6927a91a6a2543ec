//! What all the stages of a run share, and where their files are.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use cofferdam_exec::{Masker, Runner};
use cofferdam_model::{Ambient, Project, Secret, Value};

use crate::Key;
use crate::grant::Installations;
use crate::sources::StateFiles;

pub struct Host {
    pub layout: Layout,
    pub ambient: Ambient,
    pub masker: Arc<Masker>,
    pub runner: Arc<Runner>,
    pub key: Key,
    pub(crate) installations: Installations,
    pub(crate) state_files: StateFiles,
}

impl Host {
    pub fn new(
        layout: Layout,
        ambient: Ambient,
        masker: Arc<Masker>,
        runner: Arc<Runner>,
        key: Key,
    ) -> Self {
        Self {
            layout,
            ambient,
            masker,
            runner,
            key,
            installations: Installations::default(),
            state_files: StateFiles::default(),
        }
    }

    /// A hash that may be stored.
    pub fn digest(&self, value: &Value) -> String {
        blake3::keyed_hash(&self.key.0, Secret::expose_all(value).to_json().as_bytes()).to_string()
    }

    /// Text from a deployer, made fit to show and store.
    pub(crate) fn clean(&self, text: &str) -> String {
        let masked = self.masker.mask(&cofferdam_exec::printable(&self.masker.mask(text)));
        masked.chars().take(crate::limits::TEXT_CHARS).collect()
    }
}

#[derive(Clone, Debug)]
pub struct Layout {
    /// The project's root; canonical.
    pub root: PathBuf,
    /// Compiled deployers. Loading one runs native code, so it is never in the project.
    pub code_cache: Option<PathBuf>,
    /// The files that secret stores read.
    secret_files: Vec<PathBuf>,
}

pub fn code_cache(root: &Path, ambient: &Ambient) -> Option<PathBuf> {
    let user_cache =
        ambient.path("XDG_CACHE_HOME").or_else(|| Some(ambient.path("HOME")?.join(".cache")));
    user_cache.map(|folder| folder.join("cofferdam")).filter(|it| !it.starts_with(root))
}

impl Layout {
    pub fn new(project: &Project, ambient: &Ambient) -> Self {
        let code_cache = code_cache(&project.root, ambient);
        Self { root: project.root.clone(), code_cache, secret_files: project.protected() }
    }

    pub fn own(&self) -> PathBuf {
        self.root.join(".cofferdam")
    }

    pub fn stage_folder(&self, deployment: &str, stage: &str) -> PathBuf {
        self.own().join("build").join(deployment).join(stage)
    }

    /// Holds a folder for each deployment.
    pub fn states(&self) -> PathBuf {
        self.own().join("state")
    }

    /// Holds our record of the stage, and the tool's state.
    pub fn stage_state(&self, deployment: &str, stage: &str) -> PathBuf {
        self.states().join(deployment).join(stage)
    }

    /// The part that the tool may write.
    pub fn tool_state(&self, deployment: &str, stage: &str) -> PathBuf {
        self.stage_state(deployment, stage).join("tool")
    }

    /// Holds the files that the stage's tools wrote in its folder.
    pub fn kept(&self, deployment: &str, stage: &str) -> PathBuf {
        self.stage_state(deployment, stage).join("written")
    }

    pub fn runs(&self) -> PathBuf {
        self.own().join("runs")
    }

    pub fn shared_cache(&self, deployer: &str) -> PathBuf {
        self.own().join("cache").join(deployer)
    }

    /// What no mirror, link or broad grant reaches.
    pub fn protected(&self) -> Vec<PathBuf> {
        let paths = [self.root.join(".env"), self.own()]
            .into_iter()
            .chain(self.code_cache.clone())
            .chain(self.secret_files.clone());
        // Any of them may be a link, whose target needs the same care.
        let mut paths: Vec<_> =
            paths.flat_map(|path| [path.canonicalize().ok(), Some(path)]).flatten().collect();
        paths.dedup();
        paths
    }
}
