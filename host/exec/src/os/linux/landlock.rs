//! Has Landlock hold the calling thread to a set of rules.

use std::error::Error;

use landlock::{ABI, Access as _, AccessFs, PathBeneath, Ruleset, RulesetStatus, Scope};
use landlock::{RulesetAttr, RulesetCreatedAttr};
use rustix::fs::{CWD, Mode, OFlags, ResolveFlags, openat2};

use crate::access::{Access, Rule};

/// The kernel's version of Landlock, or 0.
#[expect(unsafe_code, reason = "the `landlock` crate does not tell the version beforehand")]
pub fn abi() -> u32 {
    const VERSION: libc::c_ulong = 1;
    // SAFETY: with this flag the call reads no memory.
    let abi = unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, 0usize, 0usize, VERSION) };
    u32::try_from(abi).unwrap_or(0)
}

/// Denies all that version `abi` can deny, except for what the rules allow.
pub fn restrict(rules: &[Rule], abi: u32) -> Result<(), Box<dyn Error + Send + Sync>> {
    let abi = ABI::from(i32::try_from(abi)?);
    let mut ruleset = Ruleset::default().handle_access(AccessFs::from_all(abi))?;
    if !Scope::from_all(abi).is_empty() {
        ruleset = ruleset.scope(Scope::from_all(abi))?;
    }
    let mut ruleset = ruleset.create()?;
    let (read, write) = (AccessFs::from_read(abi), AccessFs::from_all(abi));
    for rule in rules {
        let (flags, rights) = match rule.access {
            Access::List => (OFlags::DIRECTORY, AccessFs::ReadDir.into()),
            Access::Read => (OFlags::empty(), read),
            Access::Write => (OFlags::empty(), write),
        };
        // A link here has appeared since the rule was made, perhaps by another tool's hand.
        let flags = flags | OFlags::PATH | OFlags::CLOEXEC;
        if let Ok(file) = openat2(CWD, &rule.path, flags, Mode::empty(), ResolveFlags::NO_SYMLINKS) {
            // For a file, the crate leaves out the rights that only a folder can have.
            ruleset = ruleset.add_rule(PathBeneath::new(file, rights))?;
        }
    }
    match ruleset.restrict_self()?.ruleset {
        RulesetStatus::NotEnforced => Err("Landlock is not available".into()),
        _ => Ok(()),
    }
}
