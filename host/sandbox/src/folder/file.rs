//! A file that is to be written somewhere, without being held in memory if it is a copy.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

pub enum PlacedFile {
    Made {
        bytes: Vec<u8>,
        mode: u32,
    },
    /// A copy of the file at this path.
    Copy(PathBuf),
}

impl PlacedFile {
    pub fn generated(bytes: Vec<u8>) -> Self {
        Self::Made { bytes, mode: 0o644 }
    }

    pub fn mode(&self) -> io::Result<u32> {
        match self {
            Self::Made { mode, .. } => Ok(*mode),
            Self::Copy(original) => Ok(fs_err::metadata(original)?.permissions().mode() & 0o777),
        }
    }

    pub fn hash(&self) -> io::Result<blake3::Hash> {
        match self {
            Self::Made { bytes, .. } => Ok(blake3::hash(bytes)),
            Self::Copy(original) => hash_of(original),
        }
    }

    /// A copy gets its original's time too.
    pub fn write_to(&self, mut file: &File) -> io::Result<()> {
        match self {
            Self::Made { bytes, .. } => file.write_all(bytes)?,
            Self::Copy(original) => {
                let mut original = fs_err::File::open(original)?.into_file();
                io::copy(&mut original, &mut file)?;
                file.set_modified(original.metadata()?.modified()?)?;
            }
        }
        file.set_permissions(PermissionsExt::from_mode(self.mode()?))
    }
}

pub fn hash_of(path: &Path) -> io::Result<blake3::Hash> {
    Ok(blake3::Hasher::new().update_reader(fs_err::File::open(path)?)?.finalize())
}

/// Writes one of our own files whole or not at all, readable by its owner alone. Once this has
/// returned, the file outlasts a power cut.
pub fn replace_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    replace_with(path, |mut file| file.write_all(bytes).and_then(|()| file.sync_data()))?;
    sync_folder_of(path)
}

/// Makes a file's new name last.
pub fn sync_folder_of(path: &Path) -> io::Result<()> {
    fs_err::File::open(path.parent().unwrap_or(path))?.sync_all()
}

pub fn replace_with(path: &Path, fill: impl FnOnce(&File) -> io::Result<()>) -> io::Result<()> {
    let write = || {
        let file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
        fill(file.as_file())?;
        file.persist(path).map(drop).map_err(|error| error.error)
    };
    write().map_err(|error| {
        io::Error::new(error.kind(), format!("cannot write `{}`: {error}", path.display()))
    })
}
