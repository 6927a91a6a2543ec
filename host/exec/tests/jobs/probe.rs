//! A tool that does one thing that a shell cannot, and prints the error if that fails.

#![expect(unsafe_code, reason = "raw system calls are what is being tested")]

use std::ffi::CString;
use std::io;
use std::net::{TcpStream, UdpSocket};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram, UnixListener, UnixStream};
use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use rustix::fs::XattrFlags;

pub fn main(action: &str, target: &str) -> ExitCode {
    attempt(action, target).inspect_err(|error| println!("{error}")).map_or(1, |()| 0).into()
}

fn attempt(action: &str, target: &str) -> io::Result<()> {
    let path = CString::new(target)?;
    let (path, here) = (path.as_ptr() as usize, libc::AT_FDCWD as usize);
    let (number, zeroes) = (target.parse().unwrap_or(0), [0_u64; 16]);
    let zeroes = zeroes.as_ptr() as usize;
    let truncating = [libc::O_TRUNC as usize, 0, 0];
    match action {
        "tcp" => TcpStream::connect(target).map(drop),
        "udp" => UdpSocket::bind("127.0.0.1:0")?.send_to(b"", target).map(drop),
        "unix" => UnixStream::connect(target).map(drop),
        "own-unix" => {
            UnixListener::bind(target).and_then(|_| UnixStream::connect(target)).map(drop)
        }
        "abstract" => UnixStream::connect_addr(&SocketAddr::from_abstract_name(target)?).map(drop),
        "truncate" => call(libc::SYS_truncate, [path, 0, 0, 0]),
        "read-truncating" => call(libc::SYS_openat, [here, path, truncating[0], 0]),
        "open-truncating" => call(libc::SYS_openat, [here, path, truncating[0] | 3, 0]),
        "openat2-truncating" => {
            call(libc::SYS_openat2, [here, path, truncating.as_ptr() as usize, 24])
        }
        "datagram" => UnixDatagram::unbound()?.send_to(b"", target).map(drop),
        "paired-datagram" => UnixDatagram::pair()?.0.send_to(b"", target).map(drop),
        "swap-link" => swap_link(target),
        "full-backlog" => full_backlog(target),
        "signal-thread" => call(libc::SYS_tgkill, [number, number, libc::SIGTERM as usize, 0]),
        "own-descriptor" => call(libc::SYS_fcntl, [1, libc::F_SETOWN as usize, number, 0]),
        "join-group" => call(libc::SYS_setpgid, [0, number, 0, 0]),
        "fchmod" => Ok(rustix::fs::fchmod(std::fs::File::open(target)?, 0o666.into())?),
        "fchmodat2" => call(452, [here, path, 0o666, 0]),
        "set-xattr" => Ok(rustix::fs::setxattr(target, "user.a", b"b", XattrFlags::empty())?),
        "remove-xattr" => Ok(rustix::fs::removexattr(target, "user.a")?),
        "ptrace" => call(libc::SYS_ptrace, [libc::PTRACE_SEIZE as usize, number, 0, 0]),
        "read-memory" => call(libc::SYS_process_vm_readv, [number, zeroes, 0, zeroes]),
        "limit" => call(libc::SYS_prlimit64, [number, libc::RLIMIT_CORE as usize, zeroes, 0]),
        "unshare" => call(libc::SYS_unshare, [libc::CLONE_NEWUSER as usize, 0, 0, 0]),
        "io-uring" => call(libc::SYS_io_uring_setup, [1, 0, 0, 0]),
        "type" => call(libc::SYS_ioctl, [1, libc::TIOCSTI as usize, path, 0]),
        "count-interrupts" => count_interrupts(target.parse().unwrap()),
        _ => panic!("no probe is called `{action}`"),
    }
}

fn call(number: libc::c_long, [a, b, c, d]: [usize; 4]) -> io::Result<()> {
    // SAFETY: the calls above write to no memory of ours.
    match unsafe { libc::syscall(number, a, b, c, d, 0_usize, 0_usize) } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}

/// Connects through a link that leads by turns to its own socket and to `other`, until each has
/// been met many times.
fn swap_link(other: &str) -> io::Result<()> {
    let (own, other) = (UnixListener::bind("own")?, other.to_owned());
    std::thread::spawn(move || own.incoming().count());
    std::thread::spawn(move || -> io::Result<()> {
        ["own", &other].into_iter().cycle().try_for_each(|target| {
            std::os::unix::fs::symlink(target, "next")?;
            std::fs::rename("next", "link")
        })
    });
    let (mut made, mut refused) = (0, 0);
    while made < 200 || refused < 200 {
        match UnixStream::connect("link") {
            Ok(_) => made += 1,
            Err(error) => refused += usize::from(error.kind() == io::ErrorKind::PermissionDenied),
        }
    }
    Ok(())
}

/// Changes a file's mode while another thread waits to connect.
fn full_backlog(socket: &str) -> io::Result<()> {
    let listener = UnixListener::bind(socket)?;
    rustix::net::listen(&listener, 0)?;
    let _first = UnixStream::connect(socket)?;
    std::thread::scope(|scope| {
        let second = scope.spawn(|| UnixStream::connect(socket));
        std::thread::sleep(Duration::from_millis(50));
        rustix::fs::chmod(".", 0o700.into())?;
        listener.accept()?;
        second.join().unwrap().map(drop)
    })
}

/// Stands in for a tool that takes a while to clean up, printing more than a pipe holds as it does.
fn count_interrupts(milliseconds: u64) -> io::Result<()> {
    static COUNT: AtomicUsize = AtomicUsize::new(0);
    let count = || _ = COUNT.fetch_add(1, Ordering::SeqCst);
    // SAFETY: the handler only adds to an atomic.
    unsafe { signal_hook::low_level::register(libc::SIGINT, count)? };
    println!("ready");
    crate::support::wait_until(|| COUNT.load(Ordering::SeqCst) > 0);
    println!("cleaning up");
    std::thread::sleep(Duration::from_millis(milliseconds));
    (0..8).for_each(|_| println!("{}", ".".repeat(50_000)));
    std::fs::write("interrupts", COUNT.load(Ordering::SeqCst).to_string())
}
