//! The system calls that name a file, and what each means to do with it.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use libc::*;

use super::named_file;
use super::notification::Call;
use crate::observer::Intent::{self, List, Move, Probe, Read, Remove, Write};
use crate::observer::Start;

/// Which arguments name the file.
#[derive(Clone, Copy)]
enum Name {
    Path(usize),
    /// A folder, and then a path.
    At(usize),
    Descriptor,
}

#[derive(Clone, Copy)]
enum Kind {
    /// With whether it follows a last link.
    Always(Intent, bool),
    /// `AT_SYMLINK_NOFOLLOW` may be in this argument.
    Flagged(Intent, usize),
    /// The flags of `open` are in this argument.
    Open(usize),
    /// This argument points to them.
    OpenHow(usize),
}

use Kind::{Always, Flagged, Open, OpenHow};
use Name::{At, Descriptor, Path};

const CALLS: &[(c_long, Name, Kind)] = &[
    (SYS_openat, At(0), Open(2)),
    (SYS_openat2, At(0), OpenHow(2)),
    (SYS_newfstatat, At(0), Flagged(Probe, 3)),
    (SYS_statx, At(0), Flagged(Probe, 2)),
    (SYS_faccessat, At(0), Always(Probe, true)),
    (SYS_faccessat2, At(0), Flagged(Probe, 3)),
    (SYS_readlinkat, At(0), Always(Probe, false)),
    (SYS_chdir, Path(0), Always(Probe, true)),
    (SYS_execve, Path(0), Always(Read, true)),
    (SYS_execveat, At(0), Flagged(Read, 4)),
    (SYS_getdents64, Descriptor, Always(List, false)),
    (SYS_mkdirat, At(0), Always(Write, false)),
    (SYS_mknodat, At(0), Always(Write, false)),
    (SYS_unlinkat, At(0), Always(Remove, false)),
    (SYS_symlinkat, At(1), Always(Write, false)),
    (SYS_linkat, At(0), Always(Read, false)),
    (SYS_linkat, At(2), Always(Write, false)),
    (SYS_renameat2, At(0), Always(Move, false)),
    (SYS_renameat2, At(2), Always(Write, false)),
    (SYS_renameat, At(0), Always(Move, false)),
    (SYS_renameat, At(2), Always(Write, false)),
    (SYS_truncate, Path(0), Always(Write, true)),
    (SYS_fchmodat, At(0), Always(Write, true)),
    (SYS_fchownat, At(0), Flagged(Write, 4)),
    (SYS_utimensat, At(0), Flagged(Write, 3)),
];

#[cfg(target_arch = "x86_64")]
const OLDER_CALLS: &[(c_long, Name, Kind)] = &[
    (SYS_open, Path(0), Open(1)),
    (SYS_stat, Path(0), Always(Probe, true)),
    (SYS_lstat, Path(0), Always(Probe, false)),
    (SYS_access, Path(0), Always(Probe, true)),
    (SYS_readlink, Path(0), Always(Probe, false)),
    (SYS_getdents, Descriptor, Always(List, false)),
    (SYS_creat, Path(0), Always(Write, true)),
    (SYS_mkdir, Path(0), Always(Write, false)),
    (SYS_rmdir, Path(0), Always(Remove, false)),
    (SYS_unlink, Path(0), Always(Remove, false)),
    (SYS_symlink, Path(1), Always(Write, false)),
    (SYS_link, Path(0), Always(Read, false)),
    (SYS_link, Path(1), Always(Write, false)),
    (SYS_rename, Path(0), Always(Move, false)),
    (SYS_rename, Path(1), Always(Write, false)),
    (SYS_chmod, Path(0), Always(Write, true)),
    (SYS_chown, Path(0), Always(Write, true)),
];
#[cfg(not(target_arch = "x86_64"))]
const OLDER_CALLS: &[(c_long, Name, Kind)] = &[];

/// The calls that stand for `fstat` when this argument has `AT_EMPTY_PATH`.
pub const STATS: [(c_long, usize); 2] = [(SYS_newfstatat, 3), (SYS_statx, 2)];

pub fn numbers() -> impl Iterator<Item = c_long> {
    CALLS.iter().chain(OLDER_CALLS).map(|&(number, ..)| number)
}

pub struct Named {
    pub path: PathBuf,
    pub intent: Intent,
    pub follows_link: bool,
    pub start: Start,
}

/// A path that cannot be read from the caller's memory is left out.
pub fn named(call: &Call) -> Vec<Named> {
    let (arguments, mut all) = (call.arguments(), Vec::new());
    for &(_, name, kind) in CALLS.iter().chain(OLDER_CALLS).filter(|it| it.0 == call.number()) {
        let Some((path, start)) = path(call, name) else { continue };
        let flags = |index: usize| arguments[index] as c_int;
        let (intents, follows_link) = match kind {
            Always(intent, follows) => ([Some(intent), None], follows),
            Flagged(intent, at) => ([Some(intent), None], flags(at) & AT_SYMLINK_NOFOLLOW == 0),
            Open(at) => opening(flags(at)),
            OpenHow(at) => {
                let how = call.bytes(arguments[at], size_of::<c_int>()).unwrap_or_default();
                opening(how.try_into().map_or(0, c_int::from_le_bytes))
            }
        };
        let each = |intent| Named { path: path.clone(), intent, follows_link, start };
        all.extend(intents.into_iter().flatten().map(each));
    }
    all
}

/// The file that a call opens only to read it.
pub fn opened(call: &Call) -> Option<PathBuf> {
    let mut calls = CALLS.iter().chain(OLDER_CALLS);
    calls.find(|(number, _, kind)| *number == call.number() && matches!(kind, Open(_)))?;
    let [only] = <[Named; 1]>::try_from(named(call)).ok()?;
    (only.intent == Read).then_some(only.path)
}

fn opening(flags: c_int) -> ([Option<Intent>; 2], bool) {
    let keeps_contents = flags & (O_TRUNC | O_EXCL) == 0;
    let intents = match flags & O_ACCMODE {
        _ if flags & O_PATH != 0 => [Some(Probe), None],
        O_RDONLY if flags & O_CREAT == 0 => [Some(Read), None],
        O_WRONLY => [Some(Write), None],
        _ => [Some(Write), keeps_contents.then_some(Read)],
    };
    (intents, flags & O_NOFOLLOW == 0)
}

fn path(call: &Call, name: Name) -> Option<(PathBuf, Start)> {
    let arguments = call.arguments();
    let place = |folder| named_file::callers(call, folder).read_link().ok();
    let (folder, address) = match name {
        Descriptor => return Some((place(arguments[0] as c_int)?, Start::OpenFolder)),
        Path(index) => (AT_FDCWD, arguments[index]),
        At(index) => (arguments[index] as c_int, arguments[index + 1]),
    };
    let path = PathBuf::from(OsString::from_vec(call.peek_string(address)?));
    match path.is_absolute() {
        true => Some((path, Start::Root)),
        false if path.as_os_str().is_empty() => None,
        false if folder == AT_FDCWD => Some((place(folder)?.join(path), Start::WorkingFolder)),
        false => Some((place(folder)?.join(path), Start::OpenFolder)),
    }
}
