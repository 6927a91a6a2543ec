//! The paths outside the project that the operator has granted, which are sources as its own are.
//!
//! Those of presets are not among them: they are credentials and tools' settings, and what they
//! decide is in the stage's target.

use std::path::{Path, PathBuf};

use cofferdam_model::Ambient;

use super::presets::expand;

/// A path here is named as its grant is written, such as `~/shared/a.txt` or `../shared/a.txt`.
#[derive(Default)]
pub struct Outside {
    /// Each grant as it is written, with where it really is.
    granted: Vec<(String, PathBuf)>,
}

impl Outside {
    pub fn new<'a>(
        entries: impl Iterator<Item = &'a String>,
        ambient: &Ambient,
        root: &Path,
    ) -> Self {
        let granted = entries.flat_map(|entry| {
            let paths = expand(entry, ambient, root).into_iter().map(|path| real_path(&path));
            paths.map(|path| (entry.trim_end_matches('/').to_owned(), path))
        });
        Self { granted: granted.filter(|(_, path)| !path.starts_with(root)).collect() }
    }

    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.granted.iter().map(|(_, path)| path)
    }

    pub fn name(&self, real: &Path) -> Option<String> {
        self.granted.iter().find_map(|(entry, granted)| {
            let below = real.strip_prefix(granted).ok()?.to_str()?;
            Some(if below.is_empty() { entry.clone() } else { format!("{entry}/{below}") })
        })
    }

    /// What a name stands for now. A variable may list several paths.
    pub fn find(&self, name: &str) -> impl Iterator<Item = PathBuf> {
        self.granted.iter().filter_map(move |(entry, granted)| {
            let below = Path::new(name).strip_prefix(entry).ok()?;
            Some(granted.join(below).components().collect())
        })
    }
}

/// With no link in it, as far as it exists.
pub fn real_path(path: &Path) -> PathBuf {
    match (path.canonicalize(), path.parent(), path.file_name()) {
        (Ok(real), ..) => real,
        (_, Some(folder), Some(name)) => real_path(folder).join(name),
        _ => path.to_owned(),
    }
}
