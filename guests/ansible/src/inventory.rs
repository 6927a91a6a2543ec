//! Which hosts a playbook runs on.

use cofferdam_sdk::{Error, Optional, Plain, Result, Value, files, inputs, path, pointer};

use crate::config::Config;
use crate::transcript::Transcript;

const SETTING: &str = "/settings/inventory";
const OUTPUT_SETTING: &str = "/settings/ip_output_key";
const USUAL_NAMES: [&str; 4] = ["inventory", "inventory.yml", "hosts.yml", "hosts"];
const GENERATED: &str = "strata_inventory.yml";

#[derive(Default)]
pub enum Inventory {
    /// Only `localhost` can be reached. The machine's own `/etc/ansible/hosts` is never used.
    #[default]
    None,
    Addresses(Vec<String>),
    /// A file or folder in the project.
    Path(String),
    /// Left to Ansible's configuration, which names these in the project.
    Configured(Vec<String>),
}

impl Inventory {
    /// The inventory that the stage has without its topology.
    pub fn find(source: &str, config: &Config) -> Result<Self> {
        if let Some(written) = inputs::parse::<Option<String>>(SETTING)? {
            return Self::from_setting(source, &written).map_err(|error| error.at_input(SETTING));
        }
        let usual = files::existing(USUAL_NAMES.map(|name| path::join(source, name)))?;
        Ok(match usual.into_iter().next() {
            Some(path) => Self::Path(path),
            None if config.sets("inventory")? => Self::Configured(config.inventories()?),
            None => Self::None,
        })
    }

    fn from_setting(source: &str, written: &str) -> Result<Self> {
        if written.contains(',') {
            let hosts = written.split(',').map(str::trim).filter(|host| !host.is_empty());
            return Self::of_addresses(hosts, "`inventory`");
        }
        let paths = [source, "."].into_iter().filter_map(|base| path::resolve(base, written));
        files::existing(paths)?.into_iter().next().map(Self::Path).ok_or_else(|| {
            Error::invalid(format!("the inventory `{written}` does not exist")).hint(
                "give a path from the provisioner's source or the project's root, or hosts that each end in `,`",
            )
        })
    }

