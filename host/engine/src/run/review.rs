//! Writing down what a plan was made from, and holding a deploy to it.

use cofferdam_model::{Diagnostic, Secret, Value};
use cofferdam_sandbox::{Instance, StepError, Verdict, digest_of};
use indexmap::IndexMap;

use super::turn::{Stepped, Turn};
use super::{Results, Run};
use crate::fingerprint::{Fingerprint, Key};
use crate::plan_file::{PlanFile, ReviewedStage};
use crate::state::Target;
use crate::{Failure, Outcome, StageReport, Status};

pub struct Review {
    /// The plan that is being written, or the one that was reviewed.
    file: PlanFile,
    key: Key,
}

fn stale(why: &str) -> Diagnostic {
    Diagnostic::error(format!("the plan is stale: {why}"))
        .hint("plan again, and have that plan reviewed")
}

impl Run<'_> {
    pub(super) fn open_review(&mut self) -> Result<(), Failure> {
        let mut file = match &self.request.plan {
            Some(reviewed) => PlanFile::clone(reviewed),
            None if self.request.writes_plan => PlanFile::new(&self.deployment.name)?,
            None => return Ok(()),
        };
        let key = file.key(self.fetched.secrets.iter().flatten())?;
        if self.request.writes_plan {
            file.seal(key);
            file.is_partial = self.parts.iter().any(|part| !part.is_selected);
            file.commit = self.commit.clone();
            file.arguments =
                self.request.arguments.iter().map(|it| self.host.masker.mask(it)).collect();
        }
        self.review = Some(Review { file, key });
        Ok(())
    }

    pub(super) fn reviewed_plan_digest(&self) -> Option<String> {
        Some(digest_of(self.request.plan.as_ref()?.to_json().as_bytes()))
    }

    fn reviewed(&self, index: usize) -> Option<&ReviewedStage> {
        self.request.plan.as_ref()?.stage(&self.stage(index).name)
    }

    /// The settings, and the address of the state, that say what a stage would act on.
    pub(super) fn shown_target(
        &self,
        index: usize,
        instance: &Instance,
    ) -> IndexMap<String, String> {
        let address = self.parts[index].address.get().into_iter().flat_map(Value::members);
        let address = address.map(|(key, value)| (key.to_owned(), value.masked().to_text()));
        let all = address.chain(instance.target().clone());
        all.map(|(key, value)| (key, self.host.masker.mask(&value))).collect()
    }

    /// The stages that run must be exactly those that were reviewed.
    pub(super) fn check_reviewed_stages(&self) -> Result<(), Failure> {
        let Some(plan) = &self.request.plan else { return Ok(()) };
        let runs = |name: &str| {
            self.active().any(|it| self.parts[it].is_selected && self.stage(it).name == name)
        };
        let unreviewed =
            self.active().find(|it| self.parts[*it].is_selected && self.reviewed(*it).is_none());
        let why = match (unreviewed, plan.stages.iter().find(|stage| !runs(&stage.name))) {
            _ if plan.deployment != self.deployment.name => {
                format!("it is for the deployment `{}`", plan.deployment)
            }
            (Some(index), _) => format!("it does not have the stage `{}`", self.stage(index).name),
            (_, Some(stage)) => format!("the stage `{}` would no longer run", stage.name),
            _ => return Ok(()),
        };
        Err(Failure::new(Outcome::Refused, stale(&why)))
    }

    /// Before the run: notes what the stage is made from, and checks that against the review.
    pub(super) fn review_stage(
        &self,
        index: usize,
        instance: &mut Instance,
        hooks: &mut [Instance],
    ) -> Stepped<()> {
        let Some(Review { file, key }) = &self.review else { return Ok(()) };
        let mut made_from =
            self.portable_fingerprint(index, *key, instance, &Fingerprint::default())?;
        let mut own_sources = Fingerprint::default();
        own_sources.add_sources(*key, instance, &Fingerprint::default())?;
        for hook in hooks {
            made_from.add_sources(*key, hook, &Fingerprint::default())?;
        }
        self.add_documents(index, *key, &mut made_from);
        let fetched =
            [&self.fetched.variables, &self.fetched.features].map(|all| Value::Map(all.clone()));
        made_from.add("environment", key.hash_value(&Value::List(fetched.into())));
        let state = match self.parts[index].target.get() {
            Some(Some(Target::Remote { outline, .. })) => outline,
            Some(Some(Target::Local { file })) => file,
            _ => "",
        };
        made_from.add("backend", key.hash(state));

        let now = ReviewedStage {
            name: self.stage(index).name.clone(),
            status: Status::Skipped,
            changes: None,
            waits_for: Vec::new(),
            target: self.shown_target(index, instance),
            deployer: format!(
                "{} {}",
                self.stage(index).deployer,
                self.parts[index].deployer.digest
            ),
            grant: instance.grant(),
            values: None,
            made_from,
        };
        let difference =
            self.reviewed(index).and_then(|then| match now.made_from.difference(&then.made_from) {
                _ if !file.was_sealed_with(*key) => {
                    Some("a secret, or which secrets are granted,".to_owned())
                }
                // What the reviewer read must be what the hashes stand for.
                None if (&now.target, &now.deployer, &now.grant)
                    != (&then.target, &then.deployer, &then.grant) =>
                {
                    Some("the plan file".to_owned())
                }
                difference => difference,
            });
        _ = self.parts[index].reviewed.set((now, own_sources));
        difference.map_or(Ok(()), |it| Err(StepError::Refused(stale(&format!("{it} changed")))))
    }

    /// With a reviewed plan of several stages, plans them all before applying any. Gives whether
    /// the run may go on.
    pub(super) fn rehearse(&mut self) -> bool {
        if self.request.plan.is_none()
            || self.parts.iter().filter(|part| part.is_selected).count() < 2
        {
            return true;
        }
        self.is_rehearsal = true;
        self.parts.iter().for_each(|part| part.log.hush(true));
        self.take_turns();
        self.parts.iter().for_each(|part| part.log.hush(false));
        self.is_rehearsal = false;
        let mut reports = self.parts.iter().filter_map(|part| part.results.report.get());
        let has_gone_well = reports.all(|report| report.outcome <= Outcome::ChangesRemain);
        if has_gone_well {
            self.parts.iter_mut().for_each(|part| part.results = Results::default());
        }
        has_gone_well
    }

    pub(super) fn plan_file(&self, reports: &[StageReport]) -> Option<PlanFile> {
        let Review { file, key } =
            self.review.as_ref().filter(|_| self.request.writes_plan && self.has_gone_well())?;
        let stages = self.parts.iter().filter_map(|part| {
            let (stage, _) = part.reviewed.get()?;
            let report = reports.iter().find(|report| report.name == stage.name)?;
            let (changes, values) =
                report.plan.as_ref().map(|it| self.summarise(*key, it)).unwrap_or_default();
            Some(ReviewedStage {
                status: report.status,
                waits_for: report.waits_for.clone(),
                changes,
                values,
                ..stage.clone()
            })
        });
        let mut file = file.clone();
        file.stages = stages.collect();
        Some(file)
    }

    /// The changes, and a hash of their values that does not depend on where the checkout is.
    fn summarise(
        &self,
        key: Key,
        verdict: &Verdict,
    ) -> (Option<Vec<cofferdam_sandbox::Change>>, Option<String>) {
        match verdict {
            Verdict::CannotTell => (None, None),
            Verdict::Unchanged => (Some(Vec::new()), None),
            Verdict::Changes { changes, planned } => {
                let json = Secret::expose_all(planned).to_json();
                (
                    Some(changes.clone()),
                    Some(key.hash(
                        &json.replace(&format!("{}/", self.host.layout.root.display()), "./"),
                    )),
                )
            }
        }
    }
}

