//! The `files` capability. What a deployer writes is held until its `build` succeeds.

use std::borrow::Cow;

use cofferdam_exec::Use;
use cofferdam_model::Step;

use super::{Answer, Broker};
use crate::bindings::files::{self, Kind};
use crate::bindings::{Decision, Error, Problem};
use crate::folder::HOME;
use crate::quotas;
use crate::sources::{Source, child, require_plain};

fn kind(source: &Source) -> Kind {
    if source.is_folder { Kind::Folder } else { Kind::File }
}

impl Broker {
    fn existing(&self, path: &str, wanted: Kind) -> Decision<Source> {
        match self.sources.find(path)? {
            Some(source) if self.sources.is_state(&source) => {
                Err(Error::denied(format!("`{path}` is a tool's state")))
            }
            Some(source) if kind(&source) == wanted => Ok(source),
            _ => Err(Error::NotFound(Problem::new(format!("`{path}` does not exist")))),
        }
    }

    fn may_write(&self, path: &str, bytes: usize) -> Decision<()> {
        require_plain(path)?;
        let held = &self.held;
        let mut above =
            std::path::Path::new(path).ancestors().skip(1).filter_map(|folder| folder.to_str());
        if self.step.step != Step::Build {
            Err(Error::denied(format!("`{path}` can be written only during `build`")))
        } else if path == "." || path.split('/').next() == Some(HOME) {
            Err(Error::denied(format!("`{path}` is the tools' own")))
        } else if held.mirror.contains_key(path)
            || self.is_among_sources(path)
            || above.any(|it| held.mirror.get(it).is_some_and(|it| !it.is_folder))
        {
            let problem =
                Problem::new(format!("`{path}` is generated, and a source has the same name"));
            Err(Error::Invalid(
                problem.hint("rename the source, or delete it if it is an old generated file"),
            ))
        } else if held.written.len() >= quotas::WRITTEN_FILES
            || held.written_bytes + bytes > quotas::WRITTEN_BYTES
        {
            Err(Error::denied(format!(
                "a build writes at most {} files and {} MiB",
                quotas::WRITTEN_FILES,
                quotas::WRITTEN_BYTES >> 20
            )))
        } else {
            Ok(())
        }
    }

    /// Whether a mirrored folder has this path, though perhaps only as a link.
    pub(super) fn is_among_sources(&self, path: &str) -> bool {
        let is_within = |root: &String| root == "." || std::path::Path::new(path).starts_with(root);
        self.held.mirrored.iter().any(is_within)
            && !path.split('/').any(|name| self.sources.is_left_out(name))
            && matches!(self.sources.find(path), Ok(Some(_)))
    }

    /// Notes what the deployer asks for, unless that is refused.
    fn using<T>(
        &mut self,
        capability: &str,
        path: &str,
        how: Use,
        decision: Decision<T>,
    ) -> Answer<T> {
        if matches!(decision, Ok(_) | Err(Error::NotFound(_))) {
            self.note_use(path, how);
        }
        self.record(capability, path, decision)
    }

    fn hold(&mut self, path: String, contents: Vec<u8>) {
        self.held.written_bytes += contents.len();
        self.held.written.insert(path, contents);
    }
}

impl files::Host for Broker {
    fn kind_of(&mut self, path: String) -> Answer<Option<Kind>> {
        Ok(self
            .using("files.kind_of", &path, Use::Probed, self.sources.find(&path))?
            .map(|found| found.as_ref().map(kind)))
    }

    fn entries(&mut self, path: String) -> Answer<Vec<(String, Kind)>> {
        let decision =
            self.using("files.entries", &path, Use::Listed, self.existing(&path, Kind::Folder))?;
        let entries = decision.and_then(|_| self.sources.entries(&path));
        Ok(entries.map(|entries| {
            entries
                .into_iter()
                .map(|(name, source)| (name, source.as_ref().map_or(Kind::File, kind)))
                .collect()
        }))
    }

    fn read(&mut self, path: String) -> Answer<Vec<u8>> {
        let decision =
            self.existing(&path, Kind::File).and_then(|file| match file.real.metadata() {
                Ok(found) if found.len() > quotas::SOURCE_READ_BYTES => Err(Error::denied(
                    format!("`{path}` is larger than {} MiB", quotas::SOURCE_READ_BYTES >> 20),
                )),
                _ => Ok(file),
            });
        let read = self
            .using("files.read", &path, Use::Read, decision)?
            .and_then(|it| fs_err::read(it.real).map_err(Error::failed));
        Ok(read.and_then(|bytes| match self.inputs.deployment.placeholders.fill(&path, &bytes) {
            Ok(Cow::Borrowed(_)) => Ok(bytes),
            Ok(Cow::Owned(filled)) => Ok(filled),
            Err(refusal) => Err(Error::Invalid(refusal.into())),
        }))
    }

    fn write(&mut self, path: String, contents: Vec<u8>) -> Answer<()> {
        let decision = match self.deployer.manifest.writes.matches(&path) {
            true => self.may_write(&path, contents.len()),
            false => Err(Error::denied(format!("`{path}` does not match the manifest's `writes`"))),
        };
        Ok(self.record("files.write", &path, decision)?.map(|()| self.hold(path, contents)))
    }

    fn place(&mut self, name: String, folder: String) -> Answer<()> {
        let path = child(&folder, &name);
        let decision = match self.deployer.manifest.fixed.get(&name) {
            Some(text) => self.may_write(&path, text.len()).map(|()| text.clone()),
            None => {
                Err(Error::denied(format!("`{name}` is not one of the manifest's `fixed` files")))
            }
        };
        Ok(self
            .record("files.place", &path, decision)?
            .map(|text| self.hold(path, text.into_bytes())))
    }
}
