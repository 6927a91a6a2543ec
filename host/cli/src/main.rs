//! The `cofferdam` command.

mod args;
mod commands;
mod exit;
mod signals;
mod terminal;

use std::process::ExitCode;
use std::sync::Arc;

use cofferdam_engine::{Failure, Outcome};
use cofferdam_model::Ambient;

use args::Arguments;
use terminal::Terminal;

fn main() -> ExitCode {
    if std::env::args_os().nth(1).is_some_and(|first| first == cofferdam_exec::SUPERVISE) {
        return cofferdam_exec::supervise();
    }
    let arguments = Arguments::read();
    let terminal = Arc::new(Terminal::new(arguments.json, arguments.verbose, &Ambient::capture()));
    exit::code(run(arguments, &terminal).unwrap_or_else(|failure| terminal.failure(&failure)))
}

fn run(arguments: Arguments, terminal: &Arc<Terminal>) -> Result<Outcome, Failure> {
    let start = arguments.start()?;
    terminal.quote_from(cofferdam_model::find_root(&start));
    commands::dispatch(
        arguments.command,
        &commands::Session::new(start, arguments.limits, terminal.clone()),
    )
}
