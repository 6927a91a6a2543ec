//! A deployer's manifest: all that it may do, read without running any of its code.

mod command;
mod patterns;
mod template;

use anyhow::{Context, anyhow, bail, ensure};
use cofferdam_exec::Network;
use cofferdam_model::Step;
use indexmap::IndexMap;
use serde::Deserialize;

pub use command::{
    Argument, Capture, CaptureFormat, CaptureSource, Command, DataFormat, Folder, Keep, Via,
};
pub use patterns::Patterns;
pub use template::{HoleKind, HostPath, Piece, Template, is_name};

use crate::quotas;

const SECTION: &str = "cofferdam:manifest";
const FORMAT: u32 = 1;
const ALWAYS_RUN: [Step; 3] = [Step::ValidateWorkspace, Step::ValidateEnvironment, Step::Build];

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    /// As it was written.
    #[serde(skip)]
    pub text: String,
    format: u32,
    pub name: String,
    pub version: Option<String>,
    #[serde(default)]
    pub description: String,
    pub steps: Vec<Step>,
    /// Steps that may be skipped while nothing that they read has changed.
    #[serde(default)]
    pub cacheable: Vec<Step>,
    /// `setup`, `check`, `plan` and `output` change nothing outside, so they may run before their turn.
    #[serde(default)]
    pub runs_ahead: bool,
    /// `plan` finds all that `check` would, so `check` is left out when a plan follows.
    #[serde(default)]
    pub plan_checks: bool,
    /// JSON Schema of the provisioner's `configuration`.
    #[serde(default)]
    pub settings: Option<serde_json::Value>,
    /// The paths in the stage's folder that the deployer itself may compose.
    #[serde(default)]
    pub writes: Patterns,
    /// Files that it may place, whose text is thus part of the review.
    #[serde(default)]
    pub fixed: IndexMap<String, String>,
    /// Names of the tool's state files, which are never mirrored or read.
    #[serde(default)]
    pub state: Patterns,
    pub stranded: Option<StrandedState>,
    /// The starts of the arguments with which `exec` destroys nothing, such as `state list`.
    #[serde(default)]
    pub destroys_nothing: Vec<String>,
    /// Names of other files and folders that are not mirrored.
    #[serde(default)]
    pub ignore: Patterns,
    /// Names of files that tools leave in the mirrored source, which the host removes.
    #[serde(default)]
    pub scratch: Patterns,
    /// Names of files in the mirrored source that `exec` may copy back to the operator's source.
    #[serde(default)]
    pub returns: Vec<String>,
    #[serde(default)]
    pub access: Wants,
    /// For each key of a preset's target, the inputs that take its place, best first.
    #[serde(default)]
    pub target: IndexMap<String, Vec<String>>,
    /// For each tool, the programs that can be it, best first.
    #[serde(default)]
    pub tools: IndexMap<String, Vec<String>>,
    #[serde(default)]
    pub commands: IndexMap<String, Command>,
}

