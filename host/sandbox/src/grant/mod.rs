//! What one stage's tools are given: the manifest's wants and the operator's grant, made concrete.

mod credentials;
mod hints;
mod lacking;
mod network;
mod outside;
mod presets;
mod referred;
mod target;

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cofferdam_exec::{Network, find_program, installation, installations_on};
use cofferdam_model::{Ambient, StageSettings};
use indexmap::IndexMap;
use parking_lot::Mutex;

pub use credentials::Logins;
pub use lacking::{Evidence, Lacking};
pub use network::network_of;
pub use outside::real_path;
pub use presets::{
    PRESETS, expand, is_interpreter, name_matches, preset_names, require_preset, steers,
};

use crate::bindings::{Decision, Error, Problem};
use crate::manifest::ProjectReach;
use crate::{Host, Manifest, StepError};
use outside::Outside;
use presets::{ALWAYS, NETWORK, settings_in};

#[derive(Default)]
pub struct Grant {
    /// Our environment, with the operator's `set_env` over it.
    ambient: Ambient,
    presets: BTreeSet<String>,
    /// The key under `access` in `cofferdam.yaml`.
    key: String,
    is_limited: bool,
    /// The granted paths that may hold logins.
    logins: Vec<PathBuf>,
    pub env: IndexMap<String, String>,
    pub read: Vec<PathBuf>,
    pub write: Vec<PathBuf>,
    pub outside: Outside,
    pub network: Network,
    /// The credentials among all this.
    pub credentials: Vec<String>,
    /// The settings that decide which account, cluster or daemon the tools act on.
    pub target: IndexMap<String, String>,
    /// The variables among `env` that may decide what is deployed: all that the operator names, and
    /// those of presets that are no credential, no path and not for every tool.
    pub steering: BTreeSet<String>,
    /// Granted paths in the operator's home, which the stage's own home links to.
    pub home_links: Vec<(String, PathBuf)>,
}

/// Looking at installations takes many system calls, and most stages ask about the same ones.
#[derive(Default)]
pub struct Installations(Mutex<HashMap<PathBuf, Arc<Vec<PathBuf>>>>);

impl Installations {
    fn get(&self, key: PathBuf, find: impl FnOnce() -> Vec<PathBuf>) -> Arc<Vec<PathBuf>> {
        self.0.lock().entry(key).or_insert_with(|| find().into()).clone()
    }
}

pub struct Program {
    pub path: PathBuf,
    pub installation: Arc<Vec<PathBuf>>,
}

