//! A run's folder: its log, its commands and its record. Everything is masked on the way in.

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use cofferdam_exec::{Masker, printable};
use cofferdam_model::Step;
use cofferdam_sandbox::{Event, Journal, Layout, Level};
use fs_err::File;
use parking_lot::Mutex;
use serde_json::{Value as Json, json};

use crate::audit::{self, AuditEvent, Chain, Shipment};
use crate::{Engine, Failure, Observer, Outcome, Report};

pub struct RunLog {
    pub id: String,
    pub folder: PathBuf,
    masker: Arc<Masker>,
    audit: Mutex<Chain>,
    commands: File,
    log: File,
    /// To the team's ledger.
    pub shipment: Option<Shipment>,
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
        let folder = layout.runs().join(&id);
        fs_err::create_dir_all(folder.join("stages"))?;
        File::create(folder.join(audit::UNFINISHED))?;
        Ok(Self {
            audit: Chain::new(append_to(folder.join(audit::FILE))?).into(),
            commands: append_to(folder.join("commands.txt"))?,
            log: append_to(folder.join("log.txt"))?,
            shipment: None,
            id,
            folder,
            masker,
        })
    }

    /// Adds an object to the record.
    pub fn record(&self, stage: Option<&str>, event: &AuditEvent) -> io::Result<()> {
        let mut members = serde_json::Map::from_iter([("stage".to_owned(), json!(stage))]);
        if let Json::Object(described) = serde_json::to_value(event)? {
            members.extend(described);
        }
        // These are our own words, which readers rely on, whatever a short secret may spell.
        let is_ours = |key: &str| {
            ["event", "run", "stage", "step", "capability", "decision", "status", "outcome"]
                .contains(&key)
        };
        let mask = |text: &str| match event {
            AuditEvent::Broker(_) => self.masker.mask_unclaimed(text),
            _ => self.masker.mask(text),
        };
        members
            .iter_mut()
            .filter(|(key, _)| !is_ours(key))
            .for_each(|(_, it)| mask_strings(&mask, it));
        self.audit.lock().append(members)
    }

    /// Gives the hash that the record ends in.
    pub fn finish(&self, report: &Report) -> io::Result<String> {
        let errors = report.stages.iter().filter_map(|stage| {
            let tail: String = stage.tail.iter().map(|line| format!("  {line}\n")).collect();
            Some(format!("{}: {}\n{tail}", stage.name, stage.error.as_ref()?))
        });
        let errors = errors.chain(report.errors.iter().map(|error| format!("{error}\n")));
        self.end(report.outcome, &errors.collect::<String>(), &report.recap())
    }

    /// For a run that never came to its stages.
    pub fn end_early(&self, failure: &Failure) -> io::Result<String> {
        let errors = failure.diagnostics.iter().map(|error| format!("{error}\n"));
        self.end(failure.outcome, &errors.collect::<String>(), "")
    }

    fn end(&self, outcome: Outcome, errors: &str, recap: &str) -> io::Result<String> {
        fs_err::write(self.folder.join("errors.txt"), self.masker.mask(errors))?;
        let outcome = json!(outcome).as_str().unwrap_or_default().to_owned();
        self.record(None, &AuditEvent::RunEnded { outcome: outcome.clone() })?;
        let hash = self.audit.lock().hash.clone();
        let recap = format!("{}\noutcome: {outcome}\naudit: {hash}\n", self.masker.mask(recap));
        fs_err::write(self.folder.join("recap.txt"), recap)?;
        fs_err::remove_file(self.folder.join(audit::UNFINISHED))?;
        Ok(hash)
    }
}

/// Masking the finished text could break its JSON.
pub fn mask_strings(mask: &dyn Fn(&str) -> String, json: &mut Json) {
    match json {
        Json::String(text) => *text = mask(text),
        Json::Array(items) => items.iter_mut().for_each(|item| mask_strings(mask, item)),
        Json::Object(members) => members.values_mut().for_each(|member| mask_strings(mask, member)),
        _ => {}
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
    is_hushed: AtomicBool,
    /// A stage is validated before the run and again in its turn, and should warn once.
    warned: Mutex<HashSet<String>>,
}

impl StageLog {
    pub fn new(engine: &Engine, stage: &str, run: Option<Arc<RunLog>>) -> Arc<Self> {
        Arc::new(Self {
            stage: stage.to_owned(),
            run,
            masker: engine.masker.clone(),
            observer: engine.observer.clone(),
            own_file: Mutex::default(),
            announced: Mutex::default(),
            is_hushed: AtomicBool::new(false),
            warned: Mutex::default(),
        })
    }

    /// While the work may not count, its lines are shown only with `-v`.
    pub fn hush(&self, is_hushed: bool) {
        self.is_hushed.store(is_hushed, Ordering::SeqCst);
    }

    pub fn note(&self, event: &AuditEvent) -> io::Result<()> {
        self.run.as_ref().map_or(Ok(()), |run| run.record(Some(&self.stage), event))
    }

    /// Frees the stage's own file, since a run may have more stages than a process may have files.
    pub fn close(&self) {
        self.own_file.lock().take();
    }

    fn write_line(&self, run: &RunLog, line: &str) -> io::Result<()> {
        (&run.log).write_all(format!("[{}] {line}\n", self.stage).as_bytes())?;
        let mut own_file = self.own_file.lock();
        let file = own_file
            .take()
            .map_or_else(|| append_to(run.folder.join(format!("stages/{}.txt", self.stage))), Ok)?;
        own_file.insert(file).write_all(format!("{line}\n").as_bytes())
    }
}

impl Journal for StageLog {
    fn record(&self, event: &Event) -> io::Result<()> {
        self.note(&AuditEvent::Broker(event.clone()))?;
        if let (Some(run), Event::ProcessStarting { step, argv, .. }) = (&self.run, event) {
            if !self.is_hushed.load(Ordering::SeqCst)
                && self.announced.lock().replace(*step) != Some(*step)
            {
                self.observer.step(&self.stage, *step);
            }
            let words: Vec<_> =
                argv.iter().map(|word| quoted(&self.masker.mask_unclaimed(word))).collect();
            (&run.commands)
                .write_all(format!("[{}] {step}: {}\n", self.stage, words.join(" ")).as_bytes())?;
            self.say(Level::Debug, &format!("$ {}", words.join(" ")));
        }
        Ok(())
    }

    fn say(&self, level: Level, text: &str) {
        let text = self.masker.mask(&printable(&self.masker.mask(text)));
        if level == Level::Warning && !self.warned.lock().insert(text.clone()) {
            return;
        }
        let is_hushed = level == Level::Info && self.is_hushed.load(Ordering::SeqCst);
        let level = if is_hushed { Level::Debug } else { level };
        for line in text.split('\n') {
            // A full disk must not stop a tool halfway. The next record will stop the run.
            _ = self.run.as_ref().map(|run| self.write_line(run, line));
            self.observer.line(&self.stage, level, line);
        }
    }
}

pub fn quoted(word: &str) -> String {
    let is_bare =
        !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_=+.,:/@%*".contains(c));
    if is_bare { word.to_owned() } else { format!("{word:?}") }
}
