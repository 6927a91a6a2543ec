//! Decides which paths a tool may reach.

mod installation;
mod rules;
mod system;
#[cfg(test)]
mod tests;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::{Network, Proxies};

pub use self::installation::{find_program, installation, installations_on, program_folders};
pub use self::rules::{MOST_LINKS, Rule, rules, temp_rules};
pub use self::system::contains as is_system_path;
pub use self::system::{contains as is_system, root_only};

/// What a tool may reach, beyond the system's folders and its temporary folder.
///
/// A path that is missing is skipped. So is one that leads through a symbolic link into `never`,
/// or through a link that a tool could have made: one inside `write` or inside `never`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Confinement {
    /// To read and run.
    pub read: Vec<PathBuf>,
    /// To read, run and write; for a Unix socket, to connect.
    pub write: Vec<PathBuf>,
    /// Cut out of any broader rule. A rule for a path below one of these still holds.
    ///
    /// The folders between the broader rule and the cut can be listed, as can everything below
    /// them, but no entry can be added to them, renamed or removed.
    pub never: Vec<PathBuf>,
    /// Cut out of the system's folders only, should it lie in one.
    pub not_system: Vec<PathBuf>,
    pub network: Network,
    /// For connections to a list of hosts.
    pub proxies: Proxies,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Access {
    /// To see the names in a folder.
    List,
    Read,
    Write,
}
