//! A deployment's workspace and stages: which there are, who runs each, and in what order.

use std::collections::HashMap;
use std::sync::Arc;

use super::loader::Loader;
use super::targets::Targets;
use super::workspace::{Entries, Workspace, name_of};
use super::{extends, lifecycle, order};
use crate::diagnostic::one_of;
use crate::document::{Document, Found, Kind};
use crate::schema::PARALLEL;
use crate::settings::StageNames;
use crate::{Diagnostic, Hook, Node, Place, merge, unsupported};

/// A stage of this `type` can run the deployment's `lifecycle`, and so needs no provisioner.
pub const LIFECYCLE_TYPE: &str = "script";

pub struct Outline {
    pub deployment: Arc<Document>,
    /// With all that it extends.
    pub spec: Node,
    pub workspace: Workspace,
    pub tenant: Option<Arc<Document>>,
    /// Each comes after all that it depends on.
    pub stages: Vec<Draft>,
    pub upstream: order::Upstream,
}

pub struct Draft {
    pub name: String,
    /// A v1 stage, or a v2 step with the deployment's entry for it laid over it.
    pub entry: Node,
    pub after: Vec<usize>,
    pub provisioner: Option<Node>,
    /// The text that names the deployer. `None` only after an error.
    pub deployer: Option<Node>,
    pub targets: Targets,
}

impl Outline {
    pub fn read(loader: &mut Loader, found: &Found) -> Option<Self> {
        let deployment = loader.open(found);
        let spec = extends::effective_spec(loader, &deployment)?;
        unsupported::check_spec(Kind::Deployment, loader.version, &spec, &mut loader.problems);
        let Some(reference) = spec.get("workspace") else {
            if !loader.problems.has_errors() {
                let hint = "add `workspace`, or `partial: true` if it is only a base for others";
                loader.error(&spec.place, "the deployment has no workspace", hint);
            }
            return None;
        };
        let workspace = Workspace::index(loader.follow(Kind::Workspace, reference)?);
        loader.read_pins(&spec, &workspace.document.name);
        let tenant = spec.get("tenant").and_then(|code| {
            let file = tenant_file(code)?;
            loader.follow(Kind::Tenant, if loader.is_v1() { &file } else { code })
        });

        let entries = stage_entries(loader, &spec, &workspace);
        let is_serial = loader.is_v1() && !deployment.is_annotated(PARALLEL);
        let ordered = order::sort(loader, entries, is_serial);
        let stages: Vec<_> = ordered
            .into_iter()
            .map(|(entry, after)| Draft::read(loader, &workspace, entry, after))
            .collect();
        let upstream = order::Upstream::of(&stages);
        super::targets::check_shared(loader, &stages, &upstream);
        Some(Self { deployment, spec, workspace, tenant, stages, upstream })
    }

    pub fn names(&self) -> StageNames {
        let own = self
            .stages
            .iter()
            .filter(|stage| stage.provisioner.is_none())
            .map(|stage| &*stage.name);
        let run_hooks = Hook::OF_RUN.map(|hook| lifecycle::phase_of(&self.spec, hook));
        StageNames {
            stages: self.stages.iter().map(|stage| stage.name.clone()).collect(),
            access_keys: self
                .workspace
                .provisioners
                .names()
                .chain(own)
                .chain(run_hooks.into_iter().flatten().map(|_| lifecycle::RUN_ACCESS_KEY))
                .map(str::to_owned)
                .collect(),
        }
    }
}

/// Where v1 keeps the tenant with this code.
pub fn tenant_file(code: &Node) -> Option<Node> {
    Some(Node::text(format!("tenants/{}.yaml", code.as_str()?), &code.place))
}

fn stage_entries(loader: &mut Loader, spec: &Node, workspace: &Workspace) -> Vec<Node> {
    let (owner, key) =
        if loader.is_v1() { (spec, "stages") } else { (&workspace.document.spec, "execution") };
    let mut entries = owner.items_at(key).to_vec();
    if entries.is_empty() && !loader.problems.has_errors() {
        loader.error(
            &owner.place,
            "there are no stages to run",
            format!("list them under `{key}`"),
        );
    }
    let steps = Entries::index("step", &entries);
    let mut tunings = HashMap::new();
    for tuning in spec.items_at("stages") {
        tunings.extend(
            tuning
                .get("step")
                .and_then(|step| steps.find(loader, step))
                .map(|step| (name_of(step), tuning)),
        );
    }
    for entry in &mut entries {
        tunings.get(name_of(entry)).into_iter().for_each(|tuning| merge::shallow(entry, tuning));
    }
    entries
}

