//! How much of a tool's confinement the kernel can hold.

use serde::{Deserialize, Serialize};

/// What this kernel enforces. A supervisor applies all of it, or does not start the tool.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Enforcement {
    /// 0 without Landlock.
    pub landlock_abi: u32,
    pub seccomp: bool,
    /// Whether modes, owners, times and extended attributes change only where the tool may write.
    pub file_attributes: bool,
    /// Whether the supervisor can make a tool's connections for it, should Landlock need that.
    pub can_connect: bool,
    /// Whether the supervisor sees which files a tool reads.
    #[serde(default)]
    pub observes: bool,
}

/// What the supervisor decides itself, in Landlock's place.
#[derive(Clone, Copy)]
pub(crate) struct Guarded {
    #[cfg_attr(not(target_os = "linux"), expect(dead_code, reason = "only Linux has a filter"))]
    pub attributes: bool,
    pub truncation: bool,
    pub signals: bool,
    pub connections: bool,
}

impl Enforcement {
    pub fn detect() -> Self {
        crate::os::detect()
    }

    /// Whether a tool can be held to a list of hosts. If not, one that has such a list does not start.
    pub fn holds_to_hosts(&self) -> bool {
        self.seccomp && self.can_connect
    }

    pub(crate) fn guarded(&self) -> Guarded {
        // With no Landlock at all, a tool could get round these by writing to another process.
        let before = |abi| self.file_attributes && (1..abi).contains(&self.landlock_abi);
        Guarded {
            attributes: self.file_attributes,
            truncation: before(3),
            signals: before(6),
            connections: before(9) && self.can_connect,
        }
    }

    /// Each part of confinement that is missing here, in plain words.
    pub fn gaps(&self) -> Vec<&'static str> {
        let (abi, guarded) = (self.landlock_abi, self.guarded());
        [
            (abi == 0, "a tool can read and write any of your files (needs Landlock, Linux 5.13)"),
            (
                (1..3).contains(&abi) && !guarded.truncation,
                "a tool can empty files outside its grant (needs Linux 6.2)",
            ),
            (
                abi < 6 && !guarded.signals,
                "a tool can signal your other processes (needs Linux 6.12)",
            ),
            (
                abi < 9 && !guarded.connections,
                "a tool can connect to Unix sockets outside its grant \
                 (needs Linux 7.1, or Landlock and `pidfd_getfd`)",
            ),
            (!self.seccomp, "a tool can use the network without a grant (needs seccomp)"),
            (!self.seccomp, "a tool can make any system call (needs seccomp)"),
            (
                !self.file_attributes,
                "a tool can change the permissions and times of files outside its grant \
                 (needs seccomp notifications)",
            ),
        ]
        .into_iter()
        .filter_map(|(missing, gap)| missing.then_some(gap))
        .collect()
    }
}
