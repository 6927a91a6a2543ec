//! Generated from `wit/`. These types stay inside this crate.

use cofferdam_model::Place;

wasmtime::component::bindgen!({
    path: "../../wit",
    world: "deployer",
    imports: { default: trappable },
    with: { "cofferdam:deployer/secrets.secret": crate::broker::Handle },
});

pub use cofferdam::deployer::errors::{Error, Location, Problem};
pub use cofferdam::deployer::{errors, files, inputs, log, memo, process, secrets, state};
pub use exports::cofferdam::deployer::steps;

/// The host's decision on a request. A refusal is the guest's to handle; a trap ends it.
pub type Decision<T> = Result<T, Error>;

impl Problem {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), at: None, hint: None }
    }

    pub fn at_input(self, pointer: &str) -> Self {
        Self { at: Some(Location::Input(pointer.to_owned())), ..self }
    }

    pub fn at(self, place: &Place) -> Self {
        Self { at: Some(Location::File((place.file.to_string(), place.line))), ..self }
    }

    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }
}

impl Error {
    pub fn denied(message: impl Into<String>) -> Self {
        Self::Denied(Problem::new(message))
    }

    pub fn failed(cause: impl ToString) -> Self {
        Self::Failed(Problem::new(cause.to_string()))
    }
}

impl From<cofferdam_model::Diagnostic> for Problem {
    fn from(diagnostic: cofferdam_model::Diagnostic) -> Self {
        let problem = Self { hint: diagnostic.hint, ..Self::new(diagnostic.message) };
        diagnostic.place.iter().fold(problem, Self::at)
    }
}
