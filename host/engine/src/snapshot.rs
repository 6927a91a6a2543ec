//! The project as it was at a git reference, in a temporary folder.

use std::path::PathBuf;

use cofferdam_model::{Deployment, Diagnostic, Project};
use tempfile::TempDir;

use crate::{Engine, Failure, Outcome};

pub struct Snapshot {
    pub root: PathBuf,
    _folder: TempDir,
}

/// Whether loading a project may read it.
pub fn is_document(path: &str) -> bool {
    [".yaml", ".yml", ".json"].iter().any(|ending| path.ends_with(ending))
}

pub fn unreadable_at(reference: &str, error: &anyhow::Error) -> Failure {
    let error = Diagnostic::error(format!("cannot read the project at `{reference}`: {error:#}"));
    Failure::new(Outcome::Usage, error.hint("a shallow clone must fetch that commit first"))
}

impl Engine {
    pub(crate) fn snapshot(
        &self,
        reference: &str,
        is_wanted: &dyn Fn(&str) -> bool,
    ) -> anyhow::Result<Snapshot> {
        let folder = cofferdam_exec::temp_dir(self.ambient.path("TMPDIR").as_deref())?;
        let root = self.git().export(reference, is_wanted, &folder.path().canonicalize()?)?;
        fs_err::create_dir_all(&root)?;
        // Without a marker, the search for its root would climb out of it.
        let markers = ["cofferdam.yaml", "strata.yaml"].map(|name| root.join(name));
        if markers.iter().all(|it| it.symlink_metadata().is_err()) {
            fs_err::write(&markers[0], "")?;
        }
        Ok(Snapshot { root, _folder: folder })
    }
}

impl Snapshot {
    /// `None` if it had no such deployment, or none that loads.
    pub fn load(&self, engine: &Engine, deployment: &str) -> Option<(Project, Deployment)> {
        let project = engine.project.open_alike(&self.root).ok()?;
        let deployment = project.load(project.select(deployment).first()?).ok()?;
        Some((project, deployment))
    }
}
