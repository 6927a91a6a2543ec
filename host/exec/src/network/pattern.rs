//! One entry of a list of hosts.

use std::fmt;
use std::net::{IpAddr, Ipv6Addr};

use serde::{Deserialize, Serialize};

const LOCALHOST: &str = "localhost";
/// Where one cloud keeps a machine's credentials. The others use link-local addresses.
const METADATA: Ipv6Addr = Ipv6Addr::new(0xfd00, 0xec2, 0, 0, 0, 0, 0, 0x254);

/// `HOST`, `*.DOMAIN` or `*`, each with or without `:PORT`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct HostPattern {
    /// In lower case. An address is in its shortest form, without brackets.
    pub(super) host: String,
    pub(super) port: Option<u16>,
}

/// Whether an address leads to this machine, or to the services that a cloud gives it.
pub fn is_local(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(it) => it.is_loopback() || it.is_link_local() || it.octets()[0] == 0,
        IpAddr::V6(it) => {
            it.is_loopback() || it.is_unicast_link_local() || it.is_unspecified() || it == METADATA
        }
    }
}

impl HostPattern {
    /// One host. `None` if that is no name or address.
    pub fn exact(host: &str, port: Option<u16>) -> Option<Self> {
        let host = host.trim_start_matches('[').trim_end_matches([']', '.']).to_lowercase();
        if let Ok(address) = host.parse::<IpAddr>() {
            return Some(Self { host: address.to_canonical().to_string(), port });
        }
        let is_label = |label: &str| {
            !label.is_empty()
                && label.bytes().all(|c| c.is_ascii_alphanumeric() || b"-_".contains(&c))
        };
        (host.len() < 254 && host.split('.').all(is_label)).then_some(Self { host, port })
    }

    /// The host of a URL, or of git's `USER@HOST:PATH`. `None` for a path on this machine.
    pub fn of_url(url: &str) -> Option<Self> {
        let (authority, default_port) = match url.split_once("://") {
            Some((scheme, rest)) => {
                let ports = [("http", 80), ("https", 443), ("ssh", 22), ("git", 9418)];
                (
                    rest.split(['/', '?', '#']).next()?,
                    ports.iter().find(|(it, _)| scheme.eq_ignore_ascii_case(it))?.1,
                )
            }
            None => (url.split_once(':').filter(|(host, _)| !host.contains('/'))?.0, 22),
        };
        let written = Self::try_from(authority.rsplit('@').next()?.to_owned()).ok()?;
        Self::exact(&written.host, written.port.or(Some(default_port)))
    }

    pub(super) fn address(&self) -> Option<IpAddr> {
        self.host.parse().ok()
    }

    pub fn is_loopback(&self) -> bool {
        self.host == LOCALHOST || self.address().is_some_and(|it| it.is_loopback())
    }

    /// Whether all that `other` stands for is among what this does.
    pub fn covers(&self, other: &Self) -> bool {
        let covers_host = match self.host.strip_prefix('*') {
            Some("") => !other.is_loopback() && !other.address().is_some_and(is_local),
            Some(domain) => other.host.ends_with(domain) && other.address().is_none(),
            None if [&self.host, &other.host].contains(&&LOCALHOST.to_owned()) => {
                self.is_loopback() && other.is_loopback()
            }
            None => self.host == other.host,
        };
        covers_host && self.port.is_none_or(|port| other.port == Some(port))
    }

    /// As a list would have it: the ports of the web go without saying.
    pub fn as_proposed(&self) -> Self {
        let port = self.port.filter(|port| self.is_loopback() || ![80, 443].contains(port));
        Self { host: self.host.clone(), port }
    }
}

impl TryFrom<String> for HostPattern {
    type Error = String;

    fn try_from(written: String) -> Result<Self, String> {
        let parse = || {
            let (host, port) = match written.rsplit_once(':') {
                Some((host, port)) if !host.contains(':') || host.ends_with(']') => {
                    (host, Some(port.parse().ok()?))
                }
                _ => (&*written, None),
            };
            match host.strip_prefix("*.") {
                _ if host == "*" => Some(Self { host: host.to_owned(), port }),
                Some(domain) => {
                    Some(Self { host: format!("*.{}", Self::exact(domain, port)?.host), port })
                }
                None => Self::exact(host, port),
            }
        };
        parse().ok_or_else(|| format!("{written:?} is not `HOST`, `*.DOMAIN` or `HOST:PORT`"))
    }
}

impl From<HostPattern> for String {
    fn from(pattern: HostPattern) -> Self {
        pattern.to_string()
    }
}

impl fmt::Display for HostPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.host.contains(':') {
            true => write!(f, "[{}]", self.host)?,
            false => f.write_str(&self.host)?,
        }
        self.port.map_or(Ok(()), |port| write!(f, ":{port}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn covers(pattern: &str, other: &str) -> bool {
        let [pattern, other] =
            [pattern, other].map(|it| HostPattern::try_from(it.to_owned()).unwrap());
        pattern.covers(&other)
    }

    #[test]
    fn a_pattern_covers_only_what_it_spells() {
        for (pattern, inside, outside) in [
            ("a.example", "A.example.:22", "b.a.example"),
            ("a.example:443", "a.example:443", "a.example"),
            ("*.a.example", "*.b.a.example:1", "a.example"),
            ("*.a.example", "b.a.example", "ba.example"),
            ("*.0.1", "a.0.1", "127.0.0.1"),
            ("*", "192.0.2.1:22", "[::ffff:127.0.0.1]"),
            ("*", "*.example", "169.254.169.254"),
            ("localhost:80", "[::1]:80", "127.0.0.1:81"),
            ("127.0.0.1", "localhost", "127.0.0.2"),
        ] {
            assert!(covers(pattern, inside) && !covers(pattern, outside), "{pattern}");
        }
    }

    #[test]
    fn a_url_is_no_pattern() {
        for written in ["https://a.example", "a.example/path", "a*.example", "", "a:b"] {
            assert!(HostPattern::try_from(written.to_owned()).is_err(), "{written}");
        }
    }
}
