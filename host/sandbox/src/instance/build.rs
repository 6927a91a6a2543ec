//! The `build` step: the sources and the generated files that a stage's folder holds.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::Path;

use cofferdam_model::Step;

use super::{Instance, Stepped, as_is};
use crate::folder::{Entry, HOME, StageFolder};
use crate::{PlacedFile, StepError};

impl Instance {
    /// Has the deployer generate its files, then makes the stage's folder hold them and the sources.
    pub fn build(&mut self) -> Stepped<()> {
        let mut entries = self.entries()?;
        let broker = self.store.data();
        entries.insert(HOME.to_owned(), Entry::Folder);
        let links = broker.grant.home_links.iter();
        entries.extend(
            links.map(|(below, target)| (format!("{HOME}/{below}"), Entry::Link(target.clone()))),
        );

        fs_err::create_dir_all(&broker.state_folder)?;
        let mut folder = StageFolder::open(&broker.stage_folder)?;
        folder.remove_scratch(broker.working_folder(), &broker.deployer.manifest.scratch)?;
        let digest = folder.sync(&entries)?;
        self.built = Some((folder, digest));
        Ok(())
    }

    /// Fails where [`build`](Self::build) would, and writes nothing.
    pub fn check_build(&mut self) -> Stepped<()> {
        self.entries().map(drop)
    }

    /// The files that [`build`](Self::build) would write.
    pub fn build_in_memory(&mut self) -> Stepped<BTreeMap<String, PlacedFile>> {
        let mut files = BTreeMap::new();
        for (path, entry) in self.entries()? {
            match entry {
                Entry::File(file) => _ = files.insert(path, file),
                Entry::Copy(source) => _ = files.insert(path, PlacedFile::read(&source)?),
                Entry::Folder | Entry::Link(_) => {}
            }
        }
        Ok(files)
    }

    /// The files of the provisioner's source, unless that is the whole project.
    pub fn source_files(&self) -> Stepped<BTreeMap<String, PlacedFile>> {
        let broker = self.store.data();
        let is_folder =
            |path: &String| *path != "." && matches!(broker.sources.find(path), Ok(Some(_)));
        let source = broker.inputs.stage().source.clone().filter(is_folder);
        let mut files = BTreeMap::new();
        for (path, source) in
            broker.sources.expand(source.as_slice()).map_err(|error| broker.explain(error))?
        {
            if !source.is_folder {
                files.insert(path, PlacedFile::read(&source.real)?);
            }
        }
        Ok(files)
    }

    fn entries(&mut self) -> Stepped<BTreeMap<String, Entry>> {
        self.call(Step::Build, |guest, store| guest.call_build(store), as_is)?;
        let mut entries = BTreeMap::new();
        for (path, source) in self.store.data().held.mirror.iter().filter(|(path, _)| *path != ".")
        {
            let entry =
                if source.is_folder { Entry::Folder } else { self.copy_of(path, &source.real)? };
            entries.insert(path.clone(), entry);
        }
        for (path, bytes) in std::mem::take(&mut self.store.data_mut().held.written) {
            entries.insert(path, Entry::File(PlacedFile { bytes, is_program: false }));
        }
        Ok(entries)
    }

    fn copy_of(&self, path: &str, real: &Path) -> Stepped<Entry> {
        let placeholders = &self.store.data().inputs.deployment.placeholders;
        if !placeholders.is_empty() {
            let file = PlacedFile::read(real)?;
            if let Cow::Owned(bytes) =
                placeholders.fill(path, &file.bytes).map_err(StepError::Invalid)?
            {
                return Ok(Entry::File(PlacedFile { bytes, ..file }));
            }
        }
        Ok(Entry::Copy(real.to_owned()))
    }
}
