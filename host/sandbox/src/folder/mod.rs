//! A stage's folder, which is kept between runs.
//!
//! Tools write here too, so every path is opened through a folder handle, and the host removes
//! only what it knows that it put there.

mod contents;
mod file;
mod kept;
mod survey;

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

use cap_std::fs::{
    Dir, Metadata, MetadataExt, OpenOptions, OpenOptionsExt, Permissions, PermissionsExt,
};
use cofferdam_exec::Stamp;

pub use contents::Cached;
pub use file::{PlacedFile, hash_of, replace_file, replace_with, sync_folder_of};
pub use kept::{Audience, Kept};

use crate::manifest::Patterns;
use contents::Contents;

/// The tools' `HOME`, within the stage's folder.
pub const HOME: &str = ".home";

pub enum Entry {
    /// With its mode, if that matters.
    Folder(Option<u32>),
    /// One of the operator's files.
    Source(PlacedFile),
    Generated(PlacedFile),
    /// What a tool wrote earlier, and where that is kept.
    Kept(PathBuf),
    Link(PathBuf),
    /// What a tool has removed.
    Absent,
}

pub struct StageFolder {
    dir: Dir,
    contents: Contents,
    contents_path: PathBuf,
    journal: PathBuf,
}

/// Where the supervisor notes what it fills in.
pub fn journal_of(folder: &Path) -> PathBuf {
    folder.with_added_extension("filled")
}

fn stamp(file: &Metadata) -> Stamp {
    Stamp(file.mtime(), file.mtime_nsec(), file.mode())
}

/// The host must be able to fill and clear a folder.
fn usable(mode: u32) -> u32 {
    mode & 0o777 | 0o700
}

impl StageFolder {
    pub fn open(path: &Path) -> io::Result<Self> {
        let contents_path = path.with_added_extension("json");
        let contents = Contents::read(&contents_path)?;
        fs_err::create_dir_all(path)?;
        let dir = Dir::open_ambient_dir(path, cap_std::ambient_authority())?;
        Ok(Self { dir, contents, contents_path, journal: journal_of(path) })
    }

    /// With all that is known of it.
    pub fn remove(path: &Path) -> io::Result<()> {
        for known in [path.with_added_extension("json"), journal_of(path)] {
            _ = std::fs::remove_file(known);
        }
        if path.exists() { fs_err::remove_dir_all(path) } else { Ok(()) }
    }

    fn change(&mut self, change: impl FnOnce(&mut Contents)) -> io::Result<()> {
        let before = self.contents.clone();
        change(&mut self.contents);
        if self.contents == before { Ok(()) } else { self.contents.write(&self.contents_path) }
    }

    pub fn has(&self, path: &str) -> bool {
        self.dir.symlink_metadata(path).is_ok()
    }

    pub fn downloaded(&self) -> &BTreeSet<String> {
        &self.contents.downloaded
    }

    /// Makes the folder hold these entries, and none that an earlier call placed. Gives a hash of
    /// its sources and generated files.
    pub fn sync(
        &mut self,
        entries: &BTreeMap<String, Entry>,
        mirrored: &[String],
    ) -> io::Result<blake3::Hash> {
        let (mut hasher, mut outdated) = (blake3::Hasher::new(), Vec::new());
        for (path, entry) in entries {
            if !self
                .is_in_place(path, entry, &mut hasher)
                .map_err(|error| cannot_write(path, &error))?
            {
                outdated.push((path, entry));
            }
        }
        // Noted first, so that after a crash none of these passes for a tool's work.
        self.change(|contents| {
            for (path, _) in &outdated {
                contents.placed.insert((*path).clone());
                contents.writable.remove(*path);
            }
        })?;
        for path in self.contents.placed.iter().rev().filter(|path| !entries.contains_key(*path)) {
            match self.dir.symlink_metadata(path) {
                // One that still holds a tool's files stays.
                Ok(found) if found.is_dir() => _ = self.dir.remove_dir(path),
                Ok(_) => self.dir.remove_file(path)?,
                Err(_) => {}
            }
        }
        for (path, entry) in outdated {
            self.place(path, entry).map_err(|error| cannot_write(path, &error))?;
        }

        let mut writable = BTreeMap::new();
        for (path, entry) in entries {
            match entry {
                Entry::Generated(_) => None,
                Entry::Folder(_) | Entry::Link(_) | Entry::Absent => {
                    writable.insert(path.clone(), None)
                }
                _ => writable.insert(path.clone(), Some(stamp(&self.dir.symlink_metadata(path)?))),
            };
        }
        self.change(|contents| {
            (contents.placed, contents.writable) = (entries.keys().cloned().collect(), writable);
            let links = entries.iter().filter_map(|(path, entry)| match entry {
                Entry::Link(target) if !target.is_absolute() || !target.ends_with(path) => {
                    Some((path.clone(), target.clone()))
                }
                _ => None,
            });
            contents.links = links.collect();
            contents.mirrored = mirrored.to_vec();
        })?;
        Ok(hasher.finalize())
    }

