//! The ledger in `.cofferdam/state`.

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use cofferdam_sandbox::replace_file;
use serde::{Deserialize, Serialize};

use super::{Ledger, Record};

const FORMAT: u32 = 1;
const RECORD: &str = "record.json";
/// A line for each stage, appended as it finishes, so that a crash loses at most one.
const FINISHED: &str = ".finished";
const FINISHED_HEADER: &str = "format 1\n";

pub struct LocalLedger(pub PathBuf);

#[derive(Serialize, Deserialize)]
struct Stored<R> {
    format: u32,
    stage: R,
}

impl Ledger for LocalLedger {
    fn deployments(&self) -> io::Result<Vec<String>> {
        folders(&self.0)
    }

    fn stages(&self, deployment: &str) -> io::Result<Vec<String>> {
        folders(&self.0.join(deployment))
    }

    fn record(&self, deployment: &str, stage: &str) -> io::Result<Record> {
        let path = self.0.join(deployment).join(stage).join(RECORD);
        let bytes = match fs_err::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Record::default()),
            bytes => bytes?,
        };
        let unreadable = |reason: String| {
            io::Error::other(format!("cannot read `{}`: {reason}", path.display()))
        };
        let damaged = |error| {
            unreadable(format!("{error}; restore it, or delete it and keep the folder beside it"))
        };
        match serde_json::from_slice::<Stored<serde::de::IgnoredAny>>(&bytes)
            .map_err(damaged)?
            .format
        {
            FORMAT => Ok(serde_json::from_slice::<Stored<Record>>(&bytes).map_err(damaged)?.stage),
            other => {
                Err(unreadable(format!("it has format {other}, from a later release of Cofferdam")))
            }
        }
    }

    fn save(&self, deployment: &str, stage: &str, record: &Record) -> io::Result<()> {
        let folder = self.0.join(deployment).join(stage);
        fs_err::create_dir_all(&folder)?;
        replace_file(
            &folder.join(RECORD),
            &serde_json::to_vec_pretty(&Stored { format: FORMAT, stage: record })?,
        )
    }

    fn begin_deploy(&self, deployment: &str, resumes: bool) -> io::Result<HashSet<String>> {
        fs_err::create_dir_all(self.0.join(deployment))?;
        let path = self.0.join(deployment).join(FINISHED);
        let text = resumes.then(|| fs_err::read_to_string(&path).ok()).flatten();
        match text.as_deref().and_then(|text| text.strip_prefix(FINISHED_HEADER)) {
            Some(names) => Ok(names.lines().map(str::to_owned).collect()),
            None => fs_err::write(&path, FINISHED_HEADER).map(|()| HashSet::new()),
        }
    }

    fn note_finished(&self, deployment: &str, stage: &str) -> io::Result<()> {
        let mut file =
            fs_err::OpenOptions::new().append(true).open(self.0.join(deployment).join(FINISHED))?;
        file.write_all(format!("{stage}\n").as_bytes())
    }
}

/// Sorted. A parent that does not exist has none.
pub fn folders(parent: &Path) -> io::Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in
        parent.exists().then(|| fs_err::read_dir(parent)).transpose()?.into_iter().flatten()
    {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            names.push(entry.file_name().to_string_lossy().into_owned());
        }
    }
    names.sort();
    Ok(names)
}
