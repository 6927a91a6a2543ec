//! Work on a stage before its turn.
//!
//! Of a plan, only "unchanged" is kept, so no plan made ahead is ever applied. A `setup` counts as
//! one from an earlier run does: while all that it was made from is the same.

use cofferdam_model::Step;
use cofferdam_sandbox::Verdict;

use super::{Foresight, Services, Session, StageResult, Stepped, Turn};

impl<'a, S: Services> Turn<'a, S> {
    pub fn plan_ahead(self) -> StageResult {
        self.ahead(|turn, session| {
            turn.prepare(session, !turn.job.outline.plan_checks)?;
            let plan = turn.step(Step::Plan, || session.plan(Step::Plan))?;
            if matches!(plan.verdict, Verdict::Unchanged) {
                turn.check_state(session, false)?;
                turn.current_outputs(session)?;
                let (used, made_from) = (turn.job.upstream.clone(), turn.made_from(session));
                turn.result.foresight = Some(Foresight {
                    used,
                    outputs: turn.given(),
                    made_from,
                    mark: turn.record.mark.clone(),
                });
            }
            Ok(())
        })
    }

    pub fn set_up_ahead(self) -> StageResult {
        self.ahead(|turn, session| turn.prepare(session, false))
    }

    /// What fails, or must wait for an output, is left for the stage's turn to meet and report.
    fn ahead(
        mut self,
        steps: impl FnOnce(&mut Self, &mut S::Session<'a>) -> Stepped<()>,
    ) -> StageResult {
        self.services.hush(self.name, true);
        if self.with_session(steps).is_err() {
            self.result.foresight = None;
        }
        self.services.hush(self.name, false);
        self.result
    }
}
