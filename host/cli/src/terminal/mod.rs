//! All that is printed: results on stdout, and everything else on stderr.
//!
//! A failed write is ignored: `signals` notices a closed output, and stops the run in good order.

mod github;
mod progress;
mod report;
mod style;
mod table;

use std::io::{IsTerminal, Write};
use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Sender};

use cofferdam_engine::{Failure, Observer, Outcome, StageReport, Status};
use cofferdam_exec::printable;
use cofferdam_model::{Ambient, Diagnostic, Diagnostics, Step};
use cofferdam_sandbox::{Level, Verdict};
use cofferdam_value::IndexMap;
use parking_lot::{Mutex, MutexGuard};
use serde::Serialize;

pub use report::output_lines;
pub use table::table;

use github::GitHub;
use progress::Progress;
use style::{Style, Tone};

pub struct Terminal {
    pub json: bool,
    pub verbose: bool,
    /// For results.
    style: Style,
    stderr_style: Style,
    root: OnceLock<PathBuf>,
    /// Plans are confirmed without asking.
    says_yes: AtomicBool,
    is_interrupted: AtomicBool,
    /// Held while a question is open, so that other stages' lines cannot bury it.
    screen: Mutex<Screen>,
    /// Ends the open question.
    answer: Mutex<Option<Sender<String>>>,
}

/// What stderr leads to.
enum Screen {
    Plain,
    Live(Progress),
    GitHub(GitHub),
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock()
}

fn write_stderr(text: &str) {
    _ = std::io::stderr().write_all(text.as_bytes());
}

impl Screen {
    fn write(&mut self, stage: Option<&str>, text: &str) {
        match (self, stage) {
            (Self::Plain, _) => write_stderr(text),
            (Self::Live(progress), _) => progress.aside(|| write_stderr(text)),
            (Self::GitHub(github), Some(stage)) => {
                write_stderr(&github.line(stage, &github::defused(text)))
            }
            (Self::GitHub(github), None) => {
                write_stderr(&(github.finish_all() + &github::defused(text)))
            }
        }
    }
}