impl Draft {
    fn read(loader: &mut Loader, workspace: &Workspace, entry: Node, after: Vec<usize>) -> Self {
        let provisioner = choose_provisioner(loader, workspace, &entry).cloned();
        let deployer = provisioner.as_ref().and_then(tool_of).or(entry.get("type")).cloned();
        let targets = Targets::read(loader, workspace, &entry);
        Self { name: name_of(&entry).to_owned(), entry, after, provisioner, deployer, targets }
    }

    /// Stands for the whole run, whose hooks get what a stage that asks for nothing does.
    pub fn of_run(place: &Place) -> Self {
        Self::alone("run", &Node::text(LIFECYCLE_TYPE, place))
    }

    /// One that the documents do not list, and that waits for nothing.
    pub fn alone(name: &str, deployer: &Node) -> Self {
        let entry = Node::map([("name", Node::text(name, &deployer.place))], &deployer.place);
        let (name, deployer, targets) =
            (name.to_owned(), Some(deployer.clone()), Targets::default());
        Self { name, entry, after: Vec::new(), provisioner: None, deployer, targets }
    }

    pub fn deployer_name(&self) -> Option<&str> {
        self.deployer.as_ref()?.as_str()
    }
}

pub fn tool_of(provisioner: &Node) -> Option<&Node> {
    provisioner.get("tool").or(provisioner.get("provisioner"))
}

fn runs(provisioner: &Node, tool: &str) -> bool {
    tool_of(provisioner).and_then(Node::as_str) == Some(tool)
}

/// The one that the stage names, else its topology's, else the only one; of its `type` if it has one.
fn choose_provisioner<'a>(
    loader: &mut Loader,
    workspace: &'a Workspace,
    stage: &Node,
) -> Option<&'a Node> {
    let tool = stage.str_at("type");
    let fits = |provisioner: &&Node| tool.is_none_or(|tool| runs(provisioner, tool));
    let topology = stage.get("topology").map(|name| workspace.topologies.find(loader, name));
    if let Some(name) = stage.get("provisioner") {
        let named = workspace.provisioners.find(loader, name)?;
        if !fits(&named) {
            let message = format!("the provisioner `{}` does not run `{}`", name_of(named), tool?);
            loader.error(
                &name.place,
                message,
                "remove the stage's `type`, or name another provisioner",
            );
        }
        return Some(named);
    }
    if let Some(topology) = topology {
        let managing = topology_provisioner(loader, workspace, topology?);
        if managing.filter(fits).is_some() {
            return managing;
        }
    }
    let all = || workspace.provisioners.iter().map(|(_, provisioner)| provisioner);
    let name = name_of(stage);
    let error = match (&all().filter(fits).collect::<Vec<_>>()[..], tool) {
        ([only], _) => return Some(only),
        ([], Some(LIFECYCLE_TYPE)) => return None,
        ([], Some(tool)) => {
            Diagnostic::error(format!("the workspace has no provisioner that runs `{tool}`"))
                .hint("add one under its `provisioners`")
                .suggest(tool, all().filter_map(|provisioner| tool_of(provisioner)?.as_str()))
        }
        ([], None) => {
            Diagnostic::error(format!("the workspace has no provisioner to run the stage `{name}`"))
                .hint(format!(
                    "add one under its `provisioners`, or give the stage `type: {LIFECYCLE_TYPE}`"
                ))
        }
        (several, _) => {
            Diagnostic::error(format!("more than one provisioner could run the stage `{name}`"))
                .hint(format!(
                    "set its `provisioner` to {}",
                    one_of(several.iter().map(|entry| name_of(entry)))
                ))
        }
    };
    loader.problems.add(error.at(&stage.get("type").unwrap_or(stage).place));
    None
}

pub fn topology_provisioner<'a>(
    loader: &mut Loader,
    workspace: &'a Workspace,
    topology: &Node,
) -> Option<&'a Node> {
    let reference = topology.get("provisioner")?;
    let name = reference.as_str()?;
    // Early v1 names the tool instead.
    let mut by_tool =
        workspace.provisioners.iter().filter(|(_, provisioner)| runs(provisioner, name));
    match (workspace.provisioners.get(name), by_tool.next(), by_tool.next()) {
        (None, Some((_, only)), None) => Some(only),
        _ => workspace.provisioners.find(loader, reference),
    }
}
