//! Whether a stage has changed: since it was last deployed, or since a commit.

use std::io;
use std::sync::atomic::Ordering;

use cofferdam_model::{Declared, Diagnostic, Store};
use cofferdam_sandbox::{Instance, Journal, Level};
use cofferdam_value::Plain;
use indexmap::IndexMap;

use super::Run;
use super::request::Only;
use super::turn::{Stepped, Turn};
use crate::fingerprint::{Fingerprint, Key};
use crate::state::Progress;
use crate::{Failure, Outcome};

/// Each stage as it was at some commit, by name. One that was not there, or not sound, is missing.
pub type Baseline = IndexMap<String, Fingerprint>;

impl Run<'_> {
    /// The parts that are the same on any machine, but for the inputs.
    pub(super) fn portable_fingerprint(
        &self,
        index: usize,
        key: Key,
        instance: &mut Instance,
        earlier: &Fingerprint,
    ) -> io::Result<Fingerprint> {
        let part = &self.parts[index];
        let mut fingerprint = Fingerprint::default();
        fingerprint.add_sources(key, instance, earlier)?;
        fingerprint.add("deployer", key.hash(&part.deployer.digest));
        let tools: Vec<_> =
            part.settings.tools.iter().map(|(tool, (program, _))| (tool, program)).collect();
        let operators =
            format!("{:?}", (&part.settings.set_env, &part.settings.access.secrets, tools));
        fingerprint.add("grant", key.hash(&(instance.grant().to_json() + &operators)));
        fingerprint.add("target", key.hash(&format!("{:?}", instance.target())));
        Ok(fingerprint)
    }

    /// All that the documents say and the stage could see, with tokens as they were written.
    pub(super) fn add_documents(&self, index: usize, key: Key, fingerprint: &mut Fingerprint) {
        let (deployment, stage) = (&self.deployment, self.stage(index));
        let declared = |all: &IndexMap<String, Declared>| {
            Plain::map(all.iter().map(|(name, it)| {
                let store = match &it.store {
                    Store::Constant(node) => node.as_written(),
                    Store::ConstantSecret(secret) => secret.expose().into(),
                    other => format!("{other:?}").into(),
                };
                (name, Plain::List(vec![store, it.default.clone().into()]))
            }))
        };
        let after = stage.after.iter().map(|it| self.stage(*it).name.as_str()).collect();
        let secrets = stage.secrets.named.iter().map(String::as_str).collect();
        let checks = stage.health_checks.iter().map(|check| check.target.as_written()).collect();
        let hooks = stage
            .hooks
            .values()
            .chain(deployment.hooks.values())
            .map(|it| it.description.as_written())
            .collect();
        let rules =
            format!("{:?}", (&stage.steps, stage.continues_on_failure, stage.secrets.beyond))
                .into();
        for (part, value) in [
            (
                "stage",
                Plain::List(vec![
                    stage.description.as_written(),
                    after,
                    secrets,
                    checks,
                    hooks,
                    rules,
                ]),
            ),
            ("settings", stage.settings.as_written()),
            ("documents", stage.platform.as_written()),
            (
                "properties",
                Plain::List(vec![
                    deployment.properties.as_written(),
                    deployment.custom.as_written(),
                ]),
            ),
            ("variables", declared(&deployment.variables)),
            ("features", declared(&deployment.features)),
            ("secrets", declared(&deployment.secrets)),
        ] {
            fingerprint.add(part, key.hash(&value.to_json()));
        }
    }

    fn key(&self) -> Key {
        Key(self.host.key)
    }

    /// What the record keeps, but for the inputs.
    fn local_fingerprint(&self, index: usize, instance: &mut Instance) -> io::Result<Fingerprint> {
        let mut fingerprint = self.portable_fingerprint(
            index,
            self.key(),
            instance,
            &self.parts[index].record.made_from,
        )?;
        fingerprint.add("tools", self.key().hash(&instance.tools()));
        Ok(fingerprint)
    }

    /// Why the stage may differ from what was last deployed from this folder, if it may.
    pub(super) fn change_since_deployed(
        &self,
        index: usize,
        instance: &mut Instance,
    ) -> io::Result<Option<String>> {
        let record = &self.parts[index].record;
        if record.progress != Some(Progress::Deployed) || record.made_from == Fingerprint::default()
        {
            return Ok(Some("it has not been deployed whole from this folder".to_owned()));
        }
        let mut now = self.local_fingerprint(index, instance)?;
        now.add_inputs_of(self.key(), instance, &record.made_from);
        Ok(now.difference(&record.made_from).map(|parts| format!("{parts} changed")))
    }

    fn as_committed(
        &self,
        index: usize,
        key: Key,
        instance: &mut Instance,
    ) -> io::Result<Fingerprint> {
        let mut fingerprint =
            self.portable_fingerprint(index, key, instance, &Fingerprint::default())?;
        self.add_documents(index, key, &mut fingerprint);
        Ok(fingerprint)
    }

    /// Loads the project as it was at the reference, so that it is values that are compared and
    /// not files: a comment changes nothing, and a deleted fragment does.
    pub(super) fn open_baseline(&mut self) -> Result<(), Failure> {
        let Some(Only::ChangedSince(reference)) = &self.request.only else { return Ok(()) };
        let folder = tempfile::tempdir_in(self.host.layout.own())?;
        let root = self.engine.export(reference, folder.path()).map_err(|error| {
            let error =
                Diagnostic::error(format!("cannot read the project at `{reference}`: {error:#}"));
            Failure::new(Outcome::Usage, error.hint("a shallow clone must fetch that commit first"))
        })?;
        // Without a marker, the search for its root would climb into this project.
        if root.is_dir() && cofferdam_model::find_root(&root) != root {
            fs_err::write(root.join("cofferdam.yaml"), "")?;
        }
        let mut baseline = Baseline::new();
        if let Ok(engine) =
            self.engine.project.open_alike(&root).map(|project| self.engine.with_project(project))
            && let [listing] = &engine.project.select(&self.deployment.name)[..]
            && let Ok(old) = engine.project.load(listing)
            && let Ok(old) = Run::dry(&engine, old.into())
        {
            let old = Run { fetched: self.fetched.clone(), ..old };
            for (index, stage) in old.deployment.stages.iter().enumerate() {
                let Ok(mut instance) = old.instantiate(index) else { continue };
                if instance.validate_workspace().is_ok() {
                    baseline.insert(
                        stage.name.clone(),
                        old.as_committed(index, self.key(), &mut instance)?,
                    );
                }
            }
        }
        self.baseline = Some(baseline);
        Ok(())
    }
}

