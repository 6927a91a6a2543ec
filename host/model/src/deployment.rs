//! One deployment, with its documents merged and its references checked.

use std::collections::HashMap;
use std::fmt;

use cofferdam_value::Plain;
use indexmap::IndexMap;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::{
    Asset, Call, Diagnostic, Hook, Lookup, Node, Place, Placeholders, Secret, Stage, ValueType,
};

#[derive(Debug)]
pub struct Deployment {
    pub name: String,
    pub place: Place,
    /// Each stage comes after all that it depends on.
    pub stages: Vec<Stage>,
    /// Each is a script stage named `run.hooks`, whose `apply` runs the hook.
    pub hooks: IndexMap<Hook, Stage>,
    /// They stand for what no stage deploys, and are only ever built.
    pub unstaged: Vec<Stage>,
    /// By slot.
    pub assets: IndexMap<String, Asset>,
    pub placeholders: Placeholders,
    /// The other deployments' stages whose outputs it uses, each with where it first does.
    pub foreign_outputs: IndexMap<(String, String), Place>,
    pub variables: IndexMap<String, Declared>,
    pub features: IndexMap<String, Declared>,
    pub secrets: IndexMap<String, Declared>,
    /// Its `set_env` in `cofferdam.yaml`, which the stores' commands get too.
    pub set_env: IndexMap<String, String>,
    /// The files of environment variables that v1's active profile names. The later wins.
    pub env_files: Vec<String>,
    /// What its stores' commands have printed so far, so that none runs twice.
    pub printed: Mutex<HashMap<Call, Secret>>,
    pub properties: Node,
    pub custom: Node,
    /// How many values one environment overrides in another.
    pub overrides: usize,
    pub warnings: Vec<Diagnostic>,
}

impl Deployment {
    /// Each entry, after its kind and its key.
    pub fn declared(&self) -> impl Iterator<Item = (&'static str, &String, &Declared)> {
        let kinds =
            [("variable", &self.variables), ("feature", &self.features), ("secret", &self.secrets)];
        kinds
            .into_iter()
            .flat_map(|(kind, entries)| entries.iter().map(move |(key, it)| (kind, key, it)))
    }

    pub fn stages_and_hooks(&self) -> impl Iterator<Item = &Stage> {
        let hooks = self.stages.iter().flat_map(|stage| stage.hooks.values());
        self.stages.iter().chain(hooks).chain(self.hooks.values())
    }
}

/// A variable, feature or secret, and where its value is kept.
#[derive(Debug)]
pub struct Declared {
    pub place: Place,
    pub store: Store,
    /// What a value from a store is turned into. A constant already has been.
    pub value_type: Option<ValueType>,
    /// For when the store has no value.
    pub default: Option<Plain>,
    /// How to make up a secret that has no value yet.
    pub generate: Option<Recipe>,
    /// The entries that this one took the place of, oldest first.
    pub replaced: Vec<Declared>,
}

#[derive(Debug)]
pub enum Store {
    /// A variable or feature written in the document. It may hold `${output:}` tokens.
    Constant(Node),
    /// A secret written in the document.
    ConstantSecret(Secret),
    /// The environment, then `.env`.
    Environment {
        name: String,
    },
    /// The same, but an empty value is a missing one: GitHub gives an unset secret that way.
    GitHub {
        name: String,
    },
    /// A secret in a file, whose path is absolute or starts at the root.
    File {
        path: String,
    },
    Command(Box<Lookup>),
}

impl Store {
    /// As an entry's `store` names it.
    pub fn name(&self) -> &str {
        match self {
            Self::Constant(_) | Self::ConstantSecret(_) => "constant",
            Self::Environment { .. } => "environment",
            Self::GitHub { .. } => "github",
            Self::File { .. } => "file",
            Self::Command(lookup) => &lookup.store,
        }
    }

    /// What the store knows the value by. A constant has no such name.
    pub fn reference(&self) -> &str {
        match self {
            Self::File { path } => path,
            Self::Command(lookup) => &lookup.name,
            _ => self.variable().unwrap_or_default(),
        }
    }

    /// The environment variable that holds the value, if one does.
    pub fn variable(&self) -> Option<&str> {
        match self {
            Self::Environment { name } | Self::GitHub { name } => Some(name),
            _ => None,
        }
    }
}

/// A secret's `generate`.
#[derive(Debug)]
pub struct Recipe {
    pub place: Place,
    pub kind: Option<String>,
    pub length: Option<usize>,
}

/// What a deployer can be asked to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    ValidateWorkspace,
    ValidateEnvironment,
    Build,
    Setup,
    Check,
    Plan,
    ShowPlan,
    Apply,
    Output,
    PlanDestroy,
    Destroy,
    Exec,
    Propose,
}

impl Step {
    /// Those that a stage's `steps` and the `step` command can name.
    pub const NAMEABLE: [Self; 8] = [
        Self::Setup,
        Self::Check,
        Self::Plan,
        Self::Apply,
        Self::Destroy,
        Self::PlanDestroy,
        Self::ShowPlan,
        Self::Output,
    ];

    pub fn named(name: &str) -> Option<Self> {
        Self::NAMEABLE.into_iter().find(|step| step.name() == name)
    }

    pub const fn name(self) -> &'static str {
        match self {
            Self::ValidateWorkspace => "validate_workspace",
            Self::ValidateEnvironment => "validate_environment",
            Self::Build => "build",
            Self::Setup => "setup",
            Self::Check => "check",
            Self::Plan => "plan",
            Self::ShowPlan => "show_plan",
            Self::Apply => "apply",
            Self::Output => "output",
            Self::PlanDestroy => "plan_destroy",
            Self::Destroy => "destroy",
            Self::Exec => "exec",
            Self::Propose => "propose",
        }
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
