//! A stage's turn on the way down, once every stage that depends on it is gone.

use cofferdam_model::Step;
use cofferdam_sandbox::{Effect, StepError, Verdict};

use super::{Home, Services, Session, StageResult, Stepped, Turn};
use crate::ledger::{Progress, Target};
use crate::{Goal, Status};

const NOT_DEPLOYED: &str = "it is not deployed";

impl<S: Services> Turn<'_, S> {
    pub fn backward(mut self, follows_destroyed: bool) -> StageResult {
        let (job, last) = (self.job, self.job.goal.last_step());
        let (progress, is_live) = (self.record.progress, self.record.is_live());
        let is_remote = matches!(job.home, Home::At(Target::Remote { .. }));
        let ending = if !self.supports(Step::Destroy)
            || (job.goal == Goal::Step(last) && !self.supports(last))
        {
            Ok(self.unsupported(last))
        } else {
            match self.with_retries(|turn| turn.with_session(Self::tear_down)) {
                // Once the stages upstream are gone, so are the outputs that this one would need.
                Err(StepError::Waiting(_))
                    if progress == Some(Progress::Destroyed) || (!is_live && follows_destroyed) =>
                {
                    Ok(self.skipped(NOT_DEPLOYED))
                }
                Err(StepError::MissingOutput(_)) if !is_live && !is_remote => {
                    Ok(self.skipped(NOT_DEPLOYED))
                }
                other => other,
            }
        };
        let ending = ending.and_then(|status| self.note_gone(status));
        self.finish(ending)
    }

    fn tear_down(&mut self, session: &mut impl Session) -> Stepped<Status> {
        self.prepare(session, false)?;
        let is_empty = matches!(self.plan(session, Step::PlanDestroy)?.verdict, Verdict::Unchanged);
        if is_empty || self.job.goal.last_step() == Step::PlanDestroy {
            return Ok(if is_empty { Status::Unchanged } else { Status::Planned });
        }
        let before = self.record.clone();
        self.begin_change()?;
        session.set_cached(&[])?;
        let effect = self.step(Step::Destroy, || session.change(Step::Destroy))?;
        if effect == Effect::Skipped {
            self.record = before;
        }
        Ok(self.status_of(effect, Status::Destroyed))
    }

    fn note_gone(&mut self, status: Status) -> Stepped<Status> {
        // An orphan with nothing to run would otherwise be one for ever.
        let is_let_go =
            status == Status::Skipped && self.job.outline.is_orphan && self.record.is_live();
        if let Some(reason) = self.report.reason.as_mut().filter(|_| is_let_go) {
            *reason += ", so what it made stays, and is no longer tracked";
        }
        let is_gone = is_let_go
            || status == Status::Destroyed
            || (status == Status::Unchanged && self.record.is_live());
        if is_gone && self.job.goal.last_step() == Step::Destroy {
            self.set_destroyed();
            self.save()?;
        }
        Ok(status)
    }
}
