//! What a stage is made from, for telling whether it has changed.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::MetadataExt;

use cofferdam_model::{Node, Value};
use cofferdam_value::{Plain, pointer};
use indexmap::IndexMap;

use super::{Instance, Stepped};
use crate::bindings::Error;

pub enum Input {
    Known(Value),
    /// There is none, or the stage cannot have it.
    Absent,
    NotYetKnown,
}

impl Instance {
    /// A hash of each of the operator's files that is mirrored or has been read, and of these too.
    /// Each is hashed as it was when it was first asked about.
    pub fn sources<'a>(
        &mut self,
        also: impl Iterator<Item = &'a str>,
    ) -> std::io::Result<BTreeMap<String, blake3::Hash>> {
        let broker = self.store.data();
        let mirrored =
            broker.held.mirror.iter().map(|(path, source)| (path.clone(), source.real.clone()));
        let others =
            also.filter_map(|path| Some((path.to_owned(), broker.sources.find(path).ok()??.real)));
        for (path, hash) in &broker.held.files_read {
            self.hashed.entry(path.clone()).or_insert(*hash);
        }
        for (path, real) in mirrored.chain(others) {
            if !self.hashed.contains_key(&path) && real.is_file() {
                self.hashed.insert(
                    path,
                    blake3::Hasher::new().update_reader(fs_err::File::open(real)?)?.finalize(),
                );
            }
        }
        Ok(self.hashed.clone())
    }

    /// The files and folders that the stage's folder mirrors.
    pub fn mirror(&self) -> impl Iterator<Item = &str> {
        self.store.data().held.mirror.keys().map(String::as_str)
    }

    /// The pointers that the deployer has asked for. The command and its moment are not among a
    /// stage's inputs: `plan` and `deploy` prepare alike, ahead or not.
    pub fn inputs_read(&self) -> BTreeSet<String> {
        self.store
            .data()
            .held
            .inputs_read
            .iter()
            .filter(|it| {
                !["/run/command", "/run/is_ahead", "/run/is_relied_on", "/run/has_former_names"]
                    .contains(&it.as_str())
            })
            .cloned()
            .collect()
    }

    /// The declared secrets that the deployer has asked for by name.
    pub fn secrets_asked_for(&self) -> BTreeSet<String> {
        let broker = self.store.data();
        let is_asked =
            |name: &&String| broker.held.inputs_read.contains(&pointer::child("/secrets", name));
        broker.inputs.deployment.secrets.keys().filter(is_asked).cloned().collect()
    }

    pub fn input(&self, pointer: &str) -> Input {
        match self.store.data().inputs.get(pointer) {
            Ok(value) => Input::Known(value),
            Err(Error::NotYetKnown) => Input::NotYetKnown,
            Err(_) => Input::Absent,
        }
    }

    /// Fills a node's tokens as this stage sees them.
    pub fn resolve(&self, node: &Node) -> Stepped<Value> {
        let broker = self.store.data();
        broker.inputs.resolve(node).map_err(|error| broker.explain(error))
    }

    /// Which file each installed tool is, which stands for its version without starting it.
    pub fn tools(&self) -> String {
        let broker = self.store.data();
        let tools = broker.deployer.manifest.tools.keys().filter_map(|tool| {
            let path = broker.program(tool).ok()?.path.canonicalize().ok()?;
            let file = path.metadata().ok()?;
            Some(format!(
                "{} {} {} {}\n",
                path.display(),
                file.len(),
                file.mtime(),
                file.mtime_nsec()
            ))
        });
        tools.collect()
    }

    /// The settings that decide which account, cluster or daemon the tools act on.
    pub fn target(&self) -> &IndexMap<String, String> {
        &self.store.data().grant.target
    }

    /// The manifest's wants and the operator's grant together, as they were written.
    pub fn grant(&self) -> Plain {
        let broker = self.store.data();
        let (wants, access) = (&broker.deployer.manifest.access, &broker.settings.access);
        let presets: BTreeSet<_> =
            wants.presets.iter().chain(access.presets.iter().map(|(name, _)| name)).collect();
        let list = |items: &[String]| items.iter().map(String::as_str).collect();
        Plain::map([
            ("presets", presets.into_iter().map(String::as_str).collect()),
            ("env", list(&access.env)),
            ("read", list(&access.read)),
            ("write", list(&access.write)),
            ("network", broker.grant.network.into()),
            ("project", wants.project.is_some().into()),
        ])
    }
}
