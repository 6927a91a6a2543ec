//! Stages and deployments that have gone from the documents: finding them, and destroying them
//! from a commit that still had them.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cofferdam_exec::Use;
use cofferdam_model::{Deployment, DeploymentBuilder, Diagnostic, Place, paths};
use cofferdam_sandbox::{Part, PlacedFile};
use cofferdam_value::Plain;

use crate::ledger::{Entry, Ledger, Record};
use crate::snapshot::{Snapshot, is_document, unreadable_at};
use crate::state::{is_orphan, orphan_line};
use crate::{Commit, Engine, Failure, Only, Outcome, Report, Request, StageReport};

const BEHIND: &str = "it was deployed from a later commit than this one, so pull first";

/// What today's project says, for an engine that works on an earlier commit.
pub struct Present {
    pub root: PathBuf,
    pub policies: Vec<(String, Place)>,
    pub protection: Option<Place>,
    /// None if the whole deployment has gone.
    pub labels: Option<Plain>,
    /// What its records go on saying, so that a destroy that fails can be run again.
    pub commit: Option<Commit>,
    /// The operator has named the commit.
    pub is_chosen: bool,
}

/// A deployment as an earlier commit had it, with today's state and ledger.
pub struct Former {
    pub engine: Engine,
    pub deployment: Arc<Deployment>,
    /// Those of its stages that are to go.
    pub stages: Vec<String>,
    _snapshot: Snapshot,
}

impl Engine {
    pub(crate) fn entries_of_removed_deployments(
        &self,
        ledger: &dyn Ledger,
    ) -> io::Result<Vec<Entry>> {
        let current = BTreeSet::from_iter(self.project.deployments().into_iter().map(|it| it.name));
        ledger.entries(&|name| !current.contains(name))
    }

    /// The same as [`load`](Self::load), but one that only the ledger knows comes with no stages.
    pub fn load_or_removed(&self, name: Option<&str>) -> Result<Arc<Deployment>, Failure> {
        match name
            .filter(|name| cofferdam_sandbox::is_name(name) && self.project.select(name).is_empty())
        {
            Some(name) if !self.ledgers.open(false)?.ledger.records(name)?.is_empty() => {
                Ok(without_stages(name))
            }
            _ => self.load(name),
        }
    }

    /// In a checkout that is behind, a teammate's new stage would pass for a removed one.
    pub(crate) fn line_of_orphan(&self, orphan: &Entry) -> StageReport {
        let line = orphan_line(&orphan.deployment, &orphan.stage, None);
        let commit = orphan.record.deployed.as_ref().and_then(|it| it.commit.as_ref());
        let reason = match commit.map(|it| self.git().is_ahead(&it.id)) {
            Some(Some(true)) => BEHIND.to_owned(),
            Some(None) => format!(
                "it was deployed from a commit that this checkout lacks, so pull first; if {}",
                line.reason.unwrap_or_default().replacen(';', ",", 1)
            ),
            _ => return line,
        };
        StageReport { reason: Some(reason), ..line }
    }

    /// A report for each deployment that has gone whole, as the ledger or `--changed-since` shows.
    pub fn removed_deployments(&self, request: &Request) -> Result<Vec<Report>, Failure> {
        let entries = self.entries_of_removed_deployments(&*self.ledgers.open(false)?.ledger)?;
        let orphans = entries.iter().filter(|it| is_orphan(&self.layout(), it));
        let mut lines =
            Vec::from_iter(orphans.map(|it| (it.deployment.clone(), self.line_of_orphan(it))));
        if let Some(Only::ChangedSince(reference)) = &request.only {
            let snapshot = self
                .snapshot(reference, &is_document)
                .map_err(|it| unreadable_at(reference, &it))?;
            let earlier = self.project.open_alike(&snapshot.root).ok();
            let is_unknown = |name: &str| {
                self.project.select(name).is_empty()
                    && !entries.iter().any(|it| it.deployment == name)
            };
            if let Some(project) = &earlier {
                let gone = project.deployments().into_iter().filter(|it| is_unknown(&it.name));
                for Deployment { name, stages, .. } in gone.filter_map(|it| project.load(&it).ok())
                {
                    lines.extend(
                        stages.iter().map(|it| {
                            (name.clone(), orphan_line(&name, &it.name, Some(reference)))
                        }),
                    );
                }
            }
        }
        let reports = lines.chunk_by(|one, other| one.0 == other.0).map(|lines| Report {
            deployment: lines[0].0.clone(),
            stages: lines.iter().map(|(_, line)| line.clone()).collect(),
            ..Report::default()
        });
        Ok(reports.collect())
    }