impl Turn<'_> {
    /// Nobody has reviewed a stage that was deferred. Gives whether this is one.
    pub fn is_unreviewed(&mut self) -> bool {
        let Some(then) = self.run.reviewed(self.index).filter(|it| it.status == Status::Deferred)
        else {
            return false;
        };
        self.report.reason = Some(format!(
            "it waited for {}, so it has not been reviewed",
            then.waits_for.join(", ")
        ));
        self.report.outcome = Outcome::ChangesRemain;
        true
    }

    /// A file may have been edited while earlier stages ran.
    pub fn check_sources_are_as_reviewed(&self, instance: &mut Instance) -> Stepped<()> {
        let Some((review, (_, before))) = self.run.review.as_ref().zip(self.part.reviewed.get())
        else {
            return Ok(());
        };
        let mut now = Fingerprint::default();
        now.add_sources(review.key, instance, &Fingerprint::default())?;
        now.difference(before)
            .map_or(Ok(()), |it| Err(StepError::Refused(stale(&format!("{it} changed")))))
    }

    /// Fails unless this is the plan that was reviewed. Gives whether there was one.
    pub fn is_as_reviewed(&self, verdict: &Verdict) -> Stepped<bool> {
        let Some((Review { key, .. }, then)) =
            self.run.review.as_ref().zip(self.run.reviewed(self.index))
        else {
            return Ok(false);
        };
        let (changes, values) = self.run.summarise(*key, verdict);
        let only_in = |one: &Option<Vec<_>>, other: &Option<Vec<_>>| {
            let change =
                one.iter().flatten().find(|it| !other.iter().flatten().any(|other| other == *it));
            change.map(|it: &cofferdam_sandbox::Change| format!("{} `{}`", it.action, it.address))
        };
        if changes == then.changes && values == then.values {
            return Ok(true);
        }
        let why = match (only_in(&changes, &then.changes), only_in(&then.changes, &changes)) {
            (Some(new), _) => format!("it would now {new}"),
            (_, Some(gone)) => format!("it would no longer {gone}"),
            _ => "the planned values changed".to_owned(),
        };
        Err(StepError::Refused(stale(&why)))
    }
}

pub fn no_longer_planned(awaited: &[String]) -> StepError {
    StepError::Refused(stale(&format!("it now waits for {}", awaited.join(", "))))
}
