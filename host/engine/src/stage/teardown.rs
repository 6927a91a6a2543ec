//! A stage's turn on the way down, once every stage that depends on it is gone.

use cofferdam_model::Step;
use cofferdam_sandbox::{Effect, Memo, StepError, Verdict};

use super::{Home, Services, Session, StageResult, Stepped, Turn};
use crate::ledger::{Progress, Target};
use crate::{Goal, Status};

const NOT_DEPLOYED: &str = "it is not deployed";

impl<S: Services> Turn<'_, S> {
    pub fn backward(mut self, follows_destroyed: bool, follows_incomplete: bool) -> StageResult {
        let (job, last) = (self.job, self.job.goal.last_step());
        let (progress, is_live) = (self.record.progress, self.record.is_live());
        // A deploy from this folder failed upstream, so this stage's turn never came.
        let was_never_reached =
            progress.is_none() && job.home == Home::Stateless && follows_incomplete;
        let is_remote = matches!(job.home, Home::At(Target::Remote { .. }));
        let ending = if !self.supports(Step::Destroy)
            || (job.goal == Goal::Step(last) && !self.supports(last))
        {
            Ok(self.unsupported(last))
        } else if was_never_reached {
            Ok(self.skipped(NOT_DEPLOYED))
        } else {
            match self.with_session(Self::tear_down) {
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
        let is_gone =
            status == Status::Destroyed || (status == Status::Unchanged && self.record.is_live());
        if is_gone && self.job.goal.last_step() == Step::Destroy {
            self.set_progress(Progress::Destroyed);
            (self.record.memo, self.record.owes_hook) = (Memo::default(), false);
            self.record.outputs_from = self.state_hash();
            self.save()?;
        }
        Ok(status)
    }
}
