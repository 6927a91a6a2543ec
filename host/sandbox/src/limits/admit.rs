//! Finds all that a project asks for beyond the limits, before any of it is fetched, read or started.

use std::path::{Path, PathBuf};

use cofferdam_exec::{HostPattern, Network};
use cofferdam_model::{
    Ambient, Deployment, Diagnostic, Diagnostics, Place, Remote, Settings, StageSettings, Store,
    env_file,
};

use super::Limits;
use crate::Manifest;
use crate::grant::{expand, network_of, real_path};

impl Limits {
    pub fn admit_settings(&self, settings: &Settings) -> Result<(), Diagnostics> {
        let mut refusals = Vec::new();
        for (name, place) in settings.own_stores() {
            refusals.push(
                self.refusal(&format!("a store `{name}` of the project's own"), "stores", name)
                    .at(place),
            );
        }
        for (name, deployer) in settings.deployers().filter(|(_, it)| it.may_run_unconfined) {
            let error =
                Diagnostic::error(format!("running `{name}` unconfined is beyond the limits"));
            refusals.push(error.at(deployer.place));
        }
        if let Some((address, place)) =
            settings.ledger().filter(|(it, _)| self.file.ledger() != Some(it))
        {
            refusals.push(
                self.refusal(&format!("the ledger `{address}`"), "ledger", &address).at(&place),
            );
        }
        for (path, place) in settings.policy() {
            refusals.extend(self.refuse_file(&path, &place));
        }
        Diagnostics(refusals).or(())
    }

    pub fn admit(
        &self,
        deployment: &Deployment,
        settings: &Settings,
        ambient: &Ambient,
    ) -> Result<(), Diagnostics> {
        let mut refusals = Vec::from_iter(self.refuse_file(".env", &deployment.place));
        for (.., entry) in deployment.declared() {
            let place = &entry.place;
            refusals.extend(match &entry.store {
                Store::File { path } => self.refuse_file(path, place),
                Store::Command(lookup) if !self.file.has_store(&lookup.store) => {
                    let (name, entry) = (&lookup.store, format!("{}: shipped", lookup.store));
                    Some(self.refusal(&format!("the store `{name}`"), "stores", &entry).at(place))
                }
                // A store such as sops takes a file's name.
                Store::Command(_) => {
                    let reference = entry.store.reference();
                    let path = reference.rsplit_once('#').map_or(reference, |(path, _)| path);
                    self.refuse_file(path, place).filter(|_| self.root.join(path).exists())
                }
                store => store.variable().and_then(|name| self.refuse_variable(name, place)),
            });
        }
        for file in &deployment.env_files {
            let place = &Place::on_line(file, 1);
            match self.refuse_file(file, place) {
                Some(refusal) => refusals.push(refusal),
                None => {
                    let variables = env_file::read(&self.root, file)?;
                    refusals.extend(
                        variables.iter().filter_map(|(name, _)| self.refuse_variable(name, place)),
                    );
                }
            }
        }
        for stage in deployment.stages_and_hooks() {
            refusals.extend(stage.remotes.iter().filter_map(|remote| self.refuse_remote(remote)));
            refusals
                .extend(self.refuse_grant(&settings.for_stage(&deployment.name, stage), ambient));
        }
        let mut refusals = Diagnostics(refusals).sorted();
        refusals.0.dedup();
        refusals.or(())
    }

    pub(crate) fn refuse_grant(
        &self,
        settings: &StageSettings,
        ambient: &Ambient,
    ) -> Vec<Diagnostic> {
        let (access, mut refusals) = (&settings.access, Vec::new());
        for (program, place) in
            settings.tools.values().filter(|(it, _)| !self.lists("tools", it) || it.contains('/'))
        {
            let refusal =
                self.refusal(&format!("the program `{program}`"), "tools", program).at(place);
            refusals.push(match program.contains('/') {
                true => refusal.hint("under limits, a program is a name on `PATH`"),
                false => refusal,
            });
        }
        for (name, place) in access.presets.iter().filter(|(name, _)| !self.lists("presets", name))
        {
            refusals.push(self.refusal(&format!("the preset `{name}`"), "presets", name).at(place));
        }
        for name in access.env.iter().chain(settings.set_env.keys()) {
            refusals.extend(self.refuse_variable(name, &settings.places[name]));
        }
        let readable = [&self.read[..], &self.write].concat();
        for (key, entries, allowed) in
            [("read", &access.read, &readable), ("write", &access.write, &self.write)]
        {
            let is_beyond = |entry: &&String| {
                entry.starts_with('$')
                    || !expand(entry, ambient, &self.root).iter().all(|it| is_within(it, allowed))
            };
            let refuse = |it: &String| {
                self.refusal(&format!("`{key}` of `{it}`"), key, it).at(&settings.places[it])
            };
            refusals.extend(entries.iter().filter(is_beyond).map(refuse));
        }
        if let Some(written) = &access.network {
            let refusal =
                network_of(written).map_or_else(Some, |asked| self.refuse_network(&asked));
            refusals.extend(refusal.map(|it| it.at(&written.place)));
        }
        refusals
    }

    /// A built-in deployer's wants are narrowed to fit instead.
    pub fn refuse_manifest(&self, manifest: &Manifest) -> Option<Diagnostic> {
        let name = manifest.access.presets.iter().find(|name| !self.lists("presets", name))?;
        Some(self.refusal(
            &format!("the preset `{name}`, which `{}` asks for,", manifest.name),
            "presets",
            name,
        ))
    }

    pub fn refuse_network(&self, asked: &Network) -> Option<Diagnostic> {
        if *asked == Network::ALL && self.network != Network::ALL {
            let error = Diagnostic::error("the whole network is beyond the limits");
            return Some(error.hint("list the hosts that the stage needs, or leave `network` out"));
        }
        let host = asked.hosts()?.iter().find(|host| !self.network.covers(host))?;
        Some(self.refusal(&format!("the host `{host}`"), "network", &host.to_string()))
    }

    fn refuse_variable(&self, name: &str, place: &Place) -> Option<Diagnostic> {
        let refusal = || self.refusal(&format!("the variable `{name}`"), "env", name).at(place);
        (!self.allows_variable(name)).then(refusal)
    }

    /// For one that the host itself reads.
    pub fn refuse_file(&self, path: &str, place: &Place) -> Option<Diagnostic> {
        let (file, git) = (self.root.join(path), self.root.join(".git"));
        let is_projects =
            is_within(&file, std::slice::from_ref(&self.root)) && !is_within(&file, &[git]);
        let refusal = || {
            self.refusal(&format!("reading `{path}`"), "read", &real_path(&file).to_string_lossy())
        };
        (!is_projects && !is_within(&file, &self.read)).then(|| refusal().at(place))
    }

    fn refuse_remote(&self, Remote { url, place, .. }: &Remote) -> Option<Diagnostic> {
        match HostPattern::of_url(url) {
            Some(host) => Some(self.refuse_network(&Network::Hosts(vec![host]))?.at(place)),
            None => self.refuse_file(url.trim_start_matches("file://"), place),
        }
    }
}

fn is_within(path: &Path, allowed: &[PathBuf]) -> bool {
    let real = real_path(path);
    !real.iter().any(|name| name == "..") && allowed.iter().any(|it| real.starts_with(it))
}
