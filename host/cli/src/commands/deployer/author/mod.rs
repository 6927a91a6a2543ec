//! The commands for people who write a deployer.

use cofferdam_engine::Failure;

use crate::commands::Session;
use crate::exit::Exit;

#[derive(clap::Subcommand)]
pub enum AuthorCommand {}

pub fn dispatch(command: AuthorCommand, _session: &Session) -> Result<Exit, Failure> {
    match command {}
}
