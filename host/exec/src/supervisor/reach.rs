//! The paths that a job may reach, worked out once for a burst of jobs with the same grant.

use std::io;
use std::time::{Duration, Instant};

use crate::wire::{Order, Terms};
use crate::{access, os};

/// A tool is held to the files as they were at its start, however long it runs. Rules of this age
/// are only as if it had started that much sooner.
const FRESH_FOR: Duration = Duration::from_secs(1);

pub struct Reach {
    terms: Terms,
    made: Instant,
    pub paths: os::Paths,
}

impl Reach {
    pub fn of(order: &Order, last: Option<Self>) -> io::Result<Self> {
        let terms = &order.terms;
        let last = last.filter(|last| last.terms == *terms && last.made.elapsed() < FRESH_FOR);
        let mut reach = last.map_or_else(|| Self::new(terms), Ok)?;
        // Those of earlier jobs are gone, and their rules lead nowhere.
        reach.paths.allow(&access::temp_rules(&order.temp, &terms.confinement))?;
        Ok(reach)
    }

    fn new(terms: &Terms) -> io::Result<Self> {
        let (made, mut paths) = (Instant::now(), os::Paths::none(&terms.enforcement)?);
        paths.allow(&access::rules(&terms.confinement, &terms.root_only))?;
        Ok(Self { terms: terms.clone(), made, paths })
    }
}
