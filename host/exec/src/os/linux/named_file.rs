//! A file that one of the tool's calls names.
//!
//! We open it, ask the kernel where it is, and act on that same open file: swapping a link
//! meanwhile achieves nothing.

use std::fs::{File, Metadata};
use std::io;
use std::os::fd::{AsRawFd, RawFd};
use std::path::{Path, PathBuf};

use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;

use super::notification::Call;

pub struct NamedFile(File);

impl NamedFile {
    pub fn of_descriptor(call: &Call, descriptor: RawFd) -> io::Result<Self> {
        Self::open(&callers(call, descriptor), OFlags::empty()).map_err(|_| Errno::BADF.into())
    }

    /// As the caller would find it, from one of its folders.
    pub fn at(call: &Call, folder: RawFd, path: &Path, flags: OFlags) -> io::Result<Self> {
        // The C library reaches open files by these names, which to us would mean our own.
        let own = ["/proc/self/fd", "/proc/thread-self/fd", "/dev/fd"];
        let path = match own.iter().find_map(|own| path.strip_prefix(own).ok()) {
            Some(rest) => Path::new(&format!("/proc/{}/fd", call.thread())).join(rest),
            None => callers(call, folder).join(path),
        };
        Self::open(&path, flags)
    }

    fn open(path: &Path, flags: OFlags) -> io::Result<Self> {
        let flags = flags | OFlags::PATH | OFlags::CLOEXEC;
        Ok(Self(rustix::fs::open(path, flags, Mode::empty())?.into()))
    }

    /// A path that leads to this very file.
    pub fn handle(&self) -> PathBuf {
        format!("/proc/self/fd/{}", self.0.as_raw_fd()).into()
    }

    /// Where it is, with no link on the way.
    pub fn place(&self) -> io::Result<PathBuf> {
        self.handle().read_link()
    }

    pub fn metadata(&self) -> io::Result<Metadata> {
        self.0.metadata()
    }
}

pub fn callers(call: &Call, descriptor: RawFd) -> PathBuf {
    match descriptor {
        libc::AT_FDCWD => format!("/proc/{}/cwd", call.thread()).into(),
        _ => format!("/proc/{}/fd/{descriptor}", call.thread()).into(),
    }
}
