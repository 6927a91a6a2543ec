//! Which hosts a stage may reach.

use cofferdam_exec::{HostPattern, Network, Proxies};
use cofferdam_model::{Diagnostic, Node};

use super::Grant;
use super::presets::PRESETS;
use crate::Limits;

/// From a `network` that the schema has checked.
pub fn network_of(written: &Node) -> Result<Network, Diagnostic> {
    if let Some(flag) = written.spelling() {
        return Ok(Network::Whole(flag.eq_ignore_ascii_case("true")));
    }
    let hosts = written.items().iter().map(|item| {
        let text = item.spelling().unwrap_or_default().to_owned();
        HostPattern::try_from(text).map_err(|why| Diagnostic::error(why).at(&item.place))
    });
    hosts.collect::<Result<_, _>>().map(Network::Hosts)
}

/// A list grows by the hosts of the presets' vendors.
pub fn with_vendors<'a>(network: Network, presets: impl Iterator<Item = &'a String>) -> Network {
    let Network::Hosts(mut hosts) = network else { return network };
    hosts.extend(presets.flat_map(|name| PRESETS[name].hosts.iter().cloned()));
    hosts.sort();
    hosts.dedup();
    Network::Hosts(hosts)
}

impl Grant {
    pub fn proxies(&self) -> Proxies {
        Proxies::of(|name| self.ambient.get(name))
    }

    /// The message and hint for a connection that was refused.
    pub fn refusal_of(&self, host: &HostPattern, limits: Option<&Limits>) -> Diagnostic {
        let entry = host.as_proposed().to_string();
        match limits.filter(|limits| !limits.network.covers(host)) {
            Some(limits) => limits.refusal(&format!("the host `{host}`"), "network", &entry),
            None => Diagnostic::error(format!("the host `{host}` is not granted")).hint(format!(
                "to grant it, {}",
                self.how_to_add(&format!("network: [\"{entry}\"]"))
            )),
        }
    }
}
