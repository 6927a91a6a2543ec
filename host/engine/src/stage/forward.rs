//! A stage's turn on the way up: as far as the goal asks, from `build` to `apply`.

use std::path::Path;

use cofferdam_model::{Diagnostic, Hook, Step};
use cofferdam_sandbox::{Level, MadeFrom, Output, Part, Plan, StepError, Verdict};
use indexmap::IndexMap;

use super::{Foresight, Review, Services, Session, StageResult, Stepped, Turn};
use crate::audit::AuditEvent;
use crate::failure::stale;
use crate::ledger::Progress;
use crate::{Goal, Outcome, Status};

impl<S: Services> Turn<'_, S> {
    /// Does what the goal asks of a stage, or finds the outputs of one that is only needed.
    pub fn forward(mut self, foresight: Option<&Foresight>) -> StageResult {
        let (job, goal) = (self.job, self.job.goal);
        let is_asked = job.role.is_asked && !goal.is_teardown();
        let ending = match &job.role.disabled {
            Some(reason) => {
                self.give(IndexMap::new());
                let stays = if self.record.is_live() { ", and stays deployed" } else { "" };
                Ok(self.skipped(format!("{reason}{stays}")))
            }
            None if is_asked && !matches!(goal, Goal::Output { .. }) => self.take_turn(foresight),
            None => self.consult().map(|()| Status::Done),
        };
        let ending = match ending {
            Err(StepError::Waiting(awaited)) if is_asked && job.is_rehearsal => {
                Err(StepError::Refused(stale(&format!("it now waits for {}", awaited.join(", ")))))
            }
            Err(StepError::Waiting(awaited))
                if !is_asked || ![Step::Apply, Step::Exec].contains(&goal.last_step()) =>
            {
                self.report.waits_for = awaited;
                self.outputs.may_be_applied = is_asked;
                self.check_deferred(is_asked).map(|()| Status::Deferred)
            }
            Err(StepError::Cancelled) => Err(StepError::Cancelled),
            // Those that cannot do without its outputs will say so, and the rest can still go.
            Err(_) if goal.is_teardown() => {
                self.services.say(self.name, Level::Warning, "its outputs could not be read");
                Ok(Status::Deferred)
            }
            other => other,
        };
        if ending.is_ok() && (self.report.outcome == Outcome::Done || job.is_rehearsal) {
            self.result.outputs = Some(self.given());
        }
        if is_asked || ending.is_err() { self.finish(ending) } else { self.result }
    }

    /// Its faults would otherwise show only once the stages before it had been applied.
    fn check_deferred(&mut self, is_asked: bool) -> Stepped<()> {
        if !is_asked
            || self.job.goal != Goal::Plan
            || !self.job.outline.caches_setup
            || !self.is_listed(Step::Check)
        {
            return Ok(());
        }
        let checked = self
            .open(true)
            .and_then(|session| self.within(session, |turn, it| turn.prepare(it, true)));
        if matches!(checked, Err(StepError::Waiting(_))) { Ok(()) } else { checked }
    }

    fn take_turn(&mut self, foresight: Option<&Foresight>) -> Stepped<Status> {
        self.go_on()?;
        if let Review::Deferred(awaited) = &self.job.review {
            let awaited = awaited.join(", ");
            self.report.reason =
                Some(format!("it waited for {awaited}, so it has not been reviewed"));
            (self.report.outcome, self.outputs.may_be_applied) = (Outcome::ChangesRemain, true);
            return Ok(Status::Deferred);
        }
        if let Some(reason) = self.reason_to_skip()? {
            self.consult_if_needed()?;
            return self.mark_finished().map(|()| self.skipped(reason));
        }
        let deploys = self.applies() && self.is_listed(Step::Apply);
        let status = match foresight {
            Some(foresight) => self.use_foresight(foresight, deploys)?,
            None => {
                if self.shows_last_outputs_to(Hook::StageBefore) {
                    // No tool is asked, since it may need what the hook is there to prepare.
                    self.use_record(true);
                }
                self.hook(Hook::StageBefore)?;
                self.outputs.may_give_more = true;
                let attempt = |turn: &mut Self| {
                    turn.with_session(|turn, session| {
                        let status = turn.advance(session)?;
                        if deploys { turn.settle(session).map(|()| status) } else { Ok(status) }
                    })
                };
                // Only the operator knows whether their own command may be run twice.
                if self.job.goal == Goal::Exec {
                    attempt(self)?
                } else {
                    self.with_retries(attempt)?
                }
            }
        };
        if deploys { self.mark_finished().map(|()| status) } else { Ok(status) }
    }

    /// Under `--changed`, `--changed-since` or `--resume`: why the stage need not run, if it need not.
    fn reason_to_skip(&mut self) -> Stepped<Option<String>> {
        let Some(shortcut) = &self.job.shortcut else { return Ok(None) };
        let is_vouched_for = shortcut.needs_no_record && self.record.progress.is_none();
        let session = self.open(false)?;
        let change = self.change_since_deployed(&session).filter(|_| !is_vouched_for);
        let change = change.or_else(|| self.left_to_hook(self.record.made_from.parts()));
        if let Some(why) = &change {
            self.services.say(self.name, Level::Info, &format!("runs because {why}"));
        }
        Ok(change.is_none().then(|| shortcut.reason.clone()))
    }

    /// A plan runs no hook, so it cannot tell what one will make of these files.
    fn left_to_hook<'p>(&self, used: impl Iterator<Item = &'p Part>) -> Option<String> {
        let open = &self.job.outline.open_to_hooks;
        let is_open =
            |path: &&str| open.iter().any(|it| it == "." || Path::new(path).starts_with(it));
        let path = used.filter_map(Part::path).filter(is_open).max_by_key(|path| path.len())?;
        (!self.applies()).then(|| format!("a hook may first write `{path}`"))
    }

    fn use_foresight(&mut self, foresight: &Foresight, deploys: bool) -> Stepped<Status> {
        self.services.note(self.name, &AuditEvent::PlannedAhead { plan: Verdict::Unchanged })?;
        self.report.plan = Some(Verdict::Unchanged);
        self.give(foresight.outputs.values.clone());
        if deploys {
            self.record_outputs();
            self.record.mark.clone_from(&foresight.mark);
            self.set_made_from(foresight.made_from.clone());
        }
        self.save().map(|()| Status::Unchanged)
    }

    /// Only a stage that passes its checks and hooks counts as deployed from these inputs.
    fn settle(&mut self, session: &mut impl Session) -> Stepped<()> {
        if self.job.outline.has_health_checks {
            self.forget_made_from()?;
            self.services.check_health(self.name, self.upstream_and_own())?;
        }
        self.hook(Hook::StageAfter)?;
        self.set_made_from(self.made_from(session));
        Ok(())
    }

    fn set_made_from(&mut self, made_from: MadeFrom) {
        let has_changed = made_from != self.job.record.made_from;
        self.record.made_from = made_from;
        if has_changed {
            self.record.deployed = self.services.stamp();
        }
    }

    fn forget_made_from(&mut self) -> Stepped<()> {
        self.record.made_from = MadeFrom::default();
        self.save()
    }

    /// A backup needs the address of what is deployed now. With no record, only a tool that may
    /// be asked at any time can tell.
    fn shows_last_outputs_to(&self, hook: Hook) -> bool {
        let may_have_any =
            self.record.progress == Some(Progress::Deployed) || self.job.outline.runs_ahead;
        self.applies() && self.job.outline.hooks.contains(&hook) && may_have_any
    }

    /// A hook may change anything, so the stage is not as it was deployed until it has passed.
    fn hook(&mut self, hook: Hook) -> Stepped<()> {
        if self.applies() && self.job.outline.hooks.contains(&hook) {
            self.go_on()?;
            self.forget_made_from()?;
            let is_after = [Hook::ApplyAfter, Hook::StageAfter].contains(&hook);
            let outputs = if is_after || self.shows_last_outputs_to(hook) {
                self.upstream_and_own()
            } else {
                self.job.upstream.clone()
            };
            self.used_by_hooks.extend(self.services.run_hook(Some(self.name), hook, outputs)?);
        }
        Ok(())
    }

    fn mark_finished(&self) -> Stepped<()> {
        if self.job.goal == Goal::Deploy && !self.job.is_rehearsal {
            self.services.note_finished(self.name)?;
        }
        Ok(())
    }

    fn advance(&mut self, session: &mut impl Session) -> Stepped<Status> {
        let last = self.job.goal.last_step();
        if last == Step::Build {
            self.use_record(false);
            return Ok(Status::Built);
        }
        if matches!(self.job.goal, Goal::Step(_) | Goal::Exec) && !self.supports(last) {
            return Ok(self.unsupported(last));
        }
        if last == Step::Exec {
            return self.exec(session);
        }
        let (plans, applies) = (self.is_listed(Step::Plan), self.is_listed(Step::Apply));
        let checks = match last {
            Step::Setup | Step::Output => false,
            Step::Check => true,
            _ => {
                self.is_listed(Step::Check) && !((plans || applies) && self.job.outline.plan_checks)
            }
        };
        self.prepare(session, checks)?;

        match last {
            Step::Setup | Step::Check => Ok(Status::Done),
            Step::Output => self.read_outputs(session).map(|()| Status::Done),
            _ if !plans && !applies => self
                .outputs_if_wanted(session)
                .map(|()| self.skipped("its `steps` stop before `plan`")),
            _ if applies && self.applies() => self.deploy(session),
            _ => self.preview(session, last),
        }
    }

    /// Whether the stage's own `steps` allow this one.
    pub fn is_listed(&self, step: Step) -> bool {
        matches!(self.job.goal, Goal::Step(_))
            || self.job.outline.listed.as_ref().is_none_or(|it| it.contains(&step))
    }

    fn preview(&mut self, session: &mut impl Session, last: Step) -> Stepped<Status> {
        let Plan { verdict, changing_outputs, .. } = self.plan(session, Step::Plan)?;
        if last == Step::ShowPlan {
            self.report.shown = Some(self.step(Step::ShowPlan, || session.show_plan())?.masked());
        }
        self.report.reason = self.left_to_hook(session.used().iter());
        let is_unchanged = matches!(verdict, Verdict::Unchanged) && self.report.reason.is_none();
        // A deploy that is held to this plan stops if the outputs then turn out otherwise. Without
        // that, no plan could ever get past a stage that cannot tell.
        self.result.keeps_outputs = match self.job.review {
            Review::Written => {
                matches!(verdict, Verdict::CannotTell)
                    && self.change_since_deployed(session).is_none()
            }
            Review::Held { keeps_outputs } => keeps_outputs,
            _ => false,
        };
        let stays = is_unchanged || !self.is_listed(Step::Apply) || self.result.keeps_outputs;
        let changing =
            if stays || !self.supports(Step::Output) { Some(Vec::new()) } else { changing_outputs };
        self.outputs.may_be_applied = !stays;
        if let Some(changing) = changing.filter(|_| self.job.role.is_needed) {
            self.current_outputs(session)?;
            self.report.outputs.retain(|name, _| !changing.contains(name));
            self.outputs.values.extend(changing.into_iter().map(|name| (name, Output::Pending)));
        }
        if is_unchanged && self.record.owes_hook {
            self.report.reason = Some(format!("`{}` has yet to succeed", Hook::ApplyAfter.name()));
            return Ok(Status::Planned);
        }
        Ok(if is_unchanged { Status::Unchanged } else { Status::Planned })
    }

    fn deploy(&mut self, session: &mut impl Session) -> Stepped<Status> {
        let verdict = self.plan(session, Step::Plan)?.verdict;
        self.record.add_traces(session.traces());
        let is_reviewed = matches!(self.job.review, Review::Held { .. });
        let effect = if matches!(verdict, Verdict::Unchanged) {
            None
        } else if !self.supports(Step::Apply) {
            self.outputs_if_wanted(session)?;
            return Ok(self.unsupported(Step::Apply));
        } else if !is_reviewed && !self.services.confirm(&self.report, &verdict) {
            self.go_on()?;
            return Err(StepError::Refused(Diagnostic::error("the plan was not confirmed")));
        } else {
            if self.shows_last_outputs_to(Hook::ApplyBefore) {
                self.current_outputs(session)?;
            }
            self.hook(Hook::ApplyBefore)?;
            self.record.owes_hook = self.job.outline.hooks.contains(&Hook::ApplyAfter);
            self.begin_change()?;
            let effect = self.step(Step::Apply, || session.change(Step::Apply))?;
            self.mark(session.found_state());
            Some(effect)
        };
        self.set_progress(Progress::Deployed);
        self.outputs_if_wanted(session)?;
        let owed_hook = self.record.owes_hook;
        if owed_hook {
            self.record.memo = session.memo().clone();
            self.keep_written(session)?;
            self.hook(Hook::ApplyAfter)?;
            self.record.owes_hook = false;
        }
        Ok(match effect {
            Some(effect) => self.status_of(effect, Status::Applied),
            // An earlier try may have done all the work before it failed.
            None if owed_hook || self.result.has_applied => Status::Applied,
            None => Status::Unchanged,
        })
    }

    /// The operator may change anything, so nothing that was known of the stage is relied on after.
    fn exec(&mut self, session: &mut impl Session) -> Stepped<Status> {
        match self.prepare(session, false) {
            Err(StepError::ToolFailed { .. }) => {
                self.services.say(
                    self.name,
                    Level::Warning,
                    "`setup` failed; running the command all the same",
                );
            }
            other => other?,
        }
        session.set_cached(&[])?;
        self.record.outputs_from = None;
        self.record.add_traces(session.traces());
        self.forget_made_from()?;
        let executed = self.step(Step::Exec, || session.exec());
        let has_recovered = executed.as_ref().is_ok_and(|it| it.has_recovered);
        self.follow_state(session.found_state(), has_recovered);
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
