//! Tells whether a program is the one that ran before, without starting it.

use std::collections::HashMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use serde_json::{Value as Json, json};

use crate::{Host, hash_of, replace_file};

/// The hashes of programs, by their real paths. Each is looked up once in a run.
#[derive(Default)]
pub struct Programs(Mutex<HashMap<PathBuf, Option<String>>>);

impl Host {
    /// On one machine its size and time will do. Between machines, only its contents.
    pub(crate) fn identity_of(&self, program: &Path) -> Option<Json> {
        let path = program.canonicalize().ok()?;
        let file = path.metadata().ok()?;
        let local = json!([path.to_string_lossy(), file.len(), file.mtime(), file.mtime_nsec()]);
        if !self.key.is_shared() || !file.is_file() {
            return Some(local);
        }
        let version = json!([local, file.ino(), file.ctime(), file.ctime_nsec()]).to_string();
        let mut known = self.programs.0.lock();
        let hash = known.entry(path).or_insert_with_key(|path| self.cached_hash(path, &version));
        Some(hash.as_ref().map_or(local, |hash| json!(hash)))
    }

    /// A program may be hundreds of megabytes, so its hash is kept for later runs.
    fn cached_hash(&self, program: &Path, version: &str) -> Option<String> {
        let folder = self.layout.code_cache.as_ref().map(|cache| cache.join("programs"));
        let file = folder.as_ref().map(|it| it.join(blake3::hash(version.as_bytes()).to_string()));
        if let Some(hash) = file.as_ref().and_then(|file| std::fs::read_to_string(file).ok()) {
            return Some(hash);
        }
        let hash = hash_of(program).ok()?.to_string();
        if let Some((folder, file)) = folder.zip(file) {
            _ = std::fs::create_dir(folder);
            _ = replace_file(&file, hash.as_bytes());
        }
        Some(hash)
    }
}
