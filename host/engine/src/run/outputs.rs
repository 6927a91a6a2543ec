//! Where a stage's outputs come from: its record if that must be right, and otherwise its tool.

use cofferdam_model::{Step, Value};
use cofferdam_sandbox::{Instance, Pending, StepError};
use indexmap::IndexMap;

use super::request::Consult;
use super::turn::{Stepped, Turn};
use crate::state::Progress;

impl Turn<'_> {
    pub fn outputs_if_wanted(&mut self, instance: &mut Instance) -> Stepped<()> {
        if self.is_listed(Step::Output) || self.part.is_needed {
            self.current_outputs(instance)
        } else {
            Ok(())
        }
    }

    /// Spares a tool start where the record must still be right.
    pub fn current_outputs(&mut self, instance: &mut Instance) -> Stepped<()> {
        let lacks_values = self.part.is_needed && self.record.has_sensitive_output();
        if self.record.progress == Some(Progress::Deployed)
            && !lacks_values
            && self.record.outputs_hold(&self.tool_state())
        {
            self.use_record(true);
            return Ok(());
        }
        self.read_outputs(instance)
    }

    pub fn read_outputs(&mut self, instance: &mut Instance) -> Stepped<()> {
        let outputs = if self.supports(Step::Output) {
            self.step(Step::Output, || instance.output())?
        } else {
            IndexMap::new()
        };
        if self.record.progress == Some(Progress::Deployed) {
            self.record.set_outputs(&outputs, &self.tool_state());
        }
        self.give(outputs);
        Ok(())
    }

    /// For a stage that is skipped: what the record has will do, unless a later stage needs more.
    pub fn consult_if_needed(&mut self) -> Stepped<()> {
        if self.part.is_needed {
            return self.consult();
        }
        self.use_record(true);
        Ok(())
    }

    /// Finds the outputs of a stage that is not itself being run.
    pub fn consult(&mut self) -> Stepped<()> {
        if self.part.consult == Consult::Record {
            self.use_record(self.run.goal().runs_tools());
            return Ok(());
        }
        if !self.supports(Step::Output) {
            self.give(IndexMap::new());
            return Ok(());
        }
        let read = self.with_instance(|turn, instance| {
            turn.prepare(instance, false)?;
            turn.read_outputs(instance)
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
            Some(Progress::Deployed) => self.give(self.record.output_values()),
            _ if is_current => self.give(IndexMap::new()),
            _ => {}
        }
    }

    /// A destroyed stage's outputs are not merely absent: whatever needs one must wait for it.
    pub fn give(&mut self, outputs: IndexMap<String, Value>) {
        let is_gone = self.record.progress == Some(Progress::Destroyed) && outputs.is_empty();
        self.pending = if is_gone {
            Pending::These(self.record.outputs.keys().cloned().collect())
        } else {
            Pending::NONE
        };
        self.report.outputs = outputs;
    }
}
