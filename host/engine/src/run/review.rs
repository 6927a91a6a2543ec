//! Writing down what a plan was made from, and holding a deploy to it.

use std::collections::{BTreeSet, HashMap};
use std::io;
use std::path::Path;
use std::sync::Arc;

use cofferdam_exec::Use;
use cofferdam_model::{Secret, Value};
use cofferdam_sandbox::{
    Change, Facts, Footprint, Instance, Key, MadeFrom, Part, Purpose, StateHome, StepError,
    Verdict, Whole, describe_changes, digest_of,
};
use indexmap::IndexMap;
use parking_lot::{Mutex, MutexGuard};

use super::Run;
use crate::failure::stale;
use crate::plan_file::{PlanFile, ReviewedStage, stretch};
use crate::scheduler::{Results, Schedule};
use crate::stage::{Review, Stepped};
use crate::tracked_files::{Hashes, TrackedFiles};
use crate::{Commit, Failure, Outcome, Status};

pub struct Reviewer {
    /// The plan that is being written, or the one that was reviewed.
    file: PlanFile,
    key: Key,
    notes: Mutex<Notes>,
}

#[derive(Default)]
struct Notes {
    files: TrackedFiles,
    /// For a plan that is being written.
    stages: HashMap<usize, ReviewedStage>,
    /// The files that this run's own tools have written in the project.
    written: BTreeSet<String>,
}

impl Reviewer {
    fn notes(&self) -> MutexGuard<'_, Notes> {
        self.notes.lock()
    }
}

fn refuse_if(why: Option<String>) -> Stepped<()> {
    why.map_or(Ok(()), |why| Err(StepError::Refused(stale(&why))))
}

