//! The deployer for a container on a Proxmox node, which it reaches over SSH.

mod pct;

use std::net::Ipv4Addr;
use std::time::Duration;

use cofferdam_sdk::{
    Action, Change, Command, Deployer, Effect, Error, Footprint, Output, Plan, Result, deployer,
    files, find_tool, inputs, pause, pointer,
};

deployer!(ProxmoxLxc, "../manifest.yaml");

/// The settings that `pct create` takes as they are.
const SHAPE: [&str; 9] = [
    "hostname",
    "storage",
    "rootfs_gb",
    "cores",
    "memory_mb",
    "swap_mb",
    "features",
    "onboot",
    "bridge",
];
/// The exit code of ssh when it did not reach the node.
const UNREACHABLE: i32 = 255;

#[derive(Default)]
pub struct ProxmoxLxc {
    /// Set by `plan`.
    vmid: Option<String>,
    /// The keys to create the container with, if it has to be created.
    to_create: Option<String>,
    to_start: bool,
    address: Option<Ipv4Addr>,
}

fn setting(name: &str) -> String {
    pointer::child("/settings", name)
}

fn text(name: &str) -> Result<String> {
    Ok(inputs::get(&setting(name))?.masked().to_text())
}

fn on_node(command: &str) -> Command {
    Command::new(command).fill("node", setting("node"))
}

/// The container's number, and the container if it exists. Only one with a `vmid` can be created.
fn locate() -> Result<(String, Option<pct::Container>)> {
    let list = match on_node("list").run() {
        Err(Error::ToolFailed(UNREACHABLE)) => {
            return Err(Error::failed(format!("`pct list` failed on `{}`", text("node")?))
                .at_input(setting("node"))
                .hint("check that ssh logs in there as root, with no prompt"));
        }
        other => other?,
    };
    let (mut all, hostname) =
        (pct::containers(list.as_str().unwrap_or_default()), text("hostname")?);
    if let Some(vmid) = inputs::parse::<Option<u32>>(&setting("vmid"))? {
        let found = all.into_iter().find(|it| it.vmid == vmid.to_string());
        if let Some(other) = found.as_ref().filter(|it| !it.name.eq_ignore_ascii_case(&hostname)) {
            let message = format!("container {vmid} is `{}`, not `{hostname}`", other.name);
            let error = Error::invalid(message).at_input(setting("vmid"));
            return Err(error.hint("choose a `vmid` that is free"));
        }
        return Ok((vmid.to_string(), found));
    }
    all.retain(|container| container.name.eq_ignore_ascii_case(&hostname));
    let (message, hint) = match &all[..] {
        [only] => return Ok((only.vmid.clone(), all.pop())),
        [] => (format!("no container is called `{hostname}`"), "add a `vmid`, to have it created"),
        _ => (format!("several containers are called `{hostname}`"), "add the `vmid` of one"),
    };
    Err(Error::invalid(message).at_input(setting("hostname")).hint(hint))
}

fn public_keys() -> Result<String> {
    if let Some(given) = inputs::parse(&setting("public_key"))? {
        return Ok(given);
    }
    let found = Command::new("public-key").outcome()?;
    found.captured.as_str().filter(|_| found.code == 0).map(str::to_owned).ok_or_else(|| {
        Error::invalid("there is no public key for the new container to let in")
            .hint("make one with `ssh-keygen`, or give its text as `public_key`")
    })
}

fn create(keys: &str) -> Result {
    let hole = if text("template")?.contains(':') { "volume" } else { "template" };
    let command = on_node("create").fill(hole, setting("template")).data("key", keys.into());
    SHAPE
        .iter()
        .chain(&["vmid"])
        .fold(command, |command, name| command.fill(name, setting(name)))
        .run()
        .map(drop)
}

/// A lease can change whenever the container starts, so it is asked for each time.
fn await_address(vmid: &str) -> Result<Ipv4Addr> {
    let seconds: u32 = inputs::parse(&setting("lease_seconds"))?;
    let mut code = 0;
    for _ in 0..seconds {
        let outcome = on_node("addresses").fill("container", vmid).outcome()?;
        if let Some(address) = outcome.captured.as_str().and_then(pct::leased) {
            return Ok(address);
        }
        code = outcome.code;
        pause(Duration::from_secs(1))?;
    }
    if code != 0 {
        return Err(Error::ToolFailed(code));
    }
    Err(Error::failed(format!("container {vmid} has no address after {seconds} s"))
        .hint(format!("check that `{}` has DHCP, or raise `lease_seconds`", text("bridge")?)))
}

impl ProxmoxLxc {
    fn vmid(&self) -> Result<String> {
        self.vmid.clone().map_or_else(|| Ok(locate()?.0), Ok)
    }
}

impl Deployer for ProxmoxLxc {
    fn validate_workspace(&mut self) -> Result<Footprint> {
        // The node's shell gets each in single quotes.
        for name in SHAPE.iter().chain(&["template"]) {
            let value = text(name)?;
            if value.contains('\'') || value.starts_with('-') {
                let message = format!("`{name}` cannot hold a `'` or start with `-`");
                return Err(Error::invalid(message).at_input(setting(name)));
            }
        }
        Ok(Footprint::default())
    }

    fn validate_environment(&mut self) -> Result {
        find_tool("ssh")
    }

    fn build(&mut self) -> Result {
        files::place("on-node.sh", ".")
    }

    fn plan(&mut self) -> Result<Plan> {
        let (vmid, found) = locate()?;
        self.vmid = Some(vmid.clone());
        let action = match found {
            // Not `unchanged`, after which the address on record would do.
            Some(found) if found.is_running => return Ok(Plan::cannot_tell()),
            Some(_) => Action::Update,
            None => {
                self.to_create = Some(public_keys()?);
                Action::Create
            }
        };
        self.to_start = true;
        let change = Change { address: vmid, type_: "container".into(), action };
        Ok(Plan::of(vec![change], inputs::get("/settings")?))
    }

    fn apply(&mut self) -> Result<Effect> {
        if let Some(keys) = &self.to_create {
            create(keys)?;
        }
        let vmid = self.vmid()?;
        if self.to_start {
            on_node("start").fill("container", &vmid).run()?;
        }
        self.address = Some(await_address(&vmid)?);
        Ok(if self.to_start { Effect::Changed } else { Effect::Unchanged })
    }

    fn output(&mut self) -> Result<Vec<Output>> {
        let address = self.address.map_or_else(|| await_address(&self.vmid()?), Ok)?.to_string();
        Ok(vec![Output::plain("target_address", address), Output::plain("target_user", "root")])
    }
}
