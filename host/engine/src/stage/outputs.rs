//! Where a stage's outputs come from: its record if that must be right, and otherwise its tool.

use std::sync::Arc;

use cofferdam_model::Step;
use cofferdam_sandbox::{Output, Outputs, StepError};
use indexmap::IndexMap;

use super::{Services, Session, Stepped, Turn};
use crate::ledger::Progress;
use crate::select::Consult;

impl<S: Services> Turn<'_, S> {
    pub fn outputs_if_wanted(&mut self, session: &mut impl Session) -> Stepped<()> {
        if self.is_listed(Step::Output) || self.job.role.is_needed {
            self.current_outputs(session)
        } else {
            Ok(())
        }
    }

    /// Spares a tool start where the record must still be right.
    pub fn current_outputs(&mut self, session: &mut impl Session) -> Stepped<()> {
        let lacks_values = self.job.role.is_needed && self.record.lacks_values();
        if self.record.progress == Some(Progress::Deployed)
            && !lacks_values
            && self.record.outputs_hold(self.state_hash().as_deref())
        {
            self.use_record(true);
            return Ok(());
        }
        self.read_outputs(session)
    }

    pub fn read_outputs(&mut self, session: &mut impl Session) -> Stepped<()> {
        let outputs =
            self.supports(Step::Output).then(|| self.step(Step::Output, || session.output()));
        let outputs = outputs.transpose()?.into_iter().flatten();
        self.check_state(session, false)?;
        self.give(outputs.map(|(name, value)| (name, Output::Known(value))).collect());
        if self.record.progress == Some(Progress::Deployed) {
            self.record_outputs();
        }
        Ok(())
    }

    pub fn record_outputs(&mut self) {
        let keep = |output: &Output| {
            if self.services.keeps_secrets() { output.clone() } else { output.kept() }
        };
        self.record.outputs =
            self.report.outputs.iter().map(|(name, it)| (name.clone(), keep(it))).collect();
        self.record.outputs_from = self.state_hash();
    }

    pub fn state_hash(&self) -> Option<String> {
        self.services.state_hash(self.name, self.record.target.as_ref())
    }

    /// For a stage that is skipped: what the record has will do, unless a later stage needs more.
    pub fn consult_if_needed(&mut self) -> Stepped<()> {
        if self.job.role.is_needed {
            return self.consult();
        }
        self.use_record(true);
        Ok(())
    }

    /// Finds the outputs of a stage that is not itself being run.
    pub fn consult(&mut self) -> Stepped<()> {
        if self.job.role.consult == Consult::Record {
            self.use_record(self.job.goal.runs_tools());
            return Ok(());
        }
        if !self.supports(Step::Output) {
            self.give(IndexMap::new());
            return Ok(());
        }
        let read = self.with_session(|turn, session| {
            turn.prepare(session, false)?;
            turn.read_outputs(session)
        });
        match read {
            // It cannot have been deployed before the stages that it needs.
            Err(StepError::MissingOutput(_)) if !self.record.is_live() => {
                self.give(IndexMap::new())
            }
            other => other?,
        }
        Ok(())
    }

    /// Unless `is_current`, a stage with nothing on record may yet give any output.
    pub fn use_record(&mut self, is_current: bool) {
        match self.record.progress {
            Some(Progress::Deployed) => self.give(self.record.outputs.clone()),
            _ if is_current => self.give(IndexMap::new()),
            _ => {}
        }
    }

    /// A destroyed stage's outputs are not merely absent: whatever needs one must wait for it.
    pub fn give(&mut self, outputs: IndexMap<String, Output>) {
        self.outputs.may_give_more = false;
        self.outputs.values =
            match self.record.progress == Some(Progress::Destroyed) && outputs.is_empty() {
                true => {
                    self.record.outputs.keys().map(|name| (name.clone(), Output::Pending)).collect()
                }
                false => outputs.clone(),
            };
        self.report.outputs = outputs;
    }

    pub fn given(&self) -> Arc<Outputs> {
        Arc::new(Outputs {
            wrote: self.record.wrote.clone(),
            has_shown_its_files: self.record.is_live(),
            ..self.outputs.clone()
        })
    }

    pub fn upstream_and_own(&self) -> Vec<Arc<Outputs>> {
        self.job.upstream.iter().cloned().chain([self.given()]).collect()
    }
}
