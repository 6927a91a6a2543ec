//! One entry of an environment's variables, features or secrets.

use cofferdam_value::Plain;

use super::loader::Loader;
use super::store_settings;
use crate::command_store::Definition;
use crate::{
    Declared, Diagnostic, Lookup, Node, NodeKind, Place, Recipe, Secret, Store, ValueType, dotenv,
    unsupported,
};

#[derive(Clone, Copy, PartialEq)]
pub enum Section {
    Variables,
    Features,
    Secrets,
}

impl Section {
    pub const ALL: [Self; 3] = [Self::Variables, Self::Features, Self::Secrets];

    pub fn key(self) -> &'static str {
        match self {
            Self::Variables => "variables",
            Self::Features => "features",
            Self::Secrets => "secrets",
        }
    }
}

/// A faulty entry still declares its key, so that the tokens that name it are not reported too.
pub fn declare(loader: &mut Loader, section: Section, key: &str, entry: &Node) -> Declared {
    let value_type = match section {
        Section::Features => Some(ValueType::Feature),
        _ => entry.str_at("type").and_then(ValueType::named),
    };
    let default = entry.get("default").filter(|default| !default.is_null());
    let default = default.and_then(|default| loader.problems.take(typed(key, default, value_type)));
    let is_v1 = loader.is_v1();
    let store = entry.get("store").zip(entry.get("value")).and_then(|(store, value)| {
        let store = match store.as_str()? {
            "constant" if section == Section::Secrets => constant_secret(key, value),
            "constant" => match &default {
                Some(default) if value.is_null() => Ok(Store::Constant(default.clone())),
                _ => typed(key, value, value_type).map(Store::Constant),
            },
            "environment" => variable_name(key, value).map(|name| Store::Environment { name }),
            "github" => variable_name(key, value)
                .map(|name| Store::GitHub { name: if is_v1 { name.to_uppercase() } else { name } }),
            "file" => file_path(key, value).map(|path| Store::File { path }),
            name => match loader.library.stores.get(name) {
                Some(definition) => {
                    lookup(loader, definition, name, key, entry).map(Box::new).map(Store::Command)
                }
                None => Err(unsupported::store(store)),
            },
        };
        loader.problems.take(store)
    });
    Declared {
        place: entry.place.clone(),
        store: store.unwrap_or_else(|| Store::Constant(Node::new(NodeKind::Null, &entry.place))),
        value_type,
        default: default.as_ref().map(Node::as_written),
        generate: entry.get("generate").map(|recipe| Recipe {
            place: recipe.place.clone(),
            kind: recipe.str_at("type").map(str::to_owned),
            length: recipe.number_at("length"),
        }),
        replaced: Vec::new(),
    }
}

fn lookup(
    loader: &mut Loader,
    definition: &Definition,
    store: &str,
    key: &str,
    entry: &Node,
) -> Result<Lookup, Diagnostic> {
    // In v1 this policy has a deploy replace an old secret. In v2 a deploy never does.
    let policy = entry.at("rotate.policy").filter(|_| loader.is_v1());
    if let Some(policy) = policy.filter(|policy| policy.as_str() == Some("rotate")) {
        return Err(Diagnostic::error(format!("`policy: rotate` of `{key}` is not supported"))
            .at(&policy.place)
            .hint(format!("make it `warn`, and rotate the secret in `{store}` itself")));
    }
    let mut integration = None;
    if !definition.integration_keys().is_empty() {
        integration = store_settings::integration(loader, store)?;
    }
    definition.lookup(store, key, entry, integration.as_ref())
}

fn constant_secret(key: &str, value: &Node) -> Result<Store, Diagnostic> {
    match value.spelling() {
        Some(text) => Ok(Store::ConstantSecret(Secret::new(text))),
        None => Err(Diagnostic::error(format!(
            "the secret `{key}` must be text, not {}",
            value.kind.described()
        ))
        .at(&value.place)
        .hint("put quotes around it")),
    }
}

/// The message leaves the value out, since someone may have put the secret itself there.
fn variable_name(key: &str, value: &Node) -> Result<String, Diagnostic> {
    value.as_str().filter(|name| dotenv::is_name(name)).map(str::to_owned).ok_or_else(|| {
        Diagnostic::error(format!(
            "the `value` of `{key}` must be the name of an environment variable"
        ))
        .at(&value.place)
        .hint("give just the name, or use `store: constant` for a value that is written here")
    })
}

fn file_path(key: &str, value: &Node) -> Result<String, Diagnostic> {
    let path = value.spelling().filter(|path| !path.is_empty() && !path.starts_with('~'));
    path.map(str::to_owned).ok_or_else(|| {
        Diagnostic::error(format!("the `value` of `{key}` must be the path of a file"))
            .at(&value.place)
            .hint("give an absolute path, or one from the project's root; `~` is not expanded")
    })
}

fn typed(key: &str, value: &Node, value_type: Option<ValueType>) -> Result<Node, Diagnostic> {
    let Some(value_type) = value_type else { return Ok(value.clone()) };
    let typed = match (&value.kind, value_type) {
        (NodeKind::Template(_), ValueType::Text)
        | (NodeKind::List(_), ValueType::List)
        | (NodeKind::Map(_), ValueType::Map) => Some(value.clone()),
        (NodeKind::Template(_), _) => None,
        _ => value_type.apply(value.as_written()).map(|plain| node_of(&plain, &value.place)),
    };
    typed.ok_or_else(|| {
        Diagnostic::error(format!(
            "`{key}` must be {}, not {}",
            value_type.described(),
            value.kind.described()
        ))
        .at(&value.place)
    })
}

fn node_of(plain: &Plain, place: &Place) -> Node {
    match plain {
        Plain::Null | Plain::Secret(_) => Node::new(NodeKind::Null, place),
        Plain::Bool(flag) => Node::new(NodeKind::Bool(*flag), place),
        Plain::Number(spelling) => Node::new(NodeKind::Number(spelling.clone()), place),
        Plain::Text(text) => Node::text(text, place),
        Plain::List(items) => Node::list(items.iter().map(|item| node_of(item, place)), place),
        Plain::Map(map) => {
            Node::map(map.iter().map(|(key, member)| (key, node_of(member, place))), place)
        }
    }
}
