//! The deployers that stages can name, each compiled once and only if it is used.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use cofferdam_model::{Diagnostic, Project, Settings, Stage};
use cofferdam_sandbox::{Deployer, Host, Runtime, Trust};
use parking_lot::Mutex;

use super::lock_file::LockFile;
use crate::failure::unknown;
use crate::{Failure, Outcome};

/// A component embedded in the binary, and the name that stages call it by.
pub type BuiltIn = (&'static str, &'static [u8]);

pub struct Deployers {
    pub(super) root: PathBuf,
    pub(super) settings: Settings,
    pub(super) host: Arc<Host>,
    pub(crate) built_in: &'static [BuiltIn],
    runtime: Mutex<Option<Runtime>>,
    loaded: Mutex<HashMap<String, Arc<Deployer>>>,
}

impl Deployers {
    pub(crate) fn new(
        project: &Project,
        host: impl Into<Arc<Host>>,
        built_in: &'static [BuiltIn],
    ) -> Self {
        Self {
            root: project.root.clone(),
            settings: project.settings.clone(),
            host: host.into(),
            built_in,
            runtime: Mutex::default(),
            loaded: Mutex::default(),
        }
    }

    pub(crate) fn for_project(&self, project: &Project) -> Self {
        Self::new(project, self.host.clone(), self.built_in)
    }

    /// Each stage's deployer, with the stage's settings checked against it.
    pub(crate) fn of_each(&self, stages: &[Stage]) -> Result<Vec<Arc<Deployer>>, Failure> {
        let mut deployers = Vec::new();
        let mut failure = Failure { outcome: Outcome::Done, diagnostics: Vec::new() };
        for stage in stages {
            match self.of(stage).and_then(|it| Ok(it.check_settings(stage).map(|()| it)?)) {
                Ok(deployer) => deployers.push(deployer),
                Err(Failure { outcome, mut diagnostics }) => {
                    // Stages that share a provisioner share its errors.
                    diagnostics.retain(|it| !failure.diagnostics.contains(it));
                    failure.diagnostics.extend(diagnostics);
                    failure.outcome = failure.outcome.max(outcome);
                }
            }
        }
        if failure.diagnostics.is_empty() { Ok(deployers) } else { Err(failure) }
    }

    pub(crate) fn of(&self, stage: &Stage) -> Result<Arc<Deployer>, Failure> {
        let (name, place) = (&stage.deployer, &stage.deployer_place);
        if let Some(deployer) = self.loaded.lock().get(name) {
            return Ok(deployer.clone());
        }
        let refused = |error: Diagnostic| Failure::new(Outcome::Refused, error.at(place));
        let limits = self.host.limits.as_ref();
        let loaded = match self.built_in(name) {
            Some(_) if let Some(limits) = limits.filter(|it| !it.lists("deployers", name)) => {
                return Err(refused(limits.refusal(
                    &format!("the deployer `{name}`"),
                    "deployers",
                    name,
                )));
            }
            Some(bytes) => self.compile(bytes, Trust::BuiltIn),
            None => {
                let pins = LockFile::read(&self.root).map_err(Failure::invalid)?.deployers;
                if !pins.contains_key(name) && self.settings.deployer(name).is_none() {
                    let known = self
                        .built_in
                        .iter()
                        .map(|(known, _)| *known)
                        .chain(pins.keys().map(String::as_str));
                    let error = unknown("deployer", name, &known.collect::<Vec<_>>());
                    return Err(Failure::invalid(error.at(place)));
                }
                self.compile(
                    &self.approved_bytes(name, pins.get(name)).map_err(refused)?,
                    Trust::ThirdParty,
                )
            }
        };
        let deployer = Arc::new(loaded.map_err(|error| {
            Failure::invalid(
                Diagnostic::error(format!("cannot load the deployer `{name}`: {error:#}"))
                    .at(place),
            )
        })?);
        self.loaded.lock().insert(name.clone(), deployer.clone());
        Ok(deployer)
    }

    pub(super) fn built_in(&self, name: &str) -> Option<&'static [u8]> {
        self.built_in.iter().find(|(known, _)| *known == name).map(|(_, bytes)| *bytes)
    }

    pub(super) fn compile(&self, bytes: &[u8], trust: Trust) -> anyhow::Result<Deployer> {
        let mut slot = self.runtime.lock();
        let runtime =
            slot.take().map_or_else(|| Runtime::new(self.host.layout.code_cache.clone()), Ok)?;
        slot.insert(runtime).load(bytes, trust)
    }
}
