//! How a command can end.

use cofferdam_model::{Diagnostic, Diagnostics};
use serde::{Deserialize, Serialize};

/// In order of precedence: when stages end differently, the run ends as the last of these does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    #[default]
    Done,
    /// A reviewed plan stopped at a stage that nobody has reviewed.
    ChangesRemain,
    /// By a grant, a guard or the operator.
    Refused,
    /// A step failed.
    Failed,
    /// The documents are wrong or secrets are missing, and nothing was touched.
    Invalid,
    Usage,
    /// Another run holds the lock.
    Locked,
    Interrupted,
}

/// What stopped a command as a whole, rather than one of its stages.
#[derive(Debug)]
pub struct Failure {
    pub outcome: Outcome,
    pub diagnostics: Vec<Diagnostic>,
}

impl Failure {
    pub fn new(outcome: Outcome, diagnostic: Diagnostic) -> Self {
        Self { outcome, diagnostics: vec![diagnostic] }
    }

    pub(crate) fn refused(refusals: Diagnostics) -> Self {
        Self { outcome: Outcome::Refused, diagnostics: refusals.0 }
    }

    pub fn invalid(diagnostic: Diagnostic) -> Self {
        Self::new(Outcome::Invalid, diagnostic)
    }
}

impl From<Diagnostics> for Failure {
    fn from(Diagnostics(diagnostics): Diagnostics) -> Self {
        Self { outcome: Outcome::Invalid, diagnostics }
    }
}

impl From<std::io::Error> for Failure {
    fn from(error: std::io::Error) -> Self {
        Self::new(Outcome::Failed, Diagnostic::error(error.to_string()))
    }
}

/// The error for a name that is not among those known.
pub fn unknown(kind: &str, name: &str, known: &[&str]) -> Diagnostic {
    let hint = match cofferdam_model::nearest(name, known.iter().copied()) {
        Some(known) => format!("did you mean `{known}`?"),
        None if known.is_empty() => format!("there is no {kind} at all"),
        None => format!("choose from `{}`", known.join("`, `")),
    };
    Diagnostic::error(format!("there is no {kind} `{name}`")).hint(hint)
}

pub fn not_there(awaited: &[String]) -> Diagnostic {
    Diagnostic::error(format!("it needs `{}`, which is not there", awaited.join("`, `")))
        .hint("deploy what gives that first")
}

pub fn stale(why: &str) -> Diagnostic {
    Diagnostic::error(format!("the plan is stale: {why}"))
        .hint("plan again, and have that plan reviewed")
}
