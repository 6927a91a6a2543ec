//! A run's folder: its log, its commands and its record. Everything is masked on the way in.

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use cofferdam_exec::{Masker, printable};
use cofferdam_model::Step;
use cofferdam_sandbox::{Event, Journal, Layout, Level, replace_file};
use fs_err::File;
use serde::Serialize;
use serde_json::{Value as Json, json};

use crate::{Observer, Report};

pub struct RunLog {
    pub id: String,
    pub folder: PathBuf,
    masker: Arc<Masker>,
    audit: Mutex<File>,
    commands: File,
    log: File,
}

/// Sorts by time, and is unique.
pub fn new_id() -> io::Result<String> {
    let now = jiff::Timestamp::now().strftime("%Y%m%dT%H%M%S%.3f");
    Ok(format!("{now}Z-{:04x}", getrandom::u32().map_err(io::Error::other)? as u16))
}

fn append_to(path: PathBuf) -> io::Result<File> {
    fs_err::OpenOptions::new().append(true).create(true).open(path)
}

impl RunLog {
    pub fn create(layout: &Layout, id: String, masker: Arc<Masker>) -> io::Result<Self> {
        let folder = layout.own().join("runs").join(&id);
        fs_err::create_dir_all(folder.join("stages"))?;
        Ok(Self {
            audit: append_to(folder.join("audit.jsonl"))?.into(),
            commands: append_to(folder.join("commands.txt"))?,
            log: append_to(folder.join("log.txt"))?,
            id,
            folder,
            masker,
        })
    }

    /// Adds an object to the record.
    pub fn record(&self, stage: Option<&str>, event: &impl Serialize) -> io::Result<()> {
        let mut members = serde_json::to_value(event)?;
        self.mask_strings(&mut members);
        let mut entry =
            json!({"format": 1, "time": jiff::Timestamp::now().to_string(), "stage": stage});
        if let (Json::Object(entry), Json::Object(members)) = (&mut entry, members) {
            entry.extend(members);
        }
        self.audit
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .write_all(format!("{entry}\n").as_bytes())
    }

    /// Masking the finished line could break its JSON.
    fn mask_strings(&self, json: &mut Json) {
        match json {
            Json::String(text) => *text = self.masker.mask(text),
            Json::Array(items) => items.iter_mut().for_each(|item| self.mask_strings(item)),
            Json::Object(members) => {
                members.values_mut().for_each(|member| self.mask_strings(member))
            }
            _ => {}
        }
    }

    pub fn finish(&self, report: &Report) -> io::Result<()> {
        let errors = report.stages.iter().filter_map(|stage| {
            let tail: String = stage.tail.iter().map(|line| format!("  {line}\n")).collect();
            Some(format!("{}: {}\n{tail}", stage.name, stage.error.as_ref()?))
        });
        fs_err::write(
            self.folder.join("errors.txt"),
            self.masker.mask(&errors.collect::<String>()),
        )?;
        replace_file(&self.folder.join("recap.txt"), self.masker.mask(&report.recap()).as_bytes())?;
        self.record(None, &json!({"event": "run_ended", "outcome": format!("{:?}", report.outcome).to_lowercase()}))
    }
}

/// One stage's way to the run's folder and to the operator.
pub struct StageLog {
    stage: String,
    /// `validate` keeps no record: it starts nothing and writes nothing.
    run: Option<Arc<RunLog>>,
    masker: Arc<Masker>,
    observer: Arc<dyn Observer>,
    own_file: Mutex<Option<File>>,
    announced: Mutex<Option<Step>>,
    /// A stage is validated before the run and again in its turn, and should warn once.
    warned: Mutex<HashSet<String>>,
}

impl StageLog {
    pub fn new(
        stage: &str,
        run: Option<Arc<RunLog>>,
        masker: Arc<Masker>,
        observer: Arc<dyn Observer>,
    ) -> Self {
        Self {
            stage: stage.to_owned(),
            run,
            masker,
            observer,
            own_file: None.into(),
            announced: None.into(),
            warned: Mutex::default(),
        }
    }

    pub fn note(&self, event: &impl Serialize) -> io::Result<()> {
        self.run.as_ref().map_or(Ok(()), |run| run.record(Some(&self.stage), event))
    }

    /// Frees the stage's own file, since a run may have more stages than a process may have files.
    pub fn close(&self) {
        self.own_file.lock().unwrap_or_else(PoisonError::into_inner).take();
    }

    fn write_line(&self, run: &RunLog, line: &str) -> io::Result<()> {
        (&run.log).write_all(format!("[{}] {line}\n", self.stage).as_bytes())?;
        let mut own_file = self.own_file.lock().unwrap_or_else(PoisonError::into_inner);
        let file = own_file
            .take()
            .map_or_else(|| append_to(run.folder.join(format!("stages/{}.txt", self.stage))), Ok)?;
        own_file.insert(file).write_all(format!("{line}\n").as_bytes())
    }
}

impl Journal for StageLog {
    fn record(&self, event: &Event) -> io::Result<()> {
        self.note(event)?;
        if let (Some(run), Event::ProcessStarting { step, argv, .. }) = (&self.run, event) {
            if self.announced.lock().unwrap_or_else(PoisonError::into_inner).replace(*step)
                != Some(*step)
            {
                self.observer.step(&self.stage, *step);
            }
            let words: Vec<_> = argv.iter().map(|word| quoted(&self.masker.mask(word))).collect();
            (&run.commands)
                .write_all(format!("[{}] {step}: {}\n", self.stage, words.join(" ")).as_bytes())?;
            self.say(Level::Debug, &format!("$ {}", words.join(" ")));
        }
        Ok(())
    }

    fn say(&self, level: Level, text: &str) {
        let text = self.masker.mask(&printable(&self.masker.mask(text)));
        if level == Level::Warning
            && !self.warned.lock().unwrap_or_else(PoisonError::into_inner).insert(text.clone())
        {
            return;
        }
        for line in text.split('\n') {
            // A full disk must not stop a tool halfway. The next record will stop the run.
            _ = self.run.as_ref().map(|run| self.write_line(run, line));
            self.observer.line(&self.stage, level, line);
        }
    }
}

fn quoted(word: &str) -> String {
    let is_bare =
        !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_=+.,:/@%*".contains(c));
    if is_bare { word.to_owned() } else { format!("{word:?}") }
}
