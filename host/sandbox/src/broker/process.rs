//! The `process` capability.

use std::collections::VecDeque;
use std::io;
use std::panic::resume_unwind;
use std::thread::{Scope, ScopedJoinHandle};
use std::time::{Duration, Instant};

use cofferdam_exec::{Finished, Stopped};
use cofferdam_model::Secret;

use super::{Answer, Broker};
use crate::bindings::{Decision, Error, process};
use crate::manifest::Command;
use crate::prepare::Fill;
use crate::{Event, Level, capture};

const TAIL_LINES: usize = 100;
const REFUSALS_SHOWN: usize = 10;
/// Not the number of cores, since such tools mostly wait for a server.
const SIDE_BY_SIDE: usize = 8;

/// A command under way.
struct Started<'scope> {
    command: String,
    title: String,
    /// Gives the end of its output too.
    thread: ScopedJoinHandle<'scope, (io::Result<Finished>, Vec<String>)>,
}

/// What there is to say about a command, should it turn out to have failed the step.
pub struct LastCommand {
    /// The program's name, and its first argument.
    pub title: String,
    pub code: i32,
    pub tail: Vec<String>,
    pub was_quiet: bool,
    /// What it wrote, if that is the tool's own plan.
    pub plan: Option<Secret>,
}

impl Broker {
    pub(super) fn may_go_on(&self, deadline: Instant) -> Decision<()> {
        match &self.step.stopped {
            Some(stopped) => Err(stopped.clone()),
            None if self.host.runner.is_interrupted() => Err(Error::Cancelled),
            None if Instant::now() >= deadline => Err(Error::TimedOut),
            None => Ok(()),
        }
    }

