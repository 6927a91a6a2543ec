//! The provisioner's `configuration`: the values files, and which cluster to talk to.

use cofferdam_sdk::{Command, Error, Optional, Result, Value, files, inputs, path};
use cofferdam_shapes::context;

use crate::names::label;

const KUBECONFIG: &str = "/settings/kubeconfig";
const CONTEXT: &str = "kube_context";

pub fn values_files() -> Result<Vec<String>> {
    inputs::children("/settings/values_files")?.iter().map(|it| project_file(it)).collect()
}

/// The file that a setting names, from the provisioner's source or else the root.
fn project_file(pointer: &str) -> Result<String> {
    let written: String = inputs::parse(pointer)?;
    let source: Option<String> = inputs::parse("/stage/source")?;
    let bases = source.as_deref().into_iter().chain(["."]);
    for path in bases.filter_map(|base| path::resolve(base, &written)) {
        if files::is_file(&path)? {
            return Ok(path);
        }
    }
    Err(Error::invalid(format!("`{written}` is not a file in the project"))
        .at_input(pointer)
        .hint("write it relative to the provisioner's source, or to the project's root"))
}

enum Kubeconfig {
    /// The user's own.
    Current,
    Contents(Value),
    InProject(String),
    /// An absolute path, which the operator grants.
    Elsewhere,
}

/// A cluster, and this stage's name in it.
pub struct Cluster {
    kubeconfig: Kubeconfig,
    /// The input that names it.
    context: Option<String>,
    owner: Vec<(&'static str, String)>,
}

impl Cluster {
    pub fn read() -> Result<Self> {
        let kubeconfig = match chosen(KUBECONFIG)? {
            None => Kubeconfig::Current,
            Some(Value::Text(text)) if text.starts_with('/') => Kubeconfig::Elsewhere,
            Some(Value::Text(text)) if !text.contains(['\n', '{']) => {
                Kubeconfig::InProject(project_file(KUBECONFIG)?)
            }
            Some(contents) => Kubeconfig::Contents(contents),
        };
        let names = [
            ("workspace", "/platform/workspace/name"),
            ("deployment", "/run/owner/deployment"),
            ("stage", "/run/owner/stage"),
        ];
        let owner = names.map(|(hole, at)| Ok((hole, label(&inputs::parse::<String>(at)?))));
        let owner = owner.into_iter().collect::<Result<_>>()?;
        let context = context::input(CONTEXT);
        context.as_deref().map(chosen).transpose()?;
        Ok(Self { kubeconfig, context, owner })
    }

    pub fn mirror(self) -> Option<String> {
        match self.kubeconfig {
            Kubeconfig::InProject(path) => Some(path),
            _ => None,
        }
    }

    /// One of the manifest's commands, aimed at this cluster.
    pub fn command(&self, name: &str) -> Command {
        let command =
            Command::new(name).fill_each("context", &self.context).flag("chosen", self.is_chosen());
        match &self.kubeconfig {
            Kubeconfig::Current => command,
            Kubeconfig::Contents(contents) => command.data("kubeconfig", contents.clone()),
            Kubeconfig::InProject(path) => command.fill("kubeconfig_file", path),
            Kubeconfig::Elsewhere => command.fill("kubeconfig_elsewhere", KUBECONFIG),
        }
    }

    /// Fills in the labels that mark a release as this stage's.
    pub fn as_owner(&self, command: Command) -> Command {
        self.owner.iter().fold(command, |command, (hole, name)| command.fill(hole, name))
    }

    /// What the operator types to run Helm on this cluster.
    pub fn by_hand(&self) -> Result<String> {
        if !self.is_chosen() {
            return Ok("helm".to_owned());
        }
        let input = inputs::parse::<String>;
        Ok(format!("cofferdam exec {} {} --", input("/stage/deployment")?, input("/stage/name")?))
    }

    fn is_chosen(&self) -> bool {
        !matches!(self.kubeconfig, Kubeconfig::Current) || self.context.is_some()
    }
}

/// Helm takes an empty setting for none, and would go to the user's current cluster.
fn chosen(pointer: &str) -> Result<Option<Value>> {
    let value = inputs::get(pointer).optional()?;
    let name = pointer.rsplit('/').next().unwrap_or_default();
    // Whether a secret is empty cannot be told. An empty kubeconfig fails by itself.
    let problem = match &value {
        Some(Value::Null) => "is empty",
        Some(Value::Text(text)) if ["", "null"].contains(&text.trim()) => "is empty",
        Some(Value::Secret(_)) if name == CONTEXT => "cannot hold a secret",
        _ => return Ok(value),
    };
    Err(Error::invalid(format!("`{name}` {problem}"))
        .at_input(pointer)
        .hint("give it a value; or, to use your current cluster, remove it"))
}
