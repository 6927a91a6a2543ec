//! Starting a project.

use cofferdam_engine::Failure;

use super::Session;
use crate::exit::Exit;

#[derive(clap::Subcommand)]
pub enum InitCommand {}

pub fn dispatch(command: InitCommand, _session: &Session) -> Result<Exit, Failure> {
    match command {}
}
