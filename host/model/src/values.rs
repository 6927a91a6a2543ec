//! The values of variables, features and secrets that are kept outside the documents.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::{
    Ambient, Declared, Deployment, Diagnostic, Diagnostics, Dotenv, Lookup, Reply, Secret, Store,
    Value, env_file, text_file,
};

/// Starts no process: whoever runs a store's command hands in the value.
pub struct Values {
    root: PathBuf,
    ambient: Ambient,
    dotenv: Dotenv,
    fetched: HashMap<Lookup, Secret>,
}

/// Where an environment variable was found.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Origin {
    Environment,
    Dotenv,
}

/// A blank in `.env` is an empty variable, but must not become an empty password.
type Read = for<'a> fn(&'a Dotenv, &str) -> Option<&'a Secret>;

impl Values {
    /// Reads the project's `.env`, if it has one.
    pub fn open(root: &Path, ambient: &Ambient) -> Result<Self, Diagnostics> {
        let (dotenv, fetched) = (Dotenv::read(root)?, HashMap::new());
        Ok(Self { root: root.to_owned(), ambient: ambient.clone(), dotenv, fetched })
    }

    /// Lays the variables in the files of a v1 profile over the real environment, as strata does.
    pub fn read_env_files(&mut self, deployment: &Deployment) -> Result<(), Diagnostics> {
        for file in &deployment.env_files {
            let variables = env_file::read(&self.root, file)?;
            let variables = variables.iter().map(|(name, value)| (name.as_str(), value.as_str()));
            self.ambient = self.ambient.iter().chain(variables).collect();
        }
        Ok(())
    }

    /// The environment of the stores' commands.
    pub fn ambient(&self) -> &Ambient {
        &self.ambient
    }

    /// What the environment and then `.env` have for a variable, even if that is empty.
    pub(crate) fn definitions_of(&self, name: &str) -> impl Iterator<Item = &str> {
        self.ambient.get(name).into_iter().chain(self.dotenv.get(name).map(Secret::expose))
    }

    /// Takes in the value that a store's command gave.
    pub fn learn(&mut self, lookup: &Lookup, value: Secret) {
        self.fetched.insert(lookup.clone(), value);
    }

    /// A variable or feature from its store, with its default and type applied. `None` for a
    /// constant, which the stage resolves, since it may name an output.
    pub fn plain(&self, key: &str, declared: &Declared) -> Result<Option<Value>, Diagnostic> {
        if let Store::Constant(_) = declared.store {
            return Ok(None);
        }
        let found = self.look_up(key, declared, Dotenv::get)?;
        let value = match (found.as_ref().map(Secret::expose), declared.value_type) {
            (None, _) => declared.default.clone().ok_or_else(|| missing(key, declared))?,
            (Some(text), None) => text.into(),
            (Some(text), Some(value_type)) => value_type.apply(text.into()).ok_or_else(|| {
                let at = match &declared.store {
                    Store::Command(lookup) => format!("it in `{}`", lookup.store),
                    store => format!("`{}` in the environment or in `.env`", store.reference()),
                };
                Diagnostic::error(format!("`{key}` must be {}", value_type.described()))
                    .at(&declared.place)
                    .hint(format!("correct {at}, spelling it as JSON"))
            })?,
        };
        Ok(Some(value.widen()))
    }

    pub fn secret(&self, key: &str, declared: &Declared) -> Result<Secret, Diagnostic> {
        self.look_up(key, declared, Dotenv::filled_in)?.ok_or_else(|| missing(key, declared))
    }

    /// For a secret that is kept in an environment variable, and has a value.
    pub fn origin(&self, store: &Store) -> Option<Origin> {
        self.variable(store, Dotenv::filled_in).map(|(origin, _)| origin)
    }

    fn variable(&self, store: &Store, read: Read) -> Option<(Origin, &str)> {
        let (name, may_be_empty) = (store.variable()?, !matches!(store, Store::GitHub { .. }));
        let found = [
            self.ambient.get(name).map(|text| (Origin::Environment, text)),
            read(&self.dotenv, name).map(|secret| (Origin::Dotenv, secret.expose())),
        ];
        found.into_iter().flatten().find(|(_, text)| may_be_empty || !text.is_empty())
    }

    fn look_up(
        &self,
        key: &str,
        declared: &Declared,
        read: Read,
    ) -> Result<Option<Secret>, Diagnostic> {
        Ok(match &declared.store {
            Store::ConstantSecret(secret) => Some(secret.clone()),
            Store::Command(lookup) => self.fetched.get(lookup).cloned(),
            Store::File { path } if self.root.join(path).exists() => {
                let text = text_file::read_anywhere(&self.root, path).map_err(|error| {
                    let message = format!("`{key}` has no value: {}", error.message);
                    Diagnostic { message, ..error }.at(&declared.place)
                })?;
                Some(Secret::new(text_file::without_mark(&text)).without_line_end())
            }
            store => self.variable(store, read).map(|(_, text)| Secret::new(text)),
        })
    }
}

fn missing(key: &str, declared: &Declared) -> Diagnostic {
    let name = declared.store.reference();
    let export = format!("export `{name}`, or put `{name}=...` in `.env`");
    let hint = match &declared.store {
        Store::File { .. } => format!("put it in the file `{name}`"),
        Store::Command(it) if declared.generate.is_some() => {
            format!("put `{name}` in the store `{}`; `generate` writes only to `.env`", it.store)
        }
        Store::Command(it) if matches!(it.reply, Reply::Json(_)) => {
            format!("the store `{}` has no `{name}`", it.store)
        }
        Store::Command(it) => format!("the store `{}` printed nothing for `{name}`", it.store),
        Store::GitHub { .. } => format!(
            "{export}; a workflow passes it as `{name}: ${{{{ secrets.{name} }}}}` under `env`"
        ),
        _ => export,
    };
    Diagnostic::error(format!("`{key}` has no value")).at(&declared.place).hint(hint)
}
