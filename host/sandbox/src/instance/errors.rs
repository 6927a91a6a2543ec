//! Turns what a step returned into something to tell the operator.

use cofferdam_model::{Diagnostic, Place};

use crate::bindings::{Error, Location, Problem};
use crate::broker::Broker;
use crate::{Level, StepError};

impl Broker {
    /// Where the host can check a deployer's account of its failure, it does.
    pub(super) fn explain(&self, error: Error) -> StepError {
        let step = self.step.step;
        match error {
            Error::Invalid(problem) if self.inputs.upstream.lacked_output() => {
                StepError::MissingOutput(self.diagnostic(problem))
            }
            Error::Invalid(it) | Error::NotFound(it) | Error::Unavailable(it) => {
                StepError::Invalid(self.diagnostic(it))
            }
            Error::Denied(problem) => StepError::Refused(self.diagnostic(problem)),
            Error::Failed(problem) => {
                self.show_quiet_output();
                StepError::Failed(self.diagnostic(problem))
            }
            Error::NotYetKnown => match self.inputs.upstream.awaited() {
                awaited if awaited.is_empty() => {
                    self.failed("the deployer says that it waits, but nothing is pending")
                }
                awaited => StepError::Waiting(awaited),
            },
            Error::Cancelled if self.host.runner.is_interrupted() => StepError::Cancelled,
            Error::Cancelled => self.failed("it was stopped before it had finished"),
            Error::TimedOut => {
                self.show_quiet_output();
                let hint =
                    format!("allow more seconds with `timeouts: {{{step}: N}}` on the stage");
                StepError::Failed(Diagnostic::error(format!("`{step}` ran out of time")).hint(hint))
            }
            Error::ToolFailed(code) => {
                let Some(last) = &self.step.last_command else {
                    return self.failed("the deployer blames a tool that it did not run");
                };
                self.show_quiet_output();
                let hints = self.grant.withheld(&self.host.layout, &last.tail, &self.evidence());
                let mut diagnostic = Diagnostic::error(
                    self.host.clean(&format!("`{}` exited with {code}", last.title)),
                );
                diagnostic.hint =
                    Some(self.host.clean(&hints.join("\n"))).filter(|hint| !hint.is_empty());
                StepError::ToolFailed { diagnostic, tail: last.tail.clone() }
            }
        }
    }

    pub(super) fn trapped(&self, trap: &wasmtime::Error) -> StepError {
        let name = &self.deployer.manifest.name;
        self.failed(&format!("the deployer `{name}` was stopped: {}", trap.root_cause()))
    }

    fn failed(&self, message: &str) -> StepError {
        StepError::Failed(Diagnostic::error(self.host.clean(message)))
    }

    fn show_quiet_output(&self) {
        let unseen = self.step.last_command.iter().filter(|last| last.was_quiet && last.code != 0);
        unseen.flat_map(|last| &last.tail).for_each(|line| self.journal.say(Level::Info, line));
    }

    fn diagnostic(&self, problem: Problem) -> Diagnostic {
        let place = match problem.at {
            Some(Location::Input(pointer)) => self.inputs.place(&pointer).clone(),
            // The line gets quoted, and other files may hold secrets that no masker knows.
            Some(Location::File(at))
                if self.sources.is_quotable(&at.0) || self.held.cited.contains(&at) =>
            {
                Place { file: at.0.into(), line: at.1, column: 1 }
            }
            _ => self.inputs.stage().place.clone(),
        };
        let diagnostic = Diagnostic::error(self.host.clean(&problem.message)).at(&place);
        Diagnostic { hint: problem.hint.map(|hint| self.host.clean(&hint)), ..diagnostic }
    }
}
