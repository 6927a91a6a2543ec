//! `cofferdam.yaml`: the operator's own settings, kept out of the deployment documents.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use indexmap::IndexMap;

use crate::command_store::{self, Definition};
use crate::{
    Diagnostic, Diagnostics, LimitsFile, Node, Place, Retry, Stage, dotenv, schema, text_file, yaml,
};

pub const FILE: &str = "cofferdam.yaml";
const SHIPPED_STORES: &str = include_str!("../../../stores.yaml");

#[derive(Clone, Debug, Default)]
pub struct Settings {
    root: Option<Node>,
    /// Grants from a front end that generates documents, which lie under the operator's own.
    generated: Option<Node>,
    /// With these, the stores are theirs.
    pub limits: Option<LimitsFile>,
}

/// The names by which the settings can refer to one deployment's stages.
pub struct StageNames {
    pub stages: BTreeSet<String>,
    /// Its provisioners, and the stages that have none.
    pub access_keys: BTreeSet<String>,
}

/// What applies to one stage. The stage's own entry is laid over its deployment's, and that over
/// the project's; access adds up.
#[derive(Clone, Debug, Default)]
pub struct StageSettings {
    /// The program for a deployer's tool: a name on `PATH`, or a path as it was written.
    pub tools: IndexMap<String, (String, Place)>,
    pub access: Access,
    pub set_env: IndexMap<String, String>,
    /// `state: local`: local state may be created under CI.
    pub allow_local_state: bool,
    /// It runs even after a failure or an interrupt, to clean up.
    pub always: bool,
    pub retry: Retry,
    /// Where each variable and path in `access` and `set_env` was written.
    pub places: HashMap<String, Place>,
}

/// What a stage's tools may reach, beyond what every tool gets.
#[derive(Clone, Debug, Default)]
pub struct Access {
    pub presets: Vec<(String, Place)>,
    /// Names of environment variables, in which `*` stands for anything.
    pub env: Vec<String>,
    /// Paths as they were written: absolute, below `~`, or relative to the root.
    pub read: Vec<String>,
    pub write: Vec<String>,
    /// Unset leaves it to the deployer's manifest.
    pub network: Option<Node>,
    pub secrets: Vec<String>,
}

/// What the operator says of a third party's deployer.
pub struct DeployerSettings<'a> {
    pub source: Option<&'a str>,
    /// The file of the key that must have signed it.
    pub signer: Option<&'a str>,
    /// `confinement: none`: it may run where the kernel cannot enforce its grant.
    pub may_run_unconfined: bool,
    pub place: &'a Place,
}

impl Settings {
    pub(crate) fn read(
        root: &Path,
        generated: Option<&str>,
        limits: Option<LimitsFile>,
        problems: &mut Diagnostics,
    ) -> Self {
        let text = root.join(FILE).exists().then(|| text_file::read(root, FILE));
        let text = text.and_then(|text| problems.take(text));
        let settings = Self {
            root: text.and_then(|text| parse(&schema::SETTINGS, &text, problems)),
            generated: generated.and_then(|it| parse(&schema::GENERATED_SETTINGS, it, problems)),
            limits,
        };
        settings.check_environment_names(problems);
        let retries = settings.levels().filter_map(|entry| entry.get("retry"));
        retries.for_each(|retry| Retry::check(retry, problems));
        settings
    }

    /// Those that we ship, and the operator's.
    pub(crate) fn stores(&self, problems: &mut Diagnostics) -> IndexMap<String, Definition> {
        let shipped = parse(&schema::SETTINGS, SHIPPED_STORES, problems);
        let entries = shipped.iter().chain(&self.root).flat_map(|root| root.members_at("stores"));
        command_store::definitions(
            entries.chain(self.limits.iter().flat_map(LimitsFile::stores)),
            problems,
        )
    }

    pub fn own_stores(&self) -> impl Iterator<Item = (&str, &Place)> {
        self.root
            .iter()
            .flat_map(|root| root.members_at("stores"))
            .map(|(name, it)| (name, &it.place))
    }

    /// What a deployment sets for all of its stages.
    pub(crate) fn set_env(&self, deployment: &str) -> IndexMap<String, String> {
        let mut settings = StageSettings::default();
        self.deployment(deployment).into_iter().for_each(|entry| settings.lay(entry));
        settings.set_env
    }

    /// The address of the team's ledger, as it was written.
    pub fn ledger(&self) -> Option<(String, Place)> {
        placed_text(self.root.as_ref()?.get("ledger")?)
    }

    /// The line that protects a deployment from being destroyed, if one does.
    pub fn protection(&self, deployment: &str) -> Option<&Place> {
        let entry = self.deployment(deployment).filter(|it| it.flag_at("protect") == Some(true))?;
        Some(&entry.get("protect")?.place)
    }

    /// The files and folders of policies, as they were written.
    pub fn policy(&self) -> Vec<(String, Place)> {
        self.root.iter().flat_map(|root| root.items_at("policy")).filter_map(placed_text).collect()
    }

    pub fn for_stage(&self, deployment: &str, stage: &Stage) -> StageSettings {
        let project = self.root.as_ref();
        let deployment = self.deployment(deployment);
        let own =
            deployment.and_then(|entry| entry.get("stages")?.get(stage.settings_key.as_ref()?));
        let mut settings = StageSettings::default();
        [project, deployment, own].into_iter().flatten().for_each(|entry| settings.lay(entry));
        let by_provisioner = [self.generated.as_ref(), project, deployment]
            .map(|entry| entry?.get("access")?.get(stage.access_key()));
        let grants = by_provisioner.into_iter().chain([own.and_then(|entry| entry.get("access"))]);
        for grant in grants.flatten() {
            settings.access.add(grant);
            let entries = ["env", "read", "write"].into_iter().flat_map(|key| grant.items_at(key));
            settings.places.extend(entries.filter_map(placed_text));
        }
        settings
    }

