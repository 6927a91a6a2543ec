//! An application as ordinary stages: `build` in one deployment, and `verify`, `provision` and
//! `install` in another.

use cofferdam_model::{
    Deployment, Diagnostic, Diagnostics, Node, NodeKind, Part, Place, Project, Token, merge,
};
use cofferdam_value::Plain;

use crate::checkout::Checkout;
use crate::documents::{Chain, Link};
use crate::target::{BIND_HOST, Machine};
use crate::{Application, Applications};

const DEFAULT_PYTHON: &str = "3.11";
const PROVISION: &str = "provision";

#[derive(Clone, Copy)]
pub enum Purpose {
    Build,
    /// Verifies what is built, and builds nothing.
    Check,
    Install {
        verify_idempotent: bool,
    },
    /// Only its secrets, which can be managed before the rest is right.
    Secrets,
}

/// The project with the applications' documents in it.
pub struct Lowered {
    pub project: Project,
    /// One for each application that was asked for.
    pub deployments: Vec<Deployment>,
}

impl Lowered {
    /// The stage that takes the operator's arguments.
    pub const INSTALL: &str = "install";
}

impl Applications {
    /// Lowers the one that is named, or else all of them.
    pub fn lower(
        &self,
        project: &Project,
        name: Option<&str>,
        purpose: Purpose,
    ) -> Result<Lowered, Diagnostics> {
        name.map(|name| self.get(name)).transpose()?;
        let is_asked = |application: &Application| name.is_none_or(|it| it == application.name);
        // The others are there in outline, since `cofferdam.yaml` may name their deployments.
        let (mut asked, mut others) = (Vec::new(), Vec::new());
        for application in &self.0 {
            let chain = is_asked(application).then(|| application.chain(project, purpose));
            let chain = chain.transpose()?;
            let outlines = [Purpose::Build, Purpose::Secrets].map(|it| application.outline(it));
            let is_other = |it: &Chain| chain.as_ref().is_none_or(|chain| chain.name != it.name);
            others.extend(outlines.into_iter().filter(is_other));
            asked.extend(chain);
        }
        let access = Plain::map([("access", Plain::map(asked.iter().flat_map(Chain::grants)))]);
        let documents = asked.iter().chain(&others).map(|it| (it.file(), it.to_yaml()));
        let generated: Vec<_> =
            documents.chain([("cofferdam.yaml".to_owned(), access.to_json())]).collect();
        let project = Project::open_with(&project.root, &generated)?;

        let mut deployments = Vec::new();
        for chain in &asked {
            for listing in
                project.select(&chain.name).into_iter().filter(|it| *it.place.file == chain.file())
            {
                let mut deployment = project.load(&listing)?;
                chain.restore(&mut deployment);
                deployments.push(deployment);
            }
        }
        Ok(Lowered { project, deployments })
    }
}

impl Application {
    /// A deployment with a stage that stands for the real ones.
    fn outline(&self, purpose: Purpose) -> Chain {
        let (prefix, secrets) = match purpose {
            Purpose::Build | Purpose::Check => ("build", Vec::new()),
            _ => ("app", self.secrets().map(|(_, key)| key.clone()).collect()),
        };
        let place = self.entry.place.clone();
        let stages = vec![self.playbook(Node::empty_map(&place))];
        Chain { name: format!("{prefix}-{}", self.name), place, stages, secrets }
    }

    fn chain(&self, project: &Project, purpose: Purpose) -> Result<Chain, Diagnostics> {
        if !matches!(purpose, Purpose::Secrets) {
            self.require_target(&project.settings)?;
        }
        let stages = match purpose {
            Purpose::Secrets => return Ok(self.outline(purpose)),
            Purpose::Build => vec![self.building()?],
            Purpose::Check => vec![self.verifying("build")?],
            Purpose::Install { verify_idempotent } => self.installing(verify_idempotent)?,
        };
        Ok(Chain { stages, ..self.outline(purpose) })
    }

    fn playbook(&self, settings: Node) -> Link {
        let link = Link::new(Lowered::INSTALL, Node::text("ansible", &self.entry.place), settings);
        Link { source: Some(self.role_folder()), has_secrets: true, ..link }
    }

    fn python_version(&self) -> Node {
        let written =
            self.entry.at("source.build.python_version").or(self.defaults.get("python_version"));
        written.cloned().unwrap_or_else(|| Node::text(DEFAULT_PYTHON, &self.entry.place))
    }

    fn wheel(&self, name: &'static str) -> Result<Link, Diagnostic> {
        let source = self.entry.get("source").unwrap_or(&self.entry);
        if self.source_kind() != "repo" {
            let message = format!("a `{}` source has nothing to build", self.source_kind());
            let hint = format!("run `cofferdam app install {}`", self.name);
            return Err(Diagnostic::error(message).at(&source.place).hint(hint));
        }
        let own = ["repo", "ref", "python"].map(|key| Some((key, source.get(key)?.clone())));
        let mut settings = Node::map(own.into_iter().flatten(), &source.place);
        source.get("build").into_iter().for_each(|build| merge::shallow(&mut settings, build));
        settings.set("python_version", self.python_version());
        let link = Link::new(name, Node::text("wheel", &source.place), settings);
        Ok(Link { source: Some(self.output_folder()?), ..link })
    }

