//! A stage's turn on the way up: as far as the goal asks, from `build` to `apply`.

use cofferdam_model::{Diagnostic, Hook, Step};
use cofferdam_sandbox::{Instance, Journal, Level, Pending, StepError, Verdict};

use super::request::Consult;
use super::turn::{Stepped, Turn};
use super::{Goal, review};
use crate::fingerprint::Fingerprint;
use crate::state::Progress;
use crate::{Outcome, Status};

impl Turn<'_> {
    /// In dependency order: does what the goal asks of a selected stage, or finds the outputs of
    /// one that is only needed.
    pub fn forward(mut self) {
        let (run, goal) = (self.run, self.run.goal());
        let is_asked = self.part.is_selected && !goal.is_teardown();
        if let Some(reason) = &self.part.disabled {
            self.report.reason = Some(reason.clone());
            self.give(Default::default());
            return self.pass_on(is_asked, Ok(Status::Skipped));
        }
        if !is_asked && self.part.consult == Consult::Nobody {
            return;
        }
        if let Some(blocker) = self.blocker().filter(|_| run.is_active(self.index)) {
            if is_asked {
                self.skip_after(blocker);
            }
            return;
        }
        self.upstream = run.upstream(self.index, |failed| self.outputs_despite_failure(failed));

        let result = match is_asked && !matches!(goal, Goal::Output { .. }) {
            true => self.take_turn(),
            false => self.consult().map(|()| Status::Done),
        };
        let result = match result {
            Err(StepError::Waiting(awaited)) if is_asked && run.is_rehearsal => {
                Err(review::no_longer_planned(&awaited))
            }
            Err(StepError::Waiting(awaited))
                if !is_asked || ![Step::Apply, Step::Exec].contains(&goal.last_step()) =>
            {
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
        self.pass_on(is_asked, result);
    }

    fn pass_on(self, is_asked: bool, result: Stepped<Status>) {
        if result.is_ok() && (self.report.outcome == Outcome::Done || self.run.is_rehearsal) {
            let outputs =
                self.run.outputs(self.index, self.report.outputs.clone(), self.pending.clone());
            _ = self.part.results.outputs.set(outputs);
        }
        if is_asked || result.is_err() {
            self.finish(result);
        }
    }

    /// The upstream stage that did not finish, and so stops this one.
    fn blocker(&self) -> Option<usize> {
        let stops = |index: &usize| {
            let results = &self.run.parts[*index].results;
            // A refusal is not a failure to carry on from.
            let has_failed =
                results.report.get().is_some_and(|report| report.outcome == Outcome::Failed);
            results.outputs.get().is_none()
                && !(has_failed && self.run.stage(*index).continues_on_failure)
        };
        let is_cleanup = self.part.settings.always && self.run.applies() && self.part.is_selected;
        self.part.ancestors.iter().copied().rfind(stops).filter(|_| !is_cleanup)
    }

    /// The last ones on record. A stage that cleans up makes do without the sensitive ones.
    fn outputs_despite_failure(&self, failed: usize) -> std::sync::Arc<cofferdam_sandbox::Outputs> {
        let last = self.run.last_outputs(failed);
        if self.part.settings.always {
            self.run.outputs(failed, last.values.clone(), Pending::NONE)
        } else {
            last
        }
    }

    fn take_turn(&mut self) -> Stepped<Status> {
        self.go_on()?;
        if self.is_unreviewed() {
            return Ok(Status::Deferred);
        }
        if let Some(reason) = self.reason_to_skip()? {
            self.report.reason = Some(reason);
            self.consult_if_needed()?;
            return self.mark_finished().map(|()| Status::Skipped);
        }
        self.hook(Hook::StageBefore)?;
        let deploys = self.run.applies() && self.is_listed(Step::Apply);
        let (status, made_from) = match self.use_foresight() {
            Some(made_from) => (Status::Unchanged, made_from),
            None => self.with_instance(|turn, instance| {
                let status = turn.advance(instance)?;
                let made_from =
                    if deploys { turn.made_from(instance)? } else { Fingerprint::default() };
                // With nothing left to pass, the record need be written only once more.
                if deploys && turn.stage.health_checks.is_empty() && turn.stage.hooks.is_empty() {
                    turn.set_made_from(made_from.clone());
                }
                Ok((status, made_from))
            })?,
        };
        if deploys {
            self.settle_deployed(made_from)?;
        }
        Ok(status)
    }

    /// Only a stage that passes its checks and hooks counts as deployed from these inputs.
    fn settle_deployed(&mut self, made_from: Fingerprint) -> Stepped<()> {
        let checked = self.check_health().and_then(|()| self.hook(Hook::StageAfter));
        self.set_made_from(if checked.is_ok() { made_from } else { Fingerprint::default() });
        self.save().and(checked)?;
        self.mark_finished()
    }

    fn set_made_from(&mut self, made_from: Fingerprint) {
        if self.record.made_from != made_from {
            self.record.made_from = made_from;
            self.stamp();
        }
    }

    fn mark_finished(&self) -> Stepped<()> {
        Ok(self.run.finished.iter().try_for_each(|finished| finished.add(&self.stage.name))?)
    }

    fn advance(&mut self, instance: &mut Instance) -> Stepped<Status> {
        let last = self.run.goal().last_step();
        if last == Step::Build {
            self.use_record(false);
            return Ok(Status::Built);
        }
        if matches!(self.run.goal(), Goal::Step(_) | Goal::Exec) && !self.supports(last) {
            return Ok(self.unsupported(last));
        }
        if last == Step::Exec {
            return self.exec(instance);
        }
        let (plans, applies) = (self.is_listed(Step::Plan), self.is_listed(Step::Apply));
        let checks = match last {
            Step::Setup | Step::Output => false,
            Step::Check => true,
            _ => {
                self.is_listed(Step::Check)
                    && !((plans || applies) && self.part.deployer.manifest.plan_checks)
            }
        };
        self.prepare(instance, checks)?;

        match last {
            Step::Setup | Step::Check => Ok(Status::Done),
            Step::Output => self.read_outputs(instance).map(|()| Status::Done),
            _ if !plans && !applies => {
                self.report.reason = Some("its `steps` stop before `plan`".to_owned());
                self.outputs_if_wanted(instance).map(|()| Status::Skipped)
            }
            _ if applies && self.run.applies() => self.deploy(instance),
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
        self.is_as_reviewed(&plan.verdict)?;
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
        let is_reviewed = self.is_as_reviewed(&verdict)?;
        let observer = &self.run.engine.observer;
        let effect = if matches!(verdict, Verdict::Unchanged) {
            None
        } else if !self.supports(Step::Apply) {
            self.outputs_if_wanted(instance)?;
            return Ok(self.unsupported(Step::Apply));
        } else if !is_reviewed && !observer.confirm(&self.stage.name, &verdict, &self.report.target)
        {
            self.go_on()?;
            return Err(StepError::Refused(Diagnostic::error("the plan was not confirmed")));
        } else {
            self.hook(Hook::ApplyBefore)?;
            self.begin_change()?;
            Some(self.step(Step::Apply, || instance.apply())?)
        };
        self.set_progress(Progress::Deployed);
        self.outputs_if_wanted(instance)?;
        let Some(effect) = effect else { return Ok(Status::Unchanged) };
        self.hook(Hook::ApplyAfter)?;
        Ok(self.status_of(effect, Status::Applied))
    }

    /// The operator may change anything, so nothing that was known of the stage is relied on after.
    fn exec(&mut self, instance: &mut Instance) -> Stepped<Status> {
        match self.prepare(instance, false) {
            Err(StepError::ToolFailed { .. }) => self
                .part
                .log
                .say(Level::Warning, "`setup` failed; running the command all the same"),
            other => other?,
        }
        instance.set_cached(&[])?;
        (self.record.outputs_from, self.record.made_from) = Default::default();
        self.save()?;
        let executed = self.step(Step::Exec, || instance.exec());
        if !self.record.is_live() && self.run.has_local_state(self.index) {
            self.set_progress(Progress::Started);
        }
        let executed = executed?;
        self.report.printed = Some(executed.printed);
        match executed.code {
            0 => Ok(Status::Done),
            code => {
                Err(StepError::Failed(Diagnostic::error(format!("the tool exited with {code}"))))
            }
        }
    }
}
