//! Which stages `--changed`, `--changed-since` and `--resume` may skip, if they are as last deployed.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use cofferdam_exec::Use;
use cofferdam_sandbox::{Level, Part, Whole, describe_changes};

use super::{Entry, Scheduler};
use crate::ledger::Record;
use crate::stage::{Services, Shortcut};

pub enum Narrowing {
    Changed,
    Since(History),
    /// The stages that the latest deploy finished.
    Unfinished(HashSet<String>),
}

/// What git says has changed since a reference.
#[derive(Default)]
pub struct History {
    pub reference: String,
    pub edited: BTreeSet<String>,
    pub added_or_removed: BTreeSet<String>,
    /// By stage: why it is not as it was written then, or why git cannot tell.
    pub rewritten: HashMap<String, String>,
}

impl History {
    /// Why the stage must run, if it must. With nothing on record, any file may be one that it reads.
    fn change(&self, stage: &str, record: &Record) -> Option<String> {
        if let Some(why) = self.rewritten.get(stage) {
            return Some(why.clone());
        }
        let any = self.edited.iter().chain(&self.added_or_removed).next()?;
        if record.made_from.is_empty() {
            return Some(format!(
                "`{any}` changed, and the ledger does not know what the stage reads"
            ));
        }
        let is_in = |folder: &str| {
            let folder = Path::new(if folder == "." { "" } else { folder });
            self.added_or_removed.iter().any(|it| Path::new(it).parent() == Some(folder))
        };
        let changed = record.made_from.parts().filter(|part| match part {
            Part::File(Use::Read, path) => {
                self.edited.contains(path) || self.added_or_removed.contains(path)
            }
            Part::File(Use::Listed, path) => is_in(path),
            Part::File(Use::Probed, path) => self.added_or_removed.contains(path),
            other => **other == Part::Whole(Whole::Project),
        });
        describe_changes(&Vec::from_iter(changed))
    }
}

impl<S: Services> Scheduler<'_, S> {
    pub(super) fn shortcut(&self, index: usize) -> Option<Shortcut> {
        let Entry { outline, record, role, .. } = self.entry(index);
        let skip = |reason: &str| Shortcut { reason: reason.to_owned(), needs_no_record: false };
        match self.schedule.narrowing.as_ref().filter(|_| !outline.always && role.is_active)? {
            Narrowing::Changed => Some(skip("nothing changed")),
            Narrowing::Unfinished(finished) => {
                finished.contains(&outline.name).then(|| skip("it finished last time"))
            }
            Narrowing::Since(history) => {
                // Git cannot say what the stages upstream used to give, so any apply there counts.
                let mut ancestors = outline.ancestors.iter().copied();
                let changing = ancestors.clone().find(|it| self.changes(*it));
                let did = if self.applies() { "was applied" } else { "may be applied" };
                let changing =
                    changing.map(|it| format!("`{}` {did}", self.entry(it).outline.name));
                if let Some(why) = changing.or_else(|| history.change(&outline.name, record)) {
                    self.services.say(&outline.name, Level::Info, &format!("runs because {why}"));
                    return None;
                }
                let needs_no_record = ancestors.all(|it| self.entry(it).record.progress.is_none());
                Some(Shortcut {
                    reason: format!("nothing changed since {}", history.reference),
                    needs_no_record,
                })
            }
        }
    }
}
