//! The commands for people who write a deployer.

mod new;
mod pack;
mod test;

use cofferdam_engine::{Failure, Outcome};

use crate::commands::Session;

#[derive(clap::Subcommand)]
pub enum AuthorCommand {
    /// Start a deployer: a Rust crate with a manifest, a test and a sample project
    #[command(after_help = "Example: cofferdam deployer new migrations")]
    New(new::New),
    /// Make a deployer of a WebAssembly module, or of a component and a manifest
    #[command(
        after_help = "Example: cofferdam deployer pack app.wasm --manifest manifest.yaml --out sqlite.wasm"
    )]
    Pack(pack::Pack),
    /// Check a deployer against the step contract, by really deploying and destroying a sample
    #[command(after_help = "Example: cofferdam deployer test kustomize.wasm --project sample")]
    Test(test::Test),
}

pub fn dispatch(command: AuthorCommand, session: &Session) -> Result<Outcome, Failure> {
    match command {
        AuthorCommand::New(new) => new.run(session),
        AuthorCommand::Pack(pack) => pack.run(session),
        AuthorCommand::Test(test) => test.run(session),
    }
}
