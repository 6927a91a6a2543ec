//! A ledger in a folder that checkouts share. `object_store`'s own has no conditional update.

use std::fs::{File, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::{Expect, Object, Storage, Version, unusable};

/// Held for the instant between comparing an object and replacing it.
const LOCK: &str = ".lock";
const PATIENCE: Duration = Duration::from_secs(10);

pub struct Folder {
    root: PathBuf,
    name: String,
}

fn version_of(bytes: &[u8]) -> Version {
    Version { tag: Some(blake3::hash(bytes).to_string()), generation: None }
}

impl Folder {
    pub fn open(root: &Path, name: &str) -> io::Result<Self> {
        // A disk that is not mounted must not pass for a new ledger.
        fs_err::read_dir(root.parent().unwrap_or(root)).map_err(|error| unusable(name, error))?;
        Ok(Self { root: root.to_owned(), name: name.to_owned() })
    }

    fn read(&self, key: &str) -> io::Result<Option<Object>> {
        let mut file = match fs_err::File::open(self.root.join(key)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            file => file?,
        };
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        Ok(Some(Object {
            version: version_of(&bytes),
            modified: file.metadata()?.modified()?,
            bytes,
        }))
    }

    fn write(&self, key: &str, bytes: &[u8], expect: Expect) -> io::Result<Option<Version>> {
        let path = self.root.join(key);
        let folder = path.with_file_name("");
        fs_err::create_dir_all(&folder)?;
        // The umask decides who else may read it.
        let mut file = tempfile::Builder::new()
            .permissions(Permissions::from_mode(0o666))
            .tempfile_in(&folder)?;
        file.write_all(bytes)?;
        file.as_file().sync_data()?;

        let lock = lock(&folder.join(LOCK))?;
        let is_as_expected = match expect {
            Expect::Anything => true,
            Expect::Nothing => self.read(key)?.is_none(),
            Expect::Version(version) => self.read(key)?.is_some_and(|it| it.version == *version),
        };
        if !is_as_expected {
            return Ok(None);
        }
        file.persist(&path)?;
        lock.unlock()?;
        cofferdam_sandbox::sync_folder_of(&path).map(|()| Some(version_of(bytes)))
    }

    fn keys_below(&self, folder: &str) -> io::Result<Vec<(String, Option<String>)>> {
        let (folder, mut keys) = (self.root.join(folder), Vec::new());
        if !folder.try_exists()? {
            return Ok(keys);
        }
        let entries = walkdir::WalkDir::new(folder).min_depth(1).sort_by_file_name().into_iter();
        for entry in entries.filter_entry(|it| !it.file_name().as_encoded_bytes().starts_with(b"."))
        {
            let entry = entry?;
            if let (false, Ok(key)) =
                (entry.file_type().is_dir(), entry.path().strip_prefix(&self.root))
            {
                let file = fs_err::metadata(entry.path())?;
                let tag =
                    format!("{} {} {} {}", file.ino(), file.len(), file.ctime(), file.ctime_nsec());
                keys.push((key.display().to_string(), Some(tag)));
            }
        }
        Ok(keys)
    }
}

fn lock(path: &Path) -> io::Result<File> {
    let file = fs_err::OpenOptions::new().append(true).create(true).open(path)?.into_file();
    let started = Instant::now();
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(_) if started.elapsed() < PATIENCE => std::thread::sleep(Duration::from_millis(2)),
            Err(error) => {
                return Err(io::Error::other(format!("cannot lock `{}`: {error}", path.display())));
            }
        }
    }
}

impl Storage for Folder {
    fn get_all(&self, keys: &[String]) -> io::Result<Vec<Option<Object>>> {
        keys.iter().map(|key| self.read(key).map_err(|error| unusable(&self.name, error))).collect()
    }

    fn list(&self, folder: &str) -> io::Result<Vec<(String, Option<String>)>> {
        self.keys_below(folder).map_err(|error| unusable(&self.name, error))
    }

    fn put(&self, key: &str, bytes: &[u8], expect: Expect) -> io::Result<Option<Version>> {
        self.write(key, bytes, expect).map_err(|error| unusable(&self.name, error))
    }
}
