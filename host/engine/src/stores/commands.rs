//! What `secrets init`, `set`, `list` and `check` do. None of them gives a value back.

use std::sync::Arc;

use cofferdam_model::{
    Declared, Deployment, Diagnostic, Diagnostics, Dotenv, Origin, Place, Project, Recipe, Secret,
    Store, Values, Variable,
};
use cofferdam_sandbox::Host;
use indexmap::{IndexMap, IndexSet};
use serde::Serialize;

use super::Stores;
use super::generate::generate;
use crate::{Failure, Observer, Outcome};

const TOKEN_LENGTH: usize = 40;

/// A secret, and where its value comes from.
#[derive(PartialEq, Eq, Hash, Serialize)]
pub struct SecretEntry {
    pub key: String,
    pub store: String,
    /// What the store knows it by; empty for a constant.
    pub name: String,
    /// `environment`, `.env`, `file`, `document`, `command` or `missing`.
    pub source: &'static str,
}

/// The names that `.env` lacked.
#[derive(Default, Serialize)]
pub struct Initialised {
    pub generated: Vec<String>,
    /// Those that someone still has to set.
    pub unset: Vec<String>,
}

pub struct Secrets<'a> {
    pub(crate) project: &'a Project,
    pub(crate) host: Arc<Host>,
    pub(crate) observer: &'a dyn Observer,
}

