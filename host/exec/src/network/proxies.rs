//! The operator's own proxies, through which the supervisor makes its connections.

use std::fmt;
use std::io::{self, Read, Write};
use std::net::{IpAddr, TcpStream};

use base64::Engine;
use serde::{Deserialize, Serialize};

use super::HostPattern;

const LONGEST_REPLY: usize = 16 << 10;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Proxies {
    for_tunnels: Option<String>,
    for_http: Option<String>,
    bypassed: String,
}

/// A proxy's address may hold a password.
impl fmt::Debug for Proxies {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Proxies").finish_non_exhaustive()
    }
}

impl Proxies {
    /// `variable` looks a name up in the operator's environment.
    pub fn of<'a>(variable: impl Fn(&str) -> Option<&'a str>) -> Self {
        let get = |name: &str| {
            let either = [name, &name.to_lowercase()].map(&variable);
            either.into_iter().flatten().find(|it| !it.is_empty()).map(str::to_owned)
        };
        Self {
            for_tunnels: get("HTTPS_PROXY").or(get("ALL_PROXY")),
            for_http: get("HTTP_PROXY").or(get("ALL_PROXY")),
            bypassed: get("NO_PROXY").unwrap_or_default(),
        }
    }

    pub(super) fn to(&self, to: &HostPattern, is_http: bool) -> Option<Proxy<'_>> {
        let is_bypassed = |entry: &str| {
            let domain = entry.trim_start_matches(['*', '.']).to_lowercase();
            let network = entry.parse::<ipnet::IpNet>().ok().zip(to.address());
            entry == "*"
                || [&to.host, &to.to_string()].contains(&&domain)
                || to.host.ends_with(&format!(".{domain}"))
                || network.is_some_and(|(network, address): (_, IpAddr)| network.contains(&address))
        };
        let is_direct = to.is_loopback() || self.bypassed.split([',', ' ']).any(is_bypassed);
        let url = if is_http { &self.for_http } else { &self.for_tunnels };
        url.as_deref().filter(|_| !is_direct).map(Proxy)
    }
}

/// By its URL.
pub struct Proxy<'a>(&'a str);

impl Proxy<'_> {
    /// Gives the header that logs in to it too, which may be empty.
    pub fn connect(&self) -> io::Result<(TcpStream, String)> {
        let (scheme, rest) = self.0.split_once("://").unwrap_or(("http", self.0));
        if scheme != "http" {
            return Err(io::Error::other(format!(
                "a list of hosts needs an `http` proxy, not `{scheme}`"
            )));
        }
        let rest = rest.trim_end_matches('/');
        let (login, address) = rest.rsplit_once('@').unwrap_or(("", rest));
        let login = Vec::from_iter(percent_encoding::percent_decode_str(login));
        let header = match base64::prelude::BASE64_STANDARD.encode(login) {
            none if none.is_empty() => none,
            login => format!("Proxy-Authorization: Basic {login}\r\n"),
        };
        let address = HostPattern::try_from(address.to_owned()).map_err(io::Error::other)?;
        Ok((TcpStream::connect((&*address.host, address.port.unwrap_or(80)))?, header))
    }

    pub fn tunnel(&self, to: &HostPattern) -> io::Result<TcpStream> {
        let (mut stream, login) = self.connect()?;
        stream
            .write_all(format!("CONNECT {to} HTTP/1.1\r\nHost: {to}\r\n{login}\r\n").as_bytes())?;
        // A byte at a time, since what follows the reply is the far end's.
        let (mut reply, mut byte) = (Vec::new(), [0]);
        while !reply.ends_with(b"\r\n\r\n") && reply.len() < LONGEST_REPLY {
            stream.read_exact(&mut byte)?;
            reply.extend(byte);
        }
        match String::from_utf8_lossy(&reply).split_whitespace().nth(1).unwrap_or_default() {
            "200" => Ok(stream),
            status => Err(io::Error::other(format!("your proxy answered {status}"))),
        }
    }
}
