//! Changes modes, owners, times, extended attributes and lengths for the tool, where it may write.
//!
//! Landlock covers only the last of these, and that only from Linux 6.2.

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use libc::{c_int, c_long};
use rustix::fs::{AtFlags, CWD, Mode, OFlags, Timespec, Timestamps, XattrFlags};
use rustix::io::Errno;

use super::named_file::NamedFile;
use super::notification::Call;

/// How a call's first arguments name its file.
#[derive(Clone, Copy)]
enum Target {
    Path,
    /// A path whose last link is not followed.
    Link,
    Descriptor,
    /// A folder and a path, and perhaps flags at this index.
    At(Option<usize>),
}

/// What the arguments after those hold.
#[derive(Clone, Copy)]
enum Change {
    Mode,
    Owner,
    /// Two times, each in seconds and then, if any, fractions of this many nanoseconds.
    Times(Option<i64>),
    SetExtended,
    RemoveExtended,
    Length,
}

const SYS_FCHMODAT2: c_long = 452;
const LARGEST_EXTENDED: u64 = 64 << 10;

const CALLS: &[(c_long, Target, Change)] = &[
    (libc::SYS_truncate, Target::Path, Change::Length),
    (libc::SYS_fchmod, Target::Descriptor, Change::Mode),
    (libc::SYS_fchmodat, Target::At(None), Change::Mode),
    (SYS_FCHMODAT2, Target::At(Some(3)), Change::Mode),
    (libc::SYS_fchown, Target::Descriptor, Change::Owner),
    (libc::SYS_fchownat, Target::At(Some(4)), Change::Owner),
    (libc::SYS_utimensat, Target::At(Some(3)), Change::Times(Some(1))),
    (libc::SYS_setxattr, Target::Path, Change::SetExtended),
    (libc::SYS_lsetxattr, Target::Link, Change::SetExtended),
    (libc::SYS_fsetxattr, Target::Descriptor, Change::SetExtended),
    (libc::SYS_removexattr, Target::Path, Change::RemoveExtended),
    (libc::SYS_lremovexattr, Target::Link, Change::RemoveExtended),
    (libc::SYS_fremovexattr, Target::Descriptor, Change::RemoveExtended),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_chmod, Target::Path, Change::Mode),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_chown, Target::Path, Change::Owner),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_lchown, Target::Link, Change::Owner),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_utime, Target::Path, Change::Times(None)),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_utimes, Target::Path, Change::Times(Some(1000))),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_futimesat, Target::At(None), Change::Times(Some(1000))),
];

pub fn calls() -> impl Iterator<Item = c_long> {
    CALLS.iter().map(|&(number, ..)| number)
}

pub fn carry_out(call: &Call, writable: &[PathBuf]) -> io::Result<()> {
    let known = CALLS.iter().find(|&&(number, ..)| number == call.number());
    let &(_, target, change) = known.ok_or(Errno::NOSYS)?;
    let file = open(call, target, change)?;
    let place = file.place()?;
    let found = file.metadata()?;
    // Pipes, memory files and deleted files are in no folder.
    let is_nowhere = place.is_relative() || found.nlink() == 0;
    // A rule for a device or a socket lets the tool use it, but not change who else may.
    let is_ours = found.is_file() || found.is_dir() || matches!(change, Change::Times(_));
    let covers = |path: &PathBuf| place.starts_with(path) && (is_ours || place != *path);
    if !is_nowhere && !writable.iter().any(covers) {
        return Err(Errno::ACCESS.into());
    }
    call.confirm()?;
    let first = if matches!(target, Target::At(_)) { 2 } else { 1 };
    apply(call, change, &call.arguments()[first..], &file.handle())
}

fn open(call: &Call, target: Target, change: Change) -> io::Result<NamedFile> {
    let arguments = call.arguments();
    let open_descriptor = |fd: u64| NamedFile::of_descriptor(call, fd as c_int);
    let here = libc::AT_FDCWD as u64;
    let (folder, path, flags) = match target {
        Target::Descriptor => return open_descriptor(arguments[0]),
        Target::At(_) if arguments[1] == 0 && matches!(change, Change::Times(_)) => {
            return open_descriptor(arguments[0]);
        }
        Target::Path => (here, arguments[0], 0),
        Target::Link => (here, arguments[0], libc::AT_SYMLINK_NOFOLLOW),
        Target::At(flags) => {
            (arguments[0], arguments[1], flags.map_or(0, |index| arguments[index] as c_int))
        }
    };
    let path = call.string(path)?;
    if path.is_empty() {
        let allowed = flags & libc::AT_EMPTY_PATH != 0;
        return if allowed { open_descriptor(folder) } else { Err(Errno::NOENT.into()) };
    }
    let path = Path::new(OsStr::from_bytes(path.as_bytes()));
    let follow = flags & libc::AT_SYMLINK_NOFOLLOW == 0;
    let flags = if follow { OFlags::empty() } else { OFlags::NOFOLLOW };
    NamedFile::at(call, folder as c_int, path, flags)
}

fn apply(call: &Call, change: Change, arguments: &[u64], file: &Path) -> io::Result<()> {
    match change {
        Change::Mode => rustix::fs::chmod(file, Mode::from_raw_mode(arguments[0] as u32))?,
        Change::Owner => {
            std::os::unix::fs::chown(file, Some(arguments[0] as u32), Some(arguments[1] as u32))?;
        }
        Change::Times(fraction) => {
            let times = times(call, arguments[0], fraction)?;
            rustix::fs::utimensat(CWD, file, &times, AtFlags::empty())?;
        }
        Change::SetExtended if arguments[2] > LARGEST_EXTENDED => Err(Errno::TOOBIG)?,
        Change::SetExtended => {
            let value = call.bytes(arguments[1], arguments[2] as usize)?;
            let flags = XattrFlags::from_bits_retain(arguments[3] as u32);
            rustix::fs::setxattr(file, call.string(arguments[0])?, &value, flags)?;
        }
        Change::Length => {
            // Opening a named pipe would otherwise wait for a reader.
            let file = File::options().write(true).custom_flags(libc::O_NONBLOCK).open(file)?;
            rustix::fs::ftruncate(file, arguments[0])?;
        }
        Change::RemoveExtended => rustix::fs::removexattr(file, call.string(arguments[0])?)?,
    }
    Ok(())
}

fn times(call: &Call, address: u64, fraction: Option<i64>) -> io::Result<Timestamps> {
    if address == 0 {
        let now = Timespec { tv_sec: 0, tv_nsec: rustix::fs::UTIME_NOW };
        return Ok(Timestamps { last_access: now, last_modification: now });
    }
    let words_each = if fraction.is_some() { 2 } else { 1 };
    let bytes = call.bytes(address, 2 * words_each * size_of::<i64>())?;
    let word = |index: usize| i64::from_ne_bytes(bytes.as_chunks().0[index]);
    let time = |at: usize| Timespec {
        tv_sec: word(at),
        tv_nsec: fraction.map_or(0, |nanoseconds| word(at + 1).saturating_mul(nanoseconds)),
    };
    Ok(Timestamps { last_access: time(0), last_modification: time(words_each) })
}
