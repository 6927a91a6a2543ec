//! The parts of a stage that the documents and `cofferdam.yaml` spell, with tokens as they were written.

use cofferdam_model::{Declared, Deployment, Probe, Secret, Stage, StageSettings, Store};
use indexmap::IndexMap;
use serde_json::{Value as Json, json};

use super::{Fact, Facts, Part, Purpose, Whole};

pub struct Written<'a> {
    pub deployment: &'a Deployment,
    pub stage: &'a Stage,
    pub settings: &'a StageSettings,
}

impl Written<'_> {
    fn grant(&self) -> Json {
        let StageSettings { tools, access, set_env, .. } = self.settings;
        let tools: Vec<_> = tools.iter().map(|(tool, (program, _))| (tool, program)).collect();
        let presets: Vec<_> = access.presets.iter().map(|(name, _)| name).collect();
        json!([
            presets,
            access.env,
            access.read,
            access.write,
            access.network.as_ref().map(|it| it.as_written()),
            access.secrets,
            set_env,
            tools
        ])
    }

    fn stage(&self) -> Json {
        let Self { deployment, stage, .. } = self;
        let after: Vec<_> = stage.after.iter().map(|it| &deployment.stages[*it].name).collect();
        let checks = stage.health_checks.iter().map(|check| match check.probe {
            Probe::Http { expect_status } => json!([check.target.as_written(), expect_status]),
            Probe::Tcp => json!([check.target.as_written()]),
        });
        let hooks = stage.hooks.values().map(|hook| hook.description.as_written());
        json!([
            stage.deployer,
            stage.description.as_written(),
            after,
            stage.secrets.named,
            stage.secrets.beyond,
            Vec::from_iter(checks),
            Vec::from_iter(hooks),
            stage.steps,
            stage.continues_on_failure,
        ])
    }
}

fn declared(all: &IndexMap<String, Declared>) -> Json {
    let entry = |it: &Declared| match &it.store {
        Store::Constant(node) => json!(node.as_written()),
        Store::ConstantSecret(secret) => json!(Secret::expose(secret)),
        other => json!([other.name(), other.reference(), it.default]),
    };
    all.iter().map(|(name, it)| (name.clone(), entry(it))).collect()
}

impl Facts for Written<'_> {
    fn standing(&self, _: Purpose) -> Vec<Part> {
        Whole::WRITTEN.map(Part::Whole).into()
    }

    fn used(&self) -> Vec<Part> {
        Vec::new()
    }

    fn fact(&self, part: &Part, _: Purpose) -> Fact {
        let Self { deployment, stage, .. } = self;
        let json = match part {
            Part::Whole(Whole::Grant) => self.grant(),
            Part::Whole(Whole::Stage) => self.stage(),
            Part::Whole(Whole::Settings) => json!(stage.settings.as_written()),
            Part::Whole(Whole::Documents) => {
                let hooks = deployment.hooks.values().map(|hook| hook.description.as_written());
                json!([stage.platform.as_written(), Vec::from_iter(hooks)])
            }
            Part::Whole(Whole::Properties) => {
                json!([deployment.properties.as_written(), deployment.custom.as_written()])
            }
            Part::Whole(Whole::Variables) => declared(&deployment.variables),
            Part::Whole(Whole::Features) => declared(&deployment.features),
            Part::Whole(Whole::Secrets) => declared(&deployment.secrets),
            _ => return Fact::Unknown,
        };
        Fact::Known(json.to_string())
    }
}
