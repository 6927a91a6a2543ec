//! The stages that have gone from a run's deployment.

use std::collections::BTreeMap;
use std::io;

use cofferdam_model::Diagnostic;

use super::Run;
use crate::ledger::{Entry, Record};
use crate::state::is_orphan;
use crate::{Failure, Goal, Outcome, StageReport};

impl Run<'_> {
    /// `former` are the deployment's records that no stage has.
    pub(super) fn find_orphans(&self, former: BTreeMap<String, Record>) -> io::Result<Vec<Entry>> {
        // At an earlier commit, today's stages would be taken for them.
        if self.engine.present.is_some() {
            return Ok(Vec::new());
        }
        let deployment = &self.deployment.name;
        let own = former.into_iter().map(|(stage, record)| Entry {
            deployment: deployment.clone(),
            stage,
            record,
        });
        let mut orphans = Vec::from_iter(own);
        if self.members.iter().any(|it| it.role.is_active && it.record.progress.is_none()) {
            orphans.extend(self.engine.entries_of_removed_deployments(&*self.ledger.ledger)?);
        }
        orphans.retain(|it| is_orphan(&self.host.layout, it));
        Ok(orphans)
    }

    fn own_orphans(&self) -> impl Iterator<Item = &Entry> {
        self.orphans.iter().filter(|it| it.deployment == self.deployment.name)
    }

    fn heir_of(&self, orphan: &Entry) -> Option<&str> {
        let heir = self
            .members
            .iter()
            .find(|it| it.predecessor.get().is_some_and(|it| it.stage == orphan.stage));
        heir.map(|it| &*it.outline.name)
    }

    /// For the report of a run that shows what is deployed.
    pub(super) fn orphan_lines(&self) -> Vec<StageReport> {
        if ![Goal::Plan, Goal::Deploy, Goal::PlanDestroy, Goal::Destroy].contains(&self.goal()) {
            return Vec::new();
        }
        let known = self.own_orphans().map(|orphan| match self.heir_of(orphan) {
            Some(heir) => StageReport {
                reason: Some(format!("it is now called `{heir}`")),
                ..StageReport::new(&orphan.stage)
            },
            None => self.engine.line_of_orphan(orphan),
        });
        known.chain(self.removed_since()).collect()
    }

    /// An orphan may well stand on the stages that a destroy would remove.
    pub(super) fn require_no_orphans(&self) -> Result<(), Failure> {
        let is_whole = self.goal() == Goal::Destroy
            && self.request.stages.is_empty()
            && self.request.scope.is_none();
        let refusals = self.own_orphans().filter(|_| is_whole).map(|Entry { deployment, stage, .. }| {
            Diagnostic::error(format!("`{stage}` is no longer a stage, and what it deployed is still there")).hint(format!(
                "first run `cofferdam destroy {deployment} --stage {stage}`, or `cofferdam state forget {deployment} {stage}`"
            ))
        });
        let diagnostics = Vec::from_iter(refusals);
        if diagnostics.is_empty() {
            Ok(())
        } else {
            Err(Failure { outcome: Outcome::Refused, diagnostics })
        }
    }

    /// Once a renamed stage has a record under its new name, the old one goes.
    pub(super) fn clear_predecessors(&self) -> io::Result<()> {
        let renamed =
            Vec::from_iter(self.own_orphans().filter_map(|it| Some((it, self.heir_of(it)?))));
        if renamed.is_empty() || !self.goal().writes() || self.lost_lease().is_some() {
            return Ok(());
        }
        let records = self.ledger.ledger.records(&self.deployment.name)?;
        for (orphan, heir) in renamed
            .into_iter()
            .filter(|(_, heir)| records.get(*heir).is_some_and(|it| it.progress.is_some()))
        {
            let moved_to = Some(format!("{}/{heir}", orphan.deployment));
            self.ledger.ledger.save(
                &orphan.deployment,
                &orphan.stage,
                &Record { moved_to, ..Record::default() },
            )?;
        }
        Ok(())
    }
}
