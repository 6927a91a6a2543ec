//! Which hosts a tool may reach, and the supervisor's part in its connections to them.
//!
//! Under a list of hosts a tool has no network of its own. Each TCP connection that it makes ends
//! in the supervisor, which answers as its proxy or its name server, or relays to a listed host.

mod dns;
mod gateway;
mod pattern;
mod proxies;
mod proxy;

use serde::{Deserialize, Serialize};

pub use gateway::{Connection, Gateway};
pub use pattern::HostPattern;
pub use proxies::Proxies;

/// It is written as `true`, `false` or a list.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "`true`, `false` or a list of hosts")]
pub enum Network {
    Whole(bool),
    Hosts(Vec<HostPattern>),
}

impl Default for Network {
    fn default() -> Self {
        Self::NONE
    }
}

impl Network {
    pub const ALL: Self = Self::Whole(true);
    pub const NONE: Self = Self::Whole(false);

    pub fn hosts(&self) -> Option<&[HostPattern]> {
        if let Self::Hosts(hosts) = self { Some(hosts) } else { None }
    }

    pub fn covers(&self, pattern: &HostPattern) -> bool {
        *self == Self::ALL || self.hosts().into_iter().flatten().any(|it| it.covers(pattern))
    }

    /// What both allow.
    pub fn within(self, limit: &Self) -> Self {
        match (&self, limit) {
            (Self::Whole(true), _) | (_, Self::Whole(false)) => limit.clone(),
            (Self::Hosts(ours), Self::Hosts(theirs)) => {
                let ours = ours.iter().filter(|it| limit.covers(it));
                let mut both =
                    Vec::from_iter(ours.chain(theirs.iter().filter(|it| self.covers(it))).cloned());
                both.sort();
                both.dedup();
                Self::Hosts(both)
            }
            _ => self,
        }
    }
}
