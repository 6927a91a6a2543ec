//! A stage's turn on the way up: as far as the goal asks, from `build` to `apply`.

use cofferdam_model::{Diagnostic, Step};
use cofferdam_sandbox::{Instance, Journal, Level, Pending, StepError, Verdict};

use super::Goal;
use super::request::Consult;
use super::turn::{Stepped, Turn};
use crate::Status;
use crate::state::Progress;

impl Turn<'_> {
    /// In dependency order: does what the goal asks of a selected stage, or finds the outputs of
    /// one that is only needed.
    pub fn forward(mut self) {
        let goal = self.run.goal();
        let is_asked = self.part.is_selected && !goal.is_teardown();
        if !is_asked && self.part.consult == Consult::Nobody {
            return;
        }
        let unready =
            self.part.ancestors.iter().rfind(|it| self.run.parts[**it].outputs.get().is_none());
        if let Some(unready) = unready.filter(|_| self.run.is_active(self.index)) {
            if is_asked {
                self.skip_after(*unready);
            }
            return;
        }
        let result = match is_asked && !matches!(goal, Goal::Output { .. }) {
            true => self.with_instance(Self::advance),
            false => self.consult().map(|()| Status::Done),
        };
        let result = match result {
            Err(StepError::Waiting(awaited)) if goal.last_step() != Step::Apply || !is_asked => {
                self.report.waits_for = awaited;
                Ok(Status::Deferred)
            }
            Err(StepError::Cancelled) => Err(StepError::Cancelled),
            // Those that cannot do without its outputs will say so, and the rest can still go.
            Err(_) if goal.is_teardown() => {
                self.part.log.say(Level::Warning, "its outputs could not be read");
                Ok(Status::Deferred)
            }
            other => other,
        };
        if result.is_ok() {
            _ = self.part.outputs.set(self.run.outputs(
                self.index,
                self.report.outputs.clone(),
                self.pending.clone(),
            ));
        }
        if is_asked || result.is_err() {
            self.finish(result);
        }
    }

    fn advance(&mut self, instance: &mut Instance) -> Stepped<Status> {
        let last = self.run.goal().last_step();
        if last == Step::Build {
            self.use_record(false);
            return Ok(Status::Built);
        }
        if self.run.goal() == Goal::Step(last) && !self.supports(last) {
            return Ok(self.unsupported(last));
        }
        let is_listed = |step| self.is_listed(step);
        let (plans, applies) =
            (is_listed(Step::Plan) || is_listed(Step::Apply), is_listed(Step::Apply));
        self.prepare(
            instance,
            ![Step::Setup, Step::Output].contains(&last) && self.is_listed(Step::Check),
        )?;

        match last {
            Step::Setup | Step::Check => Ok(Status::Done),
            Step::Output => self.read_outputs(instance).map(|()| Status::Done),
            _ if !plans => {
                self.report.reason = Some("its `steps` stop before `plan`".to_owned());
                self.outputs_if_wanted(instance).map(|()| Status::Skipped)
            }
            Step::Apply if applies => self.deploy(instance),
            _ => self.preview(instance, last),
        }
    }

    /// Whether the stage's own `steps` allow this one.
    pub fn is_listed(&self, step: Step) -> bool {
        matches!(self.run.goal(), Goal::Step(_))
            || self.stage.steps.as_ref().is_none_or(|it| it.contains(&step))
    }

    fn preview(&mut self, instance: &mut Instance, last: Step) -> Stepped<Status> {
        let plan = self.plan(instance, Step::Plan)?;
        if last == Step::ShowPlan {
            self.report.shown = Some(self.step(Step::ShowPlan, || instance.show_plan())?.masked());
        }
        let is_unchanged = matches!(plan.verdict, Verdict::Unchanged);
        let stays_as_it_is =
            is_unchanged || !self.is_listed(Step::Apply) || !self.supports(Step::Output);
        let changing = if stays_as_it_is { Some(Vec::new()) } else { plan.changing_outputs };
        if let Some(changing) = changing.filter(|_| self.part.is_needed) {
            self.current_outputs(instance)?;
            self.report.outputs.retain(|name, _| !changing.contains(name));
            self.pending = Pending::These(changing.into_iter().collect());
        }
        Ok(if is_unchanged { Status::Unchanged } else { Status::Planned })
    }

    fn deploy(&mut self, instance: &mut Instance) -> Stepped<Status> {
        let verdict = self.plan(instance, Step::Plan)?.verdict;
        let status = if matches!(verdict, Verdict::Unchanged) {
            Status::Unchanged
        } else if !self.supports(Step::Apply) {
            self.unsupported(Step::Apply)
        } else if !self.run.engine.observer.confirm(&self.stage.name, &verdict) {
            self.go_on()?;
            return Err(StepError::Refused(Diagnostic::error("the plan was not confirmed")));
        } else {
            self.begin_change()?;
            let effect = self.step(Step::Apply, || instance.apply())?;
            self.status_of(effect, Status::Applied)
        };
        self.set_progress(Progress::Deployed);
        self.outputs_if_wanted(instance)?;
        Ok(status)
    }
}
