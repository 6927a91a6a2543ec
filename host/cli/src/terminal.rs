//! All that is printed: results on stdout, and everything else on stderr.
//!
//! A failed write is ignored, so that a closed pipe never stops a deploy halfway.

use std::io::{IsTerminal, Write};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Sender};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use cofferdam_engine::{Failure, Observer, StageReport, Status};
use cofferdam_exec::printable;
use cofferdam_model::{Diagnostic, Diagnostics, Step};
use cofferdam_sandbox::{Level, Verdict};
use cofferdam_value::IndexMap;
use serde::Serialize;

use crate::exit::Exit;

pub struct Terminal {
    pub json: bool,
    pub verbose: bool,
    root: OnceLock<PathBuf>,
    /// Plans are confirmed without asking.
    says_yes: AtomicBool,
    is_interrupted: AtomicBool,
    /// Held while a question is open, so that other stages' lines cannot bury it.
    floor: Mutex<()>,
    /// Ends the open question.
    answer: Mutex<Option<Sender<String>>>,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn write_stderr(text: &str) {
    _ = std::io::stderr().write_all(text.as_bytes());
}

impl Terminal {
    pub fn new(json: bool, verbose: bool) -> Self {
        let (root, says_yes, is_interrupted, floor, answer) = Default::default();
        Self { json, verbose, root, says_yes, is_interrupted, floor, answer }
    }

    /// Where the files are that diagnostics quote.
    pub fn quote_from(&self, root: PathBuf) {
        _ = self.root.set(root);
    }

    pub fn say_yes(&self) {
        self.says_yes.store(true, Ordering::Relaxed);
    }

    pub fn can_ask(&self) -> bool {
        std::io::stdin().is_terminal() && std::io::stderr().is_terminal()
    }

    /// Prints a command's result: `text`, or with `--json` the members of `object`.
    pub fn result(&self, exit: Exit, object: &impl Serialize, text: &str) -> Exit {
        #[derive(Serialize)]
        struct Whole<T> {
            ok: bool,
            #[serde(flatten)]
            object: T,
        }
        let ok = [Exit::Done, Exit::ChangesRemain].contains(&exit);
        let json = self.json.then(|| {
            serde_json::to_string(&Whole { ok, object }).expect("results are JSON") + "\n"
        });
        _ = std::io::stdout().write_all(json.as_deref().unwrap_or(text).as_bytes());
        exit
    }

    /// A value byte for byte, unless it would reach a terminal, which it could steer.
    pub fn exact(&self, text: String) -> String {
        if std::io::stdout().is_terminal() { printable(&text) } else { text }
    }

    pub fn failure(&self, failure: &Failure) -> Exit {
        self.diagnostics(&failure.diagnostics);
        self.result(
            failure.outcome.into(),
            &serde_json::json!({"errors": failure.diagnostics, "stages": []}),
            "",
        )
    }

    pub fn diagnostics(&self, diagnostics: &[Diagnostic]) {
        let root = self.root.get().cloned().unwrap_or_default();
        self.note(printable(&Diagnostics(diagnostics.to_vec()).render(&root)).trim_end());
    }

    pub fn note(&self, text: &str) {
        let _floor = locked(&self.floor);
        write_stderr(&format!("{text}\n"));
    }

    /// The operator's answer; empty if the run is interrupted first.
    pub fn ask(&self, question: &str) -> String {
        let _floor = locked(&self.floor);
        let (answer, answered) = mpsc::channel();
        *locked(&self.answer) = Some(answer.clone());
        if self.is_interrupted.load(Ordering::SeqCst) {
            return String::new();
        }
        write_stderr(question);
        std::thread::spawn(move || {
            answer.send(std::io::stdin().lines().next().and_then(Result::ok).unwrap_or_default())
        });
        answered.recv().unwrap_or_default().trim().to_owned()
    }

    pub fn agrees(&self, question: &str) -> bool {
        ["y", "yes"].contains(&self.ask(&format!("{question} [y/N] ")).to_lowercase().as_str())
    }

    pub fn interrupted(&self, is_first: bool) {
        self.is_interrupted.store(true, Ordering::SeqCst);
        _ = locked(&self.answer).take().map(|answer| answer.send(String::new()));
        write_stderr(match is_first {
            true => {
                "\nstopping: waiting for the tools to finish cleanly; interrupt again to kill them\n"
            }
            false => "\nkilling the tools\n",
        });
    }
}

/// A line that says what a stage acts on, if anything does.
pub fn target(settings: &IndexMap<String, String>) -> String {
    let settings: Vec<_> = settings.iter().map(|(name, value)| format!("{name}={value}")).collect();
    if settings.is_empty() {
        String::new()
    } else {
        printable(&format!("  on {}\n", settings.join(", ")))
    }
}

/// A line for each change.
pub fn changes(verdict: &Verdict) -> String {
    match verdict {
        Verdict::Changes { changes, .. } => {
            changes.iter().map(|it| format!("  {:7}  {}\n", it.action, it.address)).collect()
        }
        Verdict::Unchanged | Verdict::CannotTell => String::new(),
    }
}

impl Observer for Terminal {
    fn warning(&self, diagnostic: &Diagnostic) {
        self.diagnostics(std::slice::from_ref(diagnostic));
    }

    fn step(&self, stage: &str, step: Step) {
        self.note(&format!("[{stage}] > {step}"));
    }

    fn line(&self, stage: &str, level: Level, text: &str) {
        match level {
            Level::Debug if !self.verbose => {}
            Level::Warning => self.note(&format!("[{stage}] warning: {text}")),
            _ => self.note(format!("[{stage}] {text}").trim_end()),
        }
    }

    fn confirm(&self, stage: &str, verdict: &Verdict, acts_on: &IndexMap<String, String>) -> bool {
        if self.says_yes.load(Ordering::Relaxed) {
            return true;
        }
        let plan = match verdict {
            Verdict::CannotTell => format!("`{stage}` cannot tell what it would change.\n"),
            _ => format!("`{stage}` would:\n{}", changes(verdict)),
        };
        self.agrees(&format!("\n{plan}{}Apply `{stage}`?", target(acts_on)))
    }

    fn finished(&self, stage: &StageReport) {
        if ![Status::Done, Status::Built].contains(&stage.status) {
            self.note(&format!("[{}] = {}", stage.name, stage.status));
        }
    }
}
