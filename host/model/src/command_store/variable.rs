//! The environment variables that tell a store's command where to look, and as whom.

use indexmap::IndexMap;

use super::template::Placeholders;
use super::{Call, Reply, integration};
use crate::{Diagnostic, Node, Secret, Values, dotenv};

/// An entry under a definition's `env`, with what the documents say of it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Variable {
    pub name: String,
    pub is_secret: bool,
    /// Gives the value if nothing else does.
    pub login: Option<(Call, Reply)>,
    /// The value that the integration gives.
    documented: Option<String>,
    /// Another variable, which the integration says has the value.
    alias: Option<String>,
    default: Option<String>,
}

/// The variables of one store that have a value.
#[derive(Default)]
pub struct StoreEnv(pub IndexMap<String, Secret>);

impl Variable {
    pub(super) fn read(
        store: &str,
        name: &str,
        definition: &Node,
        integration: Option<&Node>,
        placeholders: &Placeholders,
    ) -> Result<Self, Diagnostic> {
        let mut variable = Self {
            name: name.to_owned(),
            is_secret: definition.flag_at("secret") == Some(true),
            login: definition.get("login").map(|login| {
                (Call::read(store, login, placeholders), Reply::read(login, placeholders))
            }),
            documented: None,
            alias: None,
            default: definition.str_at("default").map(str::to_owned),
        };
        let setting = |key: &str| {
            let path = definition.str_at(key)?;
            Some((path, integration?.at(path).filter(|node| !node.is_null())?))
        };
        if let Some((path, node)) = setting("from") {
            if node.as_str() == Some(&format!("${{{name}}}")) {
                variable.default = None;
            } else {
                variable.documented = Some(integration::literal(path, node, name)?.to_owned());
            }
        }
        if let Some((path, node)) = setting("named_by") {
            let Some(alias) = node.as_str().filter(|alias| dotenv::is_name(alias)) else {
                let message = format!("`{path}` must be the name of an environment variable");
                return Err(Diagnostic::error(message).at(&node.place));
            };
            variable.alias = Some(alias.to_owned());
        }
        Ok(variable)
    }

    /// The environment variables that are read for it, in order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.alias.as_deref().into_iter().chain([self.name.as_str()])
    }

    /// The deployment's `set_env` wins over the integration, and that over the environment.
    pub fn value(&self, values: &Values, set_env: &IndexMap<String, String>) -> Option<Secret> {
        let by_operator = self.names().filter_map(|name| set_env.get(name));
        let written = by_operator.chain(&self.documented).map(String::as_str);
        let exported = self.names().flat_map(|name| values.definitions_of(name));
        let found: Vec<_> = written.chain(exported).collect();
        // A pipeline passes on a setting that it lacks as empty. The default would then lead to
        // another environment's secrets.
        if found.is_empty() {
            return self.default.as_ref().map(Secret::new);
        }
        found.into_iter().find(|text| !text.is_empty()).map(Secret::new)
    }
}

impl StoreEnv {
    pub(super) fn require(&self, name: &str) -> Result<&Secret, Diagnostic> {
        self.0.get(name).ok_or_else(|| {
            Diagnostic::error(format!("`{name}` is empty or not set"))
                .hint(format!("export `{name}`, or put `{name}=...` in `.env`"))
        })
    }
}
