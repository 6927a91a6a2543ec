//! A stage's turn on the way down, once every stage that depends on it is gone.

use cofferdam_model::{Diagnostic, Step};
use cofferdam_sandbox::{Effect, Instance, Memo, Pending, StepError, Verdict};

use super::turn::{Stepped, Turn};
use super::{Goal, Run};
use crate::state::{Progress, Target};
use crate::{Outcome, Status};

impl Turn<'_> {
    pub fn backward(mut self) {
        if !self.part.is_selected || self.part.results.report.get().is_some() {
            return;
        }
        let parts = &self.run.parts;
        let still_stands = |later: &usize| {
            parts[*later].results.report.get().is_some_and(|report| report.outcome != Outcome::Done)
                && parts[*later].ancestors.contains(&self.index)
        };
        if let Some(later) = (self.index..parts.len()).find(still_stands) {
            return self.skip_after(later);
        }

        self.upstream = self
            .run
            .upstream(self.index, |it| self.run.outputs(it, Default::default(), Pending::All));
        let last = self.run.goal().last_step();
        let result = if !self.supports(Step::Destroy)
            || (self.run.goal() == Goal::Step(last) && !self.supports(last))
        {
            Ok(self.unsupported(last))
        } else if self.was_never_reached() {
            Ok(self.not_deployed())
        } else {
            match self.with_instance(Self::tear_down) {
                // Once the stages upstream are gone, so are the outputs that this one would need.
                Err(StepError::Waiting(_)) if self.record.progress == Some(Progress::Destroyed) => {
                    Ok(self.not_deployed())
                }
                Err(StepError::Waiting(_))
                    if !self.record.is_live() && self.follows(Progress::Destroyed) =>
                {
                    Ok(self.not_deployed())
                }
                Err(StepError::MissingOutput(_)) if !self.record.is_live() && !self.is_remote() => {
                    Ok(self.not_deployed())
                }
                other => other,
            }
        };
        let result = result.and_then(|status| self.settle(status));
        self.finish(result);
    }

    fn tear_down(&mut self, instance: &mut Instance) -> Stepped<Status> {
        self.prepare(instance, false)?;
        let is_empty =
            matches!(self.plan(instance, Step::PlanDestroy)?.verdict, Verdict::Unchanged);
        if is_empty || self.run.goal().last_step() == Step::PlanDestroy {
            return Ok(if is_empty { Status::Unchanged } else { Status::Planned });
        }
        let before = self.record.clone();
        self.begin_change()?;
        instance.set_cached(&[])?;
        let effect = self.step(Step::Destroy, || instance.destroy())?;
        if effect == Effect::Skipped {
            self.record = before;
        }
        Ok(self.status_of(effect, Status::Destroyed))
    }

    /// Records a stage that is now gone.
    fn settle(&mut self, status: Status) -> Stepped<Status> {
        let is_gone =
            status == Status::Destroyed || (status == Status::Unchanged && self.record.is_live());
        if is_gone && self.run.goal().last_step() == Step::Destroy {
            self.set_progress(Progress::Destroyed);
            self.record.memo = Memo::default();
            self.record.set_outputs(&self.part.record.output_values(), &self.tool_state());
            self.save()?;
        }
        Ok(status)
    }

    /// A deploy from this folder failed upstream, so this stage's turn never came.
    fn was_never_reached(&self) -> bool {
        self.record.progress.is_none()
            && self.part.target.get() == Some(&None)
            && self.follows(Progress::Started)
    }

    fn follows(&self, progress: Progress) -> bool {
        self.part.ancestors.iter().any(|it| self.run.parts[*it].record.progress == Some(progress))
    }

    fn is_remote(&self) -> bool {
        matches!(self.part.target.get(), Some(Some(Target::Remote { .. })))
    }

    fn not_deployed(&mut self) -> Status {
        self.report.reason = Some("it is not deployed".to_owned());
        Status::Skipped
    }
}

impl Run<'_> {
    pub(super) fn warn_of_stranded_stages(&self) {
        for (index, part) in
            self.parts.iter().enumerate().filter(|(_, it)| !it.is_selected && it.record.is_live())
        {
            if let Some(needed) = part.ancestors.iter().find(|it| self.parts[**it].is_selected) {
                let (stays, goes) = (&self.stage(index).name, &self.stage(*needed).name);
                let warning = Diagnostic::warning(format!(
                    "`{stays}` stays deployed, and it depends on `{goes}`"
                ));
                self.engine.observer.warning(&warning);
            }
        }
    }
}
