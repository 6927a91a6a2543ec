//! How a stage's turn ends, and what that means for the run.

use cofferdam_model::Diagnostic;
use cofferdam_sandbox::StepError;
use serde_json::json;

use super::turn::{Stepped, Turn};
use crate::state::Progress;
use crate::{Outcome, StageReport, Status};

impl Turn<'_> {
    pub fn skip_after(mut self, other: usize) {
        self.report.reason = Some(format!("`{}` did not finish", self.run.stage(other).name));
        self.finish(Ok(Status::Skipped));
    }

    /// Before any stage has run, a fault in the documents has touched nothing.
    pub fn stop_before_run(mut self, error: StepError) {
        if matches!(error, StepError::Invalid(_) | StepError::MissingOutput(_)) {
            self.report.outcome = Outcome::Invalid;
        }
        self.conclude(Err(error));
    }

    pub fn finish(self, result: Stepped<Status>) {
        let (run, part) = (self.run, self.part);
        self.conclude(result);
        part.report.get().into_iter().for_each(|report| run.engine.observer.finished(report));
    }

    fn conclude(mut self, result: Stepped<Status>) {
        let report = &mut self.report;
        let failed = |error| (Status::Failed, Outcome::Failed, Some(error));
        let (status, outcome, error) = match result {
            Ok(status) => (status, Outcome::Done, None),
            Err(
                StepError::Invalid(error)
                | StepError::MissingOutput(error)
                | StepError::Failed(error),
            ) => failed(error),
            Err(StepError::Refused(error)) => (Status::Refused, Outcome::Refused, Some(error)),
            Err(StepError::ToolFailed { diagnostic, tail }) => {
                report.tail = tail;
                failed(diagnostic)
            }
            Err(StepError::Waiting(awaited)) => {
                let error = Diagnostic::error(format!(
                    "it needs `{}`, which is not there",
                    awaited.join("`, `")
                ));
                failed(
                    error.at(&self.stage.place).hint("deploy the stages that it depends on first"),
                )
            }
            Err(StepError::Cancelled) => {
                report.reason = Some("interrupted".to_owned());
                let has_begun =
                    self.record.progress == Some(Progress::Started) && report.plan.is_some();
                (
                    if has_begun { Status::Failed } else { Status::Skipped },
                    Outcome::Interrupted,
                    None,
                )
            }
        };
        let report =
            StageReport { status, outcome: self.report.outcome.max(outcome), error, ..self.report };
        _ = self
            .part
            .log
            .note(&json!({"event": "stage_ended", "status": report.status, "error": report.error}));
        self.part.log.close();
        _ = self.part.report.set(report);
    }
}