    /// For a destroy. `None` if it asks for nothing that has gone from the documents.
    pub fn former(
        &self,
        name: Option<&str>,
        stages: &[String],
        at: Option<&str>,
    ) -> Result<Option<Former>, Failure> {
        let current = match name
            .filter(|name| cofferdam_sandbox::is_name(name) && self.project.select(name).is_empty())
        {
            Some(name) => without_stages(name),
            None => self.project.load(&self.select(name)?)?.into(),
        };
        let is_current = |name: &String| current.stages.iter().any(|it| it.name == *name);
        if stages.iter().any(is_current) || (stages.is_empty() && !current.stages.is_empty()) {
            let error =
                Diagnostic::error("`--at` is for a stage that is no longer in the documents");
            return at.map_or(Ok(None), |_| Err(Failure::new(Outcome::Usage, error)));
        }
        let ledger = self.ledgers.open(false)?.ledger;
        let mut going = ledger.records(&current.name)?;
        going.retain(|stage, record| {
            record.is_live() && (stages.is_empty() || stages.contains(stage))
        });
        if at.is_none() && (going.is_empty() || going.len() < stages.len()) {
            return Ok(None);
        }
        require_own_states(&*ledger, &current.name, &Vec::from_iter(&going))?;
        let stages = if stages.is_empty() && at.is_none() {
            going.keys().cloned().collect()
        } else {
            stages.to_vec()
        };
        let latest = going.values().filter_map(|it| it.deployed.as_ref()).max_by_key(|it| &it.run);
        let commit = latest.and_then(|it| it.commit.clone());
        if let Some(later) =
            commit.as_ref().filter(|it| at.is_none() && self.git().is_ahead(&it.id) == Some(true))
        {
            let hint = format!("to destroy it all the same, add `--at {}`", later.id);
            return Err(Failure::new(Outcome::Refused, Diagnostic::error(BEHIND).hint(hint)));
        }
        let reference = self.commit_with(&current.name, &stages, at, commit.as_ref())?;

        let snapshot =
            self.snapshot(&reference, &|_| true).map_err(|it| unreadable_at(&reference, &it))?;
        self.add_untracked(&snapshot.root, going.values())?;
        let present = Present {
            root: self.project.root.clone(),
            policies: self.project.settings.policy(),
            protection: self.project.settings.protection(&current.name).cloned(),
            labels: current.stages.first().map(crate::run::labels_of),
            is_chosen: at.is_some(),
            commit,
        };
        let engine = self.at_earlier_commit(self.project.open_alike(&snapshot.root)?, present)?;
        let deployment = engine.load(Some(&current.name))?;
        self.link_private_paths(&engine, &deployment)?;
        self.observer.warning(&Diagnostic::warning(format!(
            "`{}` is read as it was at `{reference}`",
            current.name
        )));
        Ok(Some(Former { engine, deployment, stages, _snapshot: snapshot }))
    }

