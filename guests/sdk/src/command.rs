//! Running one of the manifest's prepared commands.

use std::time::Duration;

use crate::{Error, Executed, Result, Value, host};

#[derive(Clone, Debug)]
#[must_use]
pub struct Command {
    pub(crate) name: String,
    pub(crate) fills: Vec<(String, Fill)>,
    pub(crate) exports: Vec<String>,
}

#[derive(Clone, Debug)]
pub(crate) enum Fill {
    Text(String),
    Data(Value),
    Flag,
}

#[derive(Debug)]
pub struct Outcome {
    pub code: i32,
    /// Null if nothing was captured.
    pub captured: Value,
}

impl Outcome {
    /// What was captured. Any exit code but 0 is an error.
    pub fn success(self) -> Result<Value> {
        if self.code == 0 { Ok(self.captured) } else { Err(Error::ToolFailed(self.code)) }
    }
}

/// For a command whose `capture` is text.
impl From<Outcome> for Executed {
    fn from(Outcome { code, captured }: Outcome) -> Self {
        let printed = captured.as_str().unwrap_or_default().to_owned();
        Self { code, printed, returns: Vec::new() }
    }
}

impl Command {
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), fills: Vec::new(), exports: Vec::new() }
    }

    /// Fills a `name`, `source`, `file` or `text` hole; or an `input` hole, with its pointer.
    pub fn fill(self, hole: &str, text: impl Into<String>) -> Self {
        self.with(hole, Fill::Text(text.into()))
    }

    /// Fills a hole in a `repeat` group from a list, or one in an `optional` group from an `Option`.
    pub fn fill_each(self, hole: &str, texts: impl IntoIterator<Item: Into<String>>) -> Self {
        texts.into_iter().fold(self, |command, text| command.fill(hole, text))
    }

    pub fn data(self, hole: &str, value: Value) -> Self {
        self.with(hole, Fill::Data(value))
    }

    pub fn flag(self, hole: &str, on: bool) -> Self {
        if on { self.with(hole, Fill::Flag) } else { self }
    }

    /// Puts the inputs at these pointers in the environment, each under its own name.
    pub fn exports(mut self, pointers: impl IntoIterator<Item: Into<String>>) -> Self {
        self.exports.extend(pointers.into_iter().map(Into::into));
        self
    }

    /// Gives what was captured. Any exit code but 0 is an error.
    pub fn run(&self) -> Result<Value> {
        self.outcome()?.success()
    }

    /// Runs commands side by side, and gives their outcomes in the same order.
    pub fn run_all(commands: &[Self]) -> Result<Vec<Outcome>> {
        host::run_all(commands)
    }

    /// For tools whose other exit codes mean something.
    pub fn outcome(&self) -> Result<Outcome> {
        host::run(self)
    }

    fn with(mut self, hole: &str, fill: Fill) -> Self {
        self.fills.push((hole.to_owned(), fill));
        self
    }
}

/// Fails unless this one of the manifest's `tools` is installed.
pub fn find_tool(tool: &str) -> Result {
    host::find(tool)
}

/// The name of the program that will run as a tool: the operator's choice, or else `required`, or
/// else the first that is installed.
pub fn choose_program(tool: &str, required: Option<&str>) -> Result<String> {
    host::choose(tool, required)
}

/// Fails, with the reason, unless this input can go in [`Command::exports`].
pub fn check_export(pointer: &str) -> Result {
    host::check_export(pointer)
}

/// Waits between polls. Fails when the step's time is up.
pub fn pause(time: Duration) -> Result {
    host::pause(time.as_millis().try_into().unwrap_or(u32::MAX))
}
