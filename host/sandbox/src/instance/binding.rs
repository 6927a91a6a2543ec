//! Ties a deployer to a stage: works out what it is granted, and gives it a broker.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use cofferdam_exec::{Layer, Masker};
use cofferdam_model::{
    Beyond, Deployment, Diagnostics, Node, NodeKind, Secret, Stage, StageSettings, Step, Value,
};
use cofferdam_value::pointer;
use wasmtime::StoreLimitsBuilder;

use crate::broker::{Broker, Current, Held};
use crate::folder::{Audience, Kept};
use crate::grant::Grant;
use crate::inputs::{Inputs, Upstream};
use crate::manifest::ProjectReach;
use crate::sources::{Exceptions, Sources};
use crate::{
    Deployer, Fetched, Host, Journal, Knowledge, Memo, Outputs, StepError, Trust, copies, quotas,
    settings,
};

pub struct Binding {
    pub host: Arc<Host>,
    pub deployer: Arc<Deployer>,
    pub deployment: Arc<Deployment>,
    /// One of the deployment's, or a hook.
    pub stage: Stage,
    pub settings: StageSettings,
    pub fetched: Arc<Fetched>,
    pub upstream: Vec<Arc<Outputs>>,
    pub memo: Memo,
    pub knowledge: Knowledge,
    /// The deployment and stage under whose names it was first deployed, if those were others.
    pub owner: Option<(String, String)>,
    /// How long a tool may wait for its own lock.
    pub lock_timeout: Duration,
    pub journal: Arc<dyn Journal>,
    /// What the operator asked for, such as `plan`.
    pub command: &'static str,
    /// The stage's turn is still to come.
    pub is_ahead: bool,
    /// It is only asked for its outputs, which another stage is to be deployed from.
    pub is_relied_on: bool,
    /// The stage is live as release 0.1 deployed it, when some names differed from strata's.
    pub has_former_names: bool,
    /// What the operator wrote after `--`.
    pub arguments: Vec<String>,
    /// When the stage's turn began, if that was before now.
    pub turn_began: Option<SystemTime>,
    /// The project's files that are not as a reviewed plan found them. No tool may read them.
    pub unreviewed: Arc<BTreeSet<String>>,
}

impl Deployer {
    /// Checks what the operator wrote for this deployer, without running it.
    pub fn check_settings(&self, stage: &Stage) -> Result<(), Diagnostics> {
        settings::check(&self.manifest, &stage.settings)
    }

    pub fn granted_secrets(
        &self,
        deployment: &Deployment,
        stage: &Stage,
        operator: &StageSettings,
    ) -> BTreeSet<String> {
        let settings = settings::with_defaults(&self.manifest, &stage.settings);
        let by_setting: Vec<_> = settings::named_secrets(&self.manifest, &settings).collect();
        let is_granted = |name: &&String| {
            let in_documents =
                stage.secrets.named.contains(*name) || by_setting.contains(&name.as_str());
            let in_access = operator.access.secrets.iter().any(|it| it == *name || it == "*");
            let is_offered = in_documents || stage.secrets.beyond == Beyond::All;
            match self.trust {
                Trust::BuiltIn => is_offered || in_access,
                Trust::ThirdParty => is_offered && in_access,
            }
        };
        deployment.secrets.keys().filter(is_granted).cloned().collect()
    }

    /// The stage whose state folder this deployer's tools use for `stage`.
    pub fn state_owner<'a>(&self, stage: &'a Stage) -> &'a str {
        if self.manifest.state.written().is_empty() { &stage.name } else { &stage.state_owner }
    }
}

impl Binding {
    /// One that knows only what the documents say.
    pub fn new(
        host: Arc<Host>,
        deployer: Arc<Deployer>,
        deployment: Arc<Deployment>,
        stage: Stage,
        settings: StageSettings,
        journal: Arc<dyn Journal>,
    ) -> Self {
        Self {
            host,
            deployer,
            deployment,
            stage,
            settings,
            fetched: Arc::default(),
            upstream: Vec::new(),
            memo: Memo::default(),
            knowledge: Knowledge::Nothing,
            owner: None,
            lock_timeout: Duration::ZERO,
            journal,
            command: "validate",
            is_ahead: false,
            is_relied_on: false,
            has_former_names: false,
            arguments: Vec::new(),
            turn_began: None,
            unreviewed: Arc::default(),
        }
    }

