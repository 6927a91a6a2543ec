//! How a front end makes a [`Deployment`], whatever format it reads.

use cofferdam_value::Plain;
use indexmap::IndexMap;

use crate::{Declared, Deployment, Node, NodeKind, Place, Stage, Store};

/// The sections of the `/platform` input that are maps by name.
const SECTIONS: [&str; 8] = [
    "providers",
    "resources",
    "topologies",
    "modules",
    "namespaces",
    "firewalls",
    "dns",
    "networks",
];
const API_VERSION: &str = "strata.huybrechts.xyz/v2";

/// What is not set has the default that asks for nothing.
pub struct DeploymentBuilder(Deployment);

impl DeploymentBuilder {
    pub fn new(name: &str, place: &Place) -> Self {
        Self(Deployment {
            name: name.to_owned(),
            place: place.clone(),
            stages: Vec::new(),
            hooks: IndexMap::new(),
            unstaged: Vec::new(),
            assets: IndexMap::new(),
            placeholders: Default::default(),
            foreign_outputs: IndexMap::new(),
            variables: IndexMap::new(),
            features: IndexMap::new(),
            secrets: IndexMap::new(),
            set_env: IndexMap::new(),
            env_files: Vec::new(),
            printed: Default::default(),
            properties: Node::empty_map(place),
            custom: Node::empty_map(place),
            overrides: 0,
            warnings: Vec::new(),
        })
    }

    pub fn values(
        mut self,
        variables: IndexMap<String, Declared>,
        features: IndexMap<String, Declared>,
    ) -> Self {
        (self.0.variables, self.0.features) = (variables, features);
        self
    }

    pub fn secrets(mut self, secrets: impl IntoIterator<Item = (String, Declared)>) -> Self {
        self.0.secrets.extend(secrets);
        self
    }

    pub fn properties(mut self, properties: Node, custom: Node) -> Self {
        (self.0.properties, self.0.custom) = (properties, custom);
        self
    }

    /// Each comes after those that it waits for. It waits for all that it `depends_on`, and its
    /// inputs get whatever they lack of what `wit/inputs.wit` promises.
    pub fn stage(mut self, mut stage: Stage) -> Self {
        let earlier = self.0.stages.iter().enumerate();
        let named = earlier.filter(|(index, it)| {
            stage.depends_on.contains(&it.name) && !stage.after.contains(index)
        });
        stage.after.extend(Vec::from_iter(named.map(|(index, _)| index)));
        if stage.platform.members().next().is_none() {
            stage.platform = self.empty_platform();
        }
        if stage.description.members().next().is_none() {
            stage.description = self.description(&stage);
        }
        self.0.stages.push(stage);
        self
    }

    pub fn build(self) -> Deployment {
        self.0
    }

    fn description(&self, stage: &Stage) -> Node {
        let described = Plain::map([
            ("name", stage.name.as_str().into()),
            ("deployment", self.0.name.as_str().into()),
            ("topology", Plain::Null),
            ("namespaces", Plain::List(Vec::new())),
            ("lifecycle", Plain::Map(IndexMap::new())),
            ("provisioner", stage.provisioner.clone().into()),
            ("source", stage.source.clone().into()),
        ]);
        node_of(described, &stage.place)
    }

    fn empty_platform(&self) -> Node {
        let empty = |keys: &[&'static str]| {
            Vec::from_iter(keys.iter().map(|key| (*key, Plain::Map(IndexMap::new()))))
        };
        let named = |maps: &[&'static str]| {
            let own = [
                ("name", self.0.name.as_str().into()),
                ("description", Plain::Null),
                ("tags", Plain::List(Vec::new())),
            ];
            Plain::map(own.into_iter().chain(empty(maps)))
        };
        let platform = [
            ("api_version", API_VERSION.into()),
            ("workspace", named(&["labels", "configuration", "custom", "default_tags"])),
            ("deployment", named(&["labels"])),
            ("claimed", Plain::map(empty(&["firewalls", "dns", "networks"]))),
        ];
        node_of(Plain::map(platform.into_iter().chain(empty(&SECTIONS))), &self.0.place)
    }
}

fn node_of(plain: Plain, place: &Place) -> Node {
    match plain {
        Plain::Text(text) => Node::text(text, place),
        Plain::Map(members) => {
            Node::map(members.into_iter().map(|(key, it)| (key, node_of(it, place))), place)
        }
        Plain::List(_) => Node::list([], place),
        _ => Node::new(NodeKind::Null, place),
    }
}

impl Stage {
    /// One with no source, settings or secrets. `cofferdam.yaml` knows it by its provisioner, if it has one.
    pub fn new(name: &str, deployer: &str, provisioner: Option<&str>, place: &Place) -> Self {
        Self {
            name: name.to_owned(),
            place: place.clone(),
            deployer: deployer.to_owned(),
            deployer_place: place.clone(),
            provisioner: provisioner.map(str::to_owned),
            source: None,
            remotes: Vec::new(),
            copies: Vec::new(),
            is_source_built: true,
            state_owner: name.to_owned(),
            after: Vec::new(),
            depends_on: Vec::new(),
            enabled: None,
            continues_on_failure: false,
            scope: None,
            steps: None,
            timeouts: IndexMap::new(),
            health_checks: Vec::new(),
            hooks: IndexMap::new(),
            secrets: Default::default(),
            description: Node::empty_map(place),
            settings: Node::empty_map(place),
            platform: Node::empty_map(place),
            access_key: provisioner.unwrap_or(name).to_owned(),
            settings_key: Some(name.to_owned()),
        }
    }
}

impl Declared {
    pub fn new(store: Store, place: &Place) -> Self {
        Self {
            place: place.clone(),
            store,
            value_type: None,
            default: None,
            generate: None,
            replaced: Vec::new(),
        }
    }
}
