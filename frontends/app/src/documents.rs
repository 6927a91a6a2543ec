//! Writes a chain of stages as v2 documents, and gives what the model loads from them the places
//! in `app.yaml` that they came from.

use cofferdam_model::{Deployment, Diagnostic, Diagnostics, Node, NodeKind, Part, Place};
use cofferdam_value::Plain;

const API_VERSION: &str = "strata.huybrechts.xyz/v2";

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

    pub fn to_yaml(&self) -> String {
        let name = || Plain::from(self.name.as_str());
        let provisioners = self.stages.iter().map(|link| {
            let source = link.source.as_deref().map(|it| Plain::map([("source_path", text(it))]));
            Plain::map([
                ("name", self.provisioner(link).into()),
                ("tool", written(&link.deployer)),
                ("source", source.into()),
                ("configuration", written(&link.settings)),
            ])
        });
        let execution = self.stages.iter().enumerate().map(|(index, link)| {
            Plain::map([
                ("name", link.name.into()),
                ("provisioner", self.provisioner(link).into()),
                ("depends_on", self.stages[..index].iter().map(|earlier| earlier.name).collect()),
            ])
        });
        let secrets = self.secrets.iter().map(|key| {
            Plain::map([
                ("key", written(key)),
                ("store", "environment".into()),
                ("value", written(key)),
            ])
        });
        let specs = [
            (
                "workspace",
                vec![("provisioners", provisioners.collect()), ("execution", execution.collect())],
            ),
            ("environment", vec![("secrets", secrets.collect())]),
            (
                "deployment",
                vec![("workspace", name()), ("environments", Plain::List(vec![name()]))],
            ),
        ];
        let documents = specs.map(|(kind, spec)| {
            let document = Plain::map([
                ("apiVersion", API_VERSION.into()),
                ("kind", kind.into()),
                ("meta", Plain::map([("name", name())])),
                ("spec", Plain::map(spec)),
            ]);
            document.to_json()
        });
        documents.join("\n---\n")
    }

    /// Nobody can open the generated text, so messages must point at the operator's own.
    pub fn restore(&self, deployment: &mut Deployment) {
        deployment.place = self.place.clone();
        for (declared, key) in deployment.secrets.values_mut().zip(&self.secrets) {
            declared.place = key.place.clone();
        }
        for (stage, link) in deployment.stages.iter_mut().zip(&self.stages) {
            stage.place = link.deployer.place.clone();
            stage.deployer_place = link.deployer.place.clone();
            stage.description.place = link.deployer.place.clone();
            stage.settings = link.settings.clone();
            if !link.has_secrets {
                stage.secrets.beyond = cofferdam_model::Beyond::None;
            }
        }
    }
}

pub fn flag(value: bool, place: &Place) -> Node {
    Node::new(NodeKind::Bool(value), place)
}

pub fn template(parts: Vec<Part>, place: &Place) -> Node {
    Node::new(NodeKind::Template(parts), place)
}

fn text(text: &str) -> Plain {
    text.replace("${", "$${").into()
}

/// Only the tokens that lowering made are tokens. The operator's text stays text.
fn written(node: &Node) -> Plain {
    match &node.kind {
        NodeKind::Text(it) => text(it),
        NodeKind::List(items) => items.iter().map(written).collect(),
        NodeKind::Map(members) => Plain::map(members.iter().map(|(key, it)| (key, written(it)))),
        _ => node.as_written(),
    }
}