/// Where the tool leaves state that it could not save.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StrandedState {
    /// In the mirrored source.
    pub file: String,
    /// The arguments for `exec` that, followed by the file, put it in its place.
    pub recover: Vec<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Wants {
    pub presets: Vec<String>,
    pub network: Network,
    /// The `.env*` files among its sources are not withheld.
    pub env_files: bool,
    /// Its tools run none of the sources as code, so nothing in those calls for a grant.
    pub sources_are_data: bool,
    /// Its tools look into `.git` in passing, and do the same without.
    pub does_without_git: bool,
    /// Without it, only the stage's sources are reached.
    pub project: Option<ProjectReach>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ProjectReach {
    /// The deployer reads all of it, and can have any of it mirrored.
    Mirrored,
    /// Its tools also read it where it is.
    InPlace,
}

impl Manifest {
    pub fn from_component(bytes: &[u8]) -> anyhow::Result<Self> {
        ensure!(
            bytes.len() <= quotas::COMPONENT_BYTES,
            "it is larger than {} MiB",
            quotas::COMPONENT_BYTES >> 20
        );
        let mut sections = Vec::new();
        for payload in wasmparser::Parser::new(0).parse_all(bytes) {
            if let wasmparser::Payload::CustomSection(section) =
                payload.context("it is not WebAssembly")?
                && section.name() == SECTION
            {
                sections.push(section.data());
            }
        }
        let [section] = sections[..] else {
            bail!("it has {} `{SECTION}` sections, and needs exactly one", sections.len());
        };
        Self::parse(section).context("its manifest is not valid")
    }

    pub fn parse(yaml: &[u8]) -> anyhow::Result<Self> {
        ensure!(
            yaml.len() <= quotas::MANIFEST_BYTES,
            "it is larger than {} KiB",
            quotas::MANIFEST_BYTES >> 10
        );
        let text = String::from_utf8(yaml.to_vec())?;
        // The message quotes a stranger's text, so it is kept to one line that shows as it is.
        let parsed = serde_saphyr::from_str(&text)
            .map_err(|error| anyhow!("{}", error.without_snippet().to_string().escape_debug()))?;
        let manifest = Self { text, ..parsed };
        manifest.check()?;
        Ok(manifest)
    }

    /// The first three steps are not optional.
    pub fn supports(&self, step: Step) -> bool {
        ALWAYS_RUN.contains(&step) || self.steps.contains(&step)
    }

    /// Whether the operator's own arguments have anywhere to go in this step.
    pub fn takes_arguments(&self, step: Step) -> bool {
        let in_step = self.commands.values().filter(|command| command.steps.contains(&step));
        in_step.flat_map(Command::holes).any(|(_, kind)| kind == HoleKind::Argument)
    }

    /// Whether `exec` might destroy something with these arguments.
    pub fn may_destroy(&self, arguments: &[String]) -> bool {
        let is_start = |start: &String| {
            let mut given = arguments.iter();
            start.split(' ').all(|word| given.next().is_some_and(|it| it == word))
        };
        !self.destroys_nothing.iter().any(is_start)
    }

    fn check(&self) -> anyhow::Result<()> {
        ensure!(
            self.format == FORMAT,
            "it has format {}, and this release reads format {FORMAT}",
            self.format
        );
        let programs = self.tools.values().flatten();
        let names = self.fixed.keys().chain(self.tools.keys()).chain(self.commands.keys());
        let stranded = self.stranded.iter().flat_map(|it| it.recover.iter().chain([&it.file]));
        for name in names.chain(programs).chain(stranded).chain([&self.name]) {
            ensure!(is_name(name), "{name:?} is not a name: use letters, digits, `_`, `.` and `-`");
        }
        let is_version = |it: &String| it.len() <= 64 && is_name(&it.replace('+', "."));
        ensure!(self.version.iter().all(is_version), "its version is not like `1.2.0`");
        for step in &self.steps {
            ensure!(!ALWAYS_RUN.contains(step), "`{step}` always runs, and is not listed");
        }
        for name in &self.returns {
            ensure!(
                is_name(name.strip_prefix('.').unwrap_or(name)),
                "{name:?} is not a file's name"
            );
        }
        ensure!(
            self.stranded.iter().all(|it| self.state.matches(std::ffi::OsStr::new(&it.file))),
            "its stranded file is not among its `state`"
        );
        for step in &self.cacheable {
            ensure!([Step::Setup, Step::Check].contains(step), "`{step}` cannot be cached");
        }
        for preset in &self.access.presets {
            ensure!(
                crate::grant::preset_names().any(|name| name == preset),
                "{preset:?} is not a preset"
            );
        }
        for (name, command) in &self.commands {
            command.check(self).with_context(|| format!("in the command `{name}`"))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::Manifest;

    fn refusal(command: &str) -> String {
        let yaml = format!(
            "format: 1\nname: x\nsteps: [setup, apply]\ntools: {{t: [t]}}\ncommands:\n  c: {command}"
        );
        format!("{:#}", Manifest::parse(yaml.as_bytes()).unwrap_err())
    }

    #[test]
    fn a_command_must_fit_the_rest_of_the_manifest() {
        for (command, reason) in [
            ("{tool: other, steps: [apply]}", "not one of the manifest's `tools`"),
            ("{tool: t, steps: [destroy]}", "not one of the manifest's `steps`"),
            ("{tool: t, steps: [validate_workspace]}", "not one of the manifest's `steps`"),
            ("{tool: t, steps: [apply], args: ['{a:shell}']}", "not a kind of hole"),
            ("{tool: t, steps: [apply], args: ['{a:name}', '{a:text}']}", "two kinds"),
            ("{tool: t, steps: [apply], args: [{repeat: [x]}]}", "needs a hole"),
            ("{tool: t, steps: [apply], dir: root}", "project: in_place"),
            (
                "{tool: t, steps: [apply], args: ['{a:data}'], holes: {a: {via: inline}}}",
                "argument",
            ),
            (
                "{tool: t, steps: [apply], args: ['{a:data}'], holes: {a: {file: ../x}}}",
                "not a name",
            ),
        ] {
            let refusal = refusal(command);
            assert!(refusal.contains(reason), "{command}: {refusal}");
        }
    }
}
