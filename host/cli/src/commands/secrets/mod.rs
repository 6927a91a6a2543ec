//! The commands that manage `.env`.

use cofferdam_engine::Failure;

use super::Session;
use crate::exit::Exit;

#[derive(clap::Subcommand)]
pub enum SecretsCommand {}

pub fn dispatch(command: SecretsCommand, _session: &Session) -> Result<Exit, Failure> {
    match command {}
}
