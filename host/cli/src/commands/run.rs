//! The commands that run stages.

use std::sync::Arc;

use cofferdam_engine::{Engine, Failure, Goal, Outcome, Report, Request, Status};
use cofferdam_exec::printable;
use cofferdam_model::{Deployment, Diagnostic, Step};

use super::output;
use crate::args::Scope;
use crate::exit::Exit;
use crate::signals;
use crate::terminal::{Terminal, changes};

/// How much of a failed tool's output is repeated at the end.
const REPEATED_LINES: usize = 20;

pub struct Runs<'a> {
    pub engine: &'a Engine,
    pub terminal: &'a Arc<Terminal>,
}

impl Runs<'_> {
    pub fn scoped(&self, scope: &Scope, goal: Goal, is_confirmed: bool) -> Result<Exit, Failure> {
        let report = self.run(
            self.engine.load(scope.which.deployment.as_deref())?,
            scope.request(goal),
            is_confirmed,
        )?;
        Ok(self.terminal.result(report.outcome.into(), &report, &summary(&report)))
    }

    pub fn plan(&self, scope: &Scope, goal: Goal, detailed: bool) -> Result<Exit, Failure> {
        let report = self.run(
            self.engine.load(scope.which.deployment.as_deref())?,
            scope.request(goal),
            false,
        )?;
        let remain = detailed && report.outcome == Outcome::Done && report.has_changes();
        Ok(self.terminal.result(
            if remain { Exit::ChangesRemain } else { report.outcome.into() },
            &report,
            &summary(&report),
        ))
    }

    pub fn step(&self, words: &[String], yes: bool, force: bool) -> Result<Exit, Failure> {
        let mut words = words.iter().rev().map(String::as_str);
        let (name, stage) = (words.next().unwrap_or_default(), words.next().unwrap_or_default());
        let step = Step::NAMEABLE
            .into_iter()
            .find(|step| step.name() == name.replace('-', "_"))
            .ok_or_else(|| {
                Failure::new(
                    Outcome::Usage,
                    cofferdam_engine::unknown("step", name, &Step::NAMEABLE.map(Step::name)),
                )
            })?;
        let request = Request { stages: vec![stage.to_owned()], ..Request::new(Goal::Step(step)) };
        let report = self.run(
            self.engine.load(words.next())?,
            request,
            if step == Step::Destroy { force } else { yes },
        )?;
        let shown = report.stages.iter().find_map(|stage| stage.shown.as_ref());
        let text =
            shown.map_or_else(|| summary(&report), |shown| printable(&shown.to_json_pretty()));
        Ok(self.terminal.result(report.outcome.into(), &report, &text))
    }

    /// Runs, and then repeats on stderr whatever went wrong.
    pub fn run(
        &self,
        deployment: Arc<Deployment>,
        request: Request,
        is_confirmed: bool,
    ) -> Result<Report, Failure> {
        if is_confirmed {
            self.terminal.say_yes();
        } else {
            self.confirm(&deployment, &request)?;
        }
        signals::forward(self.engine.runner(), self.terminal.clone())?;
        let report = self.engine.run(deployment, request)?;

        let mut shown = Vec::new();
        for stage in &report.stages {
            // Stages that share a provisioner share its errors.
            let Some(error) =
                stage.error.as_ref().filter(|it| it.place.is_none() || !shown.contains(it))
            else {
                continue;
            };
            shown.push(error);
            self.terminal.note(&format!("\n{} {}:", stage.name, stage.status));
            let tail = &stage.tail[stage.tail.len().saturating_sub(REPEATED_LINES)..];
            tail.iter().for_each(|line| self.terminal.note(format!("  | {line}").trim_end()));
            self.terminal.diagnostics(std::slice::from_ref(error));
        }
        if let Some(logs) = report.logs.as_ref().filter(|_| report.outcome == Outcome::Failed) {
            self.terminal.note(&format!("\nthe full log is {}", logs.join("log.txt").display()));
        }
        Ok(report)
    }

    /// Plans are confirmed one by one as they are made; here, only that there is someone to ask.
    fn confirm(&self, deployment: &Deployment, request: &Request) -> Result<(), Failure> {
        let name = &deployment.name;
        let refuse = |message: &str, flag: &str| {
            Err(Failure::new(
                Outcome::Refused,
                Diagnostic::error(message)
                    .hint(format!("pass `{flag}` to go ahead without asking")),
            ))
        };
        match request.goal.last_step() {
            Step::Apply if !self.terminal.can_ask() => {
                refuse("there is no terminal on which to confirm the plans", "--yes")
            }
            Step::Destroy if !self.terminal.can_ask() => {
                refuse("there is no terminal on which to confirm a destroy", "--force")
            }
            Step::Destroy => {
                let what = if request.stages.is_empty() {
                    "every stage".to_owned()
                } else {
                    request.stages.join(", ")
                };
                match self
                    .terminal
                    .ask(&format!("This destroys {what} of `{name}`. Type its name to go on: "))
                    == *name
                {
                    true => Ok(()),
                    false => refuse("that is not the deployment's name", "--force"),
                }
            }
            _ => Ok(()),
        }
    }
}

/// Each stage's status, with its planned changes or its outputs. Nothing, if no stage got to run.
fn summary(report: &Report) -> String {
    if report.outcome == Outcome::Invalid {
        return String::new();
    }
    let mut text = String::new();
    for (stage, line) in report.stages.iter().zip(report.recap().lines()) {
        text += &format!("{line}\n");
        match (&stage.plan, stage.status) {
            (Some(plan), Status::Planned) => text += &changes(plan),
            (_, Status::Built) => {}
            _ => text += &output::lines("  ", &stage.outputs),
        }
    }
    printable(&text)
}
