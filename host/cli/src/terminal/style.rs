//! Colour, where there is a terminal that wants it. All text reads the same without.

use cofferdam_engine::Status;
use cofferdam_model::Ambient;
use cofferdam_sandbox::Action;

#[derive(Clone, Copy)]
pub struct Style {
    is_coloured: bool,
}

/// The values are the terminal's own codes.
#[derive(Clone, Copy)]
pub enum Tone {
    Bold = 1,
    Dim = 2,
    Red = 31,
    Green = 32,
    Yellow = 33,
    Cyan = 36,
}

impl Style {
    pub fn new(is_terminal: bool, ambient: &Ambient) -> Self {
        let is_refused = ambient.get("NO_COLOR").is_some_and(|it| !it.is_empty());
        Self {
            is_coloured: is_terminal
                && !is_refused
                && ambient.get("TERM").is_some_and(|it| it != "dumb"),
        }
    }

    pub fn is_coloured(self) -> bool {
        self.is_coloured
    }

    pub fn paint(self, tone: Tone, text: &str) -> String {
        if self.is_coloured {
            format!("\x1b[{}m{text}\x1b[0m", tone as u8)
        } else {
            text.to_owned()
        }
    }
}

impl From<Status> for Tone {
    fn from(status: Status) -> Self {
        match status {
            Status::Applied | Status::Destroyed | Status::Built | Status::Done => Self::Green,
            Status::Planned | Status::Deferred | Status::Orphaned => Self::Yellow,
            Status::Failed | Status::Refused => Self::Red,
            Status::Unchanged | Status::Skipped => Self::Dim,
        }
    }
}

impl From<Action> for Tone {
    fn from(action: Action) -> Self {
        match action {
            Action::Create => Self::Green,
            Action::Update => Self::Yellow,
            Action::Replace | Action::Delete => Self::Red,
        }
    }
}
