//! The commands for `app.yaml`.

use cofferdam_engine::Failure;

use super::Session;
use crate::exit::Exit;

#[derive(clap::Subcommand)]
pub enum AppCommand {}

pub fn dispatch(command: AppCommand, _session: &Session) -> Result<Exit, Failure> {
    match command {}
}
