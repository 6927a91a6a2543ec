//! A stage's folder, which is kept between runs.
//!
//! Tools write here too, so every path is opened through a folder handle, and the host removes
//! only what its ledger says that it put there.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use cap_std::fs::{Dir, MetadataExt, OpenOptions, OpenOptionsExt};
use serde::{Deserialize, Serialize};

use crate::manifest::Patterns;

/// The tools' `HOME`, within the stage's folder.
pub const HOME: &str = ".home";

pub enum Entry {
    Folder,
    /// A copy of one of the operator's files.
    Copy(PathBuf),
    File(PlacedFile),
    Link(PathBuf),
}

pub struct StageFolder {
    dir: Dir,
    /// Beside the folder, out of the tools' reach.
    ledger_path: PathBuf,
    ledger: Ledger,
}

#[derive(Default, Serialize, Deserialize)]
struct Ledger {
    format: u32,
    placed: BTreeSet<String>,
    prepared: Option<Prepared>,
}

/// The cacheable steps that have succeeded, and on what.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Prepared {
    pub steps: Vec<cofferdam_model::Step>,
    /// The inputs that those steps read, which the fingerprint also covers.
    pub inputs: BTreeSet<String>,
    pub fingerprint: String,
}

impl StageFolder {
    pub fn open(path: &Path) -> io::Result<Self> {
        let ledger_path = path.with_added_extension("json");
        let ledger = match fs_err::read(&ledger_path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ledger::default(),
            bytes => serde_json::from_slice(&bytes?).map_err(|error| {
                io::Error::other(format!(
                    "`{}` is damaged ({error}); delete it and the folder beside it",
                    ledger_path.display()
                ))
            })?,
        };
        fs_err::create_dir_all(path)?;
        let dir = Dir::open_ambient_dir(path, cap_std::ambient_authority())?;
        Ok(Self { dir, ledger_path, ledger })
    }

    /// Makes the folder hold these entries, and none that an earlier call placed. Gives their hash.
    pub fn sync(&mut self, entries: &BTreeMap<String, Entry>) -> io::Result<blake3::Hash> {
        let wanted: BTreeSet<_> = entries.keys().cloned().collect();
        let stale: Vec<_> = self.ledger.placed.difference(&wanted).cloned().collect();
        // Noted first, so that a crash cannot leave a file that nothing would ever remove.
        if !wanted.is_subset(&self.ledger.placed) {
            self.ledger.placed.extend(wanted.iter().cloned());
            self.ledger.prepared = None;
            self.save()?;
        }
        for path in stale.iter().rev() {
            match self.dir.symlink_metadata(path) {
                // One that still holds a tool's files stays.
                Ok(found) if found.is_dir() => _ = self.dir.remove_dir(path),
                Ok(_) => self.dir.remove_file(path)?,
                Err(_) => {}
            }
        }

        let mut hasher = blake3::Hasher::new();
        let mut changed = !stale.is_empty();
        for (path, entry) in entries {
            hasher.update(path.as_bytes()).update(&[0]);
            changed |= self.place(path, entry, &mut hasher).map_err(|error| {
                io::Error::new(
                    error.kind(),
                    format!("cannot write `{path}` in the stage's folder: {error}"),
                )
            })?;
        }
        if changed && (!stale.is_empty() || self.ledger.prepared.is_some()) {
            (self.ledger.placed, self.ledger.prepared) = (wanted, None);
            self.save()?;
        }
        Ok(hasher.finalize())
    }

    /// Whether anything had to be written.
    fn place(&self, path: &str, entry: &Entry, hasher: &mut blake3::Hasher) -> io::Result<bool> {
        self.make_folder(Path::new(path).parent().unwrap_or(Path::new("")))?;
        match entry {
            Entry::Folder => self.make_folder(Path::new(path)),
            Entry::File(file) => self.write(path, file, hasher),
            Entry::Copy(source) => self.write(path, &PlacedFile::read(source)?, hasher),
            Entry::Link(target)
                if self.dir.read_link_contents(path).is_ok_and(|it| it == *target) =>
            {
                Ok(false)
            }
            Entry::Link(target) => {
                self.clear(path)?;
                self.dir.symlink_contents(target, path).map(|()| true)
            }
        }
    }

