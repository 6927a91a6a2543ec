//! Holds a stage to the state that it was deployed with, as its tool describes that.

use cofferdam_model::Diagnostic;
use cofferdam_sandbox::{Knowledge, StateSummary, StepError};

use super::{Services, Session, Stepped, Turn};
use crate::ledger::{Loss, Mark, Progress};
use crate::state::stranded_refusal;

impl<S: Services> Turn<'_, S> {
    pub fn knowledge(&self) -> Knowledge {
        match self.record.mark.as_ref().filter(|_| self.record.is_live()) {
            Some(Mark { file: Some(file), .. }) if self.state_hash().as_ref() == Some(file) => {
                Knowledge::Current
            }
            // An adopted state is only known to have something in it, until its tool has said more.
            Some(mark) if mark.summary.digest.is_empty() => Knowledge::Adopted,
            None if self.job.expects_state.is_none() => Knowledge::Nothing,
            _ => Knowledge::Earlier,
        }
    }

    /// After a step that has read the state. `would_change` is for a plan that is not empty.
    pub fn check_state(&mut self, session: &mut impl Session, would_change: bool) -> Stepped<()> {
        let (found, (deployment, name)) =
            (session.found_state(), (&self.job.deployment, self.name));
        let is_empty = found.as_ref().is_none_or(|it| it.objects == 0);
        if let Some(why) = self.job.expects_state.as_ref().filter(|_| would_change && is_empty) {
            return Err(StepError::Refused(why.clone()));
        }
        let Some(found) = found else { return Ok(()) };
        if let Some(loss) = self.record.loss(&found, self.job.outline.shares_state) {
            return Err(StepError::Refused(loss.explained(deployment, name)));
        }
        let is_familiar = self.record.mark.as_ref().is_some_and(|it| it.summary == found);
        if !is_familiar
            && !is_empty
            && let Some(other) = self.services.other_user(name, &found)?
        {
            let hint = format!(
                "give each its own; if it was renamed, run `cofferdam state adopt {deployment} {name} --from {other}`"
            );
            let error = Diagnostic::error(format!("`{name}` has found the state of `{other}`"));
            return Err(StepError::Refused(error.hint(hint)));
        }
        self.mark(Some(found));
        Ok(())
    }

    /// With `None`, nothing is known of the state but whether it has a file.
    pub fn mark(&mut self, found: Option<StateSummary>) {
        let file = self.services.state_hash(self.name, self.identity.target.as_ref());
        self.record.has_local_state |= file.is_some();
        self.record.mark = found.map(|summary| Mark { summary, file });
    }

    /// The operator's own command may have changed the state in any way. But one that was lost
    /// before stays so, or looking at it would be enough to have it forgotten.
    pub fn follow_state(&mut self, found: Option<StateSummary>, has_recovered: bool) {
        self.record.stranded_by.take_if(|_| has_recovered);
        let has_state = found.as_ref().map_or(self.has_local_state(), |it| it.objects > 0);
        if !self.record.is_live() && has_state {
            self.set_progress(Progress::Started);
        }
        match found.as_ref().map(|it| self.record.loss(it, self.job.outline.shares_state)) {
            Some(Some(Loss::Emptied)) => self.set_destroyed(),
            Some(None) => self.mark(found),
            _ if has_recovered => self.mark(found),
            _ => {}
        }
    }

    pub fn set_destroyed(&mut self) {
        self.set_progress(Progress::Destroyed);
        let outputs_from = self.state_hash();
        let record = &mut self.record;
        (record.memo, record.mark, record.owner, record.files) = Default::default();
        (record.owes_hook, record.has_local_state, record.outputs_from) =
            (false, false, outputs_from);
    }

    /// Once a change has begun, however it has ended. The error says how to recover stranded state.
    pub fn note_stranded(&mut self, session: &impl Session) -> Stepped<()> {
        self.record.has_local_state |= self.record.is_live() && self.has_local_state();
        let Some(stranded) = session.stranded_state()? else { return Ok(()) };
        self.record.stranded_by = Some(self.services.stamp().map(|it| it.run).unwrap_or_default());
        Err(StepError::Failed(stranded_refusal(
            &self.job.deployment,
            self.name,
            Some(&stranded),
            None,
        )))
    }
}
