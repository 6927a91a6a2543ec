//! Runs a deployment that a front end generated, and lets the front end act around the run.

use std::sync::Arc;

use cofferdam_model::{
    DeployResult, Deployment, Diagnostic, Diagnostics, Generated, RunContext, Severity, Step,
};
use cofferdam_value::Plain;

use crate::run::Run;
use crate::{Engine, Failure, Goal, Outcome, Report, Request, Status};

impl Engine {
    pub(crate) fn run_generated(
        &self,
        generated: &dyn Generated,
        deployment: &Arc<Deployment>,
        request: Request,
    ) -> Result<Report, Failure> {
        Diagnostics(generated.lacks()).or(())?;
        let (layout, goal) = (self.layout(), request.goal);
        let records = self.ledgers.open(false)?.ledger.records(&deployment.name)?;
        let names = deployment.stages.iter().map(|stage| stage.name.as_str());
        let live_stages =
            names.filter(|name| records.get(*name).is_some_and(|it| it.is_live())).collect();
        let context = RunContext {
            state_folder: &layout.states().join(&deployment.name),
            live_stages,
            applies: goal.last_step() == Step::Apply,
        };
        generated.before_run(&context)?;

        let report = Run::start(self, deployment.clone(), request)?.execute();
        let result = deploy_result(deployment, &report).filter(|_| goal == Goal::Deploy);
        // The work is done all the same, and is in the run's own record.
        if let Err(problems) = generated.after_run(&context, result.as_ref()) {
            for problem in problems.0 {
                self.observer.warning(&Diagnostic { severity: Severity::Warning, ..problem });
            }
        }
        Ok(report)
    }
}

fn deploy_result(deployment: &Deployment, report: &Report) -> Option<DeployResult> {
    let carried_out = report
        .stages
        .iter()
        .filter(|stage| ![Status::Skipped, Status::Orphaned].contains(&stage.status));
    let has_failed = match report.outcome {
        Outcome::Failed => true,
        Outcome::Done if carried_out.count() == deployment.stages.len() => false,
        _ => return None,
    };
    let outputs = report.stages.iter().flat_map(|stage| &stage.outputs);
    let outputs =
        Plain::map(outputs.map(|(name, value)| (name, value.masked().unwrap_or_default())));
    Some(DeployResult { has_failed, run: report.run.clone(), outputs })
}
