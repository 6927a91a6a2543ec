//! Stores that are defined as a command, and how one entry is fetched from such a store.

mod call;
mod integration;
mod reply;
mod template;
mod variable;

use indexmap::IndexMap;

pub use call::{Call, Invocation};
pub use reply::Reply;
pub use variable::{StoreEnv, Variable};

use crate::{Diagnostic, Diagnostics, Node, Place, dotenv};
use template::Placeholders;

/// Those that need no definition, and cannot have one.
const BUILT_IN: [&str; 4] = ["constant", "environment", "github", "file"];

const VALUE: &str = "{value}";
const PATH: &str = "{path}";
const FIELD: &str = "{field}";
const VERSION: &str = "{version}";

/// How to fetch one entry.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Lookup {
    pub store: String,
    /// The entry's `value`.
    pub name: String,
    /// What the command needs in its environment. A login may use the variables before its own.
    pub variables: Vec<Variable>,
    pub call: Call,
    pub reply: Reply,
}

/// An entry under `stores`.
#[derive(Clone)]
pub struct Definition(Node);

/// By name. Of two with one name, the later wins.
pub fn definitions<'a>(
    entries: impl Iterator<Item = (&'a str, &'a Node)>,
    problems: &mut Diagnostics,
) -> IndexMap<String, Definition> {
    let defined = entries.map(|(name, entry)| {
        let definition = Definition(entry.clone());
        problems.take(definition.check(name));
        problems.take(definition.check_variables());
        (name.to_owned(), definition)
    });
    defined.collect()
}

fn words(runnable: &Node) -> impl Iterator<Item = &str> {
    runnable.items_at("command").iter().filter_map(Node::as_str)
}

impl Definition {
    /// Whether an argument, the input or the choice among the replies has this placeholder.
    fn uses(&self, placeholder: &str) -> bool {
        let members = self.0.members_at("stdin").chain(self.0.members_at("json.where"));
        let members = members.filter_map(|(_, member)| member.as_str());
        let mut texts = words(&self.0).skip(1).chain(self.0.str_at("stdin")).chain(members);
        texts.any(|text| text.contains(placeholder))
    }

    fn check(&self, name: &str) -> Result<(), Diagnostic> {
        let (message, hint) = if BUILT_IN.contains(&name) {
            (format!("the store `{name}` is built in"), "give this one another name".to_owned())
        } else if ![VALUE, PATH].into_iter().any(|placeholder| self.uses(placeholder)) {
            let hint = format!("put `{VALUE}` or `{PATH}` in one of its arguments, in quotes");
            (format!("the command of `{name}` is not told what to fetch"), hint)
        } else {
            return Ok(());
        };
        Err(Diagnostic::error(message).at(&self.0.place).hint(hint))
    }

    fn check_variables(&self) -> Result<(), Diagnostic> {
        let logins = self.0.members_at("env").filter_map(|(_, variable)| variable.get("login"));
        let arguments: Vec<_> = logins.chain([&self.0]).flat_map(words).collect();
        for (name, variable) in self.0.members_at("env") {
            if !dotenv::is_name(name) {
                let message = format!("`{name}` cannot name an environment variable");
                return Err(Diagnostic::error(message).at(&variable.place));
            }
            let placeholder = format!("{{{name}}}");
            let is_argument = arguments.iter().any(|word| word.contains(&placeholder));
            if is_argument && variable.flag_at("secret") == Some(true) {
                return Err(Diagnostic::error(format!("the secret `{name}` is in an argument"))
                    .at(&variable.place)
                    .hint("other processes can see arguments; put it in `stdin`"));
            }
        }
        Ok(())
    }

    /// The keys of an integration that this store takes its settings from.
    pub fn integration_keys(&self) -> Vec<&str> {
        let mut keys = Vec::new();
        for (_, variable) in self.0.members_at("env") {
            keys.extend(variable.str_at("from"));
            keys.extend(variable.str_at("named_by"));
        }
        keys
    }

    /// No message shows the entry's `value`, since someone may have put the secret itself there.
    pub fn lookup(
        &self,
        store: &str,
        key: &str,
        entry: &Node,
        integration: Option<&Node>,
    ) -> Result<Lookup, Diagnostic> {
        let value = entry.get("value").unwrap_or(entry);
        let refuse =
            |why: &str, place: &Place| Diagnostic::error(format!("`{key}` {why}")).at(place);
        let name = value.spelling().filter(|name| !name.is_empty() && !name.contains('\0'));
        let name = name.ok_or_else(|| {
            refuse("must have text as its `value`", &value.place)
                .hint(format!("give the name that `{store}` knows it by"))
        })?;
        let (path, field) = match name.rsplit_once('#') {
            Some((path, field)) if self.uses(FIELD) => (path, Some(field)),
            _ => (name, self.0.str_at("default_field")),
        };
        if self.uses(FIELD) && field.is_none_or(str::is_empty) {
            return Err(refuse("names no field", &value.place).hint("write it as `PATH#FIELD`"));
        }
        let version = entry.get("version");
        if let Some(version) = version.filter(|it| it.spelling().is_none() || !self.uses(VERSION)) {
            let hint = format!("remove it, or give a number and put `{VERSION}` in the command");
            let why = format!("has a `version` that `{store}` cannot fetch");
            return Err(refuse(&why, &version.place).hint(hint));
        }

        let version = version.and_then(Node::spelling);
        let placeholders = Placeholders {
            entry: &[(VALUE, Some(name)), (PATH, Some(path)), (FIELD, field), (VERSION, version)],
            variables: self.0.members_at("env").map(|(name, _)| name).collect(),
        };
        if words(&self.0).skip(1).any(|word| placeholders.makes_option_of(word)) {
            let why = format!("would reach the command of `{store}` as an option");
            return Err(refuse(&why, &value.place).hint("do not start its name with `-`"));
        }
        if let Some(integration) = integration {
            integration::check(store, integration, &self.integration_keys())?;
        }
        let mut variables = Vec::new();
        for (name, variable) in self.0.members_at("env") {
            variables.push(Variable::read(store, name, variable, integration, &placeholders)?);
        }
        Ok(Lookup {
            store: store.to_owned(),
            name: name.to_owned(),
            variables,
            call: Call::read(store, &self.0, &placeholders),
            reply: Reply::read(&self.0, &placeholders),
        })
    }
}