impl Run<'_> {
    pub(super) fn open_review(&mut self) -> Result<(), Failure> {
        let mut file = match &self.request.plan {
            Some(reviewed) => PlanFile::clone(reviewed),
            None if self.request.writes_plan => PlanFile::new(&self.deployment.name)?,
            None => return Ok(()),
        };
        let declared = self.fetched.secrets.iter().flatten();
        let mut secrets =
            Vec::from_iter(declared.map(|(name, it)| (name.clone(), it.expose().to_owned())));
        let instances =
            self.active().filter_map(|it| Instance::new(self.binding_before_run(it)).ok());
        secrets.extend(BTreeSet::from_iter(instances.flat_map(|it| it.steering_credentials())));
        let (key, mut notes) = (file.key(&secrets)?, Notes::default());
        if self.request.writes_plan {
            file.seal(key, &self.request.arguments, &self.host.masker);
            file.is_partial = self.members.iter().any(|member| !member.role.is_asked);
            file.commit = self.commit.clone();
            file.files = notes.files.hashes(&self.host.layout, key)?;
        }
        self.review = Some(Reviewer { file, key, notes: notes.into() });
        Ok(())
    }

    pub(super) fn reviewed_plan_digest(&self) -> Option<String> {
        Some(digest_of(self.request.plan.as_ref()?.to_json().as_bytes()))
    }

    fn reviewed(&self, index: usize) -> Option<&ReviewedStage> {
        self.request.plan.as_ref()?.stage(&self.stage(index).name)
    }

    pub(super) fn review_of(&self, index: usize) -> Review {
        match self.reviewed(index) {
            Some(then) if then.status == Status::Deferred => {
                Review::Deferred(then.waits_for.clone())
            }
            Some(then) => Review::Held { keeps_outputs: then.keeps_outputs },
            None if self.review.is_some() => Review::Written,
            None => Review::None,
        }
    }

    /// The settings, and the address of the state, that say what a stage would act on.
    pub(super) fn shown_target(
        &self,
        instance: &Instance,
        footprint: &Footprint,
    ) -> IndexMap<String, String> {
        let address = footprint.state.iter().filter_map(|state| match &state.home {
            StateHome::Remote(address) => Some(address),
            StateHome::Local(_) => None,
        });
        let address = address.flat_map(Value::members);
        let address = address.map(|(key, value)| (key.to_owned(), value.masked().to_text()));
        let all = address.chain(instance.target().clone());
        all.map(|(key, value)| (key, self.host.masker.mask(&value))).collect()
    }

    /// The stages that run must be exactly those that were reviewed.
    pub(super) fn check_reviewed_stages(&self) -> Result<(), Failure> {
        let Some(plan) = &self.request.plan else { return Ok(()) };
        let asked = || self.active().filter(|it| self.members[*it].role.is_asked);
        let unreviewed = asked().find(|it| self.reviewed(*it).is_none());
        let dropped =
            plan.stages.iter().find(|stage| !asked().any(|it| self.stage(it).name == stage.name));
        let why = match (unreviewed, dropped) {
            _ if plan.deployment != self.deployment.name => {
                format!("it is for the deployment `{}`", plan.deployment)
            }
            _ if !plan.is_current() => "an earlier release of Cofferdam made it".to_owned(),
            (Some(index), _) => format!("it does not have the stage `{}`", self.stage(index).name),
            (_, Some(stage)) => format!("the stage `{}` would no longer run", stage.name),
            _ => return Ok(()),
        };
        Err(Failure::new(Outcome::Refused, stale(&why)))
    }

    /// Notes what the stage is made from: before the run, with the files of its hooks, and again once it is planned.
    pub(super) fn write_down(
        &self,
        index: usize,
        instance: &Instance,
        footprint: Option<&Footprint>,
        more: Vec<Part>,
    ) {
        let member = &self.members[index];
        let Some(review) =
            self.review.as_ref().filter(|_| self.request.writes_plan && member.role.is_asked)
        else {
            return;
        };
        let earlier =
            review.notes().stages.remove(&index).map(|it| it.made_from).unwrap_or_default();
        // Its last deploy shows what its apply reads, so a change to that can be told before any stage runs.
        let last_read = member.record.made_from.parts().filter(|part| part.path().is_some());
        let parts = instance
            .used()
            .into_iter()
            .chain(more)
            .chain(last_read.chain(earlier.parts()).cloned());
        let parts = parts.filter(|part| match part {
            Part::Input(pointer) => {
                !instance.plans_every_value()
                    && !["/run", "/environment"].iter().any(|it| pointer.starts_with(it))
            }
            Part::File(_, path) => !path.starts_with(".git/"),
            // These differ between machines, and often hold a credential that is renewed.
            Part::Outside(..) | Part::Program(_) => false,
            _ => true,
        });
        let mut made_from = MadeFrom::of(parts, instance, Purpose::Review, review.key);
        made_from.retain(|part, is_known| is_known && !self.is_plan_file(part));
        let stage = ReviewedStage {
            name: member.outline.name.clone(),
            target: footprint.map(|it| self.shown_target(instance, it)).unwrap_or_default(),
            deployer: format!("{} {}", member.outline.deployer, member.deployer.digest),
            grant: instance.grant(),
            made_from,
            ..ReviewedStage::default()
        };
        review.notes().stages.insert(index, stage);
    }

    /// A plan may be saved among the sources that it is of.
    fn is_plan_file(&self, part: &Part) -> bool {
        matches!(part, Part::File(Use::Read, path) if PlanFile::is_at(&self.host.layout.root.join(path)))
    }

    pub(super) fn accept_written(&self, paths: &[String]) {
        self.review.iter().for_each(|review| review.notes().written.extend(paths.iter().cloned()));
    }

    /// The project's files that are not as the reviewed plan found them.
    pub(super) fn unreviewed(&self) -> io::Result<Arc<BTreeSet<String>>> {
        let Some(review) = self.review.as_ref().filter(|_| self.request.plan.is_some()) else {
            return Ok(Arc::default());
        };
        let (mut notes, then) = (review.notes(), &review.file.files);
        let now = notes.files.hashes(&self.host.layout, review.key)?;
        let differing =
            now.keys().chain(then.keys()).filter(|path| now.get(*path) != then.get(*path));
        let mut differing =
            BTreeSet::from_iter(differing.filter(|path| !notes.written.contains(*path)).cloned());
        let has = |files: &Hashes, folder: &str| {
            let start = format!("{folder}/");
            files.range(start.clone()..).next().is_some_and(|(path, _)| path.starts_with(&start))
        };
        let folders =
            differing.iter().flat_map(|path| path.match_indices('/').map(|(end, _)| &path[..end]));
        let folders =
            Vec::from_iter(folders.filter(|it| has(&now, it) != has(then, it)).map(str::to_owned));
        differing.extend(folders);
        // Through git, a tool can read any file without opening it.
        let id = |commit: &Option<Commit>| commit.as_ref().map(|it| it.id.clone());
        if !differing.is_empty() && id(&self.commit) != id(&review.file.commit) {
            differing.insert(".git/HEAD".to_owned());
        }
        Ok(Arc::new(differing))
    }

    /// Before the run, and again as the stage's turn begins. What still waits for an output is
    /// left to the plan, which cannot be made without it.
    pub(super) fn check_as_reviewed(
        &self,
        index: usize,
        instance: &Instance,
        footprint: &Footprint,
    ) -> Stepped<()> {
        let Some((review, then)) = self.review.as_ref().zip(self.reviewed(index)) else {
            return Ok(());
        };
        if let Some(what) = review.file.broken_seal(review.key, &self.request.arguments) {
            return refuse_if(Some(format!("{what} changed")));
        }
        let (now, written) = (
            then.made_from.now(instance, Purpose::Review, review.key),
            review.notes().written.clone(),
        );
        let mut changes = now.certain_changes_since(&then.made_from);
        let is_late = |part: &Part| {
            *part == Part::Whole(Whole::Backend) && !then.made_from.parts().any(|it| it == part)
        };
        changes.retain(|part| {
            !self.is_plan_file(part)
                && !is_late(part)
                && part.path().is_none_or(|it| !written.contains(it))
        });
        refuse_if(describe_changes(&changes).or(self.unreviewed_among(&then.made_from)?))?;
        // What the reviewer read must be what the hashes stand for.
        let deployer =
            format!("{} {}", self.stage(index).deployer, self.members[index].deployer.digest);
        let is_shown = then.status == Status::Deferred
            || self.shown_target(instance, footprint) == then.target;
        let is_true =
            is_shown && (deployer, instance.grant()) == (then.deployer.clone(), then.grant.clone());
        refuse_if((!is_true).then(|| "the plan file changed".to_owned()))
    }

    /// A file that has come to, or gone from, where the stage looks. Where no tool can be stopped
    /// as it reads, that is anywhere.
    fn unreviewed_among(&self, made_from: &MadeFrom) -> io::Result<Option<String>> {
        let (root, is_blind) = (&self.host.layout.root, !self.host.runner.enforcement().observes);
        let was_there = |path: &str| {
            self.request
                .plan
                .as_ref()
                .is_some_and(|plan| plan.files.keys().any(|it| Path::new(it).starts_with(path)))
        };
        let is_looked_for = |path: &str| {
            let folder = Path::new(path)
                .parent()
                .and_then(Path::to_str)
                .filter(|it| !it.is_empty())
                .unwrap_or(".");
            let signs =
                [Part::File(Use::Probed, path.into()), Part::File(Use::Listed, folder.into())];
            was_there(path) != root.join(path).exists()
                && made_from.parts().any(|part| signs.contains(part))
        };
        let unreviewed = self.unreviewed()?;
        let mut found = unreviewed
            .iter()
            .filter(|path| !path.starts_with(".git/") && (is_blind || is_looked_for(path)));
        Ok(found
            .find(|path| !PlanFile::is_at(&root.join(path)))
            .map(|path| format!("the source `{path}` changed")))
    }

    /// With a reviewed plan of several stages, plans them all before applying any. Gives the
    /// results if the run may not go on.
    pub(super) fn rehearse(&self, schedule: &mut Schedule) -> Option<Results> {
        let asked = self.members.iter().filter(|member| member.role.is_asked).count();
        self.request.plan.as_ref().filter(|_| asked > 1)?;
        schedule.is_rehearsal = true;
        self.members.iter().for_each(|member| member.log.hush(true));
        let results = self.take_turns(schedule);
        self.members.iter().for_each(|member| member.log.hush(false));
        schedule.is_rehearsal = false;
        results
            .stages
            .iter()
            .any(|result| result.outcome > Outcome::ChangesRemain)
            .then_some(results)
    }

    pub(super) fn plan_file(&self, results: &Results) -> Option<PlanFile> {
        let has_gone_well = results.stages.iter().all(|result| result.outcome == Outcome::Done);
        let review = self.review.as_ref().filter(|_| self.request.writes_plan && has_gone_well)?;
        let stages = results.stages.iter().enumerate().filter_map(|(index, result)| {
            let (stage, report) = (review.notes().stages.remove(&index)?, result.report.as_ref()?);
            let (changes, values) =
                report.plan.as_ref().map(|it| self.summarise(review.key, it)).unwrap_or_default();
            let (status, waits_for) = (report.status, report.waits_for.clone());
            Some(ReviewedStage {
                status,
                waits_for,
                changes,
                values,
                keeps_outputs: result.keeps_outputs,
                ..stage
            })
        });
        let mut file = review.file.clone();
        file.stages = stages.collect();
        Some(file)
    }

    /// The changes, and a hash of their values that does not depend on where the checkout is.
    fn summarise(&self, key: Key, verdict: &Verdict) -> (Option<Vec<Change>>, Option<String>) {
        match verdict {
            Verdict::CannotTell => (None, None),
            Verdict::Unchanged => (Some(Vec::new()), None),
            Verdict::Changes { changes, planned } => {
                let json = Secret::expose_all(planned).to_json();
                let json = json.replace(&format!("{}/", self.host.layout.root.display()), "./");
                // They may hold a sensitive output, which the key is not made from.
                let stretched = stretch(key, &json).unwrap_or_else(|_| Key::random());
                (Some(changes.clone()), Some(stretched.hash("")))
            }
        }
    }

    pub(super) fn check_plan_as_reviewed(&self, index: usize, verdict: &Verdict) -> Stepped<()> {
        let Some((review, then)) = self.review.as_ref().zip(self.reviewed(index)) else {
            return Ok(());
        };
        let (changes, values) = self.summarise(review.key, verdict);
        let only_in = |one: &Option<Vec<Change>>, other: &Option<Vec<Change>>| {
            let change =
                one.iter().flatten().find(|it| !other.iter().flatten().any(|other| other == *it));
            change.map(|it| format!("{} `{}`", it.action, it.address))
        };
        refuse_if(match (only_in(&changes, &then.changes), only_in(&then.changes, &changes)) {
            _ if changes == then.changes && values == then.values => None,
            (Some(new), _) => Some(format!("it would now {new}")),
            (_, Some(gone)) => Some(format!("it would no longer {gone}")),
            _ => Some("the planned values changed".to_owned()),
        })
    }
}