impl Grant {
    /// `ungranted` are the variables that hold declared secrets which the stage may not have.
    pub fn new(
        host: &Host,
        manifest: &Manifest,
        settings: &StageSettings,
        key: &str,
        ungranted: &[&str],
    ) -> Result<Self, StepError> {
        let (access, limits) = (&settings.access, host.limits.as_deref());
        access
            .presets
            .iter()
            .try_for_each(|(name, place)| require_preset(name, place))
            .map_err(StepError::Invalid)?;
        if let Some(refusal) = limits.and_then(|it| it.refuse_grant(settings, &host.ambient).pop())
        {
            return Err(StepError::Refused(refusal));
        }
        let wanted = manifest
            .access
            .presets
            .iter()
            .filter(|name| limits.is_none_or(|it| it.lists("presets", name)));
        let asked = Vec::from_iter(wanted.chain(access.presets.iter().map(|(name, _)| name)));
        let network =
            access.network.as_ref().map(network_of).transpose().map_err(StepError::Invalid)?;
        let network = network.unwrap_or_else(|| manifest.access.network.clone());
        let network = network::with_vendors(network, asked.iter().copied()).within(&host.network());
        let implied = [ALWAYS].into_iter().chain((network != Network::NONE).then_some(NETWORK));
        let set_env = settings.set_env.iter().map(|(name, value)| (name.as_str(), value.as_str()));

        let mut grant = Self {
            ambient: host.ambient.iter().chain(set_env).collect(),
            presets: asked
                .into_iter()
                .map(String::as_str)
                .chain(implied)
                .map(str::to_owned)
                .collect(),
            key: key.to_owned(),
            is_limited: limits.is_some(),
            env: settings.set_env.clone(),
            network,
            ..Self::default()
        };
        let operators = presets::Preset {
            env: access.env.clone(),
            read: access.read.clone(),
            write: access.write.clone(),
            ..presets::Preset::default()
        };
        for name in grant.presets.clone() {
            grant.add(host, &PRESETS[&name]);
        }
        // A commit could make one of a preset's files in the project a link to anything.
        let root = &host.layout.root;
        grant.read.retain(|path| {
            !path.is_symlink() || !path.starts_with(root) || real_path(path).starts_with(root)
        });
        grant.add(host, &operators);
        if access.read.iter().any(|entry| Path::new(entry) == Path::new(".git")) {
            grant.read.extend(host.layout.git_folders().into_iter().filter(|it| it.exists()));
        }
        let is_named = |name: &str| settings.places.contains_key(name);
        grant.env.retain(|name, _| !ungranted.contains(&name.as_str()) || is_named(name));
        for name in grant.presets.clone() {
            grant.add_referred(host, &PRESETS[&name]);
        }
        grant.steering =
            grant.env.keys().filter(|name| grant.may_steer(name, &operators)).cloned().collect();
        grant.outside = Outside::new(access.read.iter().chain(&access.write), &grant.ambient, root);
        grant.mask_credentials(host);
        grant.link_home();
        if manifest.access.project == Some(ProjectReach::InPlace) {
            grant.read.push(root.clone());
        }
        Ok(grant)
    }

    /// The paths that the operator's own entries stand for.
    pub fn named_paths(&self, settings: &StageSettings, root: &Path) -> Vec<PathBuf> {
        let entries = settings.access.read.iter().chain(&settings.access.write);
        entries
            .flat_map(|entry| expand(entry, &self.ambient, root))
            .map(|path| real_path(&path))
            .collect()
    }

    fn add(&mut self, host: &Host, preset: &presets::Preset) {
        let is_among =
            |patterns: &[String], name| patterns.iter().any(|pattern| name_matches(pattern, name));
        for (name, value) in self.ambient.iter().filter(|(name, _)| is_among(&preset.env, name)) {
            if is_among(&preset.target, name) {
                self.target.insert(name.to_owned(), value.to_owned());
            }
            self.env.entry(name.to_owned()).or_insert_with(|| value.to_owned());
        }
        for entry in &preset.programs {
            let folders = std::env::join_paths(expand(entry, &self.ambient, &host.layout.root))
                .unwrap_or_default();
            let (folders, home) = (folders.to_string_lossy(), host.ambient.path("HOME"));
            let find = || installations_on(&folders, home.as_deref(), &host.layout.root);
            self.read.extend(
                host.installations.get(format!("in {folders}").into(), find).iter().cloned(),
            );
        }
        for (entries, granted) in [(&preset.read, &mut self.read), (&preset.write, &mut self.write)]
        {
            for entry in entries {
                let paths = expand(entry, &self.ambient, &host.layout.root);
                // The tool starts in another folder, where a relative path would mean something else.
                if let Some(value) = entry.strip_prefix('$').and_then(|name| self.env.get_mut(name))
                    && paths.iter().any(|path| path.exists())
                    && !value.contains("://")
                    && let Ok(absolute) = std::env::join_paths(&paths)
                {
                    *value = absolute.to_string_lossy().into_owned();
                }
                for (key, value) in paths.iter().flat_map(|it| settings_in(it, &preset.target)) {
                    self.target.entry(key).or_insert(value);
                }
                self.logins.extend(paths.iter().cloned());
                granted.extend(paths.into_iter().filter(|path| path.exists()));
            }
        }
    }

