//! Gives each stage its job once those that it waits for are done, and owns what they give back.

mod ahead;
mod shortcut;
#[cfg(test)]
mod simulation;

use std::sync::{Arc, OnceLock};

use cofferdam_model::{Diagnostic, Hook, Step};
use cofferdam_sandbox::{Level, Output, Outputs};

pub use shortcut::{History, Narrowing};

use crate::ledger::{Progress, Record};
use crate::select::{Consult, Outline, Role};
use crate::stage::{Home, Review, Services, StageJob, StageResult, Task, run_stage};
use crate::{Goal, Outcome, StageReport, workers};

/// All that is decided before any stage runs.
pub struct Schedule {
    pub deployment: String,
    pub goal: Goal,
    pub stages: Vec<Entry>,
    /// The run's own.
    pub hooks: Vec<Hook>,
    pub narrowing: Option<Narrowing>,
    pub is_rehearsal: bool,
}

#[derive(Clone, Default)]
pub struct Entry {
    pub outline: Outline,
    pub role: Role,
    pub record: Record,
    pub home: Home,
    pub expects_state: Option<Diagnostic>,
    pub review: Review,
    /// As far as can be told yet, it is made from what it was last deployed from.
    pub is_as_recorded: bool,
}

#[derive(Clone, Copy)]
enum Node {
    Hook(Hook),
    PlanAhead(usize),
    SetUpAhead(usize),
    Forward(usize),
}

/// Given what each task waits for and which are less urgent, calls the last with each task in turn.
pub type Execute<'a> = &'a dyn Fn(&[Vec<usize>], &dyn Fn(usize) -> bool, &(dyn Fn(usize) + Sync));

pub struct Results {
    pub stages: Vec<StageResult>,
    /// That of the run's own hook, if one failed.
    pub hook: Option<StageReport>,
}

#[derive(Default)]
struct Slot {
    planned_ahead: OnceLock<StageResult>,
    set_up_ahead: OnceLock<StageResult>,
    forward: OnceLock<StageResult>,
    backward: OnceLock<StageResult>,
}

struct Scheduler<'a, S> {
    services: &'a S,
    schedule: &'a Schedule,
    slots: Vec<Slot>,
    failed_hook: OnceLock<StageReport>,
}

pub fn run(services: &impl Services, schedule: &Schedule, execute: Execute) -> Results {
    let slots = schedule.stages.iter().map(|_| Slot::default()).collect();
    let scheduler = Scheduler { services, schedule, slots, failed_hook: OnceLock::new() };
    let (nodes, waits_for) = graph(schedule);
    // A stage that is likely to be skipped should not hold up one that has work to do.
    let can_wait = |node: usize| match nodes[node] {
        Node::Forward(index) => {
            schedule.narrowing.is_some() && scheduler.is_likely_unchanged(index)
        }
        _ => false,
    };
    execute(&waits_for, &can_wait, &|node| match nodes[node] {
        _ if scheduler.failed_hook.get().is_some() => {}
        Node::Hook(hook) => scheduler.run_hook(hook),
        Node::PlanAhead(index) => scheduler.plan_ahead(index),
        Node::SetUpAhead(index) => scheduler.set_up_ahead(index),
        Node::Forward(index) => scheduler.forward(index),
    });
    if schedule.goal.is_teardown() {
        let after: Vec<_> = schedule.stages.iter().map(|it| it.outline.after.clone()).collect();
        execute(&workers::reversed(&after), &|_| false, &|index| scheduler.backward(index));
    }
    let last =
        |slot: Slot| slot.backward.into_inner().or(slot.forward.into_inner()).unwrap_or_default();
    Results {
        stages: scheduler.slots.into_iter().map(last).collect(),
        hook: scheduler.failed_hook.into_inner(),
    }
}

