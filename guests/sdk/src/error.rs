//! Building and sorting errors.

use crate::{Error, Location, Problem};

pub type Result<T = (), E = Error> = std::result::Result<T, E>;

impl Error {
    /// The operator's documents or sources are wrong.
    pub fn invalid(message: impl Into<String>) -> Self {
        Self::Invalid(Problem { message: message.into(), at: None, hint: None })
    }

    pub fn failed(message: impl Into<String>) -> Self {
        Self::Failed(Problem { message: message.into(), at: None, hint: None })
    }

    /// For a guard that stops the stage before it changes anything.
    pub fn denied(message: impl Into<String>) -> Self {
        Self::Denied(Problem { message: message.into(), at: None, hint: None })
    }

    /// Points the operator at the line that set this input.
    pub fn at_input(self, pointer: impl Into<String>) -> Self {
        self.amend(|problem| problem.at = Some(Location::Input(pointer.into())))
    }

    pub fn at_line(self, path: impl Into<String>, line: u32) -> Self {
        self.amend(|problem| problem.at = Some(Location::File((path.into(), line))))
    }

    pub fn hint(self, hint: impl Into<String>) -> Self {
        self.amend(|problem| problem.hint = Some(hint.into()))
    }

    pub fn problem(&self) -> Option<&Problem> {
        match self {
            Self::Denied(problem)
            | Self::NotFound(problem)
            | Self::Unavailable(problem)
            | Self::Invalid(problem)
            | Self::Failed(problem) => Some(problem),
            Self::NotYetKnown | Self::TimedOut | Self::Cancelled | Self::ToolFailed(_) => None,
        }
    }

    fn amend(mut self, change: impl FnOnce(&mut Problem)) -> Self {
        if let Self::Denied(problem)
        | Self::NotFound(problem)
        | Self::Unavailable(problem)
        | Self::Invalid(problem)
        | Self::Failed(problem) = &mut self
        {
            change(problem);
        }
        self
    }
}

pub trait Optional<T> {
    /// Turns "not found" into `None`.
    fn optional(self) -> Result<Option<T>>;

    /// Turns "not yet known" into `None`, for work that can go on without an upstream output.
    fn if_known(self) -> Result<Option<T>>;
}

impl<T> Optional<T> for Result<T> {
    fn optional(self) -> Result<Option<T>> {
        match self {
            Err(Error::NotFound(_)) => Ok(None),
            other => other.map(Some),
        }
    }

    fn if_known(self) -> Result<Option<T>> {
        match self {
            Err(Error::NotYetKnown) => Ok(None),
            other => other.map(Some),
        }
    }
}
