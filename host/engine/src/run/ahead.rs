//! Work on a stage before its turn, on the outputs that those upstream gave last time.
//!
//! Of a plan, only "unchanged" is kept, so no plan made ahead is ever applied. It counts only if
//! nothing upstream then applies, and the outputs turn out to be the ones that it used. A `setup`
//! counts as one from an earlier run does: while all that it was made from is the same.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use cofferdam_model::{Secret, Step, Value};
use cofferdam_sandbox::{Instance, Outputs, Pending, Verdict};
use indexmap::IndexMap;

use super::turn::{Stepped, Turn};
use super::{Goal, Run};
use crate::fingerprint::Fingerprint;
use crate::state::Progress;

/// A stage that was found unchanged.
pub struct Foresight {
    used: Vec<Arc<Outputs>>,
    outputs: IndexMap<String, Value>,
    pub made_from: Fingerprint,
}

impl Run<'_> {
    /// Whether the stage's early steps have no effect, and it runs no script that another may need.
    fn is_harmless(&self, index: usize) -> bool {
        let (part, stage) = (&self.parts[index], self.stage(index));
        !part.is_selected
            || (part.deployer.manifest.runs_ahead
                && stage.hooks.is_empty()
                && stage.steps.is_none())
    }

    pub(super) fn is_likely_unchanged(&self, index: usize) -> bool {
        let part = &self.parts[index];
        !part.is_selected
            || (part.is_as_recorded.load(Ordering::SeqCst)
                && !part.results.has_applied.load(Ordering::SeqCst))
    }

    /// A sensitive output is not on record, so a stage that needs one cannot look ahead.
    pub(super) fn last_outputs(&self, index: usize) -> Arc<Outputs> {
        let (sensitive, plain): (IndexMap<_, _>, _) = self.parts[index]
            .record
            .output_values()
            .into_iter()
            .partition(|(_, value)| value.has_secret());
        self.outputs(index, plain, Pending::These(sensitive.into_keys().collect()))
    }
}

impl Turn<'_> {
    pub fn plan_ahead(mut self) {
        let (run, part) = (self.run, self.part);
        if !self.may_go_ahead() || !self.lineage().all(|it| run.is_likely_unchanged(it)) {
            return;
        }
        self.upstream = run.upstream(self.index, |it| run.last_outputs(it));
        let made_from = self.ahead(|turn, instance| {
            turn.prepare(instance, !part.deployer.manifest.plan_checks)?;
            if !matches!(turn.step(Step::Plan, || instance.plan())?.verdict, Verdict::Unchanged) {
                return Ok(None);
            }
            turn.current_outputs(instance)?;
            Ok(Some(turn.made_from(instance)?))
        });
        if let Some(made_from) = made_from.flatten() {
            _ = part.results.ahead.set(Foresight {
                used: self.upstream,
                outputs: self.report.outputs,
                made_from,
            });
        }
    }

    /// For a stage's first deploy from this folder. Later ones mostly find it set up.
    pub fn set_up_ahead(mut self) {
        let (run, part) = (self.run, self.part);
        let is_worthwhile = run.applies()
            && part.record.progress.is_none()
            && part.deployer.manifest.cacheable.contains(&Step::Setup)
            && self.may_go_ahead()
            && run.has_gone_well();
        if is_worthwhile {
            self.upstream = run.upstream(self.index, |it| match run.parts[it].record.progress {
                Some(Progress::Deployed) => run.last_outputs(it),
                _ => run.outputs(it, IndexMap::new(), Pending::All),
            });
            self.ahead(|turn, instance| turn.prepare(instance, false));
        }
    }

    fn may_go_ahead(&self) -> bool {
        let (run, part) = (self.run, self.part);
        let is_next =
            self.stage.after.iter().all(|it| run.parts[*it].results.outputs.get().is_some());
        [Goal::Plan, Goal::Deploy].contains(&run.goal())
            && run.request.only.is_none()
            && run.review.is_none()
            && part.is_selected
            && !is_next
            && part.target.get().is_some()
            && self.lineage().all(|it| run.is_harmless(it))
    }

    fn lineage(&self) -> impl Iterator<Item = usize> {
        self.part.ancestors.iter().copied().chain([self.index])
    }

    /// What fails, or must wait for an output, is left for the stage's turn to meet and report.
    fn ahead<T>(
        &mut self,
        steps: impl FnOnce(&mut Self, &mut Instance) -> Stepped<T>,
    ) -> Option<T> {
        self.is_ahead = true;
        self.part.log.hush(true);
        let result = self.with_instance(steps);
        self.part.log.hush(false);
        result.ok()
    }

    /// Takes the outputs that were seen ahead, if that look still counts.
    pub fn use_foresight(&mut self) -> Option<Fingerprint> {
        let foresight = self.part.results.ahead.get()?;
        let has_applied =
            |it: &usize| self.run.parts[*it].results.has_applied.load(Ordering::SeqCst);
        let holds = foresight
            .used
            .iter()
            .zip(&self.upstream)
            .all(|(used, real)| Arc::ptr_eq(used, real) || agree(used, real));
        if !holds || self.part.ancestors.iter().any(has_applied) {
            return None;
        }
        _ = self
            .part
            .log
            .note(&serde_json::json!({"event": "planned_ahead", "plan": Verdict::Unchanged}));
        self.report.plan = Some(Verdict::Unchanged);
        if self.run.applies() {
            self.record.set_outputs(&foresight.outputs, &self.tool_state());
        }
        self.give(foresight.outputs.clone());
        Some(foresight.made_from.clone())
    }
}

/// Those that were pending when it looked were not used: asking for one would have ended the look.
fn agree(used: &Outputs, real: &Outputs) -> bool {
    let mut names =
        used.values.keys().chain(real.values.keys()).filter(|name| !used.pending.includes(name));
    let exposed = |outputs: &Outputs, name| {
        outputs.values.get(name).map(|it| (it.has_secret(), Secret::expose_all(it)))
    };
    real.pending == Pending::NONE
        && names.all(|name: &String| exposed(used, name) == exposed(real, name))
}
