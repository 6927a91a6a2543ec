//! On a terminal: a line for each running stage, kept below all that scrolls.

use std::collections::HashMap;
use std::time::Duration;

use cofferdam_model::Step;
use indicatif::{MultiProgress, ProgressBar, ProgressStyle};

#[derive(Default)]
pub struct Progress {
    all: MultiProgress,
    running: HashMap<String, ProgressBar>,
}

impl Progress {
    pub fn step(&mut self, stage: &str, step: Step) {
        let line = self.running.entry(stage.to_owned()).or_insert_with(|| {
            let style =
                ProgressStyle::with_template("{spinner:.cyan} {prefix:.bold} {msg} {elapsed:.dim}");
            let line = self.all.add(ProgressBar::new_spinner().with_prefix(stage.to_owned()));
            line.set_style(style.expect("the template is valid"));
            line.enable_steady_tick(Duration::from_millis(100));
            line
        });
        line.set_message(step.name());
    }

    pub fn finish(&mut self, stage: &str) {
        self.running.remove(stage).into_iter().for_each(|line| line.finish_and_clear());
    }

    pub fn finish_all(&mut self) {
        self.running.drain().for_each(|(_, line)| line.finish_and_clear());
    }

    /// Takes the lines away while something else is written.
    pub fn aside<T>(&self, write: impl FnOnce() -> T) -> T {
        if self.running.is_empty() { write() } else { self.all.suspend(write) }
    }
}
