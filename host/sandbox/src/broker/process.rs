//! The `process` capability.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use cofferdam_exec::{Confinement, Finished, Job, Stopped};
use cofferdam_model::{Step, Value};

use super::{Answer, Broker};
use crate::bindings::{Decision, Error, process};
use crate::folder::HOME;
use crate::grant::Program;
use crate::manifest::{CaptureSource, Command, Folder, HostPath};
use crate::prepare::{Fill, Surroundings, prepare};
use crate::{Event, Level, capture};

const CAPTURED_FILE: &str = "captured";
const TAIL_LINES: usize = 100;

/// What there is to say about a command, should it turn out to have failed the step.
pub struct LastCommand {
    /// The program's name, and its first argument.
    pub title: String,
    pub code: i32,
    pub tail: Vec<String>,
    pub was_quiet: bool,
}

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
        } else if broker.held.mirror.contains_key(path) {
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
            HostPath::Cache => Some(broker.held.cache.as_ref()?.files.clone())
                .filter(|_| broker.step.step == Step::Setup),
            HostPath::Captured => (self.command.capture.as_ref()?.from == CaptureSource::File)
                .then(|| self.temp.join(CAPTURED_FILE)),
        }
    }

    fn temp(&self) -> &Path {
        self.temp
    }
}

impl Broker {
    pub fn program(&self, tool: &str) -> Decision<Program> {
        self.grant.program(&self.host, &self.deployer.manifest, &self.settings, tool)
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

    fn may_go_on(&self, deadline: Instant) -> Decision<()> {
        match &self.step.stopped {
            Some(stopped) => Err(stopped.clone()),
            None if self.host.runner.is_interrupted() => Err(Error::Cancelled),
            None if Instant::now() >= deadline => Err(Error::TimedOut),
            None => Ok(()),
        }
    }

    fn job(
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
            confinement: self.confinement(&program, is_built),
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
            deadline,
        })
    }

    fn confinement(&self, program: &Program, is_built: bool) -> Confinement {
        let never = self.host.layout.protected();
        // Only our own rules, below, may name something inside a protected folder.
        let allowed = |paths: &[PathBuf]| -> Vec<_> {
            paths
                .iter()
                .filter(|path| !never.iter().any(|it| path.starts_with(it)))
                .cloned()
                .collect()
        };
        let (mut read, mut write) = (allowed(&self.grant.read), allowed(&self.grant.write));
        read.extend(allowed(&program.installation));
        if is_built {
            write.extend([self.stage_folder.clone(), self.state_folder.clone()]);
            let cache = self.held.cache.iter().map(|cache| cache.files.clone());
            if self.step.step == Step::Setup { &mut write } else { &mut read }.extend(cache);
        }
        Confinement { read, write, never, network: self.grant.network }
    }

    fn start(&mut self, job: Job, command: &Command) -> Answer<Finished> {
        let step = self.step.step;
        let program = job.program.to_string_lossy().into_owned();
        self.note(&Event::ProcessStarting {
            step,
            argv: [&program].into_iter().chain(&job.args).map(String::as_str).collect(),
            dir: &job.dir,
            env: job.env.iter().map(|(name, _)| name.as_str()).collect(),
            network: job.confinement.network,
        })?;
        let words = [&program].into_iter().chain(job.args.iter().find(|arg| !arg.starts_with('-')));
        let title = words.filter_map(|word| word.rsplit('/').next()).collect::<Vec<_>>().join(" ");

        let level = if command.quiet { Level::Debug } else { Level::Info };
        let mut tail = VecDeque::new();
        let finished = self.waiting(|broker| {
            broker.host.runner.run(job, &mut |line| {
                broker.journal.say(level, line);
                if tail.len() == TAIL_LINES {
                    tail.pop_front();
                }
                tail.push_back(line.to_owned());
            })
        });
        let finished =
            finished.map_err(|error| Error::failed(format!("cannot run `{title}`: {error}")));
        let code = finished.as_ref().map_or(-1, |finished| finished.code);
        self.step.last_command =
            Some(LastCommand { title, code, tail: tail.into(), was_quiet: command.quiet });
        if let Ok(finished) = &finished {
            self.note(&Event::ProcessEnded {
                step,
                code: finished.code,
                enforced: &finished.enforced,
            })?;
        }
        Ok(finished)
    }

    fn outcome(&mut self, finished: Finished, command: &Command) -> Answer<process::Outcome> {
        let stopped = match finished.stopped {
            None => None,
            Some(Stopped::Interrupted) => Some(Error::Cancelled),
            Some(Stopped::TimedOut) => Some(Error::TimedOut),
            Some(Stopped::CapturedTooMuch) => {
                Some(Error::failed("the tool's output is too large to capture"))
            }
        };
        if let Some(stopped) = stopped {
            self.step.stopped = Some(stopped.clone());
            return Ok(Err(stopped));
        }
        let read = |broker: &Self| {
            command
                .capture
                .as_ref()
                .map(|it| capture::read(it, &finished.captured, &broker.host.masker))
        };
        let captured = match self.waiting(read) {
            Some(Err(reason)) if finished.code == 0 => {
                let title = self.step.last_command.as_ref().map_or("", |last| &last.title);
                return Ok(Err(Error::failed(format!(
                    "cannot read what `{title}` wrote: {reason}"
                ))));
            }
            Some(Ok(Some(value))) => Some(self.send(&value)?),
            _ => None,
        };
        Ok(Ok(process::Outcome { code: finished.code, captured }))
    }
}

