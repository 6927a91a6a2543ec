//! The `process` capability.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use cofferdam_exec::{Finished, Job, Stopped};

use super::{Answer, Broker};
use crate::bindings::{Decision, Error, process};
use crate::manifest::Command;
use crate::prepare::Fill;
use crate::{Event, Level, capture};

const TAIL_LINES: usize = 100;

/// What there is to say about a command, should it turn out to have failed the step.
pub struct LastCommand {
    /// The program's name, and its first argument.
    pub title: String,
    pub code: i32,
    pub tail: Vec<String>,
    pub was_quiet: bool,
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