impl Secrets<'_> {
    fn values_of(&self, deployments: &[Arc<Deployment>]) -> Result<Values, Diagnostics> {
        let mut values = Values::open(&self.project.root, &self.host.ambient)?;
        for deployment in deployments {
            values.read_env_files(deployment)?;
        }
        Ok(values)
    }

    /// Runs no store's command.
    pub fn list(&self, deployments: &[Arc<Deployment>]) -> Result<Vec<SecretEntry>, Failure> {
        let values = self.values_of(deployments)?;
        let entries = secrets(deployments).map(|(key, Declared { store, .. })| SecretEntry {
            key: key.clone(),
            store: store.name().to_owned(),
            name: store.reference().to_owned(),
            source: match (store, values.origin(store)) {
                (_, Some(Origin::Environment)) => "environment",
                (_, Some(Origin::Dotenv)) => ".env",
                (Store::ConstantSecret(_), _) => "document",
                (Store::Command(_), _) => "command",
                (Store::File { path }, _) if self.project.root.join(path).exists() => "file",
                _ => "missing",
            },
        });
        Ok(entries.collect::<IndexSet<_>>().into_iter().collect())
    }

    /// Fetches every secret, and names all that are missing.
    pub fn check(&self, deployments: &[Arc<Deployment>]) -> Result<(), Failure> {
        self.warn_if_dotenv_is_exposed();
        let mut missing = Vec::new();
        for deployment in deployments {
            let secrets = &deployment.secrets;
            let mut stores =
                Stores::ask(&self.host, deployment, [].into_iter(), secrets.values(), None)?;
            secrets.iter().for_each(|(key, declared)| drop(stores.secret(key, declared)));
            missing.extend(stores.missing());
        }
        if missing.is_empty() { Ok(()) } else { Err(Diagnostics(missing).sorted().into()) }
    }

    /// Gives `.env` a line for each environment variable that a secret needs and that is not set.
    pub fn init(&self, deployments: &[Arc<Deployment>]) -> Result<Initialised, Failure> {
        self.edit_dotenv(|dotenv| {
            let values = self.values_of(deployments)?;
            let mut recipes = IndexMap::<_, Option<_>>::new();
            for (_, Declared { store, generate, .. }) in secrets(deployments) {
                if let Some(name) = store.variable().filter(|_| values.origin(store).is_none()) {
                    let recipe = recipes.entry(name).or_default();
                    *recipe = recipe.or(generate.as_ref());
                }
            }
            let mut done = Initialised::default();
            for (name, recipe) in recipes {
                if let Some(recipe) = recipe {
                    generate(recipe)
                        .and_then(|it| dotenv.set(name, &it))
                        .map_err(Failure::invalid)?;
                    done.generated.push(name.to_owned());
                } else {
                    dotenv.add_blank(name);
                    done.unset.push(name.to_owned());
                }
            }
            Ok(done)
        })
    }

    /// The name in `.env` for a word that is such a name already, or is a secret's key.
    pub fn dotenv_name(&self, word: &str) -> Result<String, Failure> {
        Dotenv::check_name(word).map_err(|it| Failure::new(Outcome::Usage, it))?;
        // A value can be set while a deployment is still being written.
        let listings = self.project.deployments();
        let deployments: Vec<_> = listings.iter().flat_map(|it| self.project.load(it)).collect();
        let sections = deployments.iter().flat_map(|it| [&it.secrets, &it.variables, &it.features]);
        let entries: Vec<_> = sections.flatten().map(|(key, it)| (key.as_str(), it)).collect();
        let variables = || entries.iter().flat_map(|(_, it)| variables_read_by(&it.store));
        let keyed: Vec<_> = entries.iter().filter(|(key, _)| *key == word).map(|it| it.1).collect();
        let names: IndexSet<_> = keyed.iter().filter_map(|it| it.store.variable()).collect();
        let error = match (&Vec::from_iter(names)[..], keyed.first()) {
            _ if variables().any(|name| name == word) => return Ok(word.to_owned()),
            ([name], _) => return Ok((*name).to_owned()),
            ([], None) => {
                let warning = Diagnostic::warning(format!("no deployment reads `{word}`"));
                self.observer
                    .warning(&warning.suggest(word, IndexSet::<_>::from_iter(variables())));
                return Ok(word.to_owned());
            }
            ([], Some(Declared { store, place, .. })) => Diagnostic::error(format!(
                "`{word}` comes from `{}`, not from `.env`",
                store.name()
            ))
            .at(place)
            .hint("set it there, or give it `store: environment`"),
            (several, _) => Diagnostic::error(format!("`{word}` is read from several variables"))
                .hint(format!("name one of `{}`", several.join("`, `"))),
        };
        Err(Failure::new(Outcome::Usage, error))
    }

    /// Makes up a value for a name in `.env`: as its secret's `generate` asks, or else a token.
    pub fn make_up(&self, name: &str) -> Result<Secret, Failure> {
        let listings = self.project.deployments();
        let deployments: Vec<_> = listings.iter().flat_map(|it| self.project.load(it)).collect();
        let declared = deployments.iter().flat_map(|deployment| deployment.secrets.values());
        let mut readers = declared.filter(|it| it.store.variable() == Some(name));
        if let Some(recipe) = readers.find_map(|it| it.generate.as_ref()) {
            return generate(recipe).map_err(Failure::invalid);
        }
        let (place, kind) = (Place::on_line(Dotenv::FILE, 1), Some("urlsafe".to_owned()));
        let token = generate(&Recipe { place, kind, length: Some(TOKEN_LENGTH) });
        // A recipe's length may count bytes, which give more characters.
        Ok(Secret::new(&token.map_err(Failure::invalid)?.expose()[..TOKEN_LENGTH]))
    }

    pub fn set(&self, name: &str, value: &Secret) -> Result<(), Failure> {
        self.edit_dotenv(|dotenv| dotenv.set(name, value).map_err(Failure::invalid))?;
        if self.host.ambient.get(name).is_some_and(|exported| exported != value.expose()) {
            let warning =
                Diagnostic::warning(format!("`{name}` is exported, which wins over `.env`"));
            self.observer.warning(&warning.hint(format!("run `unset {name}`")));
        }
        Ok(())
    }
}

fn secrets(deployments: &[Arc<Deployment>]) -> impl Iterator<Item = (&String, &Declared)> {
    deployments.iter().flat_map(|deployment| &deployment.secrets)
}

fn variables_read_by(store: &Store) -> Vec<&str> {
    match store {
        Store::Command(lookup) => lookup.variables.iter().flat_map(Variable::names).collect(),
        _ => store.variable().into_iter().collect(),
    }
}
