//! The `build` step: what a stage's folder holds.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use cofferdam_exec::LARGE_FILE;
use cofferdam_model::Step;

use super::{Instance, Stepped, as_is};
use crate::broker::Broker;
use crate::folder::{Entry, HOME, Kept, StageFolder};
use crate::{PlacedFile, StepError, Trust, replace_file};

impl Instance {
    /// Has the deployer generate its files, then makes the stage's folder hold them and the sources.
    pub fn build(&mut self) -> Stepped<()> {
        let mut entries = self.entries()?;
        let broker = self.store.data();
        entries.insert(HOME.to_owned(), Entry::Folder(None));
        let links = broker.grant.home_links.iter();
        entries.extend(
            links.map(|(below, target)| (format!("{HOME}/{below}"), Entry::Link(target.clone()))),
        );

        fs_err::create_dir_all(&broker.state_folder)?;
        broker.rescue_state()?;
        broker.clear_after_other_deployer()?;
        let (mut folder, mut kept) =
            (StageFolder::open(&broker.stage_folder)?, Kept::open(&broker.kept_folder())?);
        folder.remove_scratch(broker.working_folder(), &broker.deployer.manifest.scratch)?;
        // A run that was killed has not done this.
        broker.keep_written(&mut folder, &mut kept)?;
        folder.unfill()?;
        if !broker.is_only_built {
            broker.add_kept(&mut entries, &mut kept)?;
        }
        broker.add_stand_ins(&mut entries, folder.downloaded());
        let digest = folder.sync(&entries, &broker.held.mirrored)?;
        self.built = Some((folder, digest));
        self.store.data_mut().held.placed = entries.into_keys().collect();
        Ok(())
    }

    /// Keeps what the tools have written so far, for later runs and later stages.
    pub fn keep_written(&mut self) -> io::Result<()> {
        let broker = self.store.data();
        let Some((folder, _)) = self.built.as_mut().filter(|_| broker.held.observed.has_run) else {
            return Ok(());
        };
        let mut kept = Kept::open(&broker.kept_folder())?;
        folder.forget_removed(&mut kept);
        broker.keep_removals(folder, &mut kept)?;
        broker.keep_written(folder, &mut kept)
    }

    /// Fails where [`build`](Self::build) would, and writes nothing.
    pub fn check_build(&mut self) -> Stepped<()> {
        self.entries().map(drop)
    }

    /// The sources and generated files that [`build`](Self::build) would give the stage.
    pub fn build_in_memory(&mut self) -> Stepped<BTreeMap<String, PlacedFile>> {
        let mut files = self.files_at(&self.store.data().held.mirrored)?;
        for (path, entry) in self.entries()? {
            if let Entry::Source(file) | Entry::Generated(file) = entry {
                files.insert(path, file);
            }
        }
        Ok(files)
    }

    /// Every file at or below those of these paths that are sources.
    pub fn files_at(&self, paths: &[String]) -> Stepped<BTreeMap<String, PlacedFile>> {
        let broker = self.store.data();
        let mut paths = paths.to_vec();
        paths.retain(|path| matches!(broker.sources.find(path), Ok(Some(_))));
        let found = broker.sources.expand(&paths).map_err(|error| broker.explain(error))?;
        let files = found.into_iter().filter(|(_, source)| !source.is_folder);
        files
            .map(|(path, source)| Ok((path.clone(), broker.copy_of(&path, &source.real)?)))
            .collect()
    }

    fn entries(&mut self) -> Stepped<BTreeMap<String, Entry>> {
        self.call(Step::Build, |guest, store| guest.call_build(store), as_is)?;
        let (broker, mut entries) = (self.store.data_mut(), BTreeMap::new());
        for (path, source) in broker.held.mirror.iter().filter(|(path, _)| *path != ".") {
            let is_linked = broker.is_written_in_place(path)
                || (is_large(&source.real) && broker.sources.origin(path).exists());
            let entry = match source.is_folder {
                _ if is_linked => continue,
                true => Entry::Folder(Some(fs_err::metadata(&source.real)?.mode())),
                false => Entry::Source(broker.copy_of(path, &source.real)?),
            };
            entries.insert(path.clone(), entry);
        }
        for (path, bytes) in std::mem::take(&mut broker.held.written) {
            entries.insert(path, Entry::Generated(PlacedFile::generated(bytes)));
        }
        Ok(entries)
    }
}

fn is_large(real: &Path) -> bool {
    real.metadata().is_ok_and(|found| found.is_file() && found.len() >= LARGE_FILE)
}

impl Broker {
    /// What one deployer's tools left in the stage's folder, home or cache could run in another's.
    fn clear_after_other_deployer(&self) -> io::Result<()> {
        let (layout, stage) = (&self.host.layout, self.inputs.stage());
        let deployment = &self.inputs.deployment.name;
        let ours = match self.deployer.trust {
            Trust::BuiltIn => String::new(),
            Trust::ThirdParty => format!("{} {}", stage.deployer, self.deployer.digest),
        };
        let note = layout.stage_state(deployment, &stage.name).join("stranger");
        let last = std::fs::read_to_string(&note).unwrap_or_default();
        if last == ours {
            return Ok(());
        }
        let name = |identity: &str| identity.split(' ').next().map(str::to_owned);
        let kept = self.kept_folder();
        if !last.is_empty() && name(&last) != name(&ours) && kept.exists() {
            let aside = kept.with_added_extension(&blake3::hash(last.as_bytes()).to_hex()[..8]);
            _ = std::fs::remove_dir_all(&aside);
            fs_err::rename(kept, aside)?;
        }
        // A stage that a release before this note built may have files in it that are kept nowhere else.
        if !last.is_empty() {
            StageFolder::remove(&self.stage_folder)?;
        }
        _ = std::fs::remove_dir_all(self.stage_folder.join(HOME));
        _ = std::fs::remove_dir_all(layout.cache(deployment, &stage.name));
        fs_err::create_dir_all(layout.stage_state(deployment, &stage.name))?;
        replace_file(&note, ours.as_bytes())
    }

    fn copy_of(&self, path: &str, real: &Path) -> Stepped<PlacedFile> {
        let (placeholders, copy) =
            (&self.inputs.deployment.placeholders, PlacedFile::Copy(real.to_owned()));
        if !placeholders.is_empty()
            && !is_large(real)
            && let Cow::Owned(bytes) =
                placeholders.fill(path, &fs_err::read(real)?).map_err(StepError::Invalid)?
        {
            return Ok(PlacedFile::Made { bytes, mode: copy.mode()? });
        }
        Ok(copy)
    }
}
