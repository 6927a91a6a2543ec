//! Checks a deployer against the step contract, by deploying and destroying a sample with it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use cofferdam_model::{Deployment, Diagnostic, Step};
use cofferdam_sandbox::{Deployer, Verdict};
use serde::Serialize;
use serde_json::Value as Json;

use crate::{Engine, Failure, Goal, Outcome, Request, StageReport};

#[derive(Serialize)]
pub struct Check {
    pub name: &'static str,
    pub promise: &'static str,
    #[serde(flatten)]
    pub finding: Finding,
}

#[derive(Serialize)]
#[serde(tag = "status", content = "reason", rename_all = "snake_case")]
pub enum Finding {
    Passed,
    Failed(String),
    Skipped(&'static str),
}

/// The error says how the contract was broken.
type Held<T = ()> = Result<T, String>;

impl From<Held> for Finding {
    fn from(held: Held) -> Self {
        held.map_or_else(Self::Failed, |()| Self::Passed)
    }
}

impl From<Failure> for Finding {
    fn from(failure: Failure) -> Self {
        Self::Failed(reason(failure))
    }
}

fn reason(failure: Failure) -> String {
    failure.diagnostics.iter().map(Diagnostic::to_string).collect::<Vec<_>>().join("\n")
}

fn none_of(faults: impl IntoIterator<Item = String>) -> Held {
    let faults: Vec<_> = faults.into_iter().collect::<BTreeSet<_>>().into_iter().collect();
    if faults.is_empty() { Ok(()) } else { Err(faults.join("\n")) }
}

impl Engine {
    /// Really deploys and destroys the deployment, all its stages included. Those that use the
    /// deployer called `name` are judged.
    pub fn test_contract(
        &self,
        name: &str,
        deployment: Arc<Deployment>,
    ) -> Result<Vec<Check>, Failure> {
        let Some(first) = deployment.stages.iter().position(|stage| stage.deployer == name) else {
            let error = Diagnostic::error(format!("no stage of the sample uses `{name}`"));
            let hint = format!("give a provisioner `tool: {name}`");
            return Err(Failure::invalid(error.at(&deployment.place).hint(hint)));
        };
        let deployer = self.deployers.of_each(&deployment.stages)?.swap_remove(first);
        let (events, succeeded) = Default::default();
        let mut trial = Trial { engine: self, name, deployment, deployer, events, succeeded };

        let validated = self.validate(Some(&trial.deployment.name)).map(drop).map_err(reason);
        let is_valid = validated.is_ok();
        let mut attempt = |steps: &[Step], check: fn(&mut Trial) -> Held| match () {
            _ if !is_valid => Finding::Skipped("the sample is not valid"),
            _ if !steps.iter().all(|step| trial.deployer.manifest.supports(*step)) => {
                Finding::Skipped("the manifest does not list the step")
            }
            _ => check(&mut trial).into(),
        };
        let build = attempt(&[], |trial| trial.build_twice());
        let apply = attempt(&[Step::Apply], |trial| trial.deploy_and_plan());
        let previews = attempt(&[], |trial| trial.run_remaining_steps());
        let destroy = attempt(&[Step::Destroy], |trial| trial.destroy_twice());
        let steps = match previews {
            Finding::Passed => trial.ran_every_step().into(),
            other => other,
        };
        let validate = validated.and_then(|()| trial.validated_without_process()).into();
        let requests =
            if is_valid { trial.met_no_refusal().into() } else { Finding::Skipped("nothing ran") };

        let check = |name, promise, finding| Check { name, promise, finding };
        Ok(vec![
            check("validate", "it accepts the sample, and starts no process", validate),
            check("build", "a second build gives the same files", build),
            check("apply", "a plan after an apply finds no change", apply),
            check("destroy", "a second destroy succeeds too", destroy),
            check("steps", "each listed step is implemented", steps),
            check("requests", "no request is refused", requests),
        ])
    }
}

/// A sample gives these steps nothing to work on.
const NEED_THE_OPERATOR: [Step; 2] = [Step::Propose, Step::Exec];

struct Trial<'a> {
    engine: &'a Engine,
    name: &'a str,
    deployment: Arc<Deployment>,
    deployer: Arc<Deployer>,
    /// What the runs recorded of the judged stages.
    events: Vec<Json>,
    /// The names of the steps that have ended well.
    succeeded: BTreeSet<String>,
}