    fn of_addresses<'a>(addresses: impl Iterator<Item = &'a str>, origin: &str) -> Result<Self> {
        let checked = addresses.map(|address| match is_address(address) {
            true => Ok(address.to_owned()),
            false => Err(Error::invalid(format!("`{address}` in {origin} is not an address"))
                .hint("give a host name or an IP address, with `:PORT` if need be")),
        });
        checked.collect::<Result<_>>().map(Self::Addresses)
    }

    /// With a topology, takes the addresses that an upstream stage gives for it.
    pub fn prefer_topology(&mut self) -> Result {
        let Some(topology) = inputs::parse::<Option<String>>("/stage/topology")? else {
            return Ok(());
        };
        let key: String = inputs::parse(OUTPUT_SETTING)?;
        let invalid = |message| Error::invalid(message).at_input(OUTPUT_SETTING);
        let Some(output) = inputs::get(&pointer::child("/outputs", &key)).optional()? else {
            // After a stage that should have given the addresses, a file that happens to be in the
            // source must not take their place.
            let is_meant = inputs::keys("/upstream")?.is_empty()
                || inputs::parse::<Option<String>>(SETTING)?.is_some();
            if is_meant && !matches!(self, Self::None) {
                return Ok(());
            }
            return Err(invalid(format!(
                "no upstream stage gives the output `{key}`, for the hosts of `{topology}`"
            ))
            .hint("depend on the stage that makes them and name its output in `ip_output_key`, or set `inventory`"));
        };
        let output = output.to_plain().ok_or_else(|| {
            invalid(format!("the output `{key}` is sensitive, and Ansible prints its hosts' names"))
                .hint("give the addresses in an output that is not sensitive")
        })?;
        let addresses: Vec<_> = match &output {
            Plain::List(items) => items.iter().map(|it| it.to_text()).collect(),
            Plain::Null => Vec::new(),
            one => vec![one.to_text()],
        };
        let origin = format!("the output `{key}`");
        *self = Self::of_addresses(addresses.iter().map(String::as_str), &origin)
            .map_err(|error| error.at_input(OUTPUT_SETTING))?;
        Ok(())
    }

    /// What must be mirrored: the inventories, and the variables that Ansible reads beside them.
    pub fn sources(&self) -> Result<Vec<String>> {
        let paths = match self {
            Self::Path(path) => std::slice::from_ref(path),
            Self::Configured(paths) => paths,
            Self::None | Self::Addresses(_) => &[],
        };
        let beside =
            |it| ["group_vars", "host_vars"].map(|name| path::join(path::parent(it), name));
        files::existing(paths.iter().flat_map(|it| beside(it)).chain(paths.to_vec()))
    }

    pub fn write(&self, source: &str) -> Result {
        let addresses = match self {
            Self::None => &[][..],
            Self::Addresses(addresses) => addresses,
            Self::Path(_) | Self::Configured(_) => return Ok(()),
        };
        let hosts = Value::map(addresses.iter().map(|address| host_entry(address, addresses)));
        let inventory = Value::map([("all", Value::map([("hosts", hosts)]))]);
        files::write(&path::join(source, GENERATED), inventory.masked().to_json_pretty())
    }

    pub fn path(&self, source: &str) -> Option<String> {
        match self {
            Self::None | Self::Addresses(_) => Some(path::join(source, GENERATED)),
            Self::Path(path) => Some(path.clone()),
            Self::Configured(_) => None,
        }
    }

    /// Fails a run that touched no host, or that passed over a play for want of any inventory.
    pub fn check_reached(&self, playbook: &str, transcript: &Transcript) -> Result {
        let unmatched = transcript.unmatched_plays().join("`, `");
        if matches!(self, Self::None) && !unmatched.is_empty() {
            return Err(Error::failed(format!("there is no inventory for the play `{unmatched}`"))
                .hint("add `inventory.yml` to the source, set `inventory`, or give the stage a `topology`"));
        }
        if transcript.touched_a_host() {
            return Ok(());
        }
        if unmatched.is_empty() {
            return Err(Error::failed(format!("`{playbook}` ran no task on any host")));
        }
        let hint = match self {
            Self::Addresses(all) if all.is_empty() => "the list of addresses is empty".to_owned(),
            Self::Addresses(_) => "addresses are in no group, so write `hosts: all`".to_owned(),
            Self::Path(path) => format!("compare its `hosts` with `{path}`"),
            _ => "compare its `hosts` with the inventory that `ansible.cfg` names".to_owned(),
        };
        Err(Error::failed(format!("no host matches the play `{unmatched}` in `{playbook}`"))
            .hint(hint))
    }
}

/// Ansible names a host without its port, so machines behind one address would become one host.
fn host_entry(address: &str, all: &[String]) -> (String, Value) {
    let is_shared = |host| {
        all.iter().any(|it| it != address && split_port(it).map_or(&**it, |it| it.0) == host)
    };
    match split_port(address) {
        Some((host, port)) if is_shared(host) => (
            format!("{host}_{port}"),
            Value::map([("ansible_host", host.into()), ("ansible_port", port.into())]),
        ),
        _ => (address.to_owned(), Value::Null),
    }
}

fn split_port(address: &str) -> Option<(&str, u64)> {
    let (host, port) = address.rsplit_once(':')?;
    let has_port = !host.contains(':') || host.starts_with('[');
    Some((host.trim_matches(['[', ']']), port.parse().ok().filter(|_| has_port)?))
}

/// `HOST`, `HOST:PORT` or `[IPV6]:PORT`, with nothing that Ansible would expand or ssh take as a flag.
fn is_address(text: &str) -> bool {
    let is_plain = |host: &str| {
        !host.is_empty()
            && !host.starts_with('-')
            && host.chars().all(|c| c.is_ascii_alphanumeric() || "._-:".contains(c))
    };
    is_plain(text) || text.parse::<std::net::SocketAddrV6>().is_ok()
}
