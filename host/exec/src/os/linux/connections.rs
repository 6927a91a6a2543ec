//! Connects the tool's sockets for it, where Landlock cannot confine a Unix socket by its path.
//!
//! The filter cannot see an address, and the tool could change it or the socket after we have
//! looked. So every connection is made here, on our own copies of both.

use std::ffi::OsStr;
use std::io;
use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustix::fs::OFlags;
use rustix::io::Errno;
use rustix::net::SocketAddrUnix;
use rustix::process::{Pid, PidfdFlags, PidfdGetfdFlags, getpid, pidfd_getfd, pidfd_open};

use super::named_file::NamedFile;
use super::notification::Call;
use super::routing;
use super::signals::related;
use crate::Gateway;

const UNIX: [u8; 2] = (libc::AF_UNIX as libc::sa_family_t).to_ne_bytes();

/// A container's own filter may refuse it.
pub fn can_borrow_descriptors() -> bool {
    io::pipe().and_then(|(reader, _)| borrow(getpid(), reader.as_raw_fd())).is_ok()
}

pub fn make(call: &Call, writable: &[PathBuf], gateway: Option<&Arc<Gateway>>) -> io::Result<()> {
    let [_, address, length, ..] = *call.arguments();
    let length = length as libc::socklen_t as usize;
    if length > size_of::<libc::sockaddr_storage>() {
        return Err(Errno::INVAL.into());
    }
    let (socket, address) = (callers_socket(call)?, call.bytes(address, length)?);
    let Some(name) = address.strip_prefix(&UNIX) else {
        return match (gateway, routing::internet_address(&address)) {
            (None, _) => connect(&socket, &address),
            (Some(gateway), Some(address)) => routing::connect(&socket, address, gateway),
            (Some(_), None) => Err(Errno::AFNOSUPPORT.into()),
        };
    };

    // An abstract name starts with a NUL, and says nothing of whose socket it is.
    let path = name.split(|&byte| byte == 0).next().filter(|path| !path.is_empty());
    let path = Path::new(OsStr::from_bytes(path.ok_or(Errno::PERM)?));
    let file = NamedFile::at(call, libc::AT_FDCWD, path, OFlags::empty())?;
    let place = file.place()?;
    if !writable.iter().any(|granted| place.starts_with(granted)) {
        return Err(Errno::ACCESS.into());
    }
    call.confirm()?;
    Ok(rustix::net::connect(&socket, &SocketAddrUnix::new(file.handle())?)?)
}

/// The one in the call's first argument.
pub fn callers_socket(call: &Call) -> io::Result<OwnedFd> {
    let process = related(call.thread(), "Tgid").and_then(Pid::from_raw).ok_or(Errno::SRCH)?;
    borrow(process, call.arguments()[0] as RawFd)
}

fn borrow(process: Pid, descriptor: RawFd) -> io::Result<OwnedFd> {
    let process = pidfd_open(process, PidfdFlags::empty())?;
    Ok(pidfd_getfd(process, descriptor, PidfdGetfdFlags::empty())?)
}

#[expect(unsafe_code, reason = "the address may be of any family")]
fn connect(socket: &OwnedFd, address: &[u8]) -> io::Result<()> {
    // SAFETY: the kernel only reads the address, for the length that it has.
    match unsafe { libc::connect(socket.as_raw_fd(), address.as_ptr().cast(), address.len() as _) } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}