impl process::Host for Broker {
    fn find(&mut self, tool: String) -> Answer<()> {
        self.record("process.find", &tool, self.program(&tool).map(drop))
    }

    fn check_export(&mut self, pointer: String) -> Answer<()> {
        self.record("process.check_export", &pointer, self.export(&pointer).map(drop))
    }

    fn run(&mut self, request: process::Request) -> Answer<process::Outcome> {
        let mut fills = Vec::new();
        for (hole, fill) in request.fills {
            fills.push((
                hole,
                match fill {
                    process::Fill::Text(text) => Fill::Text(text),
                    process::Fill::Data(value) => Fill::Data(self.receive(value)?),
                    process::Fill::Flag => Fill::Flag,
                },
            ));
        }
        // An `input` hole or an export reads an input as surely as `get` does.
        let pointers = fills.iter().filter_map(|(_, fill)| match fill {
            Fill::Text(text) if text.starts_with('/') => Some(text),
            _ => None,
        });
        self.held.inputs_read.extend(pointers.chain(&request.exports).cloned());

        let temp = cofferdam_exec::temp_dir(self.host.ambient.path("TMPDIR").as_deref())?;
        let decision = self.job(&request.command, fills, &request.exports, temp.path());
        let job = match self.record("process.run", &request.command, decision)? {
            Ok(job) => job,
            Err(refusal) => return Ok(Err(refusal)),
        };
        let deployer = self.deployer.clone();
        let command = &deployer.manifest.commands[&request.command];
        match self.start(job, command)? {
            Ok(finished) => self.outcome(finished, command),
            Err(error) => Ok(Err(error)),
        }
    }

    fn pause(&mut self, milliseconds: u32) -> Answer<()> {
        let deadline = self.step.deadline();
        let until = Instant::now() + Duration::from_millis(milliseconds.into());
        let mut decision =
            self.record("process.pause", &format!("{milliseconds} ms"), self.may_go_on(deadline))?;
        self.waiting(|broker| {
            while decision.is_ok() && Instant::now() < until {
                std::thread::sleep(
                    until.saturating_duration_since(Instant::now()).min(Duration::from_millis(50)),
                );
                decision = broker.may_go_on(deadline);
            }
        });
        self.step.stopped = decision.clone().err();
        Ok(decision)
    }
}