impl Trial<'_> {
    fn judged(&self) -> impl Iterator<Item = &String> {
        self.deployment.stages.iter().filter(|it| it.deployer == self.name).map(|it| &it.name)
    }

    /// Gives the judged stages' reports, unless any stage failed.
    fn run(&mut self, goal: Goal) -> Held<Vec<StageReport>> {
        let stages = match goal {
            Goal::Step(_) => self.judged().cloned().collect(),
            _ => Vec::new(),
        };
        let request = Request { stages, ..Request::new(goal) };
        let report = self.engine.run(self.deployment.clone(), request).map_err(reason)?;
        let events = report
            .run
            .as_ref()
            .map(|run| crate::AuditLogs::new(&self.engine.layout(), None).entries(run));
        let events = events.transpose().map_err(|error| reason(error.into()))?.unwrap_or_default();

        for stage in self.judged().cloned().collect::<Vec<_>>() {
            let own: Vec<_> = events.iter().filter(|it| it["stage"] == stage).cloned().collect();
            let started = own.iter().filter(|event| event["event"] == "step_started");
            let mut steps: Vec<_> = started.map(|event| text(event, "step").to_owned()).collect();
            if report.stages.iter().any(|it| it.name == stage && it.outcome != Outcome::Done) {
                steps.pop();
            }
            self.succeeded.extend(steps);
            self.events.extend(own);
        }
        none_of(report.stages.iter().filter(|it| it.outcome != Outcome::Done).map(|stage| {
            let why = stage.error.as_ref().map_or_else(|| stage.detail(), Diagnostic::to_string);
            format!("`{}` {}: {why}", stage.name, stage.status)
        }))?;
        Ok(report.stages.into_iter().filter(|it| self.judged().any(|n| *n == it.name)).collect())
    }

    fn build_twice(&mut self) -> Held {
        let (first, second) = (self.build()?, self.build()?);
        let differing =
            first.keys().chain(second.keys()).filter(|path| first.get(*path) != second.get(*path));
        none_of(differing.map(|path| format!("`{}` differs", path.display())))
    }

    /// The files in the judged stages' folders, as `STAGE/PATH`.
    fn build(&mut self) -> Held<BTreeMap<PathBuf, blake3::Hash>> {
        self.run(Goal::Build)?;
        let mut files = BTreeMap::new();
        for stage in self.judged() {
            let folder = self.engine.layout().stage_folder(&self.deployment.name, stage);
            let entries = walkdir::WalkDir::new(&folder).into_iter().flatten();
            for file in entries.filter(|entry| entry.file_type().is_file()) {
                let bytes = fs_err::read(file.path()).map_err(|error| error.to_string())?;
                let below = file.path().strip_prefix(&folder).unwrap_or(file.path());
                files.insert(PathBuf::from(stage).join(below), blake3::hash(&bytes));
            }
        }
        Ok(files)
    }

    fn deploy_and_plan(&mut self) -> Held {
        self.run(Goal::Deploy)?;
        let stages = self.run(Goal::Plan)?;
        let changing = stages.iter().filter(|it| matches!(it.plan, Some(Verdict::Changes { .. })));
        none_of(changing.map(|stage| format!("`{}` still has {}", stage.name, stage.detail())))
    }

    /// Runs the listed steps that change nothing, and that a deploy did not reach.
    fn run_remaining_steps(&mut self) -> Held {
        for step in self.deployer.clone().manifest.steps.iter().copied() {
            let is_change = [Step::Apply, Step::Destroy].contains(&step);
            if !is_change
                && !NEED_THE_OPERATOR.contains(&step)
                && !self.succeeded.contains(step.name())
            {
                self.run(Goal::Step(step))?;
            }
        }
        Ok(())
    }

    fn destroy_twice(&mut self) -> Held {
        self.run(Goal::Destroy)?;
        self.run(Goal::Destroy).map(drop).map_err(|why| format!("the second time, {why}"))
    }

    fn ran_every_step(&self) -> Held {
        let listed =
            self.deployer.manifest.steps.iter().filter(|step| !NEED_THE_OPERATOR.contains(step));
        let unproven = listed.filter(|step| !self.succeeded.contains(step.name()));
        none_of(unproven.map(|step| format!("`{step}` failed, or the sample never led to it")))
    }

    fn validated_without_process(&self) -> Held {
        let starts = self.events.iter().filter(|event| {
            event["step"] == Step::ValidateWorkspace.name()
                && text(event, "capability").starts_with("process.run")
        });
        none_of(starts.map(|event| format!("it tried to run `{}`", text(event, "subject"))))
    }

    fn met_no_refusal(&self) -> Held {
        let refusals = self.events.iter().filter(|event| event["decision"] == "refused");
        none_of(refusals.map(|it| format!("in `{}`: {}", text(it, "step"), text(it, "reason"))))
    }
}

fn text<'a>(event: &'a Json, key: &str) -> &'a str {
    event[key].as_str().unwrap_or_default()
}
