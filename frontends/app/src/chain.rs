//! A chain of stages, and the deployment that it is.

use cofferdam_model::{
    Beyond, Declared, Deployment, DeploymentBuilder, Diagnostic, Diagnostics, Node, NodeKind, Part,
    Place, Stage, Store,
};
use cofferdam_value::Plain;

/// One deployment, in which each stage waits for the one before it.
pub struct Chain {
    pub name: String,
    pub place: Place,
    pub stages: Vec<Link>,
    /// Their names, as text.
    pub secrets: Vec<Node>,
    pub runs_only_by_name: bool,
    /// With any of these the stages are only an outline, and must not run.
    pub problems: Diagnostics,
    /// What a run needs from outside the project's committed files, and does not find.
    pub lacks: Vec<Diagnostic>,
}

pub struct Link {
    pub name: &'static str,
    /// Its name, as text.
    pub deployer: Node,
    pub source: Option<String>,
    pub settings: Node,
    /// An entry of `access` in `cofferdam.yaml`.
    pub grant: Option<Plain>,
    pub has_secrets: bool,
}

impl Link {
    pub fn new(name: &'static str, deployer: Node, settings: Node) -> Self {
        Self { name, deployer, settings, source: None, grant: None, has_secrets: false }
    }
}

impl Chain {
    pub fn new(name: String, place: &Place) -> Self {
        Self {
            name,
            place: place.clone(),
            stages: Vec::new(),
            secrets: Vec::new(),
            runs_only_by_name: false,
            problems: Diagnostics::default(),
            lacks: Vec::new(),
        }
    }

    /// The provisioner's name, by which the operator can grant more.
    fn provisioner(&self, link: &Link) -> String {
        format!("{}-{}", self.name, link.name)
    }

    pub fn grants(&self) -> impl Iterator<Item = (String, Plain)> {
        self.stages.iter().filter_map(|link| Some((self.provisioner(link), link.grant.clone()?)))
    }

    pub fn deployment(&self) -> Deployment {
        let secrets = self.secrets.iter().filter_map(|key| {
            let name = key.as_str()?.to_owned();
            Some((name.clone(), Declared::new(Store::Environment { name }, &key.place)))
        });
        let mut builder = DeploymentBuilder::new(&self.name, &self.place).secrets(secrets);
        for (index, link) in self.stages.iter().enumerate() {
            let deployer = link.deployer.as_str().unwrap_or_default();
            let mut stage = Stage::new(
                link.name,
                deployer,
                Some(&self.provisioner(link)),
                &link.deployer.place,
            );
            stage.depends_on =
                self.stages[..index].iter().map(|earlier| earlier.name.to_owned()).collect();
            (stage.source, stage.settings) = (link.source.clone(), link.settings.clone());
            stage.secrets.beyond = if link.has_secrets { Beyond::All } else { Beyond::None };
            builder = builder.stage(stage);
        }
        builder.build()
    }
}

pub fn flag(value: bool, place: &Place) -> Node {
    Node::new(NodeKind::Bool(value), place)
}

pub fn template(parts: Vec<Part>, place: &Place) -> Node {
    Node::new(NodeKind::Template(parts), place)
}