    fn make_folder(&self, path: &Path) -> io::Result<bool> {
        let Some(parent) = path.parent() else { return Ok(false) };
        if self.dir.symlink_metadata(path).is_ok_and(|found| found.is_dir()) {
            return Ok(false);
        }
        self.make_folder(parent)?;
        self.clear(path)?;
        self.dir.create_dir(path).map(|()| true)
    }

    fn write(
        &self,
        path: &str,
        file: &PlacedFile,
        hasher: &mut blake3::Hasher,
    ) -> io::Result<bool> {
        let (bytes, mode) = (&file.bytes[..], file.mode());
        hasher.update(&mode.to_le_bytes()).update(blake3::hash(bytes).as_bytes());
        let is_alike = |found: cap_std::fs::Metadata| {
            found.is_file()
                && found.len() == bytes.len() as u64
                && found.mode() & 0o100 == mode & 0o100
        };
        if self.dir.symlink_metadata(path).is_ok_and(is_alike)
            && self.dir.read(path).is_ok_and(|it| it == bytes)
        {
            return Ok(false);
        }
        // Never written through: a tool may have left a link here, hard or soft.
        self.clear(path)?;
        self.dir
            .open_with(path, OpenOptions::new().write(true).create_new(true).mode(mode))?
            .write_all(bytes)?;
        Ok(true)
    }

    fn clear(&self, path: impl AsRef<Path>) -> io::Result<()> {
        match self.dir.symlink_metadata(&path) {
            Ok(found) if found.is_dir() => self.dir.remove_dir_all(path),
            Ok(_) => self.dir.remove_file(path),
            Err(_) => Ok(()),
        }
    }

    pub fn remove_scratch(&self, folder: &str, names: &Patterns) -> io::Result<()> {
        let Ok(entries) = self.dir.read_dir(folder) else { return Ok(()) };
        for entry in entries {
            let entry = entry?;
            if names.matches(entry.file_name()) && !entry.file_type()?.is_dir() {
                entry.remove_file()?;
            }
        }
        Ok(())
    }

    pub fn prepared(&self) -> Option<&Prepared> {
        self.ledger.prepared.as_ref()
    }

    pub fn set_prepared(&mut self, prepared: Option<Prepared>) -> io::Result<()> {
        if self.ledger.prepared == prepared {
            return Ok(());
        }
        self.ledger.prepared = prepared;
        self.save()
    }

    fn save(&mut self) -> io::Result<()> {
        self.ledger.format = 1;
        replace_file(&self.ledger_path, &serde_json::to_vec(&self.ledger)?)
    }
}

#[derive(PartialEq)]
pub struct PlacedFile {
    pub bytes: Vec<u8>,
    pub is_program: bool,
}

impl PlacedFile {
    pub(crate) fn read(path: &Path) -> std::io::Result<Self> {
        let is_program = fs_err::metadata(path)?.permissions().mode() & 0o100 != 0;
        Ok(Self { bytes: fs_err::read(path)?, is_program })
    }

    pub fn mode(&self) -> u32 {
        if self.is_program { 0o755 } else { 0o644 }
    }
}

/// The sources and generated files that the last build put in a stage's folder; nothing of a tool's.
pub fn placed_files(path: &Path) -> io::Result<BTreeMap<String, PlacedFile>> {
    let StageFolder { dir, ledger, .. } = StageFolder::open(path)?;
    let mut files = BTreeMap::new();
    for path in ledger.placed {
        let found = dir.symlink_metadata(&path)?;
        if found.is_file() {
            let file =
                PlacedFile { bytes: dir.read(&path)?, is_program: found.mode() & 0o100 != 0 };
            files.insert(path, file);
        }
    }
    Ok(files)
}

/// Writes one of our own files whole or not at all, readable by its owner alone.
pub fn replace_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let write = || {
        let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
        file.as_file_mut().write_all(bytes)?;
        file.as_file().sync_data()?;
        file.persist(path).map(drop).map_err(|error| error.error)
    };
    write().map_err(|error| {
        io::Error::new(error.kind(), format!("cannot write `{}`: {error}", path.display()))
    })
}