    pub fn deployers(&self) -> impl Iterator<Item = (&str, DeployerSettings<'_>)> {
        self.root.iter().flat_map(|root| root.members_at("deployers")).map(|(name, entry)| {
            let may_run_unconfined = entry.get("confinement").is_some();
            (
                name,
                DeployerSettings {
                    source: entry.str_at("source"),
                    signer: entry.str_at("signer"),
                    may_run_unconfined,
                    place: &entry.place,
                },
            )
        })
    }

    pub fn deployer(&self, name: &str) -> Option<DeployerSettings<'_>> {
        self.deployers().find(|(known, _)| *known == name).map(|(_, settings)| settings)
    }

    fn deployment(&self, name: &str) -> Option<&Node> {
        self.root.as_ref()?.get("deployments")?.get(name)
    }

    pub(crate) fn deployments(&self) -> impl Iterator<Item = (&str, &Node)> {
        self.root.iter().flat_map(|root| root.members_at("deployments"))
    }

    /// Whether there is any key to hold against the deployments' stages.
    pub(crate) fn names_stages(&self) -> bool {
        self.root.iter().any(|root| root.get("access").or(root.get("deployments")).is_some())
    }

    pub(crate) fn check_access(&self, keys: &BTreeSet<String>, problems: &mut Diagnostics) {
        self.root.iter().for_each(|root| check_keys(root, "access", "provisioner", keys, problems));
    }

    pub(crate) fn check_deployment(
        &self,
        name: &str,
        names: &StageNames,
        problems: &mut Diagnostics,
    ) {
        if let Some(entry) = self.deployment(name) {
            check_keys(
                entry,
                "access",
                &format!("provisioner in `{name}`"),
                &names.access_keys,
                problems,
            );
            check_keys(entry, "stages", &format!("stage of `{name}`"), &names.stages, problems);
        }
    }

    /// The entries of the project, each deployment and each stage.
    fn levels(&self) -> impl Iterator<Item = &Node> {
        let stages = self.deployments().flat_map(|(_, entry)| entry.members_at("stages"));
        self.root.iter().chain(self.deployments().chain(stages).map(|(_, entry)| entry))
    }

    fn check_environment_names(&self, problems: &mut Diagnostics) {
        let entries = self.levels().flat_map(|entry| entry.members_at("set_env"));
        for (name, value) in entries.filter(|(name, _)| !dotenv::is_name(name)) {
            problems.add(
                Diagnostic::error(format!("`{name}` cannot name an environment variable"))
                    .at(&value.place),
            );
        }
    }
}

fn parse(shape: &schema::Shape, text: &str, problems: &mut Diagnostics) -> Option<Node> {
    let documents = yaml::parse(FILE, text).map_err(|errors| problems.include(&errors)).ok()?;
    let mut documents = documents.iter().filter(|document| !document.is_null());
    let root = schema::check_tree("the settings", shape, documents.next()?, problems);
    if let Some(extra) = documents.next() {
        let message = format!("`{FILE}` holds only the settings, as one YAML document");
        let error = Diagnostic::error(message).at(&extra.place);
        problems.add(error.hint("move this document to another file"));
    }
    root
}

fn check_keys(
    entry: &Node,
    section: &str,
    what: &str,
    known: &BTreeSet<String>,
    problems: &mut Diagnostics,
) {
    for (key, member) in entry.members_at(section).filter(|(key, _)| !known.contains(*key)) {
        let error =
            Diagnostic::error(format!("`{key}` is not the name of a {what}")).at(&member.place);
        problems.add_unknown(error, key, known.iter().map(String::as_str));
    }
}

fn placed_text(node: &Node) -> Option<(String, Place)> {
    Some((node.as_str()?.to_owned(), node.place.clone()))
}

impl StageSettings {
    fn lay(&mut self, entry: &Node) {
        let tools = entry.members_at("tools");
        self.tools.extend(
            tools.filter_map(|(tool, program)| Some((tool.to_owned(), placed_text(program)?))),
        );
        let set_env = entry.members_at("set_env");
        self.set_env.extend(
            set_env.filter_map(|(name, value)| Some((name.to_owned(), value.as_str()?.to_owned()))),
        );
        self.places.extend(
            entry.members_at("set_env").map(|(name, it)| (name.to_owned(), it.place.clone())),
        );
        if let Some(retry) = entry.get("retry") {
            self.retry = Retry::read(retry);
        }
        self.allow_local_state |= entry.get("state").is_some();
        self.always |= entry.flag_at("always") == Some(true);
    }
}

impl Access {
    fn add(&mut self, grant: &Node) {
        for preset in grant.items_at("presets").iter().filter_map(placed_text) {
            if !self.presets.iter().any(|(name, _)| *name == preset.0) {
                self.presets.push(preset);
            }
        }
        let lists = [
            ("env", &mut self.env),
            ("read", &mut self.read),
            ("write", &mut self.write),
            ("secrets", &mut self.secrets),
        ];
        for (key, list) in lists {
            list.extend(grant.items_at(key).iter().filter_map(Node::as_str).map(str::to_owned));
        }
        // Lists add up, as the others do.
        self.network = match (self.network.take(), grant.get("network")) {
            (Some(outer), Some(own)) if own.spelling().is_none() => {
                Some(Node::list(outer.items().iter().chain(own.items()).cloned(), &own.place))
            }
            (outer, own) => own.cloned().or(outer),
        };
    }
}
