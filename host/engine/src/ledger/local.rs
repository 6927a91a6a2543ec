//! The ledger in `.cofferdam/state`.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use cofferdam_sandbox::{Layout, replace_file, sync_folder_of};

use super::stored::{self, RECORD, Stored};
use super::{Entry, Ledger, Record, Target};

const FINISHED_HEADER: &str = "format 1\n";

pub struct LocalLedger {
    states: PathBuf,
    /// `git clean` deletes local state along with its record. So a reminder of each stage that has
    /// such state is kept among git's own files.
    reminders: Option<PathBuf>,
}

impl LocalLedger {
    pub fn new(layout: &Layout) -> Self {
        let git = layout.git_folders().into_iter().find(|it| it.is_dir());
        let checkout = blake3::hash(layout.home.as_os_str().as_encoded_bytes()).to_hex();
        let reminders = git.map(|git| git.join("cofferdam").join(&checkout[..16]));
        Self { states: layout.states(), reminders }
    }

    /// The record's own place first.
    fn roots(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.states].into_iter().chain(&self.reminders)
    }

    fn names_in(&self, folder: &str) -> io::Result<BTreeSet<String>> {
        let mut names = BTreeSet::new();
        for root in self.roots() {
            names
                .extend(folders(&root.join(folder))?.into_iter().filter(|it| !it.starts_with('.')));
        }
        Ok(names)
    }

    fn record(&self, deployment: &str, stage: &str) -> io::Result<Option<Record>> {
        for path in self.roots().map(|root| root.join(deployment).join(stage).join(RECORD)) {
            match fs_err::read(&path) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                bytes => {
                    let stored: Stored = stored::decode(&path.to_string_lossy(), &bytes?)?;
                    return Ok(Some(stored.stage));
                }
            }
        }
        Ok(None)
    }

    /// For a record that has been moved to a team's ledger.
    pub fn set_aside(&self, deployment: &str, stage: &str) -> io::Result<()> {
        self.remind(deployment, stage, &Record::default());
        let path = self.states.join(deployment).join(stage).join(RECORD);
        if path.exists() {
            fs_err::rename(&path, path.with_extension("moved.json"))
        } else {
            Ok(())
        }
    }

    /// Git's folder may well be read-only, which is no reason to fail a deploy.
    fn remind(&self, deployment: &str, stage: &str, record: &Record) {
        let Some(folder) = self.reminders.as_ref().map(|it| it.join(deployment).join(stage)) else {
            return;
        };
        if !(record.is_live() && record.had_local_state()) {
            _ = std::fs::remove_dir_all(folder);
            return;
        }
        let reminder = Record {
            deployer: record.deployer.clone(),
            source: record.source.clone(),
            progress: record.progress,
            target: record.target.clone().filter(|it| matches!(it, Target::Local { .. })),
            has_current_names: record.has_current_names,
            has_local_state: true,
            ..Record::default()
        };
        let (path, bytes) =
            (folder.join(RECORD), stored::encode(&reminder, None).unwrap_or_default());
        if std::fs::read(&path).ok().as_ref() != Some(&bytes) {
            _ = std::fs::create_dir_all(folder).and_then(|()| replace_file(&path, &bytes));
        }
    }
}

impl Ledger for LocalLedger {
    fn records(&self, deployment: &str) -> io::Result<BTreeMap<String, Record>> {
        let mut records = BTreeMap::new();
        for stage in self.names_in(deployment)? {
            records.extend(self.record(deployment, &stage)?.map(|record| (stage, record)));
        }
        Ok(records)
    }

    fn entries(&self, is_wanted: &dyn Fn(&str) -> bool) -> io::Result<Vec<Entry>> {
        let mut entries = Vec::new();
        for deployment in self.names_in("")?.into_iter().filter(|it| is_wanted(it)) {
            for (stage, record) in self.records(&deployment)? {
                entries.push(Entry { deployment: deployment.clone(), stage, record });
            }
        }
        Ok(entries)
    }

    fn save(&self, deployment: &str, stage: &str, record: &Record) -> io::Result<()> {
        let folder = self.states.join(deployment).join(stage);
        let is_first = !folder.join(RECORD).exists();
        fs_err::create_dir_all(&folder)?;
        replace_file(&folder.join(RECORD), &stored::encode(record, None)?)?;
        self.remind(deployment, stage, record);
        if is_first { sync_folder_of(&folder) } else { Ok(()) }
    }
}

/// The stages that a deployment's latest deploy has finished. Each is appended as it does, so that a
/// crash loses at most one.
pub struct Finished(PathBuf);

impl Finished {
    pub fn of(layout: &Layout, deployment: &str) -> Self {
        Self(layout.states().join(deployment).join(".finished"))
    }

    /// Begins a deploy, and gives the stages that it need not repeat.
    pub fn begin(&self, resumes: bool) -> io::Result<HashSet<String>> {
        fs_err::create_dir_all(self.0.with_file_name(""))?;
        let text = resumes.then(|| fs_err::read_to_string(&self.0).ok()).flatten();
        match text.as_deref().and_then(|text| text.strip_prefix(FINISHED_HEADER)) {
            Some(names) => Ok(names.lines().map(str::to_owned).collect()),
            None => fs_err::write(&self.0, FINISHED_HEADER).map(|()| HashSet::new()),
        }
    }

    pub fn add(&self, stage: &str) -> io::Result<()> {
        fs_err::OpenOptions::new()
            .append(true)
            .open(&self.0)?
            .write_all(format!("{stage}\n").as_bytes())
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
