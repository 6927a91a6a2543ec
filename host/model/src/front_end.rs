//! Deployments that are described in another format, from which a front end builds them.

use std::path::Path;

use cofferdam_value::Plain;

use crate::{Deployment, Diagnostic, Diagnostics, Listing, Settings};

pub trait FrontEnd: Send + Sync {
    /// The file that it reads, from the project's root.
    fn file(&self) -> &'static str;

    /// Called as a project opens, so it writes nothing. A project without the file gives none.
    fn lower(&self, root: &Path) -> Result<Vec<Box<dyn Generated>>, Diagnostics>;
}

/// One deployment that has no documents.
pub trait Generated: Send + Sync {
    /// Its place is in the front end's file.
    fn listing(&self) -> Listing;

    /// A second name, which selects it unless another deployment is called so.
    fn alias(&self) -> Option<&str>;

    fn deployment(&self) -> Deployment;

    /// Entries of `access` in `cofferdam.yaml`, which lie under the operator's own.
    fn grants(&self) -> Vec<(String, Plain)>;

    /// The errors that keep it from loading.
    fn problems(&self, settings: &Settings) -> Diagnostics;

    /// What a run needs and a fresh clone may rightly lack. `validate` only warns of these.
    fn lacks(&self) -> Vec<Diagnostic>;

    /// Called before a run that starts tools, unless it tears down. An error stops the run.
    fn before_run(&self, run: &RunContext) -> Result<(), Diagnostics>;

    /// Called when such a run has ended. An error is shown as a warning.
    fn after_run(&self, run: &RunContext, deploy: Option<&DeployResult>)
    -> Result<(), Diagnostics>;
}

pub struct RunContext<'a> {
    /// The deployment's own, which lasts between runs.
    pub state_folder: &'a Path,
    /// The stages that earlier runs from this folder deployed, wholly or in part.
    pub live_stages: Vec<&'a str>,
    pub applies: bool,
}

/// A deploy in which every stage was carried out, or one failed.
pub struct DeployResult {
    pub has_failed: bool,
    pub run: Option<String>,
    /// Those of all stages, masked.
    pub outputs: Plain,
}
