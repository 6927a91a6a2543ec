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
}

impl Enforcement {
    pub fn detect() -> Self {
        crate::os::detect()
    }

    /// Each part of confinement that is missing here, in plain words.
    pub fn gaps(&self) -> Vec<&'static str> {
        let abi = self.landlock_abi;
        [
            (abi == 0, "a tool can read and write any of your files (needs Landlock, Linux 5.13)"),
            ((1..3).contains(&abi), "a tool can empty files outside its grant (needs Linux 6.2)"),
            (abi < 6, "a tool can signal your other processes (needs Linux 6.12)"),
            (abi < 6, "a tool can connect to abstract Unix sockets (needs Linux 6.12)"),
            (abi < 9, "a tool can connect to Unix sockets outside its grant (needs Linux 7.1)"),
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