    fn verifying(&self, name: &'static str) -> Result<Link, Diagnostic> {
        let mut link = self.wheel(name)?;
        link.settings.set("verify_only", flag(true, &self.entry.place));
        Ok(link)
    }

    /// Building runs the application's own code, which gets the checkout and the output folder.
    fn building(&self) -> Result<Link, Diagnostic> {
        let (mut link, output) = (self.wheel("build")?, self.root.join(self.output_folder()?));
        let repo = link.settings.get("repo").unwrap_or(&self.entry).clone();
        let checkout = Checkout::find(&self.root, &repo)?;
        link.settings.set("repo", Node::text(checkout.folder.to_string_lossy(), &repo.place));
        // A folder that is not there cannot be granted.
        fs_err::create_dir_all(&output).map_err(|error| Diagnostic::error(error.to_string()))?;

        let fetches = link.settings.get("fetch").and_then(Node::spelling) == Some("true");
        let path = |path: &std::path::PathBuf| path.to_string_lossy().into_owned();
        link.grant = Some(Plain::map([
            ("read", checkout.readable.iter().map(path).collect()),
            ("write", [&output].map(path).into_iter().collect()),
            ("presets", ["git", "ssh"].into_iter().filter(|_| fetches).collect()),
        ]));
        Ok(link)
    }

    fn installing(&self, verify_idempotent: bool) -> Result<Vec<Link>, Diagnostics> {
        let (place, mut stages) = (&self.entry.place, Vec::new());
        if self.source_kind() == "repo" {
            stages.push(self.verifying("verify")?);
        }
        let mut variables = self.role_variables()?;
        let inventory = match self.machine()? {
            Machine::Existing { options } => {
                for (option, variable) in [("port", "ansible_port"), ("user", "ansible_user")] {
                    options
                        .get(option)
                        .into_iter()
                        .for_each(|it| variables.set(variable, it.clone()));
                }
                let host = options.get("host").unwrap_or(&options);
                Node::text(format!("{},", host.as_str().unwrap_or_default()), &host.place)
            }
            Machine::Provisioned { deployer, settings } => {
                let output = |key: &str| {
                    Part::Token(Token::Output { stage: PROVISION.into(), key: key.into() })
                };
                let at = deployer.place.clone();
                variables.set("ansible_user", template(vec![output("target_user")], &at));
                stages.push(Link::new(PROVISION, deployer, settings));
                template(vec![output("target_address"), Part::Text(",".into())], &at)
            }
        };
        let settings = [
            ("role", flag(true, place)),
            ("roles_path", Node::list(["common", "apps"].map(|it| Node::text(it, place)), place)),
            ("verify_idempotent", flag(verify_idempotent, place)),
            ("inventory", inventory),
            ("extra_vars", variables),
        ];
        stages.push(self.playbook(Node::map(settings, place)));
        Ok(stages)
    }

    fn role_variables(&self) -> Result<Node, Diagnostic> {
        let (place, names) = (&self.entry.place, self.names()?);
        let text = |text: &str| Node::text(text, place);
        let option = |name| self.entry.at("target.options")?.get(name).or(self.defaults.get(name));
        let secrets = self.secrets().map(|(key, item)| {
            (key, template(vec![Part::Token(Token::Secret(key.into()))], &item.place))
        });
        let config = self.rendered_file();
        let all = [
            ("app_source_kind", Some(text(self.source_kind()))),
            ("app_package", self.entry.at("source.package").cloned()),
            ("app_build_dir", Some(text(&self.output_folder()?))),
            ("app_python_version", Some(self.python_version())),
            (
                "app_bind_host",
                Some(option(BIND_HOST).cloned().unwrap_or_else(|| text("127.0.0.1"))),
            ),
            ("app_cores", option("cores").cloned()),
            ("app_memory_mb", option("memory_mb").cloned()),
            ("app_config_source", config.as_deref().map(text)),
            ("app_config_target", config.map(|_| self.config_target(&names)).transpose()?),
            ("app_config_mode", Some(text(self.entry.str_at("config.mode").unwrap_or("0640")))),
            ("app_secrets", Some(Node::map(secrets, place))),
        ];
        let given = all.into_iter().filter_map(|(name, value)| Some((name, value?)));
        let mut variables = Node::map(given, place);
        merge::shallow(&mut variables, &names);
        Ok(variables)
    }
}

fn flag(value: bool, place: &Place) -> Node {
    Node::new(NodeKind::Bool(value), place)
}

fn template(parts: Vec<Part>, place: &Place) -> Node {
    Node::new(NodeKind::Template(parts), place)
}
