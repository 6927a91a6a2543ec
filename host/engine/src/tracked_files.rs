//! A hash of each file in the project that git does not ignore.
//!
//! A plan cannot show what an apply will read. So it lists them all, and a deploy that is held to
//! it lets no tool read one that differs.

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::os::unix::fs::MetadataExt;

use cofferdam_sandbox::{Extent, Key, Layout, hash_of, walk};

pub type Hashes = BTreeMap<String, String>;

/// Remembers each hash while its file's time of change is the same.
#[derive(Default)]
pub struct TrackedFiles(HashMap<String, ((i64, i64, u64), String)>);

impl TrackedFiles {
    pub fn hashes(&mut self, layout: &Layout, key: Key) -> io::Result<Hashes> {
        let mut hashes = Hashes::new();
        walk(layout, Extent::Tracked, &mut |path, entry| {
            let Some(found) = entry.metadata().ok().filter(|it| it.is_file() || it.is_symlink())
            else {
                return true;
            };
            let (path, stamp) = (
                path.to_string_lossy().into_owned(),
                (found.ctime(), found.ctime_nsec(), found.size()),
            );
            if self.0.get(&path).is_none_or(|(known, _)| *known != stamp) {
                let contents = match entry.path().read_link() {
                    Ok(target) => target.display().to_string(),
                    Err(_) => hash_of(&entry.path())
                        .map(|it| format!("{it} {}", found.mode() & 0o100))
                        .unwrap_or_default(),
                };
                self.0.insert(path.clone(), (stamp, key.hash(&contents)));
            }
            hashes.insert(path.clone(), self.0[&path].1.clone());
            true
        })?;
        Ok(hashes)
    }
}
