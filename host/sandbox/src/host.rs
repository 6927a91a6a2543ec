//! What all the stages of a run share, and where their files are.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use cofferdam_exec::{Masker, Network, Runner};
use cofferdam_model::{Ambient, Project};

use crate::grant::{Installations, Logins};
use crate::programs::Programs;
use crate::sources::{PrivateFiles, StateFiles};
use crate::{Key, Limits};

const OWN_FOLDER: &str = ".cofferdam";

pub struct Host {
    pub layout: Layout,
    pub ambient: Ambient,
    pub masker: Arc<Masker>,
    pub runner: Arc<Runner>,
    pub key: Key,
    pub limits: Option<Arc<Limits>>,
    pub(crate) installations: Installations,
    pub(crate) state_files: StateFiles,
    pub(crate) private_files: PrivateFiles,
    pub(crate) logins: Logins,
    pub(crate) programs: Programs,
}

impl Host {
    pub fn new(
        layout: Layout,
        ambient: Ambient,
        masker: Arc<Masker>,
        runner: Arc<Runner>,
        key: Key,
        limits: Option<Arc<Limits>>,
    ) -> Self {
        Self {
            layout,
            ambient,
            masker,
            runner,
            key,
            limits,
            installations: Installations::default(),
            private_files: PrivateFiles::default(),
            logins: Logins::default(),
            programs: Programs::default(),
            state_files: StateFiles::default(),
        }
    }

    /// All of it, but for the limits. It is for the host's own programs.
    pub fn network(&self) -> Network {
        self.limits.as_ref().map_or(Network::ALL, |limits| limits.network.clone())
    }

    /// Text from a deployer, made fit to show and store.
    pub(crate) fn clean(&self, text: &str) -> String {
        fit(text, |text| self.masker.mask(text))
    }

    /// The same for the record of its requests, in which it cannot have anything hidden.
    pub(crate) fn clean_for_record(&self, text: &str) -> String {
        fit(text, |text| self.masker.mask_unclaimed(text))
    }
}

fn fit(text: &str, mask: impl Fn(&str) -> String) -> String {
    mask(&cofferdam_exec::printable(&mask(text))).chars().take(crate::quotas::TEXT_CHARS).collect()
}

#[derive(Clone, Debug)]
pub struct Layout {
    /// The project's root; canonical.
    pub root: PathBuf,
    /// Compiled deployers. Loading one runs native code, so it is never in the project.
    pub code_cache: Option<PathBuf>,
    /// Holds state, runs and locks. It is the root's own folder, unless the root is an earlier commit.
    pub home: PathBuf,
    /// The files that secret stores read.
    secret_files: Vec<PathBuf>,
}

impl Layout {
    pub fn new(project: &Project, ambient: &Ambient) -> Self {
        let user_cache =
            ambient.path("XDG_CACHE_HOME").or_else(|| Some(ambient.path("HOME")?.join(".cache")));
        let code_cache = user_cache
            .map(|folder| folder.join("cofferdam"))
            .filter(|it| !it.starts_with(&project.root));
        let home = project.root.join(OWN_FOLDER);
        Self { root: project.root.clone(), home, code_cache, secret_files: project.protected() }
    }

    pub fn own(&self) -> PathBuf {
        self.root.join(OWN_FOLDER)
    }

    pub fn stage_folder(&self, deployment: &str, stage: &str) -> PathBuf {
        self.own().join("build").join(deployment).join(stage)
    }

    /// Holds a folder for each deployment.
    pub fn states(&self) -> PathBuf {
        self.home.join("state")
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
        self.home.join("runs")
    }

    /// It outlasts the stage's folder, and is that stage's alone.
    pub fn cache(&self, deployment: &str, stage: &str) -> PathBuf {
        self.own().join("cache").join(deployment).join(stage)
    }

    /// The repository that the project lies in, or else the project.
    pub fn checkout(&self) -> &Path {
        self.root.ancestors().find(|it| it.join(".git").exists()).unwrap_or(&self.root)
    }

    /// Where git keeps the checkout's own files: its `.git`, and for a worktree or a submodule the
    /// folders that this points to. The first folder among them is this checkout's alone.
    pub fn git_folders(&self) -> Vec<PathBuf> {
        let named_in = |file: PathBuf, label: &str| {
            let text = std::fs::read_to_string(&file).ok()?;
            let folder = file.with_file_name("").join(text.strip_prefix(label)?.trim_end());
            folder.canonicalize().ok().filter(|it| it.join("HEAD").is_file())
        };
        let entry = self.checkout().join(".git");
        let own = named_in(entry.clone(), "gitdir: ");
        let common = own.as_ref().and_then(|own| named_in(own.join("commondir"), ""));
        [entry].into_iter().chain(own).chain(common).collect()
    }

    /// What no mirror, link or broad grant reaches.
    pub fn protected(&self) -> Vec<PathBuf> {
        let paths = [self.root.join(".env"), self.own(), self.home.clone()]
            .into_iter()
            .chain(self.code_cache.clone())
            .chain(self.secret_files.clone());
        // Any of them may be a link, whose target needs the same care.
        let mut paths: Vec<_> =
            paths.flat_map(|path| [path.canonicalize().ok(), Some(path)]).flatten().collect();
        paths.sort();
        paths.dedup();
        paths
    }
}
