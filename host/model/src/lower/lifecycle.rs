//! The deployment's `lifecycle`: the phases that a script stage runs, and the hooks.

use indexmap::IndexMap;

use super::loader::Loader;
use super::outline::{LIFECYCLE_TYPE, Outline};
use super::record::Record;
use crate::stage::PHASES;
use crate::{Diagnostic, Hook, Node, Stage};

/// What `cofferdam.yaml` calls the run's hooks under `access`.
pub const RUN_ACCESS_KEY: &str = "hooks";

pub struct Lifecycle {
    /// Each a list of paths.
    pub phases: Node,
    hooks: IndexMap<Hook, Node>,
}

impl Lifecycle {
    pub fn read(loader: &mut Loader, outline: &Outline) -> Self {
        let spec = &outline.spec;
        let phases = spec.members_at("lifecycle");
        let phases = phases.filter(|(name, _)| PHASES.contains(name));
        let phases = Node::map(
            phases.map(|(name, phase)| (name, scripts(loader, phase))),
            &spec.get("lifecycle").unwrap_or(spec).place,
        );
        if phases.children().any(|phase| !phase.items().is_empty())
            && !outline.stages.iter().any(|stage| stage.deployer_name() == Some(LIFECYCLE_TYPE))
        {
            let warning = Diagnostic::warning("no stage runs this `lifecycle`").at(&phases.place);
            loader.problems.add(warning.hint(format!("add a `{LIFECYCLE_TYPE}` stage")));
        }
        let hooks = Hook::OF_RUN.into_iter().chain(Hook::OF_STAGE);
        let hooks = hooks.filter_map(|hook| Some((hook, scripts(loader, phase_of(spec, hook)?))));
        Self { phases, hooks: hooks.collect() }
    }

    /// For each of these hooks that has scripts, a stage that runs them with what `owner` has.
    pub fn hooks(&self, loader: &Loader, hooks: &[Hook], owner: &Stage) -> IndexMap<Hook, Stage> {
        let stages = hooks.iter().filter_map(|hook| {
            let scripts = self.hooks.get(hook)?;
            let description = Record::of(&owner.description)
                .copy(&["name", "deployment", "topology", "namespaces"])
                .set("provisioner", None)
                .set("source", None)
                .text("hook", hook.name())
                .map("lifecycle", [("deploy_apply", scripts.clone())])
                .build();
            let stage = Stage {
                name: format!("{}.hooks", owner.name),
                place: scripts.place.clone(),
                deployer: LIFECYCLE_TYPE.to_owned(),
                deployer_place: scripts.place.clone(),
                provisioner: None,
                source: None,
                remotes: loader.remotes_in([scripts]),
                copies: Vec::new(),
                state_owner: format!("{}.hooks", owner.name),
                enabled: None,
                continues_on_failure: false,
                steps: None,
                timeouts: IndexMap::new(),
                health_checks: Vec::new(),
                description,
                settings: Node::empty_map(&scripts.place),
                ..owner.clone()
            };
            Some((*hook, stage))
        });
        stages.collect()
    }
}

/// The phase, if it has any scripts.
pub fn phase_of(spec: &Node, hook: Hook) -> Option<&Node> {
    spec.get("lifecycle")?.get(hook.name()).filter(|phase| !phase.items_at("scripts").is_empty())
}

fn scripts(loader: &mut Loader, phase: &Node) -> Node {
    let files = phase.items_at("scripts").iter().map(|script| script.get("file").unwrap_or(script));
    let paths = files.filter_map(|file| Some(Node::text(loader.path(file)?, &file.place)));
    Node::list(paths, &phase.place)
}
