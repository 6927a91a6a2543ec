//! Whether the state that a tool has found is the one that the stage was deployed with.

use cofferdam_model::Diagnostic;
use cofferdam_sandbox::StateSummary;
use serde::{Deserialize, Serialize};

use super::{Progress, Record};

/// The state as a run last found it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mark {
    #[serde(flatten)]
    pub summary: StateSummary,
    /// A hash of its file, if it is local. While that is the same, no tool need be asked.
    pub file: Option<String>,
}

impl Mark {
    /// For state that the operator has moved or mended: all that is left to expect is that it has something in it.
    pub fn loosened(&self) -> Self {
        let summary = StateSummary { objects: self.summary.objects, ..StateSummary::default() };
        Self { summary, file: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Loss {
    Missing,
    /// It is the same state, and something else has taken all out of it.
    Emptied,
    Replaced,
    Older,
}

impl Record {
    /// `is_shared` is for a state that other stages of the deployment work on too.
    pub fn loss(&self, found: &StateSummary, is_shared: bool) -> Option<Loss> {
        let was =
            &self.mark.as_ref().filter(|it| self.is_live() && it.summary.objects > 0)?.summary;
        let is_same = was.lineage.as_ref().zip(found.lineage.as_ref()).map(|(was, is)| was == is);
        let serials = was.serial.zip(found.serial);
        let is_later = is_same == Some(true) && serials.is_some_and(|(was, is)| is > was);
        match found.objects {
            0 if !is_later => Some(Loss::Missing),
            0 => (!is_shared && self.progress != Some(Progress::Started)).then_some(Loss::Emptied),
            _ if is_same == Some(false) => Some(Loss::Replaced),
            _ => serials.is_some_and(|(was, is)| is < was).then_some(Loss::Older),
        }
    }
}

impl Loss {
    pub fn explained(self, deployment: &str, stage: &str) -> Diagnostic {
        let command = |verb| format!("`cofferdam state {verb} {deployment} {stage}`");
        let (forget, adopt) = (command("forget"), command("adopt"));
        let (what, hint) = match self {
            Self::Missing => (
                "is missing or empty",
                format!(
                    "restore it, or check its address and your login; to start again from nothing, run {forget}"
                ),
            ),
            Self::Emptied => (
                "has been emptied since",
                format!(
                    "if the stage was destroyed by other means, run {forget}; if not, restore it"
                ),
            ),
            Self::Replaced => (
                "is another than it was",
                format!("check its address and your login; if you have migrated it, run {adopt}"),
            ),
            Self::Older => (
                "is older than it was",
                format!("restore the latest; or import what was made since, and run {adopt}"),
            ),
        };
        Diagnostic::error(format!("`{stage}` was deployed, and its state {what}")).hint(hint)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn state(lineage: &str, serial: u64, objects: usize) -> StateSummary {
        let lineage = Some(lineage.to_owned()).filter(|it| !it.is_empty());
        StateSummary {
            serial: lineage.as_ref().map(|_| serial),
            lineage,
            objects,
            digest: String::new(),
        }
    }

    fn record(progress: Progress, mark: Mark) -> Record {
        Record { progress: Some(progress), mark: Some(mark), ..Record::default() }
    }

    #[test]
    fn only_the_same_state_or_a_later_one_passes() {
        let mark = Mark { summary: state("a", 5, 2), file: None };
        for (found, if_deployed, if_started) in [
            (state("a", 5, 2), None, None),
            (state("a", 9, 1), None, None),
            (state("", 0, 0), Some(Loss::Missing), Some(Loss::Missing)),
            (state("a", 5, 0), Some(Loss::Missing), Some(Loss::Missing)),
            (state("a", 6, 0), Some(Loss::Emptied), None),
            (state("b", 9, 2), Some(Loss::Replaced), Some(Loss::Replaced)),
            (state("a", 4, 2), Some(Loss::Older), Some(Loss::Older)),
        ] {
            assert_eq!(record(Progress::Deployed, mark.clone()).loss(&found, false), if_deployed);
            assert_eq!(record(Progress::Started, mark.clone()).loss(&found, false), if_started);
            assert_eq!(record(Progress::Destroyed, mark.clone()).loss(&found, false), None);
        }
    }

    #[test]
    fn an_adopted_state_may_be_any_but_an_empty_one() {
        let adopted =
            record(Progress::Deployed, Mark { summary: state("a", 5, 2), file: None }.loosened());
        assert_eq!(adopted.loss(&state("b", 1, 1), false), None);
        assert_eq!(adopted.loss(&state("b", 1, 0), false), Some(Loss::Missing));
    }
}
