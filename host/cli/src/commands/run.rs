//! The commands that run stages.

use std::path::Path;
use std::sync::Arc;

use cofferdam_engine::{Engine, Failure, Goal, Only, Outcome, PlanFile, Report, Request, unknown};
use cofferdam_exec::printable;
use cofferdam_model::{Deployment, Diagnostic, Step};
use serde::Serialize;

use super::markdown;
use crate::args::{At, DeployArgs, Gates, PlanArgs, PlanFormat, Scope};
use crate::signals;
use crate::terminal::Terminal;

pub struct Runs<'a> {
    pub engine: &'a Engine,
    pub terminal: &'a Arc<Terminal>,
}

impl Runs<'_> {
    pub fn destroy(&self, scope: &Scope, at: &At, is_confirmed: bool) -> Result<Outcome, Failure> {
        let report = self.tear_down(scope, at, scope.request(Goal::Destroy), is_confirmed)?;
        Ok(self.terminal.result(report.outcome, &report, &self.terminal.summary(&report)))
    }

    /// What is no longer in the documents is run from a commit that had it.
    fn tear_down(
        &self,
        scope: &Scope,
        at: &At,
        request: Request,
        is_confirmed: bool,
    ) -> Result<Report, Failure> {
        let name = scope.which.deployment.as_deref();
        let Some(former) = self.engine.former(name, &request.stages, at.reference.as_deref())?
        else {
            return self.run(self.engine.load(name)?, request, is_confirmed);
        };
        let runs = Runs { engine: &former.engine, terminal: self.terminal };
        runs.run(
            former.deployment.clone(),
            Request { stages: former.stages.clone(), ..request },
            is_confirmed,
        )
    }

    pub fn build(&self, scope: &Scope, out: Option<&Path>) -> Result<Outcome, Failure> {
        let deployment = self.engine.load(scope.which.deployment.as_deref())?;
        let report = self.run(deployment.clone(), scope.request(Goal::Build), false)?;
        let mut text = self.terminal.summary(&report);
        if let Some(out) = out.filter(|_| report.outcome == Outcome::Done) {
            let count = self.engine.write_build(&deployment, &report, out)?;
            text += &format!("files in {}: {count}\n", out.display());
        }
        Ok(self.terminal.result(report.outcome, &report, &text))
    }

    pub fn plan(&self, args: &PlanArgs) -> Result<Outcome, Failure> {
        if args.at.reference.is_some() && !args.destroy {
            return Err(Failure::new(
                Outcome::Usage,
                Diagnostic::error("`--at` is only for `--destroy`"),
            ));
        }
        let goal = if args.destroy { Goal::PlanDestroy } else { Goal::Plan };
        let request = Request {
            writes_plan: args.out.is_some(),
            ..args.extent.narrow(args.scope.request(goal))
        };
        let show = |report: &Report| match args.format {
            PlanFormat::Text => self.terminal.summary(report),
            PlanFormat::Markdown => markdown::plan(report),
        };
        let outcome_of = |report: &Report| match report.outcome {
            Outcome::Done if args.detailed_exitcode && report.has_changes() => {
                Outcome::ChangesRemain
            }
            other => other,
        };
        if args.extent.all {
            return self.all(&request, false, show, outcome_of);
        }
        // An older plan must not outlive a failure to make a new one.
        if let Some(path) = args.out.as_ref().filter(|path| PlanFile::read(path).is_ok()) {
            std::fs::remove_file(path)?;
        }
        let report = match args.destroy {
            true => self.tear_down(&args.scope, &args.at, request, false)?,
            false => {
                self.run(self.engine.load(args.scope.which.deployment.as_deref())?, request, false)?
            }
        };
        if let Some((file, path)) = report.plan_file.as_ref().zip(args.out.as_ref()) {
            file.write(path)?;
        }
        Ok(self.terminal.result(outcome_of(&report), &report, &show(&report)))
    }

    pub fn deploy(&self, args: &DeployArgs) -> Result<Outcome, Failure> {
        let mut request = args.extent.narrow(args.scope.request(Goal::Deploy));
        request.only = request.only.or(args.resume.then_some(Only::Unfinished));
        if args.extent.all {
            return self.all(
                &request,
                args.yes,
                |it| self.terminal.summary(it),
                |report| report.outcome,
            );
        }
        let plan = args.plan.as_deref().map(PlanFile::read).transpose()?.map(Arc::new);
        let name = args
            .scope
            .which
            .deployment
            .as_deref()
            .or(plan.as_ref().map(|plan| plan.deployment.as_str()));
        let deployment = self.engine.load(name)?;
        if let Some(plan) = &plan {
            request.arguments = plan.arguments(&request.arguments)?;
        }
        let is_confirmed = args.yes || plan.is_some();
        let report = self.run(deployment, Request { plan, ..request }, is_confirmed)?;
        Ok(self.terminal.result(report.outcome, &report, &self.terminal.summary(&report)))
    }

    fn all(
        &self,
        request: &Request,
        is_confirmed: bool,
        show: impl Fn(&Report) -> String,
        outcome_of: impl Fn(&Report) -> Outcome,
    ) -> Result<Outcome, Failure> {
        #[derive(Serialize)]
        struct All {
            deployments: Vec<Report>,
            errors: Vec<Diagnostic>,
        }
        let deployments = self.engine.load_all()?;
        self.begin("", request, is_confirmed)?;
        let (mut all, mut text, mut outcome) =
            (All { deployments: Vec::new(), errors: Vec::new() }, String::new(), Outcome::Done);
        let removed = self.engine.removed_deployments(request)?;
        let mut done = |name: &str, result: Result<Report, Failure>| match result {
            Ok(report) => {
                self.terminal.conclude(&report);
                text += &format!("{name}:\n{}\n", show(&report));
                outcome = outcome.max(outcome_of(&report));
                all.deployments.push(report);
            }
            Err(failure) => {
                self.terminal.note(&format!("\n{name} did not run:"));
                self.terminal.diagnostics(&failure.diagnostics);
                text += &format!("{name}: did not run\n\n");
                outcome = outcome.max(failure.outcome);
                all.errors.extend(failure.diagnostics);
            }
        };
        self.engine.run_all(&deployments, request, &mut done);
        removed.into_iter().for_each(|report| done(&report.deployment.clone(), Ok(report)));
        Ok(self.terminal.result(outcome, &all, &text))
    }

    pub fn exec(
        &self,
        words: &[String],
        arguments: Vec<String>,
        gates: &Gates,
    ) -> Result<Outcome, Failure> {
        let (deployment, stages) = words.split_at(words.len() - 1);
        let request = Request { stages: stages.to_vec(), arguments, ..gates.request(Goal::Exec) };
        let report =
            self.run(self.engine.load(deployment.first().map(String::as_str))?, request, false)?;
        let printed = report.stages.iter().filter_map(|stage| stage.printed.clone()).collect();
        Ok(self.terminal.exact_result(report.outcome, &report, printed))
    }

    pub fn step(
        &self,
        words: &[String],
        yes: bool,
        force: bool,
        gates: &Gates,
    ) -> Result<Outcome, Failure> {
        let mut words = words.iter().rev().map(String::as_str);
        let (name, stage) = (words.next().unwrap_or_default(), words.next().unwrap_or_default());
        let step = Step::named(&name.replace('-', "_")).ok_or_else(|| {
            Failure::new(Outcome::Usage, unknown("step", name, &Step::NAMEABLE.map(Step::name)))
        })?;
        let request = Request { stages: vec![stage.to_owned()], ..gates.request(Goal::Step(step)) };
        let report = self.run(
            self.engine.load(words.next())?,
            request,
            if step == Step::Destroy { force } else { yes },
        )?;
        let shown = report.stages.iter().find_map(|stage| stage.shown.as_ref());
        let text = shown.map_or_else(
            || self.terminal.summary(&report),
            |shown| printable(&shown.to_json_pretty()),
        );
        Ok(self.terminal.result(report.outcome, &report, &text))
    }

    pub fn run(
        &self,
        deployment: Arc<Deployment>,
        request: Request,
        is_confirmed: bool,
    ) -> Result<Report, Failure> {
        self.begin(&deployment.name, &request, is_confirmed)?;
        let report = self.engine.run(deployment, request)?;
        self.terminal.conclude(&report);
        Ok(report)
    }

    fn begin(
        &self,
        deployment: &str,
        request: &Request,
        is_confirmed: bool,
    ) -> Result<(), Failure> {
        if is_confirmed {
            self.terminal.say_yes();
        } else {
            self.confirm(deployment, request)?;
        }
        Ok(signals::forward(self.engine.stopper(), self.terminal.clone())?)
    }

    /// Plans are confirmed one by one as they are made; here, only that there is someone to ask.
    fn confirm(&self, name: &str, request: &Request) -> Result<(), Failure> {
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
                    == name
                {
                    true => Ok(()),
                    false => refuse("that is not the deployment's name", "--force"),
                }
            }
            _ => Ok(()),
        }
    }
}
