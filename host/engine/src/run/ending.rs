//! How a stage's turn ends, and what that means for the run.

use std::sync::atomic::Ordering;

use cofferdam_model::Diagnostic;
use cofferdam_sandbox::StepError;
use serde_json::json;

use super::turn::{Stepped, Turn};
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
        part.results
            .report
            .get()
            .into_iter()
            .filter(|_| !run.is_rehearsal)
            .for_each(|it| run.engine.observer.finished(it));
    }

    fn conclude(self, result: Stepped<Status>) {
        let report =
            self.report.ended(result, self.part.results.has_applied.load(Ordering::SeqCst));
        _ = self
            .part
            .log
            .note(&json!({"event": "stage_ended", "status": report.status, "error": report.error}));
        self.part.log.close();
        _ = self.part.results.report.set(report);
    }
}

impl StageReport {
    /// A stage that is interrupted has failed if it had begun to change anything.
    pub(super) fn ended(mut self, result: Stepped<Status>, has_begun: bool) -> Self {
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
                self.tail = tail;
                failed(diagnostic)
            }
            Err(StepError::Waiting(awaited)) => failed(not_there(&awaited)),
            Err(StepError::Cancelled) => {
                self.reason = Some("interrupted".to_owned());
                (
                    if has_begun { Status::Failed } else { Status::Skipped },
                    Outcome::Interrupted,
                    None,
                )
            }
        };
        Self { status, outcome: self.outcome.max(outcome), error, ..self }
    }
}

pub fn not_there(awaited: &[String]) -> Diagnostic {
    Diagnostic::error(format!("it needs `{}`, which is not there", awaited.join("`, `")))
        .hint("deploy what gives that first")
}
