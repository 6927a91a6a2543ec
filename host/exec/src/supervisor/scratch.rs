//! Removes the files that hold secrets, and that a killed host would have removed.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use rustix::process::{Pid, getppid};

/// A host's descriptors close a moment before its children get another parent.
const PATIENCE: Duration = Duration::from_millis(200);

pub struct Scratch {
    host: Option<Pid>,
    /// Each a folder, and globs for names in it.
    places: BTreeSet<(PathBuf, Vec<String>)>,
}

impl Scratch {
    pub fn new() -> Self {
        Self { host: getppid(), places: BTreeSet::new() }
    }

    pub fn add(&mut self, place: &(PathBuf, Vec<String>)) {
        self.places.extend(Some(place).filter(|(_, names)| !names.is_empty()).cloned());
    }

    fn files(&self) -> impl Iterator<Item = PathBuf> {
        // A tool may have put a link in the folder's place.
        let places =
            self.places.iter().filter(|(it, _)| it.canonicalize().is_ok_and(|real| real == *it));
        places.flat_map(|(folder, names)| {
            let entries = fs::read_dir(folder).into_iter().flatten().flatten();
            let is_scratch =
                |name: &str| names.iter().any(|glob| glob_match::glob_match(glob, name));
            entries
                .filter(move |it| is_scratch(&it.file_name().to_string_lossy()))
                .map(|it| it.path())
        })
    }
}

/// A host that has only dismissed this supervisor may still need them.
impl Drop for Scratch {
    fn drop(&mut self) {
        let (files, started) = (Vec::from_iter(self.files()), Instant::now());
        while !files.is_empty() && getppid() == self.host && started.elapsed() < PATIENCE {
            std::thread::sleep(Duration::from_millis(2));
        }
        if getppid() != self.host {
            files.iter().for_each(|file| _ = fs::remove_file(file));
        }
    }
}
