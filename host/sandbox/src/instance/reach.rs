//! What a stage may reach, for policies, plans and health checks.

use std::collections::BTreeSet;
use std::path::PathBuf;

use cofferdam_exec::{Connection, Gateway, HostPattern, Network, Trace};
use cofferdam_model::Diagnostic;
use cofferdam_value::{Plain, pointer};
use indexmap::IndexMap;
use serde_json::{Value as Json, json};

use super::Instance;
use crate::Output;
use crate::broker::Broker;
use crate::grant::real_path;

impl Instance {
    /// The settings that decide which account, cluster or daemon the tools act on.
    pub fn target(&self) -> &IndexMap<String, String> {
        &self.store.data().grant.target
    }

    /// The manifest's wants and the operator's grant together, as they were written.
    pub fn grant(&self) -> Plain {
        let broker = self.store.data();
        let (wants, settings) = (&broker.deployer.manifest.access, &broker.settings);
        let access = &settings.access;
        let presets: BTreeSet<_> =
            wants.presets.iter().chain(access.presets.iter().map(|(name, _)| name)).collect();
        let list = |items: &[String]| items.iter().map(String::as_str).collect();
        let network = match &broker.grant.network {
            Network::Whole(flag) => (*flag).into(),
            Network::Hosts(hosts) => {
                hosts.iter().map(|host| Plain::from(host.to_string())).collect()
            }
        };
        Plain::map([
            ("presets", presets.into_iter().map(String::as_str).collect()),
            ("env", access.env.iter().chain(settings.set_env.keys()).map(String::as_str).collect()),
            ("read", list(&access.read)),
            ("write", list(&access.write)),
            ("network", network),
            ("project", wants.project.is_some().into()),
            (
                "tools",
                Plain::map(
                    settings
                        .tools
                        .iter()
                        .map(|(tool, (program, _))| (tool, program.as_str().into())),
                ),
            ),
        ])
    }

    /// The same as this machine resolves it: real paths, and every variable by name.
    pub fn resolved_grant(&self) -> Json {
        let grant = &self.store.data().grant;
        let real = |paths: &[PathBuf]| {
            BTreeSet::from_iter(paths.iter().map(|path| real_path(path).display().to_string()))
        };
        let programs = self.installed_tools().into_iter();
        let programs = programs
            .filter_map(|tool| Some((tool.name, real_path(&tool.path?).display().to_string())));
        json!({
            "programs": IndexMap::<_, _>::from_iter(programs),
            "read": real(&grant.read),
            "write": real(&grant.write),
            "env": BTreeSet::from_iter(grant.env.keys()),
            "network": grant.network,
        })
    }

    /// The variables that hold a secret and also decide what is deployed, with their values.
    pub fn steering_credentials(&self) -> Vec<(String, String)> {
        let steering = self.store.data().grant.steering_credentials();
        steering.map(|(name, value)| (name.clone(), value.clone())).collect()
    }

    /// What a later run needs in order to mask the secrets that this stage has had.
    pub fn traces(&self) -> Vec<Trace> {
        let Broker { inputs, host, .. } = self.store.data();
        let secrets = inputs
            .granted_secrets
            .iter()
            .filter_map(|name| inputs.get(&pointer::child("/secrets", name)).ok());
        let outputs = inputs.upstream.all().iter().flat_map(|it| it.values.values());
        let outputs = outputs.filter_map(|it| {
            if let Output::Known(value) = it { Some(value.clone()) } else { None }
        });
        let mut texts =
            Vec::from_iter(self.steering_credentials().into_iter().map(|(_, value)| value));
        for value in secrets.chain(outputs) {
            texts.extend(
                value
                    .split(|secret| secret.expose().to_owned())
                    .1
                    .into_iter()
                    .map(|(_, text)| text),
            );
        }
        texts.iter().flat_map(|text| Trace::all_of(text, &host.key.secret)).collect()
    }

    /// Of the hosts that its tools asked for last time, those that its list should have.
    pub fn lacking_hosts<'a>(
        &self,
        seen: impl Iterator<Item = &'a Connection>,
    ) -> BTreeSet<String> {
        let network = &self.store.data().grant.network;
        let named = network.hosts().into_iter().flatten().filter(|it| it.to_string() != "*");
        let named = Network::Hosts(named.cloned().collect());
        let lacking = seen.filter(|it| *network != Network::ALL && !named.covers(&it.host));
        lacking.map(|it| it.host.as_proposed().to_string()).collect()
    }

    /// Whether the host may connect there for this stage. An address that `is_operators` own needs
    /// no network in the manifest, but is held to one that they have set.
    pub fn may_reach(&self, host: &HostPattern, is_operators: bool) -> Result<(), Diagnostic> {
        let broker = self.store.data();
        let is_free = is_operators && broker.settings.access.network.is_none();
        let network = if is_free { broker.host.network() } else { broker.grant.network.clone() };
        let gateway = Gateway::new(network.hosts().unwrap_or_default(), broker.grant.proxies());
        if network == Network::ALL || gateway.check(host).is_ok() {
            return Ok(());
        }
        let refused = gateway.connections().into_iter().find(|it| !it.allowed).map(|it| it.host);
        Err(broker
            .grant
            .refusal_of(refused.as_ref().unwrap_or(host), broker.host.limits.as_deref()))
    }
}
