//! What editors and shells need to complete our files and commands.

use cofferdam_engine::Failure;

use super::Session;
use crate::exit::Exit;

#[derive(clap::Subcommand)]
pub enum EditorCommand {}

pub fn dispatch(command: EditorCommand, _session: &Session) -> Result<Exit, Failure> {
    match command {}
}
