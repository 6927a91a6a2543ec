//! The deployers that stages can name, each compiled once and only if it is used.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use cofferdam_model::{Deployment, Diagnostic, Diagnostics, Stage};
use cofferdam_sandbox::{Deployer, Runtime, Trust};

use crate::failure::unknown;

/// A component embedded in the binary, and the name that stages call it by.
pub type BuiltIn = (&'static str, &'static [u8]);

pub struct Catalog {
    built_in: &'static [BuiltIn],
    code_cache: Option<PathBuf>,
    runtime: Option<Runtime>,
    loaded: HashMap<String, Arc<Deployer>>,
}

impl Catalog {
    pub fn new(built_in: &'static [BuiltIn], code_cache: Option<PathBuf>) -> Self {
        Self { built_in, code_cache, runtime: None, loaded: HashMap::new() }
    }

    /// Each stage's deployer, with the stage's settings checked against it.
    pub fn for_stages(
        &mut self,
        deployment: &Deployment,
    ) -> Result<Vec<Arc<Deployer>>, Diagnostics> {
        let mut deployers = Vec::new();
        let mut errors = Vec::new();
        for stage in &deployment.stages {
            let loaded = self.load(stage).map_err(Diagnostics::from);
            match loaded.and_then(|deployer| deployer.check_settings(stage).map(|()| deployer)) {
                Ok(deployer) => deployers.push(deployer),
                // Stages that share a provisioner share its errors.
                Err(Diagnostics(found)) => errors.extend(
                    found.into_iter().filter(|it| !errors.contains(it)).collect::<Vec<_>>(),
                ),
            }
        }
        if errors.is_empty() { Ok(deployers) } else { Err(Diagnostics(errors)) }
    }

    fn load(&mut self, stage: &Stage) -> Result<Arc<Deployer>, Diagnostic> {
        let name = &stage.deployer;
        if let Some(deployer) = self.loaded.get(name) {
            return Ok(deployer.clone());
        }
        let Some((_, bytes)) = self.built_in.iter().find(|(known, _)| known == name) else {
            let known: Vec<_> = self.built_in.iter().map(|(known, _)| *known).collect();
            return Err(unknown("deployer", name, &known).at(&stage.deployer_place));
        };
        let deployer = self
            .runtime()
            .and_then(|runtime| runtime.load(bytes, Trust::BuiltIn))
            .map_err(|error| {
                Diagnostic::error(format!("cannot load the deployer `{name}`: {error:#}"))
                    .at(&stage.deployer_place)
            })?;
        Ok(self.loaded.entry(name.clone()).or_insert(Arc::new(deployer)).clone())
    }

    fn runtime(&mut self) -> anyhow::Result<&Runtime> {
        let runtime =
            self.runtime.take().map_or_else(|| Runtime::new(self.code_cache.clone()), Ok)?;
        Ok(self.runtime.insert(runtime))
    }
}
