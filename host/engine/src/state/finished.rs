//! Which stages the latest deploy got through, for `--resume`.

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::Path;

const HEADER: &str = "format 1\n";

/// A line for each stage, appended as it finishes, so that a crash loses at most one.
pub struct Finished {
    file: fs_err::File,
    earlier: HashSet<String>,
}

impl Finished {
    /// Unless it `resumes`, a run starts the list afresh.
    pub fn open(deployment_state: &Path, resumes: bool) -> io::Result<Self> {
        fs_err::create_dir_all(deployment_state)?;
        let path = deployment_state.join(".finished");
        let text =
            if resumes { fs_err::read_to_string(&path).unwrap_or_default() } else { String::new() };
        let earlier =
            text.strip_prefix(HEADER).map(|names| names.lines().map(str::to_owned).collect());
        if earlier.is_none() {
            fs_err::write(&path, HEADER)?;
        }
        Ok(Self {
            file: fs_err::OpenOptions::new().append(true).open(path)?,
            earlier: earlier.unwrap_or_default(),
        })
    }

    pub fn has(&self, stage: &str) -> bool {
        self.earlier.contains(stage)
    }

    pub fn add(&self, stage: &str) -> io::Result<()> {
        (&self.file).write_all(format!("{stage}\n").as_bytes())
    }
}