    fn may_steer(&self, name: &str, operators: &presets::Preset) -> bool {
        let is_among =
            |patterns: &[String]| patterns.iter().any(|pattern| name_matches(pattern, name));
        let is_incidental = |(preset_name, preset): (&String, &presets::Preset)| {
            let mut paths = preset.read.iter().chain(&preset.write);
            let is_for_any_tool =
                [ALWAYS, NETWORK].contains(&preset_name.as_str()) || !preset.programs.is_empty();
            is_among(&preset.secret)
                || (is_for_any_tool && is_among(&preset.env))
                || paths.any(|path| path.strip_prefix('$') == Some(name))
                || name.ends_with("_KEY_ID")
        };
        is_among(&operators.env)
            || !self.presets.iter().map(|it| (it, &PRESETS[it])).any(is_incidental)
    }

    /// Whether a tool is to find this path of the project only by climbing to the real root.
    pub fn is_found_in_place(&self, path: &str) -> bool {
        self.presets.iter().any(|name| PRESETS[name].in_place.iter().any(|it| it == path))
    }

    pub fn read_no_source(&self) -> impl Iterator<Item = &String> {
        self.presets.iter().flat_map(|name| &PRESETS[name].read_no_source)
    }

    pub fn tools_own(&self) -> impl Iterator<Item = &String> {
        self.presets.iter().flat_map(|name| &PRESETS[name].tools_own)
    }

    fn link_home(&mut self) {
        let Some(home) = self.ambient.path("HOME") else { return };
        let mut granted: BTreeSet<_> = self.read.iter().chain(&self.write).cloned().collect();
        if granted.iter().any(|path| home.starts_with(path)) {
            granted
                .extend(home.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()));
        }
        for path in &granted {
            let is_covered = self.home_links.iter().any(|(_, linked)| path.starts_with(linked));
            let below = path.strip_prefix(&home).ok().and_then(|below| below.to_str());
            if let Some(below) = below.filter(|it| crate::sources::is_plain(it) && !is_covered) {
                self.home_links.push((below.to_owned(), path.clone()));
            }
        }
    }

    pub(crate) fn search_path(&self) -> &str {
        self.ambient.get("PATH").unwrap_or_default()
    }

    /// The program for one of the manifest's tools: the operator's choice, or the first installed.
    pub fn program(
        &self,
        host: &Host,
        settings: &StageSettings,
        tool: &str,
        mut candidates: Vec<String>,
    ) -> Decision<Program> {
        let mut search_path = self.search_path();
        if let Some(limits) = host.limits.as_ref() {
            let first = candidates.first().cloned().unwrap_or_default();
            candidates.retain(|name| limits.lists("tools", name));
            if candidates.is_empty() && !settings.tools.contains_key(tool) {
                let refusal = limits.refusal(&format!("the program `{first}`"), "tools", &first);
                return Err(Error::Denied(refusal.into()));
            }
            search_path = host.ambient.get("PATH").unwrap_or_default();
        }
        let find = |name: &String| find_program(name, search_path, &host.layout.root);
        let path = match settings.tools.get(tool) {
            Some((chosen, place)) => find(chosen).ok_or_else(|| {
                Problem::new(format!("`{chosen}` is not installed"))
                    .at(place)
                    .hint("give a name on `PATH`, or a path")
            }),
            None => candidates.iter().find_map(find).ok_or_else(|| {
                Problem::new(format!("`{}` is not on `PATH`", candidates.join("` or `"))).hint(
                    format!("install it, or add `tools: {{{tool}: PATH}}` to `cofferdam.yaml`"),
                )
            }),
        };
        let path = path.map_err(Error::NotFound)?;
        let home = host.ambient.path("HOME");
        let installation = host
            .installations
            .get(path.clone(), || installation(&path, home.as_deref(), &host.layout.root));
        Ok(Program { path, installation })
    }
}