    /// Decides a request and records it, then starts it on a thread of its own.
    fn start<'scope>(
        &mut self,
        request: process::Request,
        scope: &'scope Scope<'scope, '_>,
    ) -> Answer<Started<'scope>> {
        let fills = self.fills(request.fills, &request.exports)?;
        let temp = cofferdam_exec::temp_dir(self.host.ambient.path("TMPDIR").as_deref())?;
        let decision = self.job(&request.command, fills, &request.exports, temp.path());
        let job = match self.record("process.run", &request.command, decision)? {
            Ok(job) => job,
            Err(refusal) => return Ok(Err(refusal)),
        };

        self.held.observed.has_run |= job.view.is_some();
        let program = job.program.to_string_lossy().into_owned();
        self.note(&Event::ProcessStarting {
            step: self.step.step,
            argv: [&program].into_iter().chain(&job.args).cloned().collect(),
            dir: job.dir.clone(),
            env: job.env.iter().map(|(name, _)| name.clone()).collect(),
            network: job.confinement.network.clone(),
        })?;
        let named = self.deployer.manifest.commands[&request.command].title.as_ref();
        let words = [&program].into_iter().chain(job.args.iter().find(|arg| !arg.starts_with('-')));
        let title = named.cloned().unwrap_or_else(|| {
            words.filter_map(|word| word.rsplit('/').next()).collect::<Vec<_>>().join(" ")
        });

        let is_quiet = self.deployer.manifest.commands[&request.command].quiet;
        let level = if is_quiet { Level::Debug } else { Level::Info };
        let (host, journal) = (self.host.clone(), self.journal.clone());
        let thread = scope.spawn(move || {
            let mut tail = VecDeque::new();
            let finished = host.runner.run(job, &mut |line| {
                journal.say(level, line);
                if tail.len() == TAIL_LINES {
                    tail.pop_front();
                }
                tail.push_back(line.to_owned());
            });
            drop(temp);
            (finished, tail.into())
        });
        Ok(Ok(Started { command: request.command, title, thread }))
    }

    fn fills(
        &mut self,
        given: Vec<(String, process::Fill)>,
        exports: &[String],
    ) -> wasmtime::Result<Vec<(String, Fill)>> {
        let mut fills = Vec::new();
        for (hole, fill) in given {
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
        self.held.inputs_read.extend(pointers.chain(exports).cloned());
        Ok(fills)
    }

    /// Waits for a command to end, and records that.
    fn finish(&mut self, started: Started) -> Answer<process::Outcome> {
        let Started { command, title, thread } = started;
        let deployer = self.deployer.clone();
        let command = &deployer.manifest.commands[&command];
        let (finished, tail) =
            self.waiting(|_| thread.join()).unwrap_or_else(|panic| resume_unwind(panic));
        let finished =
            finished.map_err(|error| Error::failed(format!("cannot run `{title}`: {error}")));
        let code = finished.as_ref().map_or(-1, |finished| finished.code);
        let plan = finished
            .as_ref()
            .ok()
            .filter(|_| command.capture.as_ref().is_some_and(|it| it.is_plan));
        let plan = plan.map(|it| Secret::new(String::from_utf8_lossy(&it.captured)));
        self.step.last_command =
            Some(LastCommand { title, code, tail, was_quiet: command.quiet, plan });
        let finished = match finished {
            Ok(finished) => finished,
            Err(error) => return Ok(Err(error)),
        };
        let step = self.step.step;
        for connection in &finished.connections {
            self.note(&Event::Connection { step, connection: connection.clone() })?;
        }
        for refused in finished.connections.iter().filter(|it| !it.allowed).take(REFUSALS_SHOWN) {
            let refusal = self.grant.refusal_of(&refused.host, self.host.limits.as_deref());
            let hint = refusal.hint.unwrap_or_default();
            self.journal.say(Level::Warning, &format!("{}; {hint}", refusal.message));
        }
        self.note(&Event::ProcessEnded { step, code, enforced: finished.enforced.clone() })?;
        self.outcome(finished, command)
    }

    fn outcome(&mut self, mut finished: Finished, command: &Command) -> Answer<process::Outcome> {
        let stopped = match finished.stopped {
            None => None,
            Some(Stopped::Interrupted) => Some(Error::Cancelled),
            Some(Stopped::TimedOut) => Some(Error::TimedOut),
            Some(Stopped::CapturedTooMuch) => {
                Some(Error::failed("the tool's output is too large to capture"))
            }
        };
        let is_built = self.step.step != cofferdam_model::Step::ValidateEnvironment;
        let objection = is_built.then(|| self.take_in(finished.observation.take())).flatten();
        if let Some(stopped) = objection.or(stopped) {
            self.step.stopped = Some(stopped.clone());
            return Ok(Err(stopped));
        }
        let read = |broker: &Self| {
            command
                .capture
                .as_ref()
                .map(|it| capture::read(it, &finished.captured, &broker.own_masker))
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

    fn choose(&mut self, tool: String, required: Option<String>) -> Answer<String> {
        let programs = self.deployer.manifest.tools.get(&tool);
        let decision = match required {
            Some(required) if !programs.is_some_and(|all| all.contains(&required)) => {
                Err(Error::denied(format!("`{required}` is not in the manifest's `tools`")))
            }
            // Policy judges the programs once this step has ended.
            Some(_) if self.step.step != cofferdam_model::Step::ValidateWorkspace => {
                Err(Error::denied("a program can be required only in `validate_workspace`"))
            }
            required => {
                self.held.required.extend(required.map(|it| (tool.clone(), it)));
                self.program(&tool)
                    .map(|it| it.path.file_name().unwrap_or_default().display().to_string())
            }
        };
        self.record("process.choose", &tool, decision)
    }

    fn check_export(&mut self, pointer: String) -> Answer<()> {
        self.record("process.check_export", &pointer, self.export(&pointer).map(drop))
    }

    fn run(&mut self, request: process::Request) -> Answer<process::Outcome> {
        std::thread::scope(|scope| match self.start(request, scope)? {
            Ok(started) => self.finish(started),
            Err(refusal) => Ok(Err(refusal)),
        })
    }

    fn run_all(&mut self, requests: Vec<process::Request>) -> Answer<Vec<process::Outcome>> {
        std::thread::scope(|scope| {
            let (mut waiting, mut running) = (VecDeque::from(requests), VecDeque::new());
            let (mut outcomes, mut error, mut blamed) = (Vec::new(), None, None);
            loop {
                while error.is_none()
                    && running.len() < SIDE_BY_SIDE
                    && let Some(request) = waiting.pop_front()
                {
                    match self.start(request, scope)? {
                        Ok(started) => running.push_back(started),
                        Err(refusal) => error = Some(refusal),
                    }
                }
                let Some(oldest) = running.pop_front() else { break };
                match self.finish(oldest)? {
                    Ok(outcome) => outcomes.push(outcome),
                    Err(failure) => _ = error.get_or_insert(failure),
                }
                blamed = blamed.or_else(|| self.step.last_command.take_if(|last| last.code != 0));
            }
            self.step.last_command = blamed.or(self.step.last_command.take());
            Ok(error.map_or(Ok(outcomes), Err))
        })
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
