//! The parts of the system that every tool may use.

use std::fs::Metadata;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::Access;

const READ: [&str; 15] = [
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/etc",
    "/proc",
    "/sys",
    "/nix/store",
    "/gnu/store",
    // Often a link into `/run`.
    "/etc/resolv.conf",
    // Where SUSE's `/etc/ssl` points.
    "/var/lib/ca-certificates",
    "/dev/random",
    "/dev/urandom",
];

/// With no terminal in the tool's session, `/dev/tty` only ever says that there is none. The socket
/// is where the C library looks up users who come from a directory service.
const WRITE: [&str; 5] =
    ["/dev/null", "/dev/zero", "/dev/full", "/dev/tty", "/var/lib/sss/pipes/nss"];

/// The sockets through which the C library looks up hosts.
const RESOLVERS: [&str; 2] = ["/run/systemd/resolve/io.systemd.Resolve", "/run/nscd/socket"];

pub fn grants(network: bool) -> impl Iterator<Item = (&'static Path, Access)> {
    let write = WRITE.into_iter().chain(RESOLVERS.into_iter().filter(move |_| network));
    let read = READ.into_iter().map(|path| (Path::new(path), Access::Read));
    read.chain(write.map(|path| (Path::new(path), Access::Write)))
}

pub fn contains(path: &Path) -> bool {
    READ.iter().any(|folder| path.starts_with(folder))
}

/// What in `/etc` is closed to ordinary users. Root owns it, so needs no privilege to read it.
pub fn root_only() -> Vec<PathBuf> {
    if rustix::process::geteuid().is_root() { closed_in(Path::new("/etc")) } else { Vec::new() }
}

pub(super) fn closed_in(folder: &Path) -> Vec<PathBuf> {
    const OTHERS_READ: u32 = 0o004;
    const OTHERS_ENTER: u32 = 0o001;
    let mut closed = Vec::new();
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        let Ok(kind) = entry.file_type() else { continue };
        let needed = if kind.is_dir() { OTHERS_ENTER } else { OTHERS_READ };
        let is_closed = |found: Metadata| found.permissions().mode() & needed == 0;
        if !kind.is_symlink() && entry.metadata().is_ok_and(is_closed) {
            closed.push(entry.path());
        } else if kind.is_dir() {
            closed.extend(closed_in(&entry.path()));
        }
    }
    closed
}
