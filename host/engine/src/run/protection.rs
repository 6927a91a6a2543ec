//! What keeps a run from destroying: `protect`, and the deployments that read from this one.

use cofferdam_model::{Deployment, Diagnostic, Step};

use super::Run;
use crate::ledger::{Progress, Record, Target};
use crate::{Failure, Goal, Outcome, Request, Status};

impl Run<'_> {
    /// Whether this is an `exec` whose arguments the deployer does not know to be harmless.
    pub(super) fn may_destroy_by_exec(&self, index: usize) -> bool {
        self.goal() == Goal::Exec
            && self.members[index].role.is_asked
            && self.members[index].deployer.manifest.may_destroy(&self.request.arguments)
    }

    pub(super) fn require_unprotected(&self) -> Result<(), Failure> {
        let name = &self.deployment.name;
        let protection = match &self.engine.present {
            Some(present) => present.protection.as_ref(),
            None => self.engine.project.settings.protection(name),
        };
        let message = match self.goal().last_step() {
            Step::Destroy => format!("`{name}` is protected from being destroyed"),
            _ if (0..self.members.len()).any(|it| self.may_destroy_by_exec(it)) => {
                format!(
                    "`{name}` is protected, and this command could destroy what it has deployed"
                )
            }
            _ => return Ok(()),
        };
        let Some(place) = protection else { return Ok(()) };
        Err(Failure::new(
            Outcome::Refused,
            Diagnostic::error(message).at(place).hint("if you mean it, remove this line first"),
        ))
    }

    /// It may run another deployment's plan, and so comes before this one's lock.
    pub(super) fn require_no_readers(&self) -> Result<(), Failure> {
        let going = self
            .members
            .iter()
            .filter(|it| it.role.is_asked && it.record.progress != Some(Progress::Destroyed));
        let going = Vec::from_iter(
            going.map(|it| (format!("{}/{}", self.deployment.name, it.outline.name), &it.record)),
        );
        if self.goal().last_step() != Step::Destroy || going.is_empty() {
            return Ok(());
        }
        let refuse = |reader: &str, stage: &str, state: &str| {
            let error = Diagnostic::error(format!(
                "`{reader}` reads the outputs of `{stage}`, and {state}"
            ));
            Err(Failure::new(
                Outcome::Refused,
                error.hint(format!("destroy `{reader}` first, or deploy it without them")),
            ))
        };
        let entries = self.ledger.ledger.entries(&|name| name != self.deployment.name)?;
        for reader in entries.iter().filter(|it| it.record.is_live()) {
            if let Some((stage, _)) =
                going.iter().find(|(stage, _)| reader.record.reads.contains(stage))
            {
                return refuse(&reader.deployment, stage, "is deployed");
            }
        }
        let project = &self.engine.project;
        let others = project.deployments().into_iter().filter(|it| it.name != self.deployment.name);
        for reader in
            others.filter(|_| self.engine.present.is_none()).filter_map(|it| project.load(&it).ok())
        {
            let reads = Vec::from_iter(
                reader.foreign_outputs.keys().map(|(other, stage)| format!("{other}/{stage}")),
            );
            let Some((stage, record)) = going.iter().find(|(stage, _)| reads.contains(stage))
            else {
                continue;
            };
            let known = Vec::from_iter(
                entries
                    .iter()
                    .filter(|it| it.deployment == reader.name && it.record.progress.is_some()),
            );
            let name = reader.name.clone();
            if known.iter().any(|it| it.record.is_live()) {
                return refuse(&name, stage, "is deployed");
            } else if known.is_empty()
                && self.may_be_read_unseen(record)
                && !self.has_nothing_deployed(reader)
            {
                return refuse(&name, stage, "may have been deployed from another checkout");
            }
        }
        Ok(())
    }

    /// Only this checkout can read a local state, and a team's ledger sees them all.
    fn may_be_read_unseen(&self, record: &Record) -> bool {
        self.ledger.team.is_none() && !matches!(record.target, Some(Target::Local { .. }))
    }

    /// Asks its tools.
    fn has_nothing_deployed(&self, reader: Deployment) -> bool {
        let request =
            Request { lock_timeout: self.request.lock_timeout, ..Request::new(Goal::PlanDestroy) };
        Run::start(self.engine, reader.into(), request).map(Run::execute).is_ok_and(|report| {
            let is_gone = |status| [Status::Unchanged, Status::Skipped].contains(status);
            report.outcome == Outcome::Done && report.stages.iter().all(|it| is_gone(&it.status))
        })
    }
}
