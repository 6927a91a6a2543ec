//! The files that a stage's tools wrote in its folder. They are kept beside its state, as hard
//! links, with its links, folders and removals, and lie over the project's own until someone edits those.

use std::collections::BTreeMap;
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use cap_std::fs::Dir;
use cofferdam_exec::REMOVED;
use serde::{Deserialize, Serialize};

use super::file::{hash_of, replace_file};
use crate::sources::{Left, left_at};

const INDEX: &str = "index.json";
/// Where a file goes when a newer one takes its place.
const REPLACED: &str = "replaced";

/// Which later stages see a file. Each has a folder of its own.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Audience {
    All,
    /// Not those whose tools are told that the stage's folder is theirs to work in.
    Mirrored,
    Nobody,
}

impl Audience {
    pub fn folder(self, kept: &Path) -> PathBuf {
        kept.join(match self {
            Self::All => "project",
            Self::Mirrored => "beside",
            Self::Nobody => "own",
        })
    }
}

#[derive(Default, Serialize, Deserialize)]
struct Index {
    format: u32,
    files: BTreeMap<String, Entry>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    audience: Audience,
    /// A hash of the project's file that it was written over, if there was one.
    over: Option<String>,
}

pub struct Kept {
    folder: PathBuf,
    index: Index,
    is_changed: bool,
}

fn hash_if_file(path: &Path) -> io::Result<Option<String>> {
    path.is_file().then(|| Ok(hash_of(path)?.to_string())).transpose()
}

