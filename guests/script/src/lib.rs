//! The deployer for bash, Python and PowerShell scripts.

mod environment;
mod script;

use cofferdam_sdk::{
    Command, Deployer, Effect, Error, Footprint, IndexMap, Output, Plan, Result, Value, deployer,
    files, find_tool, inputs, path, pointer,
};

use cofferdam_shapes::single;
use environment::Environment;
use script::Script;

deployer!(Scripts, "../manifest.yaml");

#[derive(Default)]
pub struct Scripts {
    /// The deployment's lifecycle, by phase.
    phases: IndexMap<String, Vec<Script>>,
    /// The provisioner's own script, which runs in its mirrored source.
    own: Option<Script>,
    /// The phase, if this stage stands for one of the deployment's hooks.
    hook: Option<String>,
    environment: Environment,
}

impl Scripts {
    fn all(&self) -> impl Iterator<Item = &Script> {
        self.phases.values().flatten().chain(&self.own)
    }

    fn phase(&self, phase: &str) -> &[Script] {
        self.phases.get(phase).map_or(&[], Vec::as_slice)
    }

    fn command(script: &Script, variant: &str, phase: &str) -> Command {
        Command::new(format!("{}{variant}", script.tool))
            .fill("script", &script.path)
            .fill("stage", "/stage/name")
            .fill("phase", phase)
    }

    fn run_phase(&self, phase: &str) -> Result<Effect> {
        for script in self.phase(phase) {
            let name = self.hook.as_deref().unwrap_or(phase);
            self.environment.run(Self::command(script, "", name), script)?;
        }
        Ok(if self.phase(phase).is_empty() { Effect::Skipped } else { Effect::Changed })
    }
}

impl Deployer for Scripts {
    fn validate_workspace(&mut self) -> Result<Footprint> {
        for phase in inputs::keys("/stage/lifecycle")? {
            let entries = inputs::children(&pointer::child("/stage/lifecycle", &phase))?;
            let scripts = entries.iter().map(|entry| Script::read(entry)).collect::<Result<_>>()?;
            self.phases.insert(phase, scripts);
        }
        self.hook = inputs::parse("/stage/hook")?;

        let mut mirror = Vec::new();
        if !inputs::keys("/stage/script")?.is_empty() {
            let own = Script::read("/stage/script/file")?;
            mirror.extend(inputs::parse::<Option<String>>("/stage/source")?);
            mirror.push(own.path.clone());
            self.own = Some(own);
        }
        if self.all().next().is_none() {
            return Err(Error::invalid("this stage has no script to run").hint(
                "give the deployment a `lifecycle` with `deploy_apply: {scripts: [FILE]}`, \
                 or the provisioner a `script: {file: FILE}`",
            ));
        }
        Ok(Footprint { mirror, ..Footprint::default() })
    }

    fn validate_environment(&mut self) -> Result {
        self.all().try_for_each(|script| find_tool(script.tool))?;
        Environment::check_declared(&self.all().collect::<Vec<_>>())
    }

    fn build(&mut self) -> Result {
        if inputs::parse::<String>("/run/command")? != "build" {
            self.environment = Environment::gather(&self.all().collect::<Vec<_>>())?;
        }

        let json = without_secrets(single::values()?).masked().to_json_pretty();
        files::write("strata.auto.json", &json)?;
        match inputs::parse::<Option<String>>("/stage/source")? {
            Some(source) if self.own.is_some() && source != "." => {
                files::write(&path::join(&source, "strata.auto.json"), &json)
            }
            _ => Ok(()),
        }
    }

    fn setup(&mut self) -> Result {
        self.run_phase("deploy_setup").map(drop)
    }

    fn check(&mut self) -> Result {
        self.run_phase("deploy_check").map(drop)
    }

    fn plan(&mut self) -> Result<Plan> {
        self.run_phase("deploy_plan")?;
        // With no outputs, nothing downstream has to wait for this stage's.
        let changing_outputs = self.phase("deploy_output").is_empty().then(Vec::new);
        Ok(Plan { changing_outputs, ..Plan::cannot_tell() })
    }

    fn apply(&mut self) -> Result<Effect> {
        let effect = self.run_phase("deploy_apply")?;
        let Some(own) = &self.own else { return Ok(effect) };
        let command = Self::command(own, "-in-source", "deploy_apply")
            .fill_each("argument", inputs::children("/stage/script/args")?);
        self.environment.run(command, own)?;
        Ok(Effect::Changed)
    }

    fn output(&mut self) -> Result<Vec<Output>> {
        let mut outputs = IndexMap::new();
        for script in self.phase("deploy_output") {
            match self.environment.run(Self::command(script, "-output", "deploy_output"), script)? {
                Value::Null => {}
                Value::Map(members) => outputs.extend(members),
                _ => {
                    let message =
                        format!("`{}` wrote something other than a JSON object", script.path);
                    return Err(
                        Error::failed(message).hint(r#"write `{"NAME": VALUE}` to `$OUTPUT_PATH`"#)
                    );
                }
            }
        }
        Ok(outputs.into_iter().map(|(name, member)| output(name, member)).collect())
    }

    fn plan_destroy(&mut self) -> Result<Plan> {
        self.run_phase("deploy_plan_destroy")?;
        Ok(Plan::cannot_tell())
    }

    fn destroy(&mut self) -> Result<Effect> {
        self.run_phase("deploy_destroy")
    }
}

/// A member is a plain value, or `{"value": ..., "sensitive": ...}`.
fn output(name: String, member: Value) -> Output {
    match (member.get("value"), member.get("sensitive"), member.members().count()) {
        (Some(value), Some(sensitive), 2) => {
            Output { name, value: value.clone(), sensitive: *sensitive != Value::Bool(false) }
        }
        _ => Output::plain(name, member),
    }
}

fn without_secrets(value: Value) -> Value {
    match value {
        Value::Secret(_) => Value::Null,
        Value::List(items) => items.into_iter().map(without_secrets).collect(),
        Value::Map(members) => Value::map(
            members
                .into_iter()
                .filter(|(_, member)| !matches!(member, Value::Secret(_)))
                .map(|(key, member)| (key, without_secrets(member))),
        ),
        plain => plain,
    }
}
