//! Reads what `pct` prints.

use std::net::Ipv4Addr;

#[derive(Debug, PartialEq)]
pub struct Container {
    pub vmid: String,
    pub name: String,
    pub is_running: bool,
}

/// From `pct list`, whose columns are `VMID`, `Status`, `Lock` and `Name`. The lock is mostly blank.
pub fn containers(list: &str) -> Vec<Container> {
    let rows = list.lines().map(|line| line.split_whitespace().collect::<Vec<_>>());
    let containers = rows.filter_map(|row| match row[..] {
        [vmid, status, .., name] if vmid.parse::<u32>().is_ok() => Some(Container {
            vmid: vmid.to_owned(),
            name: name.to_owned(),
            is_running: status == "running",
        }),
        _ => None,
    });
    containers.collect()
}

/// From `hostname -I`. An IPv6 or link-local address can be there before DHCP has answered.
pub fn leased(addresses: &str) -> Option<Ipv4Addr> {
    let mut addresses = addresses.split_whitespace().flat_map(str::parse::<Ipv4Addr>);
    addresses.find(|address| !address.is_link_local() && !address.is_loopback())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lock_does_not_shift_the_name() {
        let list =
            "VMID  Status   Lock    Name\n1000  stopped          a\n100   running  backup  b\n";
        let container = |vmid: &str, name: &str, is_running| Container {
            vmid: vmid.into(),
            name: name.into(),
            is_running,
        };
        assert_eq!(containers(list), [container("1000", "a", false), container("100", "b", true)]);
    }
}
