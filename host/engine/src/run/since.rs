//! What has changed in the project since a git reference.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::sync::Arc;

use cofferdam_model::{Deployment, Diagnostic, Project, Stage};
use cofferdam_sandbox::{Facts, Instance, MadeFrom, Purpose, Written, describe_changes};
use parking_lot::Mutex;

use super::Run;
use crate::git::is_commit;
use crate::ledger::Target;
use crate::scheduler::History;
use crate::snapshot::{Snapshot, is_document, unreadable_at};
use crate::state::orphan_line;
use crate::{Failure, StageReport};

/// What git shows of the deployment that the ledger may not know.
pub struct Baseline {
    reference: String,
    changed_files: BTreeSet<String>,
    rewritten: BTreeSet<String>,
    /// The stages that have gone since, and have no record.
    removed: Vec<Stage>,
    /// The project as it was, by the endings of the sources that were taken along with its documents.
    snapshots: Mutex<HashMap<BTreeSet<String>, Option<Arc<Snapshot>>>>,
}

fn ending(path: &str) -> Option<String> {
    Some(Path::new(path).extension()?.display().to_string())
}

impl Run<'_> {
    /// `recorded` are the former stages that the ledger knows of.
    pub(super) fn history(
        &mut self,
        reference: &str,
        recorded: &[String],
    ) -> Result<History, Failure> {
        self.read_history(reference, recorded).map_err(|error| unreadable_at(reference, &error))
    }

    fn read_history(&mut self, reference: &str, recorded: &[String]) -> anyhow::Result<History> {
        let (edited, added_or_removed) = self.engine.git().changes_since(reference)?;
        let changed_files = &edited | &added_or_removed;
        let (mut rewritten, mut removed) = (HashMap::new(), Vec::new());
        if changed_files.iter().any(|path| is_document(path)) {
            let earlier = self
                .engine
                .snapshot(reference, &is_document)?
                .load(self.engine, &self.deployment.name);
            rewritten = self.rewritten_since(earlier.as_ref());
            removed.extend(earlier.into_iter().flat_map(|(_, deployment)| deployment.stages));
            removed.retain(|it| {
                !recorded.contains(&it.name)
                    && !self.deployment.stages.iter().any(|now| now.name == it.name)
            });
        }
        self.baseline = Some(Baseline {
            reference: reference.to_owned(),
            changed_files,
            rewritten: rewritten.keys().cloned().collect(),
            removed,
            snapshots: Mutex::default(),
        });
        for (stage, member) in self.deployment.stages.iter().zip(&self.members) {
            let may_have_moved = stage.remotes.iter().any(|remote| !is_commit(&remote.reference));
            let reads_outside = member
                .settings
                .access
                .read
                .iter()
                .any(|path| ["/", "~", "$", ".."].iter().any(|start| path.starts_with(start)));
            if member.record.made_from.is_empty()
                && (may_have_moved || reads_outside || !self.foreign.is_empty())
            {
                let why =
                    "git does not show what other repositories, folders or deployments give it";
                rewritten.insert(stage.name.clone(), why.to_owned());
            }
        }
        Ok(History { reference: reference.to_owned(), edited, added_or_removed, rewritten })
    }

    /// It is values that are compared and not files: a comment changes nothing, and a deleted fragment does.
    fn rewritten_since(&self, earlier: Option<&(Project, Deployment)>) -> HashMap<String, String> {
        let written = |project: &Project, deployment: &Deployment, stage: &Stage| {
            let settings = &project.settings.for_stage(&deployment.name, stage);
            MadeFrom::of(
                [],
                &Written { deployment, stage, settings },
                Purpose::Deploy,
                self.host.key,
            )
        };
        let changes = self.deployment.stages.iter().filter_map(|stage| {
            let then = earlier.and_then(|(project, deployment)| {
                Some(written(
                    project,
                    deployment,
                    deployment.stages.iter().find(|it| it.name == stage.name)?,
                ))
            });
            let now = written(&self.engine.project, &self.deployment, stage);
            let why = then.map_or(Some("it is new".to_owned()), |then| {
                describe_changes(&now.changes_since(&then))
            });
            Some((stage.name.clone(), why?))
        });
        changes.collect()
    }

    pub(super) fn removed_since(&self) -> impl Iterator<Item = StageReport> {
        let removed = self
            .baseline
            .iter()
            .flat_map(|it| it.removed.iter().map(|stage| (stage, &*it.reference)));
        removed.map(|(stage, reference)| {
            orphan_line(&self.deployment.name, &stage.name, Some(reference))
        })
    }

    /// For a stage that the ledger does not know: why its state, at `target`, cannot be a new one.
    pub(super) fn moved_since(
        &self,
        index: usize,
        instance: &Instance,
        target: &Target,
    ) -> Option<Diagnostic> {
        let (record, stage) = (&self.members[index].record, self.stage(index));
        let baseline =
            self.baseline.as_ref().filter(|_| record.progress.is_none() && !record.is_new)?;
        let read =
            Vec::from_iter(instance.used().iter().filter_map(|it| it.path().map(str::to_owned)));
        let is_near = |changed: &String| {
            read.iter().any(|it| Path::new(it).parent() == Path::new(changed).parent())
        };
        if !baseline.rewritten.contains(&stage.name) && !baseline.changed_files.iter().any(is_near)
        {
            return None;
        }
        let is_alike = |it: &&Stage| (&it.deployer, &it.source) == (&stage.deployer, &stage.source);
        let names =
            [stage].into_iter().chain(baseline.removed.iter().filter(is_alike)).map(|it| &it.name);
        let endings = BTreeSet::from_iter(read.iter().filter_map(|path| ending(path)));
        let snapshot = baseline
            .snapshots
            .lock()
            .entry(endings)
            .or_insert_with_key(|endings| {
                let is_wanted = |path: &str| {
                    is_document(path) || ending(path).is_some_and(|it| endings.contains(&it))
                };
                self.engine.snapshot(&baseline.reference, &is_wanted).ok().map(Arc::new)
            })
            .clone()?;
        let (name, was) = self.former_target(&snapshot, names)?;
        let message = format!(
            "at `{}`, `{name}` had its state at another address, and the one here is empty",
            baseline.reference
        );
        let hint = "change it back, or migrate the state with the tool itself; if it was never deployed, run this without `--changed-since`";
        let has_moved = matches!(was, Target::Remote { .. }) && !was.is_same_place(target);
        has_moved.then(|| Diagnostic::error(message).at(&stage.place).hint(hint))
    }

    /// Where the first of these stages that the snapshot has kept its state.
    fn former_target<'n>(
        &self,
        snapshot: &Snapshot,
        mut names: impl Iterator<Item = &'n String>,
    ) -> Option<(&'n String, Target)> {
        let (project, deployment) = snapshot.load(self.engine, &self.deployment.name)?;
        let (name, index) = names.find_map(|name| {
            Some((name, deployment.stages.iter().position(|it| it.name == *name)?))
        })?;
        let engine = self.engine.with_project(project);
        let then = Run {
            fetched: self.fetched.clone(),
            foreign: self.foreign.clone(),
            ..Run::dry(&engine, deployment.into()).ok()?
        };
        let footprint = Instance::new(then.binding_before_run(index))
            .and_then(|mut it| it.validate_workspace());
        Some((name, Target::of(&footprint.ok()?.state?.home, &self.host)))
    }
}