    fn inputs(&self, grant: &Grant, access_key: &str, layers: &[Layer]) -> Inputs {
        let Self { host, deployer, deployment, settings: operator, .. } = self;
        let stage = &self.stage;
        let path = |path: PathBuf| Value::from(path.to_string_lossy().as_ref());
        let granted_secrets = deployer.granted_secrets(deployment, stage, operator);
        let withheld = deployment.secrets.keys().filter(|name| !granted_secrets.contains(*name));
        let siblings = deployment.stages.iter().filter(|other| other.deployer == stage.deployer);
        let owner = self.owner.clone().unwrap_or((deployment.name.clone(), stage.name.clone()));
        let run = Value::map([
            ("command", self.command.into()),
            ("is_ahead", self.is_ahead.into()),
            ("is_relied_on", self.is_relied_on.into()),
            ("has_former_names", self.has_former_names.into()),
            ("arguments", self.arguments.iter().map(String::as_str).collect()),
            ("root", path(host.layout.root.clone())),
            ("stage_folder", path(host.layout.stage_folder(&deployment.name, &stage.name))),
            (
                "state_folder",
                path(host.layout.tool_state(&deployment.name, deployer.state_owner(stage))),
            ),
            ("left_upstream", self.left_upstream(layers).into_iter().map(Value::from).collect()),
            ("credentials", grant.steering_credentials().map(|(name, _)| name.as_str()).collect()),
            ("lock_timeout", self.lock_timeout.as_secs().into()),
            ("owner", Value::map([("deployment", owner.0.into()), ("stage", owner.1.into())])),
            ("stages", (siblings.count() as u64).into()),
            ("withheld_secrets", withheld.map(String::as_str).collect()),
        ]);
        let is_third_party = deployer.trust == Trust::ThirdParty;
        let mut how_to_grant = "add `secrets: [NAME]` to the stage".to_owned();
        if is_third_party {
            how_to_grant = format!(
                "add `access: {{{access_key}: {{secrets: [NAME]}}}}` to `cofferdam.yaml`, and to the stage's `secrets` if it lists any"
            );
        }
        let settings = settings::with_defaults(&deployer.manifest, &stage.settings);
        // A setting may name a secret that no document declares, and the environment has in capitals.
        let undeclared_secrets = settings::named_secrets(&deployer.manifest, &settings)
            .filter(|name| !is_third_party || operator.access.secrets.iter().any(|it| it == name))
            .filter(|name| self.is_within_limits(&name.to_uppercase()))
            .filter_map(|name| {
                Some((name.to_owned(), Secret::new(host.ambient.get(&name.to_uppercase())?)))
            })
            .inspect(|(_, secret)| host.masker.add(secret.expose()))
            .collect();
        Inputs {
            deployment: deployment.clone(),
            stage: stage.clone(),
            settings,
            undeclared_secrets,
            fetched: self.fetched.clone(),
            granted_secrets,
            how_to_grant,
            upstream: Upstream::new(
                self.upstream.clone(),
                is_third_party.then(|| operator.access.secrets.clone()),
            ),
            environment: Value::map(
                grant.env.iter().map(|(name, it)| (name, Value::Secret(Secret::new(it)))),
            ),
            run,
            assets: Value::Null,
        }
    }

    /// Warns if the variable is set all the same.
    fn is_within_limits(&self, variable: &str) -> bool {
        let limits = self.host.limits.as_ref().filter(|it| !it.allows_variable(variable));
        if let Some(limits) = limits.filter(|_| self.host.ambient.get(variable).is_some()) {
            let refusal = limits.refusal(&format!("the variable `{variable}`"), "env", variable);
            let hint = refusal.hint.unwrap_or_default();
            self.journal.say(crate::Level::Warning, &format!("{}; {hint}", refusal.message));
        }
        limits.is_none()
    }

    /// The files that earlier stages, which have had their turn, wrote in their own folders.
    fn left_upstream(&self, layers: &[Layer]) -> BTreeSet<String> {
        let has_had_turn =
            |stage: &str| self.upstream.iter().any(|it| it.stage == stage && !it.may_give_more);
        let mut left = BTreeSet::new();
        for layer in layers.iter().filter(|it| it.is_shown && has_had_turn(&it.stage)) {
            let kept = Kept::open(&self.host.layout.kept(&self.deployment.name, &layer.stage));
            let files = kept
                .iter()
                .flat_map(Kept::files)
                .filter(|(_, file)| file.starts_with(&layer.folder));
            left.extend(files.filter(|(_, file)| !file.is_dir()).map(|(path, _)| path.clone()));
        }
        left
    }

    /// Like outputs that nobody asks for, files pass only between built-in deployers.
    fn layers(&self) -> Vec<Layer> {
        let works_in_folder = self.deployer.manifest.access.project == Some(ProjectReach::InPlace);
        let audiences = [Audience::All, Audience::Mirrored];
        let earlier = self
            .upstream
            .iter()
            .rev()
            .filter(|it| !it.stage.contains('/') && self.command != "build");
        let layers = earlier.flat_map(|outputs| {
            let kept = self.host.layout.kept(&self.deployment.name, &outputs.stage);
            let is_shown = [outputs.trust, self.deployer.trust] == [Trust::BuiltIn; 2];
            let audiences =
                audiences.into_iter().filter(move |it| *it == Audience::All || !works_in_folder);
            audiences.map(move |it| Layer {
                stage: outputs.stage.clone(),
                folder: it.folder(&kept),
                is_shown,
            })
        });
        layers.filter(|layer| layer.folder.exists()).collect()
    }

