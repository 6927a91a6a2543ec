//! The cache that a deployer's stages share. Only `setup` may write it.

use std::fs::{File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub struct SharedCache {
    /// What tools see.
    pub files: PathBuf,
    lock: PathBuf,
    /// Exists once a `setup` with this stage's key has succeeded.
    filled: PathBuf,
}

impl SharedCache {
    pub fn new(folder: &Path, key: &str) -> Self {
        let filled = folder.join(format!("{}.filled", blake3::hash(key.as_bytes())));
        Self { files: folder.join("files"), lock: folder.join("lock"), filled }
    }

    pub fn is_filled(&self) -> bool {
        self.filled.exists() && self.files.exists()
    }

    /// Waits to have the cache alone if it is still to be filled, and side by side if not. The
    /// lock lasts as long as the file, and holds between processes. `None` if told to give up.
    pub fn enter(&self, give_up: impl Fn() -> bool) -> io::Result<Option<File>> {
        fs_err::create_dir_all(&self.files)?;
        let lock = fs_err::File::create(&self.lock)?.into_file();
        while !give_up() {
            match if self.is_filled() { lock.try_lock_shared() } else { lock.try_lock() } {
                Ok(()) => return Ok(Some(lock)),
                // Blocking would commit us to one kind of lock, and the filler may finish meanwhile.
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(10)),
                Err(TryLockError::Error(error)) => return Err(error),
            }
        }
        Ok(None)
    }

    pub fn mark_filled(&self) -> io::Result<()> {
        fs_err::write(&self.filled, "")
    }
}
