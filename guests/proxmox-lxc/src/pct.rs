//! Reads what `pct` prints.

use std::net::Ipv4Addr;

#[derive(Debug, PartialEq)]
pub struct Container {
    pub name: String,
    pub is_running: bool,
}

/// From `pct list`, whose columns are `VMID`, `Status`, `Lock` and `Name`. The lock is mostly blank.
pub fn find(list: &str, vmid: &str) -> Option<Container> {
    list.lines().find_map(|line| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [id, status, .., name] if id == vmid => {
            Some(Container { name: name.to_owned(), is_running: status == "running" })
        }
        _ => None,
    })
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
        assert_eq!(find(list, "100"), Some(Container { name: "b".into(), is_running: true }));
        assert_eq!(find(list, "1000"), Some(Container { name: "a".into(), is_running: false }));
        assert_eq!(find(list, "10"), None);
    }
}
