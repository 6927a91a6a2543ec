//! Has Landlock hold the calling thread to a set of rules.

use std::io;
use std::path::PathBuf;

use landlock::{ABI, Access as _, AccessFs, PathBeneath, Ruleset, RulesetStatus, Scope};
use landlock::{RulesetAttr, RulesetCreated, RulesetCreatedAttr};
use rustix::fs::{CWD, Mode, OFlags, ResolveFlags, openat2};

use crate::Enforcement;
use crate::access::{Access, Rule};

/// The kernel's version of Landlock, or 0.
#[expect(unsafe_code, reason = "the `landlock` crate does not tell the version beforehand")]
pub fn abi() -> u32 {
    const VERSION: libc::c_ulong = 1;
    // SAFETY: with this flag the call reads no memory.
    let abi = unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, 0usize, 0usize, VERSION) };
    u32::try_from(abi).unwrap_or(0)
}

/// What a tool may do with which paths.
pub struct Paths {
    abi: ABI,
    /// `None` without Landlock.
    ruleset: Option<RulesetCreated>,
    /// For the calls that the supervisor decides.
    pub(super) writable: Vec<PathBuf>,
}

impl Paths {
    /// Denies all that the kernel can deny.
    pub fn none(enforcement: &Enforcement) -> io::Result<Self> {
        let abi = ABI::from(enforcement.landlock_abi.cast_signed());
        let ruleset = (enforcement.landlock_abi > 0).then(|| {
            let mut ruleset = Ruleset::default().handle_access(AccessFs::from_all(abi))?;
            if !Scope::from_all(abi).is_empty() {
                ruleset = ruleset.scope(Scope::from_all(abi))?;
            }
            ruleset.create()
        });
        Ok(Self { abi, ruleset: ruleset.transpose().map_err(io::Error::other)?, writable: Vec::new() })
    }

    pub fn allow(&mut self, rules: &[Rule]) -> io::Result<()> {
        let writable = rules.iter().filter(|rule| rule.access == Access::Write);
        self.writable.extend(writable.map(|rule| rule.path.clone()));
        let Some(ruleset) = &mut self.ruleset else { return Ok(()) };
        for rule in rules {
            let (flags, rights) = match rule.access {
                Access::List => (OFlags::DIRECTORY, AccessFs::ReadDir.into()),
                Access::Read => (OFlags::empty(), AccessFs::from_read(self.abi)),
                Access::Write => (OFlags::empty(), AccessFs::from_all(self.abi)),
            };
            // A link here has appeared since the rule was made, perhaps by another tool's hand.
            let flags = flags | OFlags::PATH | OFlags::CLOEXEC;
            if let Ok(file) = openat2(CWD, &rule.path, flags, Mode::empty(), ResolveFlags::NO_SYMLINKS) {
                // For a file, the crate leaves out the rights that only a folder can have.
                ruleset.add_rule(PathBeneath::new(file, rights)).map_err(io::Error::other)?;
            }
        }
        Ok(())
    }

    pub(super) fn try_clone(&self) -> io::Result<Self> {
        let ruleset = self.ruleset.as_ref().map(RulesetCreated::try_clone).transpose()?;
        Ok(Self { abi: self.abi, ruleset, writable: self.writable.clone() })
    }

    /// Holds the calling thread to the rules as they are now.
    pub(super) fn restrict(&self) -> io::Result<()> {
        let Some(ruleset) = &self.ruleset else { return Ok(()) };
        match ruleset.try_clone()?.restrict_self().map_err(io::Error::other)?.ruleset {
            RulesetStatus::NotEnforced => Err(io::Error::other("Landlock is not available")),
            _ => Ok(()),
        }
    }
}
