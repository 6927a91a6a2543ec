//! Decides each connection that a tool asks for, notes it, and makes it.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::net::{IpAddr, Ipv4Addr, Shutdown, SocketAddr, TcpStream, ToSocketAddrs};
use std::thread;
use std::time::Duration;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::pattern::is_local;
use super::{HostPattern, Proxies, dns, proxy};

/// The addresses that stand for names are in a range that is set aside for benchmarks, and so leads nowhere.
const FIRST_STAND_IN: Ipv4Addr = Ipv4Addr::new(198, 18, 0, 1);
/// Where a tool finds its name server and its proxy.
const OWN_ADDRESS: Ipv4Addr = Ipv4Addr::new(198, 19, 255, 254);
const DNS_PORT: u16 = 53;
/// A tool that names more hosts than this is refused the rest.
const MOST_HOSTS: usize = 2_000;
const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Connection {
    /// With no port if the tool got no further than asking for the name.
    pub host: HostPattern,
    pub allowed: bool,
    pub count: u64,
}

pub struct Gateway {
    hosts: Vec<HostPattern>,
    proxies: Proxies,
    counts: Mutex<BTreeMap<(HostPattern, bool), u64>>,
    /// The names that the tool has looked up, in the order of the addresses that stand for them.
    names: Mutex<Vec<String>>,
}

/// What is at the other end of one of the tool's connections.
pub enum Peer {
    NameServer,
    Proxy,
    Host(TcpStream),
}

impl Gateway {
    pub fn new(hosts: &[HostPattern], proxies: Proxies) -> Self {
        Self { hosts: hosts.to_vec(), proxies, counts: Mutex::default(), names: Mutex::default() }
    }

    pub fn connections(&self) -> Vec<Connection> {
        let counts = self.counts.lock().clone().into_iter();
        counts.map(|((host, allowed), count)| Connection { host, allowed, count }).collect()
    }

    /// The variables that send a tool to the proxy.
    pub(crate) fn environment() -> impl Iterator<Item = (String, String)> {
        let url = format!("http://{OWN_ADDRESS}:3128");
        let values =
            [("HTTP_PROXY", &*url), ("HTTPS_PROXY", &url), ("ALL_PROXY", ""), ("NO_PROXY", "")];
        let spellings = values.map(|(name, value)| {
            [name.to_owned(), name.to_lowercase()].map(|it| (it, value.to_owned()))
        });
        spellings.into_iter().flatten()
    }

    /// What a tool finds in place of a system file, so that it asks us for names, over TCP.
    pub(crate) fn stand_in_for(file: &str) -> Option<String> {
        let machine = || rustix::system::uname().nodename().to_string_lossy().into_owned();
        match file {
            "/etc/resolv.conf" => {
                Some(format!("nameserver {OWN_ADDRESS}\nsearch .\noptions use-vc\n"))
            }
            "/etc/hosts" => Some(format!("127.0.0.1 localhost {}\n::1 localhost\n", machine())),
            _ => None,
        }
    }

    pub(crate) fn peer_at(&self, address: SocketAddr) -> io::Result<Peer> {
        match (address.ip().to_canonical() == OWN_ADDRESS, address.port()) {
            (true, DNS_PORT) => Ok(Peer::NameServer),
            (true, _) => Ok(Peer::Proxy),
            (false, port) => {
                Ok(Peer::Host(self.tunnel(&self.destination(&address.ip().to_string(), port)?)?))
            }
        }
    }

    /// Until either end hangs up.
    pub(crate) fn serve(&self, tool: &TcpStream, peer: Peer) {
        _ = match peer {
            Peer::NameServer => dns::serve(tool, |name| self.address_for(name)),
            Peer::Proxy => proxy::serve(tool, self),
            Peer::Host(host) => {
                relay(tool, &host, |mut host| io::copy(&mut &*tool, &mut host).map(drop))
            }
        };
    }

    /// `None` for a name that is not listed, which is then never looked up.
    fn address_for(&self, name: &str) -> Option<Ipv4Addr> {
        let name = HostPattern::exact(name, None)?;
        if !self.hosts.iter().any(|it| it.covers(&HostPattern { port: it.port, ..name.clone() })) {
            self.note(&name, false);
            return None;
        }
        let mut names = self.names.lock();
        if !names.contains(&name.host) && names.len() < MOST_HOSTS {
            names.push(name.host.clone());
        }
        let index = names.iter().position(|it| *it == name.host)?;
        Some((FIRST_STAND_IN.to_bits() + index as u32).into())
    }

