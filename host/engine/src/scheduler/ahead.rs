//! When a stage may work before its turn, and whether a plan that it made then still counts.

use std::sync::Arc;

use cofferdam_sandbox::{Output, Outputs};

use super::{Entry, Scheduler};
use crate::Goal;
use crate::ledger::Progress;
use crate::stage::{Foresight, Home, Review, Services, Task, run_stage};

impl<S: Services> Scheduler<'_, S> {
    pub(super) fn plan_ahead(&self, index: usize) {
        let is_likely = self.lineage(index).all(|it| self.is_likely_unchanged(it));
        if is_likely && self.may_go_ahead(index) && !self.entry(index).outline.has_health_checks {
            let job = self.job(index, Task::PlanAhead, |it| self.last_outputs(it, false));
            _ = self.slots[index].planned_ahead.set(run_stage(self.services, &job));
        }
    }

    /// For a stage's first deploy from this folder. Later ones mostly find it set up.
    pub(super) fn set_up_ahead(&self, index: usize) {
        let Entry { outline, record, .. } = self.entry(index);
        let is_worthwhile = self.applies() && record.progress.is_none() && outline.caches_setup;
        if is_worthwhile && self.may_go_ahead(index) && self.has_gone_well() {
            let is_unknown = |it| self.entry(it).record.progress != Some(Progress::Deployed);
            let job = self.job(index, Task::SetUpAhead, |it| self.last_outputs(it, is_unknown(it)));
            _ = self.slots[index].set_up_ahead.set(run_stage(self.services, &job));
        }
    }

    pub(super) fn is_likely_unchanged(&self, index: usize) -> bool {
        let entry = self.entry(index);
        !entry.role.is_asked || (entry.is_as_recorded && !self.changes(index))
    }

    fn may_go_ahead(&self, index: usize) -> bool {
        let entry = self.entry(index);
        // Its early steps have no effect, and it runs no script that another may need.
        let is_harmless = |it| {
            let Entry { outline, role, .. } = self.entry(it);
            !role.is_asked
                || (outline.runs_ahead && outline.hooks.is_empty() && outline.listed.is_none())
        };
        [Goal::Plan, Goal::Deploy].contains(&self.schedule.goal)
            && self.schedule.narrowing.is_none()
            && matches!(entry.review, Review::None)
            && entry.outline.open_to_hooks.is_empty()
            && entry.role.is_asked
            && entry.role.is_active
            && entry.home != Home::Unknown
            && entry.outline.after.iter().any(|parent| self.outputs(*parent).is_none())
            && self.lineage(index).all(is_harmless)
    }

    fn lineage(&self, index: usize) -> impl Iterator<Item = usize> {
        self.entry(index).outline.ancestors.iter().copied().chain([index])
    }

    /// It counts only if nothing upstream has changed, and the outputs are the ones that it used.
    pub(super) fn foresight(&self, index: usize, upstream: &[Arc<Outputs>]) -> Option<Foresight> {
        let foresight = self.slots[index].planned_ahead.get()?.foresight.as_ref()?;
        let holds = foresight
            .used
            .iter()
            .zip(upstream)
            .all(|(used, real)| Arc::ptr_eq(used, real) || agree(used, real))
            && !self.entry(index).outline.ancestors.iter().any(|it| self.changes(*it));
        holds.then(|| foresight.clone())
    }
}

/// One that was not kept was not used: asking for it would have ended the look.
fn agree(used: &Outputs, real: &Outputs) -> bool {
    let is_same = |name: &String| match used.values.get(name) {
        Some(Output::NotKept(_)) => real.values.contains_key(name),
        output => output == real.values.get(name),
    };
    !real.may_give_more && used.values.keys().chain(real.values.keys()).all(is_same)
}