impl Turn<'_> {
    /// Under `--changed`, `--changed-since` or `--resume`: why the stage need not run, if it need not.
    pub fn reason_to_skip(&self) -> Stepped<Option<String>> {
        let Some(only) = self.run.request.only.as_ref().filter(|_| !self.part.settings.always)
        else {
            return Ok(None);
        };
        let mut instance = Instance::new(self.run.binding(self.index, self.upstream.clone()))?;
        instance.validate_workspace()?;
        let (change, otherwise) = match only {
            Only::ChangedSince(reference) => (
                self.change_since_commit(&mut instance)?,
                format!("nothing changed since {reference}"),
            ),
            Only::Unfinished
                if !self.run.finished.as_ref().is_some_and(|it| it.has(&self.stage.name)) =>
            {
                return Ok(None);
            }
            Only::Unfinished => (
                self.run.change_since_deployed(self.index, &mut instance)?,
                "it finished last time".to_owned(),
            ),
            Only::Changed => (
                self.run.change_since_deployed(self.index, &mut instance)?,
                "nothing changed".to_owned(),
            ),
        };
        change
            .iter()
            .for_each(|why| self.part.log.say(Level::Info, &format!("runs because {why}")));
        Ok(change.is_none().then_some(otherwise))
    }

    /// Git cannot say what the outputs upstream used to be, so any apply there counts.
    fn change_since_commit(&self, instance: &mut Instance) -> Stepped<Option<String>> {
        let applied = self
            .part
            .ancestors
            .iter()
            .find(|it| self.run.parts[**it].results.has_applied.load(Ordering::SeqCst));
        let then = self.run.baseline.as_ref().and_then(|baseline| baseline.get(&self.stage.name));
        Ok(match (applied, then) {
            (Some(applied), _) => Some(format!("`{}` was applied", self.run.stage(*applied).name)),
            _ if !self.run.foreign.is_empty() => {
                Some("git does not show what other deployments give it".to_owned())
            }
            (_, None) => Some("it is new".to_owned()),
            (_, Some(then)) => self
                .run
                .as_committed(self.index, self.run.key(), instance)?
                .difference(then)
                .map(|it| format!("{it} changed")),
        })
    }

    /// What the stage has now been deployed from.
    pub fn made_from(&self, instance: &mut Instance) -> io::Result<Fingerprint> {
        let mut fingerprint = self.run.local_fingerprint(self.index, instance)?;
        fingerprint.add_inputs_read(self.run.key(), instance);
        Ok(fingerprint)
    }
}