impl Terminal {
    pub fn new(json: bool, verbose: bool, ambient: &Ambient) -> Self {
        let style = Style::new(std::io::stdout().is_terminal(), ambient);
        let stderr_style = Style::new(std::io::stderr().is_terminal(), ambient);
        let screen = match ambient.get("GITHUB_ACTIONS") {
            Some("true") => {
                Screen::GitHub(GitHub::new(ambient.path("GITHUB_WORKSPACE").unwrap_or_default()))
            }
            _ if stderr_style.is_coloured() && !ambient.is_ci() => {
                Screen::Live(Progress::default())
            }
            _ => Screen::Plain,
        };
        Self {
            json,
            verbose,
            style,
            stderr_style,
            root: OnceLock::new(),
            says_yes: AtomicBool::new(false),
            is_interrupted: AtomicBool::new(false),
            screen: Mutex::new(screen),
            answer: Mutex::new(None),
        }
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
    pub fn result(&self, outcome: Outcome, object: &impl Serialize, text: &str) -> Outcome {
        let is_github = matches!(*locked(&self.screen), Screen::GitHub(_));
        self.print(outcome, object, if is_github { github::defused(text) } else { text.to_owned() })
    }

    /// The same for text that a program may read: it stays byte for byte, unless it would reach a
    /// terminal, which it could steer.
    pub fn exact_result(&self, outcome: Outcome, object: &impl Serialize, text: String) -> Outcome {
        let is_terminal = std::io::stdout().is_terminal();
        self.print(outcome, object, if is_terminal { printable(&text) } else { text })
    }

    fn print(&self, outcome: Outcome, object: &impl Serialize, text: String) -> Outcome {
        #[derive(Serialize)]
        struct Whole<T> {
            ok: bool,
            #[serde(flatten)]
            object: T,
        }
        self.settle();
        let ok = matches!(outcome, Outcome::Done | Outcome::ChangesRemain);
        let json = self.json.then(|| {
            let json = serde_json::to_string(&Whole { ok, object }).expect("results are JSON");
            github::defused_json(&json) + "\n"
        });
        _ = std::io::stdout().write_all(json.unwrap_or(text).as_bytes());
        outcome
    }

    /// Ends whatever is still shown as running.
    pub fn settle(&self) {
        match &mut *locked(&self.screen) {
            Screen::Plain => {}
            Screen::Live(progress) => progress.finish_all(),
            Screen::GitHub(github) => write_stderr(&github.finish_all()),
        }
    }

    pub fn failure(&self, failure: &Failure) -> Outcome {
        self.diagnostics(&failure.diagnostics);
        self.result(
            failure.outcome,
            &serde_json::json!({"errors": failure.diagnostics, "stages": []}),
            "",
        )
    }

    pub fn diagnostics(&self, diagnostics: &[Diagnostic]) {
        let root = self.root.get().cloned().unwrap_or_default();
        let rendered = printable(&Diagnostics(diagnostics.to_vec()).render(&root));
        let lines = rendered.trim_end().lines().map(|line| match line.split_once(':') {
            Some(("error", rest)) => {
                format!("{}:{rest}", self.stderr_style.paint(Tone::Red, "error"))
            }
            Some(("warning", rest)) => {
                format!("{}:{rest}", self.stderr_style.paint(Tone::Yellow, "warning"))
            }
            _ => line.to_owned(),
        });
        self.note(&lines.collect::<Vec<_>>().join("\n"));
        if let Screen::GitHub(github) = &*locked(&self.screen) {
            diagnostics
                .iter()
                .for_each(|it| write_stderr(&printable(&github.annotation(it, &root))));
        }
    }

    pub fn note(&self, text: &str) {
        locked(&self.screen).write(None, &format!("{text}\n"));
    }

    fn labelled(&self, stage: &str, text: &str) -> String {
        format!("{} {text}", self.stderr_style.paint(Tone::Cyan, &format!("[{stage}]")))
            .trim_end()
            .to_owned()
            + "\n"
    }

    /// The operator's answer; empty if the run is interrupted first.
    pub fn ask(&self, question: &str) -> String {
        let screen = locked(&self.screen);
        let (answer, answered) = mpsc::channel();
        *locked(&self.answer) = Some(answer.clone());
        if self.is_interrupted.load(Ordering::SeqCst) {
            return String::new();
        }
        let ask = || {
            write_stderr(question);
            std::thread::spawn(move || {
                answer
                    .send(std::io::stdin().lines().next().and_then(Result::ok).unwrap_or_default())
            });
            answered.recv().unwrap_or_default().trim().to_owned()
        };
        if let Screen::Live(progress) = &*screen { progress.aside(ask) } else { ask() }
    }

    pub fn agrees(&self, question: &str) -> bool {
        ["y", "yes"].contains(&self.ask(&format!("{question} [y/N] ")).to_lowercase().as_str())
    }

    pub fn interrupted(&self, is_first: bool) {
        self.is_interrupted.store(true, Ordering::SeqCst);
        _ = locked(&self.answer).take().map(|answer| answer.send(String::new()));
        self.note(match is_first {
            true => {
                "\nstopping: waiting for the tools to finish cleanly; interrupt again to kill them"
            }
            false => "\nkilling the tools",
        });
    }
}

impl Observer for Terminal {
    fn warning(&self, diagnostic: &Diagnostic) {
        self.diagnostics(std::slice::from_ref(diagnostic));
    }

    fn step(&self, stage: &str, step: Step) {
        match &mut *locked(&self.screen) {
            Screen::Live(progress) => progress.step(stage, step),
            screen => screen.write(Some(stage), &self.labelled(stage, &format!("> {step}"))),
        }
    }

    fn line(&self, stage: &str, level: Level, text: &str) {
        let text = match level {
            Level::Debug if !self.verbose => return,
            Level::Warning => {
                &format!("{}: {text}", self.stderr_style.paint(Tone::Yellow, "warning"))
            }
            _ => text,
        };
        locked(&self.screen).write(Some(stage), &self.labelled(stage, text));
    }

    fn confirm(&self, stage: &str, verdict: &Verdict, target: &IndexMap<String, String>) -> bool {
        let would = if matches!(verdict, Verdict::CannotTell) {
            "cannot tell what it would change."
        } else {
            "would:"
        };
        self.says_yes.load(Ordering::Relaxed)
            || self.agrees(&format!(
                "\n`{stage}` {would}\n{}Apply `{stage}`?",
                report::plan(self.stderr_style, verdict, target)
            ))
    }

    fn finished(&self, stage: &StageReport) {
        let verdict = match stage.status {
            Status::Done | Status::Built => String::new(),
            status => self.labelled(
                &stage.name,
                &self.stderr_style.paint(status.into(), &format!("= {status}")),
            ),
        };
        let mut screen = locked(&self.screen);
        match &mut *screen {
            Screen::GitHub(github) => return write_stderr(&github.finish(&stage.name, &verdict)),
            Screen::Live(progress) => progress.finish(&stage.name),
            Screen::Plain => {}
        }
        screen.write(None, &verdict);
    }
}