    /// The commit that deployed them; or, if they were committed only later, one that had them.
    fn commit_with(
        &self,
        deployment: &str,
        stages: &[String],
        at: Option<&str>,
        deployed: Option<&Commit>,
    ) -> Result<String, Failure> {
        let later = || {
            let word = stages.first().map_or(deployment, String::as_str);
            ["HEAD".to_owned()].into_iter().chain(self.git().before_edits_of(word))
        };
        let candidates = match (at, deployed) {
            (Some(at), _) => vec![at.to_owned()],
            (None, Some(Commit { id, modified: true })) => later().chain([id.clone()]).collect(),
            (None, commit) => commit.map(|it| it.id.clone()).into_iter().chain(later()).collect(),
        };
        let mut tried = candidates.into_iter().map(|reference| {
            let snapshot = self
                .snapshot(&reference, &is_document)
                .map_err(|it| unreadable_at(&reference, &it))?;
            let then = snapshot.load(self, deployment).map(|(_, it)| it.stages);
            let has_all = then.is_some_and(|then| {
                stages.iter().all(|name| then.iter().any(|it| it.name == *name))
            });
            Ok::<_, Failure>(has_all.then_some(reference))
        });
        let first = tried.next().unwrap_or(Ok(None));
        if let Some(reference) =
            first.as_ref().ok().cloned().flatten().or_else(|| tried.find_map(|it| it.ok()?))
        {
            return Ok(reference);
        }
        if at.or(deployed.map(|it| &*it.id)).is_some() {
            first?;
        }
        let error = Diagnostic::error(format!(
            "git has no commit that is known to have `{deployment}` with `{}`",
            stages.join("`, `")
        ));
        Err(Failure::new(
            Outcome::Refused,
            error.hint("name one with `--at REF`; or put the stage back, and destroy it"),
        ))
    }

    /// Copies what the stages read that git does not have, such as an ignored file of variables.
    fn add_untracked<'a>(
        &self,
        root: &Path,
        records: impl Iterator<Item = &'a Record>,
    ) -> io::Result<()> {
        for part in records.flat_map(|record| record.made_from.parts()) {
            let Part::File(Use::Read, path) = part else { continue };
            let is_plain = paths::normalise(path.as_ref()).as_ref() == Some(path);
            let (ours, theirs) = (self.project.root.join(path), root.join(path));
            let is_inside = [&*self.project.root, root]
                .iter()
                .all(|root| paths::require_inside(root, path).is_ok());
            if is_plain
                && is_inside
                && !path.starts_with(".git/")
                && ours.is_file()
                && !theirs.exists()
            {
                fs_err::create_dir_all(theirs.with_file_name(""))?;
                PlacedFile::Copy(ours).write_to(fs_err::File::create(theirs)?.file())?;
            }
        }
        Ok(())
    }

    /// Secrets' files and granted paths are this checkout's, and stay where they are.
    fn link_private_paths(&self, former: &Self, deployment: &Deployment) -> io::Result<()> {
        let (root, settings) = (&former.project.root, &former.project.settings);
        let granted = deployment.stages_and_hooks().flat_map(|stage| {
            let access = settings.for_stage(&deployment.name, stage).access;
            access.read.into_iter().chain(access.write).map(PathBuf::from)
        });
        let named = former.project.protected().into_iter().chain([".env".into()]).chain(granted);
        for path in named.filter_map(|path| paths::below(root, &path)) {
            let (ours, theirs) = (self.project.root.join(&path), root.join(&path));
            if ours.exists()
                && theirs.symlink_metadata().is_err()
                && paths::require_inside(root, &path).is_ok()
            {
                fs_err::create_dir_all(theirs.with_file_name(""))?;
                fs_err::os::unix::fs::symlink(ours, theirs)?;
            }
        }
        Ok(())
    }
}

fn without_stages(name: &str) -> Arc<Deployment> {
    DeploymentBuilder::new(name, &Place::on_line("cofferdam.yaml", 1)).build().into()
}

/// Destroying an orphan must not destroy what a stage that goes on with its state has.
fn require_own_states(
    ledger: &dyn Ledger,
    deployment: &str,
    going: &[(&String, &Record)],
) -> Result<(), Failure> {
    let is_going = |it: &Entry| {
        it.deployment == deployment && going.iter().any(|(stage, _)| **stage == it.stage)
    };
    for other in ledger.entries(&|_| true)?.iter().filter(|it| it.record.is_live() && !is_going(it))
    {
        if let Some((stage, _)) =
            going.iter().find(|(_, it)| it.is_remote() && it.target == other.record.target)
        {
            let error = Diagnostic::error(format!("`{other}` goes on with the state of `{stage}`"));
            let hint = format!("run `cofferdam state forget {deployment} {stage}` instead");
            return Err(Failure::new(Outcome::Refused, error.hint(hint)));
        }
    }
    Ok(())
}
