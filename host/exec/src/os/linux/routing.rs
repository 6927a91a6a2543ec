//! Holds a tool to a list of hosts: each of its connections leads to the [`Gateway`].

use std::io::{self, Seek, Write};
use std::net::{IpAddr, Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::os::fd::OwnedFd;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use rustix::io::Errno;
use rustix::net::sockopt::{self, Timeout};
use rustix::net::{self, AddressFamily};

use super::connections::callers_socket;
use super::file_calls;
use super::notification::{Answer, Call};
use crate::network::Gateway;

const ARRIVAL: Duration = Duration::from_secs(5);

/// The address in a `sockaddr_in` or a `sockaddr_in6`.
pub fn internet_address(bytes: &[u8]) -> Option<SocketAddr> {
    let field = |at: usize| bytes.get(at..)?.first_chunk().copied();
    let address = match u16::from_ne_bytes(field(0)?).into() {
        libc::AF_INET => IpAddr::from(*bytes.get(4..)?.first_chunk::<4>()?),
        libc::AF_INET6 => IpAddr::from(*bytes.get(8..)?.first_chunk::<16>()?),
        _ => return None,
    };
    Some((address, u16::from_be_bytes(field(2)?)).into())
}

pub fn connect(socket: &OwnedFd, address: SocketAddr, gateway: &Arc<Gateway>) -> io::Result<()> {
    // A program may ask again, to learn whether its connection has been made.
    if net::getpeername(socket).is_ok() {
        return Err(Errno::ISCONN.into());
    }
    let peer = gateway.peer_at(address).map_err(|error| match error.kind() {
        io::ErrorKind::PermissionDenied => Errno::ACCESS,
        io::ErrorKind::TimedOut => Errno::TIMEDOUT,
        _ => Errno::from_io_error(&error).unwrap_or(Errno::HOSTUNREACH),
    })?;
    let (tool, gateway) = (other_end(socket)?, gateway.clone());
    thread::Builder::new().spawn(move || gateway.serve(&tool, peer)).map(drop)
}

/// Connects the socket to a port that is open only for this moment.
fn other_end(socket: &OwnedFd) -> io::Result<TcpStream> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    sockopt::set_socket_timeout(&listener, Timeout::Recv, Some(ARRIVAL))?;
    let mut address = listener.local_addr()?;
    if sockopt::socket_domain(socket)? == AddressFamily::INET6 {
        _ = sockopt::set_ipv6_v6only(socket, false);
        address.set_ip(Ipv4Addr::LOCALHOST.to_ipv6_mapped().into());
    }
    match net::connect(socket, &address) {
        Ok(()) | Err(Errno::INPROGRESS) => {}
        Err(error) => return Err(error.into()),
    }
    let (stream, from) = listener.accept()?;
    stream.set_read_timeout(None)?;
    let ours = SocketAddr::try_from(net::getsockname(socket)?)?;
    if from.port() == ours.port() { Ok(stream) } else { Err(Errno::CONNRESET.into()) }
}

/// Whoever connected to a port of the tool's could be told anything.
pub fn listen(call: &Call) -> io::Result<()> {
    let socket = callers_socket(call)?;
    if sockopt::socket_domain(&socket)? != AddressFamily::UNIX {
        return Err(Errno::ACCESS.into());
    }
    Ok(net::listen(socket, call.arguments()[1] as i32)?)
}

/// The answer to a call that opens one of the resolver's files.
pub fn stand_in(call: &Call) -> Option<io::Result<Answer>> {
    let opened = file_calls::opened(call)?;
    let text = Gateway::stand_in_for(opened.to_str()?)?;
    let hand_over = || {
        let mut file = super::memory_file()?.ok_or(Errno::NOSYS)?;
        file.write_all(text.as_bytes())?;
        file.rewind()?;
        call.hand_over(&file).map(Answer::Opened)
    };
    Some(hand_over())
}
