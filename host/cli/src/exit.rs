//! Exit codes, which scripts rely on.

use std::process::ExitCode;

use cofferdam_engine::Outcome;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Exit {
    Done = 0,
    Failed = 1,
    Usage = 2,
    Invalid = 3,
    Locked = 4,
    Refused = 5,
    ChangesRemain = 6,
    Interrupted = 130,
}

impl From<Outcome> for Exit {
    fn from(outcome: Outcome) -> Self {
        match outcome {
            Outcome::Done => Self::Done,
            Outcome::ChangesRemain => Self::ChangesRemain,
            Outcome::Failed => Self::Failed,
            Outcome::Usage => Self::Usage,
            Outcome::Invalid => Self::Invalid,
            Outcome::Locked => Self::Locked,
            Outcome::Refused => Self::Refused,
            Outcome::Interrupted => Self::Interrupted,
        }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}