    /// A stranger could test guesses at other stages' secrets by seeing which come back masked.
    fn own_masker(&self, grant: &Grant, inputs: &Inputs) -> Arc<Masker> {
        if self.deployer.trust == Trust::BuiltIn {
            return self.host.masker.clone();
        }
        let masker = Masker::default();
        grant.credentials.iter().for_each(|credential| masker.add(credential));
        let secrets = inputs.granted_secrets.iter().chain(inputs.undeclared_secrets.keys());
        let outputs = self.settings.access.secrets.iter().filter_map(|name| {
            let (stage, key) = name.split_once('.')?;
            inputs.upstream.explicit(stage, key, &self.stage.place).ok()
        });
        for value in secrets
            .filter_map(|name| inputs.get(&pointer::child("/secrets", name)).ok())
            .chain(outputs)
        {
            masker.add(&Secret::expose_all(&value).to_text());
        }
        masker.into()
    }

    pub(super) fn into_broker(self) -> Result<Broker, StepError> {
        let Self { host, deployer, deployment, settings: operator, .. } = &self;
        let stage = &self.stage;
        let access_key = stage.access_key();
        let granted = deployer.granted_secrets(deployment, stage, operator);
        let variables = |is_granted: bool| {
            let secrets =
                deployment.secrets.iter().filter(|(name, _)| granted.contains(*name) == is_granted);
            Vec::from_iter(secrets.filter_map(|(_, secret)| secret.store.variable()))
        };
        let mut ungranted = variables(false);
        ungranted.retain(|name| !variables(true).contains(name));
        let mut grant = Grant::new(host, &deployer.manifest, operator, access_key, &ungranted)?;
        ungranted
            .iter()
            .filter_map(|name| grant.env.get(*name))
            .for_each(|value| host.masker.add(value));
        let stage_folder = host.layout.stage_folder(&deployment.name, &stage.name);
        let state_folder = host.layout.tool_state(&deployment.name, deployer.state_owner(stage));

        let layers = self.layers();
        let inputs = self.inputs(&grant, access_key, &layers);
        let chosen = deployer.manifest.target.iter().filter_map(|(key, pointers)| {
            let mut values = pointers.iter().filter_map(|pointer| inputs.get(pointer).ok());
            Some((key.clone(), values.find(|value| !value.is_null())?.masked().to_text()))
        });
        grant.aim(chosen.collect(), &host.layout);
        let root = &host.layout.root;
        let in_project = |path: String| root.join(path).components().collect::<PathBuf>();
        let exceptions = Exceptions {
            root: root.clone(),
            granted: grant.named_paths(operator, root),
            own_sources: own_sources(stage).into_iter().map(in_project).map(folder_of).collect(),
            env_files: deployer.manifest.access.env_files,
        };
        let own_masker = self.own_masker(&grant, &inputs);
        let reach = if deployer.manifest.access.project.is_some() {
            vec![".".to_owned()]
        } else {
            own_sources(stage)
        };
        let shown = layers.iter().filter(|it| it.is_shown).map(|it| it.folder.clone()).collect();
        let mut held = Held::default();
        held.handles.set_max_capacity(quotas::HANDLES);
        Ok(Broker {
            sources: Sources::new(&host.layout, deployer.clone(), reach, shown, exceptions),
            own_masker,
            layers,
            unreviewed: self.unreviewed,
            is_only_built: self.command == "build",
            stage_folder,
            state_folder,
            host: self.host,
            deployer: self.deployer,
            journal: self.journal,
            settings: self.settings,
            grant,
            inputs,
            memo: self.memo,
            knowledge: self.knowledge,
            lock_timeout: self.lock_timeout,
            step: Current::new(Step::ValidateWorkspace, Duration::from_secs(60)),
            held,
            wasi: crate::wasi::Wasi::empty(),
            store_limits: StoreLimitsBuilder::new()
                .memory_size(quotas::MEMORY_BYTES)
                .memories(1)
                .table_elements(100_000)
                .tables(100)
                .instances(200)
                .trap_on_grow_failure(true)
                .build(),
        })
    }
}

fn folder_of(path: PathBuf) -> PathBuf {
    if path.is_file() { path.with_file_name("") } else { path }
}

/// The provisioner's source, and the files of the modules in the stage's namespaces.
fn own_sources(stage: &Stage) -> Vec<String> {
    fn below(node: Option<&Node>) -> Vec<&Node> {
        match node.map(|node| &node.kind) {
            Some(NodeKind::List(items)) => items.iter().collect(),
            Some(NodeKind::Map(members)) => members.values().collect(),
            _ => Vec::new(),
        }
    }
    fn text(node: Option<&Node>) -> Option<String> {
        node?.as_str().map(str::to_owned)
    }
    let mut paths: Vec<_> = stage.source.iter().cloned().collect();
    paths.extend(stage.copies.iter().map(|copied| copies::base(copied).0));
    for name in
        below(stage.description.get("namespaces")).into_iter().filter_map(|it| text(Some(it)))
    {
        let namespace = stage.platform.get("namespaces").and_then(|all| all.get(&name));
        for module in below(namespace.and_then(|it| it.get("modules"))) {
            paths.extend(text(module.get("source").and_then(|it| it.get("path"))));
            paths.extend(text(module.get("compose_file")));
            paths.extend(
                below(module.get("files")).into_iter().filter_map(|file| text(file.get("source"))),
            );
        }
    }
    paths
}
