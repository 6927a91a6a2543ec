//! Finds out whether a record is as it was written.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::chain::own_hash;

#[derive(Debug, Serialize)]
pub struct Verification {
    pub run: String,
    /// How many entries were sound, and the hash of the last of them.
    pub entries: usize,
    pub hash: String,
    #[serde(flatten)]
    pub finding: Integrity,
}

#[derive(Debug, PartialEq, Serialize)]
#[serde(tag = "finding", rename_all = "snake_case")]
pub enum Integrity {
    Intact,
    /// The run crashed, or is still going. What it recorded is sound.
    Unfinished,
    Missing,
    Edited {
        line: usize,
    },
    Removed {
        line: usize,
    },
    Reordered {
        line: usize,
    },
    CutOff,
    /// Sound in itself, but of another run, or not ending in the expected hash.
    Replaced,
}

#[derive(Deserialize)]
struct Link {
    number: usize,
    event: String,
    previous: String,
    run: Option<String>,
}

/// `log` comes with whether its run has yet to end.
pub fn verify(log: Option<(Vec<u8>, bool)>, run: &str, expected: Option<&str>) -> Verification {
    let mut verification = Verification {
        run: run.to_owned(),
        entries: 0,
        hash: String::new(),
        finding: Integrity::Missing,
    };
    if let Some((bytes, was_running)) = log {
        verification.finding = verification.walk(&String::from_utf8_lossy(&bytes), was_running);
    }
    let is_expected = |hash: &str| {
        hash.trim_start_matches("sha256:") == verification.hash.trim_start_matches("sha256:")
    };
    verification.finding = match verification.finding {
        // Only a run that ended has printed a hash.
        Integrity::Unfinished if expected.is_some_and(|it| !is_expected(it)) => Integrity::CutOff,
        Integrity::Intact if expected.is_some_and(|it| !is_expected(it)) => Integrity::Replaced,
        other => other,
    };
    verification
}

impl Verification {
    fn walk(&mut self, text: &str, was_running: bool) -> Integrity {
        // A crash can tear the last line, and only that one.
        let (whole, torn) = text.split_at(text.rfind('\n').map_or(0, |end| end + 1));
        let links: Vec<_> = whole
            .lines()
            .map(|it| Some((own_hash(it)?, serde_json::from_str::<Link>(it).ok()?)))
            .collect();
        let mut has_ended = false;
        for (link, line) in links.iter().zip(1..) {
            let Some((hash, link)) = link.as_ref().filter(|_| !has_ended) else {
                return Integrity::Edited { line };
            };
            if link.number != line {
                let is_elsewhere = links.iter().flatten().any(|(_, other)| other.number == line);
                return if is_elsewhere {
                    Integrity::Reordered { line }
                } else {
                    Integrity::Removed { line }
                };
            } else if link.previous != self.hash {
                return Integrity::Edited { line: line.saturating_sub(1).max(1) };
            } else if line == 1 && link.run.as_ref() != Some(&self.run) {
                return Integrity::Replaced;
            }
            (self.entries, self.hash, has_ended) =
                (line, (*hash).to_owned(), link.event == "run_ended");
        }
        match (has_ended, torn.is_empty()) {
            (true, true) => Integrity::Intact,
            (true, false) => Integrity::Edited { line: self.entries + 1 },
            _ if was_running => Integrity::Unfinished,
            _ => Integrity::CutOff,
        }
    }
}

impl fmt::Display for Verification {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { run, entries, hash, .. } = self;
        write!(f, "{run}: ")?;
        match self.finding {
            Integrity::Intact => write!(f, "intact, {entries} entries, ending in {hash}"),
            Integrity::Unfinished => write!(
                f,
                "unfinished: the run crashed or is still going; its {entries} entries are sound"
            ),
            Integrity::Missing => write!(f, "its record is missing"),
            Integrity::Edited { line } => write!(f, "line {line} has been edited"),
            Integrity::Removed { line } => write!(f, "an entry has been removed at line {line}"),
            Integrity::Reordered { line } => {
                write!(f, "entries have been reordered, from line {line}")
            }
            Integrity::CutOff => write!(f, "the end has been cut off, after line {entries}"),
            Integrity::Replaced => {
                write!(f, "this is not the record that was expected; it ends in {hash}")
            }
        }
    }
}