    /// With the name that the host stands for, if it is one of our addresses.
    pub(super) fn destination(&self, host: &str, port: u16) -> io::Result<HostPattern> {
        let to = HostPattern::exact(host, Some(port)).ok_or(io::ErrorKind::InvalidInput)?;
        let Some(IpAddr::V4(address)) = to.address() else { return Ok(to) };
        let index = address.to_bits().wrapping_sub(FIRST_STAND_IN.to_bits());
        let name = self.names.lock().get(index as usize).cloned();
        Ok(HostPattern { host: name.unwrap_or(to.host), ..to })
    }

    /// Gives whether there is room to.
    fn note(&self, host: &HostPattern, allowed: bool) -> bool {
        let (mut counts, key) = (self.counts.lock(), (host.clone(), allowed));
        let has_room = counts.len() < MOST_HOSTS || counts.contains_key(&key);
        if has_room {
            *counts.entry(key).or_default() += 1;
        }
        has_room
    }

    fn decide(&self, to: &HostPattern) -> io::Result<()> {
        let allowed = self.hosts.iter().any(|it| it.covers(to));
        match self.note(to, allowed) && allowed {
            true => Ok(()),
            false => Err(io::Error::new(
                io::ErrorKind::PermissionDenied,
                format!("`{to}` is not among the granted hosts"),
            )),
        }
    }

    /// The addresses to try. A name that leads to this machine needs that address listed too.
    fn resolve(&self, to: &HostPattern) -> io::Result<Vec<SocketAddr>> {
        let addresses = Vec::from_iter((&*to.host, to.port.unwrap_or_default()).to_socket_addrs()?);
        let is_by_name = to.address().is_none() && !to.is_loopback();
        for local in addresses.iter().filter(|it| is_by_name && is_local(it.ip())) {
            self.decide(&HostPattern {
                host: local.ip().to_canonical().to_string(),
                port: to.port,
            })?;
        }
        Ok(addresses)
    }

    fn connect_directly(&self, to: &HostPattern) -> io::Result<TcpStream> {
        let mut outcome = Err(io::ErrorKind::HostUnreachable.into());
        for address in self.resolve(to)? {
            outcome = outcome.or_else(|_| TcpStream::connect_timeout(&address, PATIENCE));
        }
        outcome
    }

    /// For a connection that the caller makes by its own means.
    pub fn check(&self, to: &HostPattern) -> io::Result<()> {
        self.decide(to)?;
        self.resolve(to)
            .err()
            .filter(|it| it.kind() == io::ErrorKind::PermissionDenied)
            .map_or(Ok(()), Err)
    }

    pub(super) fn tunnel(&self, to: &HostPattern) -> io::Result<TcpStream> {
        self.decide(to)?;
        self.proxies
            .to(to, false)
            .map_or_else(|| self.connect_directly(to), |proxy| proxy.tunnel(to))
    }

    /// For one plain HTTP request. If it is to go to the operator's proxy, gives that one's login too.
    pub(super) fn connect_for_http(
        &self,
        to: &HostPattern,
    ) -> io::Result<(TcpStream, Option<String>)> {
        self.decide(to)?;
        match self.proxies.to(to, true) {
            Some(proxy) => proxy.connect().map(|(stream, login)| (stream, Some(login))),
            None => Ok((self.connect_directly(to)?, None)),
        }
    }
}

/// Passes the host's bytes to the tool, while `send` passes on the tool's.
pub fn relay(
    mut tool: &TcpStream,
    host: &TcpStream,
    send: impl FnOnce(&TcpStream) -> io::Result<()> + Send,
) -> io::Result<()> {
    [tool, host].iter().try_for_each(|stream| stream.set_nodelay(true))?;
    thread::scope(|scope| {
        thread::Builder::new().spawn_scoped(scope, || {
            _ = host.shutdown(if send(host).is_ok() { Shutdown::Write } else { Shutdown::Both });
        })?;
        let received = io::copy(&mut Read::by_ref(&mut &*host), &mut tool);
        tool.shutdown(if received.is_ok() { Shutdown::Write } else { Shutdown::Both })
    })
}
