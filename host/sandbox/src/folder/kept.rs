//! The files that a stage's tools wrote in its folder. They are kept beside its state, as hard
//! links, and lie over the project's own until someone edits those.

use std::collections::BTreeMap;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use cap_std::fs::Dir;
use serde::{Deserialize, Serialize};

use super::file::{hash_of, replace_file};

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
            outdated.extend((is_edited || !file.exists()).then(|| path.clone()));
        }
        outdated.iter().try_for_each(|path| self.set_aside(path))?;
        self.save()
    }

    pub fn set_aside(&mut self, path: &str) -> io::Result<()> {
        let Some(file) = self.take(path).filter(|file| file.exists()) else { return Ok(()) };
        let aside = self.folder.join(REPLACED).join(path);
        make_room(&aside, &self.folder)?;
        fs_err::rename(&file, aside)?;
        self.remove_empty_folders(&file);
        Ok(())
    }

    /// For a file that the tool itself has removed.
    pub fn forget(&mut self, path: &str) {
        if let Some(file) = self.take(path) {
            _ = std::fs::remove_file(&file);
            self.remove_empty_folders(&file);
        }
    }

    fn take(&mut self, path: &str) -> Option<PathBuf> {
        let entry = self.index.files.remove(path)?;
        self.is_changed = true;
        Some(entry.audience.folder(&self.folder).join(path))
    }

    fn remove_empty_folders(&self, file: &Path) {
        let mut above = file.ancestors().skip(1).take_while(|it| *it != self.folder);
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
        self.forget(path);
        let file = audience.folder(&self.folder).join(path);
        make_room(&file, &self.folder)?;
        let kept = Dir::open_ambient_dir(&self.folder, cap_std::ambient_authority())?;
        from.hard_link(path, &kept, audience.folder(Path::new("")).join(path))?;
        self.index.files.insert(path.to_owned(), Entry { audience, over: hash_if_file(over)? });
        self.is_changed = true;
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

/// Clears what is at the path, and any file that stands where a folder above it must be.
fn make_room(file: &Path, kept: &Path) -> io::Result<()> {
    _ = std::fs::remove_dir_all(file);
    file.ancestors().take_while(|it| *it != kept).for_each(|it| _ = std::fs::remove_file(it));
    fs_err::create_dir_all(file.parent().unwrap_or(kept))
}