impl Kept {
    pub fn open(folder: &Path) -> io::Result<Self> {
        let path = folder.join(INDEX);
        let index = match fs_err::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Index::default(),
            bytes => serde_json::from_slice(&bytes?).map_err(|error| {
                io::Error::other(format!("`{}` is damaged ({error}); restore it", path.display()))
            })?,
        };
        Ok(Self { folder: folder.to_owned(), index, is_changed: false })
    }

    /// Each path, and where its file is.
    pub fn files(&self) -> impl Iterator<Item = (&String, PathBuf)> {
        self.index
            .files
            .iter()
            .map(|(path, entry)| (path, entry.audience.folder(&self.folder).join(path)))
    }

    /// Sets aside each file whose namesake in the project has been edited, added or removed since,
    /// and forgets those that the operator has deleted.
    pub fn yield_to_edits(&mut self, root: &Path) -> io::Result<()> {
        let mut outdated = Vec::new();
        for ((path, file), entry) in self.files().zip(self.index.files.values()) {
            let is_edited =
                entry.audience != Audience::Nobody && hash_if_file(&root.join(path))? != entry.over;
            outdated.extend((is_edited || file.symlink_metadata().is_err()).then(|| path.clone()));
        }
        outdated.iter().try_for_each(|path| self.set_aside(path))?;
        self.save()
    }

    pub fn set_aside(&mut self, path: &str) -> io::Result<()> {
        let Some(file) = self.take(path) else { return Ok(()) };
        if !file.symlink_metadata().is_ok_and(|found| found.is_file()) {
            self.remove(&file);
            return Ok(());
        }
        let aside = self.folder.join(REPLACED).join(path);
        make_room(&aside, &self.folder)?;
        fs_err::rename(&file, aside)?;
        self.remove_empty_folders(&file);
        Ok(())
    }

    /// For a file that the tool itself has removed.
    pub fn forget(&mut self, path: &str) {
        if let Some(file) = self.take(path) {
            self.remove(&file);
        }
    }

    fn remove(&self, file: &Path) {
        _ = std::fs::remove_file(file).or_else(|_| std::fs::remove_dir(file));
        self.remove_empty_folders(file);
    }

    /// Notes that a tool has removed what the project or an earlier stage has at this path.
    pub fn keep_removal(&mut self, path: &str, over: &Path) -> io::Result<()> {
        self.forget_all_at(path);
        let file = Audience::All.folder(&self.folder).join(path);
        make_room(&file, &self.folder)?;
        fs_err::os::unix::fs::symlink(REMOVED, file)?;
        self.add(path, Audience::All, over)
    }

    pub fn is_removal(&self, path: &str) -> bool {
        left_at(&Audience::All.folder(&self.folder), Path::new(path)) == Some(Left::Removed)
    }

    pub fn has_files(&self) -> bool {
        self.files().any(|(_, file)| file.symlink_metadata().is_ok_and(|found| found.is_file()))
    }

    fn forget_all_at(&mut self, path: &str) {
        let paths = self.index.files.range(path.to_owned()..).map(|(it, _)| it);
        let paths = paths
            .take_while(|it| it.starts_with(path))
            .filter(|it| Path::new(it).starts_with(path));
        Vec::from_iter(paths.cloned()).iter().rev().for_each(|it| self.forget(it));
    }

    fn add(&mut self, path: &str, audience: Audience, over: &Path) -> io::Result<()> {
        self.index.files.insert(path.to_owned(), Entry { audience, over: hash_if_file(over)? });
        self.is_changed = true;
        Ok(())
    }

    fn take(&mut self, path: &str) -> Option<PathBuf> {
        let entry = self.index.files.remove(path)?;
        self.is_changed = true;
        Some(entry.audience.folder(&self.folder).join(path))
    }

    fn remove_empty_folders(&self, file: &Path) {
        let mut above = file.ancestors().skip(1).take_while(|it| {
            let path =
                it.strip_prefix(&self.folder).map(|it| PathBuf::from_iter(it.iter().skip(1)));
            *it != self.folder
                && !path.is_ok_and(|it| self.index.files.contains_key(&*it.to_string_lossy()))
        });
        _ = above.try_for_each(std::fs::remove_dir);
    }

    /// `over` is the project's file of that path.
    pub fn keep(
        &mut self,
        from: &Dir,
        path: &str,
        audience: Audience,
        over: &Path,
    ) -> io::Result<()> {
        let found = from.symlink_metadata(path)?;
        let written =
            (cap_std::fs::MetadataExt::ctime(&found), cap_std::fs::MetadataExt::ctime_nsec(&found));
        let file = audience.folder(&self.folder).join(path);
        if found.is_dir() {
            self.forget(path);
            make_folder(&file, &self.folder)?;
            let mode = super::usable(cap_std::fs::MetadataExt::mode(&found));
            fs_err::set_permissions(&file, PermissionsExt::from_mode(mode))?;
            return self.add(path, audience, over);
        }
        self.forget_all_at(path);
        make_room(&file, &self.folder)?;
        let kept = Dir::open_ambient_dir(&self.folder, cap_std::ambient_authority())?;
        from.hard_link(path, &kept, audience.folder(Path::new("")).join(path))?;
        self.add(path, audience, over)?;
        // The operator may have edited the project while the tool ran, or after it crashed.
        let is_overtaken =
            over.metadata().is_ok_and(|it| it.is_file() && (it.ctime(), it.ctime_nsec()) > written);
        if is_overtaken && audience != Audience::Nobody { self.set_aside(path) } else { Ok(()) }
    }

    pub fn save(&mut self) -> io::Result<()> {
        if std::mem::take(&mut self.is_changed) {
            self.index.format = 1;
            replace_file(&self.folder.join(INDEX), &serde_json::to_vec_pretty(&self.index)?)?;
        }
        Ok(())
    }
}

/// Clears what is at the path, and makes the folders above it.
fn make_room(file: &Path, kept: &Path) -> io::Result<()> {
    make_folder(file.parent().unwrap_or(kept), kept)?;
    _ = std::fs::remove_file(file).or_else(|_| std::fs::remove_dir_all(file));
    Ok(())
}

/// From the top down, so that no link is followed: whatever else stands in the way is removed.
fn make_folder(folder: &Path, kept: &Path) -> io::Result<()> {
    let above = Vec::from_iter(folder.ancestors().take_while(|it| *it != kept));
    above.iter().rev().for_each(|it| _ = std::fs::remove_file(it));
    fs_err::create_dir_all(folder)
}