/// Between the run's two hooks, each stage has three nodes: to plan ahead, which waits for no
/// stage; to set up while its parents have their turns; and then its own turn.
fn graph(schedule: &Schedule) -> (Vec<Node>, Vec<Vec<usize>>) {
    let (stages, turn_of) = (&schedule.stages, |index: &usize| 3 * index + 3);
    let mut graph = vec![(Node::Hook(Hook::RunBefore), Vec::new())];
    for (index, entry) in stages.iter().enumerate() {
        let parents = &entry.outline.after;
        let grandparents = parents.iter().flat_map(|parent| &stages[*parent].outline.after);
        graph.extend([
            (Node::PlanAhead(index), vec![0]),
            (Node::SetUpAhead(index), grandparents.map(turn_of).chain([3 * index + 1]).collect()),
            (Node::Forward(index), parents.iter().map(turn_of).chain([3 * index + 2]).collect()),
        ]);
    }
    graph.push((
        Node::Hook(Hook::RunAfter),
        (0..stages.len()).map(|it| turn_of(&it)).chain([0]).collect(),
    ));
    graph.into_iter().unzip()
}

impl<S: Services> Scheduler<'_, S> {
    fn entry(&self, index: usize) -> &Entry {
        &self.schedule.stages[index]
    }

    fn applies(&self) -> bool {
        self.schedule.goal.last_step() == Step::Apply && !self.schedule.is_rehearsal
    }

    fn result(&self, index: usize) -> Option<&StageResult> {
        self.slots[index].backward.get().or(self.slots[index].forward.get())
    }

    fn outputs(&self, index: usize) -> Option<&Arc<Outputs>> {
        self.slots[index].forward.get()?.outputs.as_ref()
    }

    fn has_gone_well(&self) -> bool {
        (0..self.slots.len()).filter_map(|it| self.result(it)).all(|it| it.outcome == Outcome::Done)
    }

    /// Whether the stage has been applied, or in a plan may be.
    fn changes(&self, index: usize) -> bool {
        self.result(index).is_some_and(|it| it.has_applied)
            || self.outputs(index).is_some_and(|it| it.may_be_applied)
    }

    /// Those on record. `may_give_more` is for a stage that nothing is known of.
    fn last_outputs(&self, index: usize, may_give_more: bool) -> Arc<Outputs> {
        let Entry { outline, record, .. } = self.entry(index);
        Arc::new(Outputs {
            stage: outline.name.clone(),
            trust: outline.trust,
            values: if may_give_more { Default::default() } else { record.outputs.clone() },
            may_give_more,
            may_be_applied: false,
            has_shown_its_files: record.is_live(),
            wrote: record.wrote.clone(),
        })
    }

    /// `otherwise` speaks for a stage upstream that has given no outputs.
    fn job(&self, index: usize, task: Task, otherwise: impl Fn(usize) -> Arc<Outputs>) -> StageJob {
        let Entry { outline, role, record, home, expects_state, review, .. } =
            self.entry(index).clone();
        let upstream = outline
            .ancestors
            .iter()
            .map(|it| self.outputs(*it).cloned().unwrap_or_else(|| otherwise(*it)));
        StageJob {
            deployment: self.schedule.deployment.clone(),
            goal: self.schedule.goal,
            upstream: upstream.collect(),
            shortcut: None,
            is_rehearsal: self.schedule.is_rehearsal,
            task,
            outline,
            role,
            record,
            home,
            expects_state,
            review,
        }
    }

    fn conclude(&self, slot: &OnceLock<StageResult>, result: StageResult) {
        result
            .report
            .iter()
            .for_each(|report| self.services.finished(report, self.schedule.is_rehearsal));
        _ = slot.set(result);
    }

    fn skipped_after(&self, index: usize, other: usize) -> StageResult {
        let reason = Some(format!("`{}` did not finish", self.entry(other).outline.name));
        let report = StageReport { reason, ..StageReport::new(&self.entry(index).outline.name) };
        StageResult { report: Some(report), ..StageResult::default() }
    }

    fn forward(&self, index: usize) {
        let (Entry { outline, role, .. }, slot) = (self.entry(index), &self.slots[index].forward);
        let is_asked = role.is_asked && !self.schedule.goal.is_teardown();
        if role.disabled.is_none() && !is_asked && role.consult == Consult::Nobody {
            return;
        }
        match self.blocker(index).filter(|_| role.is_active) {
            Some(blocker) if is_asked => {
                return self.conclude(slot, self.skipped_after(index, blocker));
            }
            Some(_) => return,
            None => {}
        }
        let mut job = self.job(index, Task::Forward(None), |failed| {
            // A tool that plans would take a missing output for a change. A stage that cleans up
            // makes do without those, and without the sensitive ones.
            let Entry { outline: giver, record, .. } = self.entry(failed);
            let is_unknown = record.progress != Some(Progress::Deployed)
                && giver.supported.contains(&Step::Output);
            let last =
                self.last_outputs(failed, is_unknown && outline.runs_ahead && !outline.always);
            let mut last = Outputs::clone(&last);
            last.values.retain(|_, output| !outline.always || matches!(output, Output::Known(_)));
            last.into()
        });
        job.task = Task::Forward(self.foresight(index, &job.upstream));
        job.shortcut = is_asked.then(|| self.shortcut(index)).flatten();
        self.conclude(slot, run_stage(self.services, &job));
    }

    /// The upstream stage that did not finish, and so stops this one.
    fn blocker(&self, index: usize) -> Option<usize> {
        let stops = |it: &usize| {
            // A refusal is not a failure to carry on from.
            let has_failed =
                self.result(*it).is_some_and(|result| result.outcome == Outcome::Failed);
            self.outputs(*it).is_none()
                && !(has_failed && self.entry(*it).outline.continues_on_failure)
        };
        let Entry { outline, role, .. } = self.entry(index);
        let is_cleanup = outline.always && self.applies() && role.is_asked;
        outline.ancestors.iter().copied().rfind(stops).filter(|_| !is_cleanup)
    }

    fn backward(&self, index: usize) {
        let (Entry { outline, role, .. }, slot) = (self.entry(index), &self.slots[index].backward);
        if !role.is_asked || self.result(index).is_some_and(|result| result.report.is_some()) {
            return;
        }
        let still_stands = |later: &usize| {
            self.result(*later).is_some_and(|result| result.outcome != Outcome::Done)
                && self.entry(*later).outline.ancestors.contains(&index)
        };
        if let Some(later) = (index..self.slots.len()).find(still_stands) {
            return self.conclude(slot, self.skipped_after(index, later));
        }
        let is_destroyed =
            |it: &usize| self.entry(*it).record.progress == Some(Progress::Destroyed);
        let task = Task::Backward { follows_destroyed: outline.ancestors.iter().any(is_destroyed) };
        let mut job = self.job(index, task, |it| self.last_outputs(it, true));
        if job.record.is_live() {
            let upstream = outline.ancestors.iter().zip(&job.upstream);
            job.upstream =
                upstream.map(|(it, given)| self.or_as_last_deployed(&job, *it, given)).collect();
        }
        self.conclude(slot, run_stage(self.services, &job));
    }

    /// A stage can be destroyed after one upstream has gone, with the outputs that it was deployed from.
    fn or_as_last_deployed(
        &self,
        job: &StageJob,
        upstream: usize,
        given: &Arc<Outputs>,
    ) -> Arc<Outputs> {
        let (mut outputs, last) = (Outputs::clone(given), &self.entry(upstream).record.outputs);
        outputs.may_give_more &= last.is_empty();
        for (name, output) in last
            .iter()
            .filter(|(name, _)| !matches!(given.values.get(*name), Some(Output::Known(_))))
        {
            let output = match output {
                // A tool with state destroys what that lists, and only wants each variable to have some value.
                Output::NotKept(masked) if job.record.target.is_some() => {
                    let text = format!(
                        "the value of `{}.{name}` is gone, so its mask stands in",
                        given.stage
                    );
                    self.services.say(&job.outline.name, Level::Info, &text);
                    Output::Known(masked.widen())
                }
                other => other.clone(),
            };
            outputs.values.insert(name.clone(), output);
        }
        outputs.into()
    }

    /// It sees every output so far.
    fn run_hook(&self, hook: Hook) {
        if self.applies() && self.schedule.hooks.contains(&hook) && self.has_gone_well() {
            let outputs =
                (0..self.slots.len()).filter_map(|it| self.outputs(it).cloned()).collect();
            if let Err(error) = self.services.run_hook(None, hook, outputs) {
                _ = self.failed_hook.set(StageReport::new("run.hooks").ended(Err(error), true));
            }
        }
    }
}
