//! `state adopt` and `state forget`, which change only what is kept of a stage.

use cofferdam_model::Diagnostic;
use cofferdam_sandbox::{Binding, Instance, Knowledge, StepError};

use super::Run;
use crate::audit::AuditEvent;
use crate::failure::unknown;
use crate::ledger::Progress;
use crate::state::{self, Adoption};
use crate::{Failure, Outcome};

impl Run<'_> {
    /// The record of the run ends however this does.
    pub fn adopt(mut self, adoption: Adoption) -> Result<String, Failure> {
        self.load_policies().inspect_err(|failure| self.end_early(failure))?;
        let index = self.active().next().unwrap_or_default();
        let upstream = self.members[index].outline.ancestors.iter().map(|it| {
            let (record, mut outputs) =
                (&self.members[*it].record, (*self.outputs_to_come(*it)).clone());
            if record.progress == Some(Progress::Deployed) {
                (outputs.values, outputs.may_give_more) = (record.outputs.clone(), false);
            }
            outputs.into()
        });
        let binding = self.binding(index, upstream.collect());
        let validated =
            Instance::new(Binding { command: "output", knowledge: Knowledge::Earlier, ..binding })
                .and_then(|mut instance| Ok((instance.validate_workspace()?, instance)));
        let at_index = |error: Option<StepError>| {
            self.stopped((0..self.members.len()).map(|it| error.clone().filter(|_| it == index)))
        };
        let (footprint, mut instance) =
            validated.map_err(|error| self.failure(at_index(Some(error))))?;
        let situation = self.situation(index, &instance, &footprint)?;
        let mut ask_tool = || {
            self.require_confinement(index).ok()?;
            self.judge_stage(&self.subject(index, &instance)).ok()?;
            instance.build().and_then(|()| instance.setup()).and_then(|()| instance.output()).ok();
            instance.found_state()
        };
        let adopted = state::adopt(&situation, &*self.ledger.ledger, adoption, &mut ask_tool);
        if let Ok(what) = &adopted {
            self.members[index].log.note(&AuditEvent::StateAdopted { what: what.clone() })?;
        }
        let refusal =
            adopted.as_ref().err().and_then(|failure| failure.diagnostics.first().cloned());
        self.report(at_index(refusal.map(StepError::Refused)));
        adopted
    }

    /// The stage need not be in the documents.
    pub fn forget(self, stage: &str) -> Result<String, Failure> {
        let forgotten = self.forget_record(stage);
        match &forgotten {
            Ok(_) => _ = self.report(self.stopped(std::iter::empty())),
            Err(failure) => self.end_early(failure),
        }
        forgotten
    }

    fn forget_record(&self, stage: &str) -> Result<String, Failure> {
        let (name, ledger) = (&self.deployment.name, &*self.ledger.ledger);
        let mut records = ledger.records(name)?;
        records.retain(|_, record| record.is_live());
        let Some(record) = records.get(stage) else {
            let live = Vec::from_iter(records.keys().map(String::as_str));
            return Err(Failure::new(Outcome::Usage, unknown("deployed stage", stage, &live)));
        };
        if let Some(sharer) =
            self.deployment.stages.iter().find(|it| it.state_owner == stage && it.name != stage)
            && record.had_local_state()
            && self
                .host
                .layout
                .tool_state(name, stage)
                .read_dir()
                .is_ok_and(|mut it| it.next().is_some())
            && records.contains_key(&sharer.name)
        {
            let error =
                Diagnostic::error(format!("`{}` works on the state of `{stage}`", sharer.name));
            return Err(Failure::new(Outcome::Refused, error.hint("forget that stage first")));
        }
        let last = record.deployed.as_ref().map_or("unknown", |it| &it.run);
        let what = format!("forgets what `{}` deployed, last in the run {last}", record.deployer);
        self.log.iter().try_for_each(|log| {
            log.record(Some(stage), &AuditEvent::StateForgotten { what: what.clone() })
        })?;
        Ok(state::forget(&self.host.layout, ledger, (name, stage), &self.id)?)
    }
}
