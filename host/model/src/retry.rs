//! When a stage that has failed is tried again.

use std::time::Duration;

use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::{Diagnostic, Diagnostics, Node};

const DEFAULT_DELAY: u64 = 5;
const LONGEST_DELAY: Duration = Duration::from_secs(3600);

/// The default tries nothing again.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Retry {
    pub attempts: u32,
    delay: Duration,
    /// With none, every failure counts as transient.
    patterns: Vec<String>,
}

impl Retry {
    pub(crate) fn read(entry: &Node) -> Self {
        let patterns = entry.items_at("on").iter().filter_map(Node::as_str);
        Self {
            attempts: entry.number_at("attempts").unwrap_or_default(),
            delay: Duration::from_secs(entry.number_at("delay").unwrap_or(DEFAULT_DELAY)),
            patterns: patterns.map(str::to_owned).collect(),
        }
    }

    pub(crate) fn check(entry: &Node, problems: &mut Diagnostics) {
        for pattern in entry.items_at("on") {
            if let Err(error) = Regex::new(pattern.as_str().unwrap_or_default()) {
                let message = Diagnostic::error("this is not a regular expression");
                let cause =
                    error.to_string().lines().last().unwrap_or_default().replace("error: ", "");
                problems.add(message.at(&pattern.place).hint(cause));
            }
        }
    }

    /// How long to wait after this many failures, the last with this `error`. `None` gives up.
    pub fn delay_after(&self, failures: u32, error: &str) -> Option<Duration> {
        let matches = |pattern: &String| {
            Regex::new(&format!("(?m){pattern}")).is_ok_and(|it| it.is_match(error))
        };
        let is_transient = self.patterns.is_empty() || self.patterns.iter().any(matches);
        let delay = self.delay.saturating_mul(2_u32.saturating_pow(failures - 1));
        (is_transient && failures < self.attempts).then_some(delay.min(LONGEST_DELAY))
    }
}
