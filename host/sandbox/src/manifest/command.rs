//! A prepared command: a whole command line, with typed holes.

use anyhow::{bail, ensure};
use cofferdam_model::Step;
use indexmap::IndexMap;
use serde::Deserialize;

use super::{HoleKind, Manifest, ProjectReach, Template, is_name};

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Command {
    pub tool: String,
    /// What errors call it, if not by its program and first argument.
    pub title: Option<String>,
    /// The only steps in which it may run.
    pub steps: Vec<Step>,
    #[serde(default)]
    pub dir: Folder,
    #[serde(default)]
    pub args: Vec<Argument>,
    /// An entry whose holes are not filled is left out.
    #[serde(default)]
    pub env: IndexMap<String, Template>,
    #[serde(default)]
    pub holes: IndexMap<String, HoleOptions>,
    /// The `data` hole that is written to its standard input.
    pub stdin: Option<String>,
    /// Whether it takes values under their own names, in its environment.
    #[serde(default)]
    pub exports: bool,
    pub capture: Option<Capture>,
    /// Its output is shown only with `-v`, or if it fails the step.
    #[serde(default)]
    pub quiet: bool,
    /// Seconds for each run, in place of the step's default. A stage's `timeouts` win.
    pub timeout: Option<u32>,
}

/// Where a command starts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Folder {
    /// The provisioner's source in the stage's folder; without one, the stage's folder.
    #[default]
    Source,
    Stage,
    Root,
}

#[derive(Debug, Deserialize)]
#[serde(try_from = "WrittenArgument")]
pub enum Argument {
    One(Template),
    /// There if its holes are filled.
    Optional(Vec<Template>),
    /// There once for each filling of its holes.
    Repeat(Vec<Template>),
}

#[derive(Deserialize)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "an argument is text, `optional: [...]` or `repeat: [...]`"
)]
enum WrittenArgument {
    One(String),
    Optional { optional: Vec<String> },
    Repeat { repeat: Vec<String> },
}

impl TryFrom<WrittenArgument> for Argument {
    type Error = String;

    fn try_from(written: WrittenArgument) -> Result<Self, String> {
        let group = |texts: Vec<String>| {
            texts.into_iter().map(Template::try_from).collect::<Result<_, _>>()
        };
        Ok(match written {
            WrittenArgument::One(text) => Self::One(text.try_into()?),
            WrittenArgument::Optional { optional } => Self::Optional(group(optional)?),
            WrittenArgument::Repeat { repeat } => Self::Repeat(group(repeat)?),
        })
    }
}

impl Argument {
    pub fn templates(&self) -> &[Template] {
        match self {
            Self::One(template) => std::slice::from_ref(template),
            Self::Optional(group) | Self::Repeat(group) => group,
        }
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct HoleOptions {
    /// An `input` hole may start an argument with `-`.
    pub dashes: bool,
    /// The name of a `data` hole's file, for tools that go by the ending.
    pub file: Option<String>,
    pub via: Via,
    pub format: DataFormat,
}

/// How a `data` hole reaches the tool.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Via {
    #[default]
    Memory,
    /// A named pipe, for tools that resolve a link before they open it.
    Fifo,
    /// As the environment entry's own text.
    Inline,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DataFormat {
    #[default]
    Json,
    /// Text as it is; anything else as JSON.
    Text,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Capture {
    #[serde(default)]
    pub from: CaptureSource,
    pub format: CaptureFormat,
    /// Standard output is shown as well.
    #[serde(default)]
    pub echo: bool,
    /// It is the tool's own plan, as JSON. Policy is shown all of it, if it is a plan's last command.
    #[serde(default)]
    pub is_plan: bool,
    /// Members of a JSON object whose text is YAML. Each is read as a list of its documents.
    #[serde(default)]
    pub yaml_in: Vec<String>,
    /// What the deployer may read. A path is keys joined by `.`, and `*` is any key or index.
    #[serde(default)]
    pub keep: Vec<Keep>,
    /// What else it gets, as secrets. Without the list, everything else.
    pub hold: Option<Vec<String>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CaptureSource {
    #[default]
    Stdout,
    /// The file at `{host:captured}`.
    File,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CaptureFormat {
    /// All of it, masked.
    Text,
    Json,
    /// JSON values one after another, as a list.
    JsonLines,
    /// A list of its documents.
    Yaml,
}

#[derive(Debug, Deserialize)]
#[serde(untagged, deny_unknown_fields, expecting = "a path, or `{path: ..., unless: ...}`")]
pub enum Keep {
    Always(String),
    /// Kept if the value at `unless` is absent, null or false. Its `*`s are those of `path`.
    Unless {
        path: String,
        unless: String,
    },
}

impl Command {
    fn templates(&self) -> impl Iterator<Item = &Template> {
        self.args.iter().flat_map(Argument::templates).chain(self.env.values())
    }

    /// Its own tool, and then those that it names.
    pub fn tools(&self) -> impl Iterator<Item = &String> {
        [&self.tool].into_iter().chain(self.templates().flat_map(Template::tools))
    }

    pub fn holes(&self) -> impl Iterator<Item = (&str, HoleKind)> {
        self.templates()
            .flat_map(Template::holes)
            .chain(self.stdin.as_deref().map(|name| (name, HoleKind::Data)))
    }

    pub fn options(&self, hole: &str) -> HoleOptions {
        self.holes.get(hole).cloned().unwrap_or_default()
    }

    pub(super) fn check(&self, manifest: &Manifest) -> anyhow::Result<()> {
        for tool in self.tools() {
            ensure!(
                manifest.tools.contains_key(tool),
                "{tool:?} is not one of the manifest's `tools`"
            );
        }
        for step in &self.steps {
            ensure!(*step != Step::Propose, "no command runs in `{step}`");
            let may_run = manifest.steps.contains(step) || *step == Step::ValidateEnvironment;
            ensure!(may_run, "`{step}` is not one of the manifest's `steps`");
        }
        ensure!(
            self.dir != Folder::Root || manifest.access.project == Some(ProjectReach::InPlace),
            "`dir: root` needs `project: in_place` in the manifest's `access`"
        );
        for name in
            self.env.keys().chain(self.holes.values().filter_map(|options| options.file.as_ref()))
        {
            ensure!(is_name(name), "{name:?} is not a name");
        }

        let mut kinds = IndexMap::new();
        for (name, kind) in self.holes() {
            ensure!(*kinds.entry(name).or_insert(kind) == kind, "the hole `{name}` has two kinds");
        }
        for argument in &self.args {
            let mut holes = argument.templates().iter().flat_map(Template::holes).peekable();
            ensure!(
                matches!(argument, Argument::One(_)) || holes.peek().is_some(),
                "a group needs a hole"
            );
            if let Some((name, _)) = holes.find(|(name, _)| self.options(name).via == Via::Inline) {
                bail!("the hole `{name}` may hold secrets, so it cannot be inline in an argument");
            }
        }
        Ok(())
    }
}
