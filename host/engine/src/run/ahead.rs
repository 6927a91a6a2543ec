//! Planning a stage before its turn, on the outputs that those upstream gave last time.
//!
//! Only "unchanged" is kept, so no plan made ahead is ever applied. It counts only if nothing
//! upstream then applies, and the outputs turn out to be the ones that it used.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use cofferdam_model::{Secret, Step, Value};
use cofferdam_sandbox::{Outputs, Pending, Verdict};
use indexmap::IndexMap;

use super::turn::Turn;
use super::{Goal, Run};
use crate::fingerprint::Fingerprint;

/// A stage that was found unchanged.
pub struct Foresight {
    used: Vec<Arc<Outputs>>,
    outputs: IndexMap<String, Value>,
    pub made_from: Fingerprint,
}

impl Run<'_> {
    /// Whether the stage is likely to be unchanged, and nothing that it does early has an effect.
    fn is_quiet(&self, index: usize) -> bool {
        let (part, stage) = (&self.parts[index], self.stage(index));
        let is_harmless =
            part.deployer.manifest.runs_ahead && stage.hooks.is_empty() && stage.steps.is_none();
        let is_settled = part.is_as_recorded.load(Ordering::SeqCst)
            && !part.results.has_applied.load(Ordering::SeqCst);
        !part.is_selected || (is_harmless && is_settled)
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
    pub fn look_ahead(mut self) {
        let (run, part) = (self.run, self.part);
        let is_next =
            self.stage.after.iter().all(|it| run.parts[*it].results.outputs.get().is_some());
        let is_worthwhile = [Goal::Plan, Goal::Deploy].contains(&run.goal())
            && run.request.only.is_none()
            && run.review.is_none()
            && part.is_selected
            && !is_next
            && part.target.get().is_some()
            && part.ancestors.iter().chain([&self.index]).all(|it| run.is_quiet(*it));
        if !is_worthwhile {
            return;
        }
        self.upstream = run.upstream(self.index, |it| run.last_outputs(it));
        self.is_ahead = true;
        part.log.hush(true);
        let made_from = self.with_instance(|turn, instance| {
            turn.prepare(instance, !part.deployer.manifest.plan_checks)?;
            if !matches!(turn.step(Step::Plan, || instance.plan())?.verdict, Verdict::Unchanged) {
                return Ok(None);
            }
            turn.current_outputs(instance)?;
            Ok(Some(turn.made_from(instance)?))
        });
        part.log.hush(false);
        if let Ok(Some(made_from)) = made_from {
            _ = part.results.ahead.set(Foresight {
                used: self.upstream,
                outputs: self.report.outputs,
                made_from,
            });
        }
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
