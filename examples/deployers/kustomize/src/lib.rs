//! Applies a kustomization with `kubectl apply -k`. A plan compares the live objects with what
//! the API server says they would become.

mod objects;
#[cfg(test)]
mod tests;

use cofferdam_sdk::{
    Command, Deployer, Effect, Error, Footprint, Outcome, Plan, Result, deployer, files, find_tool,
    inputs, path, pointer,
};

use objects::Objects;

deployer!(Kustomize, "../manifest.yaml");

const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

#[derive(Default)]
pub struct Kustomize {
    overlay: String,
}

impl Kustomize {
    fn kubectl(&self, name: &str) -> Result<Command> {
        let settings = inputs::keys("/settings")?;
        let given = settings.iter().filter(|key| ["context", "namespace"].contains(&key.as_str()));
        let command = Command::new(name).fill("overlay", &self.overlay);
        Ok(given.fold(command, |command, key| command.fill(key, pointer::child("/settings", key))))
    }

    fn objects(&self, command: &str) -> Result<Objects> {
        Ok(Objects::read(&self.kubectl(command)?.run()?))
    }
}

impl Deployer for Kustomize {
    fn validate_workspace(&mut self) -> Result<Footprint> {
        let source = inputs::parse::<Option<String>>("/stage/source")?.ok_or_else(|| {
            Error::invalid("the provisioner has no source").hint("add `source: {source_path: DIR}`")
        })?;
        let overlay: String = inputs::parse("/settings/overlay")?;
        let invalid = |message| Error::invalid(message).at_input("/settings/overlay");
        let below = path::resolve(".", &overlay).and_then(|it| path::resolve(&source, &it));
        self.overlay = below.ok_or_else(|| {
            invalid(format!("`{overlay}` is outside the provisioner's source"))
                .hint("make the source a folder that holds both the overlay and its bases")
        })?;
        for name in FILE_NAMES {
            if files::is_file(&path::join(&self.overlay, name))? {
                return Ok(Footprint { mirror: vec![source], ..Footprint::default() });
            }
        }
        Err(invalid(format!("`{}` has no `kustomization.yaml`", self.overlay))
            .hint("set `overlay` to the folder that has one"))
    }

    fn validate_environment(&mut self) -> Result {
        find_tool("kubectl")
    }

    fn plan(&mut self) -> Result<Plan> {
        let live = self.objects("live")?;
        if live.is_empty() {
            return Ok(live.plan_to(self.objects("render")?));
        }
        match self.kubectl("dry-run")?.outcome()? {
            Outcome { code: 0, captured } => Ok(live.plan_to(Objects::read(&captured))),
            // The server refuses a dry run in a namespace that only the real run will create.
            _ if self.objects("render")?.adds_namespace_to(&live) => Ok(Plan::cannot_tell()),
            _ => Err(Error::failed("the API server refused the dry run")),
        }
    }

    fn apply(&mut self) -> Result<Effect> {
        self.kubectl("apply")?.run().map(|_| Effect::Changed)
    }

    fn plan_destroy(&mut self) -> Result<Plan> {
        Ok(self.objects("live")?.plan_removal())
    }

    fn destroy(&mut self) -> Result<Effect> {
        self.kubectl("delete")?.run().map(|_| Effect::Changed)
    }
}
