//! What a run reads from the ledger and writes to it.

use std::collections::BTreeSet;
use std::io;

use cofferdam_model::Diagnostic;
use cofferdam_sandbox::{Kept, StateSummary, hash_of};

use super::Run;
use crate::Outcome;
use crate::audit::Shipment;
use crate::ledger::{Entry, Files, Lease, Progress, Record};

impl Run<'_> {
    fn lease(&self) -> Option<&Lease> {
        self.lock.as_ref()?.lease.as_ref()
    }

    fn shipment(&self) -> Option<&Shipment> {
        self.log.as_ref()?.shipment.as_ref()
    }

    pub(super) fn lost_lease(&self) -> Option<Diagnostic> {
        let error = Diagnostic::error(format!("{}, and has stopped", self.lease()?.check().err()?));
        Some(error.hint("it could not reach the ledger in time, or was suspended; run it again"))
    }

    pub(super) fn save_record(&self, index: usize, record: &Record) -> io::Result<()> {
        match self.lease() {
            None if self.ledger.team.is_some() => return Ok(()),
            None => {}
            // An apply follows, and the team must be able to see what has led to it.
            Some(lease) if record.progress == Some(Progress::Started) => {
                self.shipment().map_or(Ok(()), Shipment::flush)?;
                lease.flush()?;
            }
            Some(lease) => lease.check()?,
        }
        self.ledger.ledger.save(&self.deployment.name, &self.stage(index).name, record)?;
        let mark = record.mark.as_ref().filter(|_| record.is_live());
        *self.members[index].saved_state.lock() = mark.map(|it| it.summary.clone());
        Ok(())
    }

    pub(super) fn all_entries(&self) -> io::Result<&[Entry]> {
        if let Some(entries) = self.all_entries.get() {
            return Ok(entries);
        }
        let entries = self.ledger.ledger.entries(&|_| true)?;
        Ok(self.all_entries.get_or_init(|| entries))
    }

    /// A state that was split by copying has its twin's lineage, and so all of a summary must agree.
    pub(super) fn other_user_of(
        &self,
        index: usize,
        state: &StateSummary,
    ) -> io::Result<Option<String>> {
        let name = &self.deployment.name;
        let is_self = |stage: &str| {
            let sharing = (0..self.members.len())
                .filter(|it| self.state_owner(*it) == self.state_owner(index));
            let former = self.members[index].predecessor.get().map(|it| &it.stage);
            sharing.map(|it| &self.stage(it).name).chain(former).any(|it| it == stage)
        };
        let mut siblings =
            self.members.iter().filter(|it| it.saved_state.lock().as_ref() == Some(state));
        if let Some(sibling) = siblings.find(|it| !is_self(&it.outline.name)) {
            return Ok(Some(format!("{name}/{}", sibling.outline.name)));
        }
        let has_it = |it: &&Entry| {
            it.record.is_live() && it.record.mark.as_ref().is_some_and(|it| it.summary == *state)
        };
        let mut users = self.all_entries()?.iter().filter(has_it);
        Ok(users.find(|it| it.deployment != *name || !is_self(&it.stage)).map(ToString::to_string))
    }

    pub(super) fn written_files(&self, stage: &str, record: &Record) -> io::Result<Option<Files>> {
        if self.ledger.team.is_none() {
            return Ok(None);
        }
        let (layout, mut paths, mut hashes) = (&self.host.layout, BTreeSet::new(), String::new());
        for (path, file) in Kept::open(&layout.kept(&self.deployment.name, stage))?.files() {
            if file.symlink_metadata().is_ok_and(|found| found.is_file()) {
                hashes += &hash_of(&file)?.to_hex();
                paths.insert(path.clone());
            }
        }
        let in_project = record.wrote.iter().filter(|path| !path.starts_with('/'));
        paths.extend(in_project.filter(|path| layout.root.join(path).exists()).cloned());
        let hash = if hashes.is_empty() { hashes } else { self.host.key.hash(&hashes) };
        Ok((!paths.is_empty()).then_some(Files { paths, hash }))
    }

    /// A stage may need a file that an earlier one, which does not run, wrote in another checkout.
    pub(super) fn require_upstream_files(&self, index: usize) -> Result<(), Diagnostic> {
        let made_from = &self.members[index].record.made_from;
        let may_read = |path: &&String| {
            made_from.is_empty() || made_from.parts().any(|it| it.path() == Some(path))
        };
        for upstream in self.members[index].outline.ancestors.iter().map(|it| &self.members[*it]) {
            let (name, files) = (&upstream.outline.name, upstream.record.files.as_ref());
            let needed = files
                .filter(|_| !upstream.role.is_asked)
                .and_then(|it| it.paths.iter().find(may_read));
            if let Some(path) = needed.filter(|_| {
                self.written_files(name, &upstream.record).ok().flatten().as_ref() != files
            }) {
                let error = Diagnostic::error(format!(
                    "`{name}` wrote `{path}` in another checkout, and this stage may read it"
                ));
                return Err(error
                    .at(&self.stage(index).place)
                    .hint(format!("run both, by adding `--stage {name}`")));
            }
        }
        Ok(())
    }

    /// A run that only reads may well have a login that cannot write.
    pub(super) fn finish_shipment(&self) -> Outcome {
        let Some(Err(error)) = self.shipment().map(Shipment::finish) else { return Outcome::Done };
        let warning = Diagnostic::warning(format!(
            "the run's record is whole only in this checkout: {error}"
        ));
        self.engine
            .observer
            .warning(&warning.hint("the next deploy from here sends it to the ledger"));
        if self.goal().writes() { Outcome::Failed } else { Outcome::Done }
    }
}
