//! Looks a deployment over without running a tool or reading a secret.

use std::collections::BTreeMap;
use std::sync::Arc;

use cofferdam_model::{Beyond, Deployment, Diagnostic, Stage};
use cofferdam_sandbox::{Binding, Instance, Lacking, StateHome, StepError, Tool};
use serde::Serialize;
use serde_json::Value as Json;

use crate::run_log::StageLog;
use crate::{Engine, Failure};

#[derive(Serialize)]
pub struct Examined {
    pub name: String,
    /// Its key under `access`.
    pub access_key: String,
    pub tools: Vec<Tool>,
    pub lacking: Lacking,
    /// Why its deployer cannot use its sources, if it cannot.
    pub error: Option<Diagnostic>,
    /// Whether its source holds local state, which the tool left when it was run by hand.
    #[serde(skip)]
    pub has_unmanaged_state: bool,
}

impl Engine {
    /// Each stage, and each hook.
    pub fn examine(&self, deployment: &Arc<Deployment>) -> Result<Vec<Examined>, Failure> {
        self.admit(deployment)?;
        let connections = self.audit_logs()?.last_connections(&deployment.name)?;
        let examine = |stage: &Stage| {
            let mut stage = stage.clone();
            if stage.secrets.beyond == Beyond::ThoseItsSourcesName {
                stage.secrets.beyond = Beyond::All;
            }
            let mut instance = self.dry_instance(deployment, &stage)?;
            let (state, error) =
                match instance.check_granted().and_then(|()| instance.validate_workspace()) {
                    Ok(footprint) => (footprint.state, None),
                    Err(StepError::Waiting(_)) => (None, None),
                    Err(error) => (None, Some(diagnostic(error))),
                };
            let local = state.filter(|state| matches!(state.home, StateHome::Local(_)));
            let seen = connections.iter().filter(|(name, _)| *name == stage.name);
            Ok(Examined {
                name: stage.name.clone(),
                access_key: stage.access_key().to_owned(),
                tools: instance.installed_tools(),
                lacking: Lacking {
                    network: instance.lacking_hosts(seen.map(|(_, it)| it)),
                    ..instance.lacking()
                },
                error,
                has_unmanaged_state: local
                    .is_some_and(|it| self.project.root.join(it.unmanaged).is_file()),
            })
        };
        deployment.stages_and_hooks().map(examine).collect()
    }

    /// One that knows only what the documents say.
    pub(crate) fn dry_instance(
        &self,
        deployment: &Arc<Deployment>,
        stage: &Stage,
    ) -> Result<Instance, Failure> {
        let instance = Instance::new(self.dry_binding(deployment, stage)?);
        instance.map_err(|error| Failure::invalid(diagnostic(error)))
    }

    pub(crate) fn dry_binding(
        &self,
        deployment: &Arc<Deployment>,
        stage: &Stage,
    ) -> Result<Binding, Failure> {
        Ok(Binding::new(
            self.keyless_host(),
            self.deployers.of(stage)?,
            deployment.clone(),
            stage.clone(),
            self.project.settings.for_stage(&deployment.name, stage),
            StageLog::new(self, &stage.name, None),
        ))
    }
}

pub(crate) fn diagnostic(error: StepError) -> Diagnostic {
    match error {
        StepError::Invalid(diagnostic)
        | StepError::MissingOutput(diagnostic)
        | StepError::Refused(diagnostic)
        | StepError::Failed(diagnostic)
        | StepError::ToolFailed { diagnostic, .. } => diagnostic,
        StepError::Waiting(awaited) => {
            Diagnostic::error(format!("it waits for `{}`", awaited.join("`, `")))
        }
        StepError::Cancelled => Diagnostic::error("interrupted"),
    }
}

/// All that these stages lack, as YAML for `cofferdam.yaml`. Empty if they lack nothing.
pub fn grants_to_add<'a>(stages: impl IntoIterator<Item = &'a Examined>) -> String {
    let mut by_key = BTreeMap::<_, Lacking>::new();
    for stage in stages.into_iter().filter(|stage| stage.lacking != Lacking::default()) {
        let all = by_key.entry(&stage.access_key).or_default();
        all.presets.extend(&stage.lacking.presets);
        all.env.extend(stage.lacking.env.iter().cloned());
        all.network.extend(stage.lacking.network.iter().cloned());
        all.read.extend(stage.lacking.read.iter().cloned());
    }
    let mut text = String::new();
    for (key, Lacking { presets, env, read, network }) in by_key {
        text += &format!("  {}:\n", scalar(key));
        let lists: [(_, Vec<_>); 4] = [
            ("presets", presets.into_iter().map(scalar).collect()),
            ("env", env.iter().map(|name| scalar(name)).collect()),
            ("network", network.iter().map(|host| scalar(host)).collect()),
            ("read", read.iter().map(|path| scalar(&path.to_string_lossy())).collect()),
        ];
        for (kind, items) in lists.iter().filter(|(_, items)| !items.is_empty()) {
            text += &format!("    {kind}: [{}]\n", items.join(", "));
        }
    }
    if text.is_empty() { text } else { format!("access:\n{text}") }
}

/// Text as YAML, in quotes unless it is one word that reads as text.
pub(crate) fn scalar(text: &str) -> String {
    let is_word = text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '/')
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "_-./".contains(c))
        && !["true", "false", "null"].contains(&text.to_lowercase().as_str());
    if is_word { text.to_owned() } else { Json::from(text).to_string() }
}