    fn is_in_place(
        &self,
        path: &str,
        entry: &Entry,
        hasher: &mut blake3::Hasher,
    ) -> io::Result<bool> {
        // Through a link above it, this would find the project's own.
        let mut above = Path::new(path).ancestors().skip(1).filter(|it| *it != "");
        let is_direct =
            above.all(|it| self.dir.symlink_metadata(it).is_ok_and(|found| found.is_dir()));
        let found = self.dir.symlink_metadata(path).ok().filter(|_| is_direct);
        Ok(match entry {
            Entry::Folder(mode) => found.is_some_and(|found| {
                found.is_dir() && mode.is_none_or(|mode| found.mode() & 0o777 == usable(mode))
            }),
            Entry::Absent => found.is_none(),
            Entry::Link(target) => {
                is_direct && self.dir.read_link_contents(path).is_ok_and(|it| it == *target)
            }
            Entry::Kept(file) => {
                let kept = std::os::unix::fs::MetadataExt::ino(&fs_err::metadata(file)?);
                found.is_some_and(|found| found.ino() == kept)
            }
            Entry::Source(file) | Entry::Generated(file) => {
                let (mode, hash) = (file.mode()?, file.hash()?);
                hasher.update(path.as_bytes()).update(&mode.to_le_bytes()).update(hash.as_bytes());
                let held = || {
                    io::Result::Ok(
                        blake3::Hasher::new().update_reader(self.dir.open(path)?)?.finalize(),
                    )
                };
                found.is_some_and(|it| it.is_file() && it.mode() & 0o777 == mode && it.nlink() == 1)
                    && held().is_ok_and(|held| held == hash)
            }
        })
    }

    /// Nothing is written through: a tool may have left a link here, hard or soft.
    fn place(&self, path: &str, entry: &Entry) -> io::Result<()> {
        if let Entry::Folder(mode) = entry {
            self.make_folder(Path::new(path))?;
            return mode.map_or(Ok(()), |it| {
                self.dir.set_permissions(path, Permissions::from_mode(usable(it)))
            });
        }
        self.make_folder(Path::new(path).parent().unwrap_or(Path::new("")))?;
        self.clear(path)?;
        match entry {
            Entry::Folder(_) | Entry::Absent => Ok(()),
            Entry::Link(target) => self.dir.symlink_contents(target, path),
            Entry::Kept(file) => Ok(rustix::fs::linkat(
                rustix::fs::CWD,
                file,
                &self.dir,
                path,
                rustix::fs::AtFlags::empty(),
            )?),
            Entry::Source(file) | Entry::Generated(file) => {
                let options = OpenOptions::new().write(true).create_new(true).mode(0o600).clone();
                file.write_to(&self.dir.open_with(path, &options)?.into_std())
            }
        }
    }

    fn make_folder(&self, path: &Path) -> io::Result<()> {
        let Some(parent) = path.parent() else { return Ok(()) };
        self.make_folder(parent)?;
        if self.dir.symlink_metadata(path).is_ok_and(|found| found.is_dir()) {
            return Ok(());
        }
        self.clear(path)?;
        self.dir.create_dir(path)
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

    pub fn cached(&self) -> Option<&Cached> {
        self.contents.cached.as_ref()
    }

    pub fn set_cached(&mut self, cached: Option<Cached>) -> io::Result<()> {
        self.change(|contents| contents.cached = cached)
    }
}

fn cannot_write(path: &str, error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("cannot write `{path}` in the stage's folder: {error}"))
}

/// What the `build` command put in a stage's folder.
pub struct Placed {
    pub files: BTreeMap<String, PlacedFile>,
    /// The paths within its sources that it only links to.
    pub linked: Vec<String>,
}

impl Placed {
    pub fn read(path: &Path) -> io::Result<Self> {
        let StageFolder { dir, contents, .. } = StageFolder::open(path)?;
        let mut placed = Self { files: BTreeMap::new(), linked: Vec::new() };
        for name in contents.placed {
            let Ok(found) = dir.symlink_metadata(&name) else { continue };
            let is_within = |root: &String| root == "." || Path::new(&name).starts_with(root);
            if found.is_file() {
                placed.files.insert(name.clone(), PlacedFile::Copy(path.join(name)));
            } else if found.is_symlink() && contents.mirrored.iter().any(is_within) {
                placed.linked.push(name);
            }
        }
        Ok(placed)
    }
}
