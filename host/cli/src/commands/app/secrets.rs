//! Lets the `secrets` commands cover applications as well as deployments.

use std::sync::Arc;

use cofferdam_app::{Applications, Purpose};
use cofferdam_engine::{Engine, Failure};
use cofferdam_model::Deployment;

/// The deployment or application that is named, or else all of both.
pub fn load_each(engine: &Engine, name: Option<&str>) -> Result<Vec<Arc<Deployment>>, Failure> {
    let project = &engine.project;
    let names_deployment = name.is_some_and(|name| !project.select(name).is_empty());
    if names_deployment || !Applications::exist_in(&project.root) {
        return engine.load_each(name);
    }
    let lowered = Applications::read(&project.root)?.lower(project, name, Purpose::Secrets)?;
    let mut all: Vec<_> = lowered.deployments.into_iter().map(Arc::new).collect();
    if name.is_none() && !project.deployments().is_empty() {
        all.extend(engine.load_each(None)?);
    }
    Ok(all)
}

/// A value can be set while `app.yaml` is still being written.
pub fn dotenv_name(engine: &Engine, word: &str) -> Result<String, Failure> {
    let whole = super::including_applications(engine).ok().flatten();
    whole.as_ref().unwrap_or(engine).dotenv_name(word)
}
