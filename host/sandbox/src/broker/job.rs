//! Decides whether a command may run, and with exactly what.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use cofferdam_exec::{Confinement, Job};
use cofferdam_model::{Step, Value};

use super::Broker;
use crate::Trust;
use crate::bindings::{Decision, Error};
use crate::folder::HOME;
use crate::grant::Program;
use crate::manifest::{CaptureSource, Command, Folder, HostPath};
use crate::prepare::{Fill, Surroundings, prepare};

/// The files that say what a deployer may do.
pub const OWN_GRANT: [&str; 2] = ["cofferdam.yaml", "cofferdam.lock"];
const CAPTURED_FILE: &str = "captured";

struct Around<'a> {
    broker: &'a Broker,
    command: &'a Command,
    temp: &'a Path,
}

impl Surroundings for Around<'_> {
    fn input(&self, pointer: &str) -> Decision<Value> {
        self.broker.inputs.get(pointer)
    }

    fn source(&self, path: &str) -> Decision<PathBuf> {
        let broker = self.broker;
        if self.command.dir == Folder::Root && broker.sources.find(path)?.is_some() {
            Ok(broker.host.layout.root.join(path))
        } else if broker.held.mirror.contains_key(path) || broker.is_among_sources(path) {
            Ok(broker.stage_folder.join(path))
        } else {
            Err(Error::denied(format!("`{path}` is not one of the stage's mirrored sources")))
        }
    }

    fn host_path(&self, which: HostPath) -> Option<PathBuf> {
        let broker = self.broker;
        match which {
            HostPath::Root => Some(broker.host.layout.root.clone()),
            HostPath::Stage => Some(broker.stage_folder.clone()),
            HostPath::State => Some(broker.state_folder.clone()),
            HostPath::Temp => Some(self.temp.to_owned()),
            HostPath::Cache => {
                broker.held.cache.clone().filter(|_| broker.step.step == Step::Setup)
            }
            HostPath::Captured => (self.command.capture.as_ref()?.from == CaptureSource::File)
                .then(|| self.temp.join(CAPTURED_FILE)),
        }
    }

    fn tool(&self, tool: &str) -> Decision<PathBuf> {
        Ok(self.broker.program(tool)?.path)
    }
}

impl Broker {
    pub fn program(&self, tool: &str) -> Decision<Program> {
        let candidates = self.deployer.manifest.tools.get(tool);
        let mut candidates = candidates
            .ok_or_else(|| Error::denied(format!("`{tool}` is not in the manifest's `tools`")))?
            .clone();
        candidates.retain(|it| self.held.required.get(tool).is_none_or(|required| required == it));
        self.grant.program(&self.host, &self.settings, tool, candidates)
    }

    /// The mirrored source, in which commands start unless they say otherwise.
    pub fn working_folder(&self) -> &str {
        self.inputs
            .stage()
            .source
            .as_deref()
            .filter(|source| self.held.mirror.contains_key(*source))
            .unwrap_or(".")
    }

    pub(super) fn job(
        &self,
        name: &str,
        fills: Vec<(String, Fill)>,
        exports: &[String],
        temp: &Path,
    ) -> Decision<Job> {
        let step = self.step.step;
        let command = self.deployer.manifest.commands.get(name);
        let command = command
            .ok_or_else(|| Error::denied(format!("the manifest has no command `{name}`")))?;
        if !command.steps.contains(&step) {
            return Err(Error::denied(format!("the command `{name}` may not run in `{step}`")));
        }
        if !command.exports && !exports.is_empty() {
            return Err(Error::denied(format!("the command `{name}` takes no exports")));
        }
        let own_limit =
            command.timeout.filter(|_| !self.inputs.stage().timeouts.contains_key(&step));
        let deadline = own_limit
            .map_or(self.step.deadline(), |it| Instant::now() + Duration::from_secs(it.into()));
        self.may_go_on(deadline)?;

        let program = self.program(&command.tool)?;
        let prepared = prepare(command, fills, &Around { broker: self, command, temp })?;
        // Before `build` the stage has no folder, and a check of the tool needs none.
        let is_built = step != Step::ValidateEnvironment;
        let home = if is_built { self.stage_folder.join(HOME) } else { temp.to_owned() };

        let mut env = self.grant.env.clone();
        env.entry("LANG".to_owned()).or_insert_with(|| "C.UTF-8".to_owned());
        env.extend(
            [("HOME", &*home), ("TMPDIR", temp)]
                .map(|(name, path)| (name.into(), path.to_string_lossy().into())),
        );
        for pointer in exports {
            env.extend(self.export(pointer)?);
        }
        env.extend(prepared.env);

        Ok(Job {
            confinement: self.confinement(command, is_built)?,
            program: program.path,
            args: prepared.args,
            env: env.into_iter().collect(),
            dir: match command.dir {
                _ if !is_built => temp.to_owned(),
                Folder::Source => {
                    self.stage_folder.join(self.working_folder()).components().collect()
                }
                Folder::Stage => self.stage_folder.clone(),
                Folder::Root => self.host.layout.root.clone(),
            },
            temp: temp.to_owned(),
            stdin: prepared.stdin,
            files: prepared.files,
            capture: command.capture.as_ref().map(|capture| match capture.from {
                CaptureSource::Stdout => cofferdam_exec::Capture::Stdout { echo: capture.echo },
                CaptureSource::File => cofferdam_exec::Capture::File(CAPTURED_FILE.to_owned()),
            }),
            view: is_built.then(|| self.view()),
            deadline,
        })
    }

    fn confinement(&self, command: &Command, is_built: bool) -> Decision<Confinement> {
        let mut never = self.host.layout.protected();
        // Only our own rules, below, may name something inside a protected folder.
        let allowed = |paths: &[PathBuf]| -> Vec<_> {
            paths
                .iter()
                .filter(|path| !never.iter().any(|it| path.starts_with(it)))
                .cloned()
                .collect()
        };
        let (mut read, mut write) = (allowed(&self.grant.read), allowed(&self.grant.write));
        for tool in command.tools() {
            read.extend(allowed(&self.program(tool)?.installation));
        }
        if is_built {
            let shown = self.behind_stand_ins();
            read.extend(shown);
            write.extend([self.stage_folder.clone(), self.state_folder.clone()]);
            let cache = self.held.cache.clone();
            if self.step.step == Step::Setup { &mut write } else { &mut read }.extend(cache);
        }
        let root = &self.host.layout.root;
        if read.iter().chain(&write).any(|it| {
            root.starts_with(it)
                || (it.starts_with(root) && !it.starts_with(self.host.layout.own()))
        }) {
            never.extend(self.withheld().map_err(Error::failed)?);
        }
        if self.deployer.trust == Trust::ThirdParty && !self.grant.write.is_empty() {
            never.extend(OWN_GRANT.map(|name| self.host.layout.root.join(name)));
        }
        Ok(Confinement {
            read,
            write,
            never,
            not_system: vec![self.host.layout.checkout().to_owned()],
            network: self.grant.network.clone(),
            proxies: self.grant.proxies(),
        })
    }
}
