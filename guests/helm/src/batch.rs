//! Running Helm several times at once.

use cofferdam_sdk::{Command, Outcome, Result, Value, log};

use crate::names::Id;

/// Runs commands side by side, and gives what they captured.
pub fn all_succeed(commands: &[Command]) -> Result<Vec<Value>> {
    Command::run_all(commands)?.into_iter().map(Outcome::success).collect()
}

/// The same for commands about a release each.
pub fn run_each<'a>(commands: impl IntoIterator<Item = (&'a Id, Command)>) -> Result<Vec<Value>> {
    let (ids, commands): (Vec<_>, Vec<_>) = commands.into_iter().unzip();
    let outcomes = ids.into_iter().zip(Command::run_all(&commands)?);
    // Every failure is named, and not only the first.
    outcomes.map(|(id, outcome)| blame(id, outcome)).collect::<Vec<_>>().into_iter().collect()
}

/// Helm's errors do not say which release they are about.
pub fn blame(id: &Id, outcome: Outcome) -> Result<Value> {
    outcome.success().inspect_err(|_| log::warning(format!("Helm failed on `{id}`")))
}
