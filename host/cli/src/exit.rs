//! Exit codes, which scripts rely on.

use std::process::ExitCode;

use cofferdam_engine::Outcome;

pub fn code(outcome: Outcome) -> ExitCode {
    ExitCode::from(match outcome {
        Outcome::Done => 0,
        Outcome::Failed => 1,
        Outcome::Usage => 2,
        Outcome::Invalid => 3,
        Outcome::Locked => 4,
        Outcome::Refused => 5,
        Outcome::ChangesRemain => 6,
        Outcome::Interrupted => 130,
    })
}
