//! The shapes in which deployers hand the documents to their tools.
//!
//! The host gives every deployer the same neutral `/platform` input. Modules and playbooks expect
//! one of two layouts of it: a variable for each kind of document ([`by_kind`]), or one object
//! ([`single`]).

pub mod by_kind;
pub mod context;
mod firewall;
pub mod module_files;
pub mod renamed;
pub mod services;
pub mod single;
pub mod written;

use cofferdam_sdk::{Error, Optional, Result, Value, inputs, pointer};

/// What the documents say about themselves.
const META: &str = "description labels tags";

/// A place in the inputs. Only the members that a shape names are fetched, so that a stage does
/// not wait for an output that it will not see.
#[derive(Clone)]
struct Entry {
    pointer: String,
    lacking: Lacking,
}

/// What becomes of a value that the stage cannot have.
#[derive(Clone, Copy)]
enum Lacking {
    Fails,
    IsLeftOut,
    /// Its token stays as it was written, even if it is only not yet known.
    StaysAToken,
}

/// Whether the documents are v1's.
pub fn is_v1() -> Result<bool> {
    Ok(inputs::parse::<String>("/platform/api_version")?.ends_with("v1"))
}

/// Whether the stage is only being built, for people and pipelines that read its files.
pub fn is_only_built() -> Result<bool> {
    Ok(inputs::parse::<String>("/run/command")? == "build")
}

impl Entry {
    fn platform(lacking: Lacking) -> Self {
        Self { pointer: "/platform".to_owned(), lacking }
    }

    fn child(&self, key: &str) -> Self {
        Self { pointer: pointer::child(&self.pointer, key), lacking: self.lacking }
    }

    /// The member at a path such as `labels/version`; null if there is none.
    fn get(&self, path: &str) -> Result<Value> {
        let pointer = format!("{}/{path}", self.pointer);
        let value = match (inputs::get(&pointer).optional(), self.lacking) {
            (Err(Error::Unavailable(_)), Lacking::IsLeftOut) => inputs::available(&pointer)?,
            (Err(Error::Unavailable(_) | Error::NotYetKnown), Lacking::StaysAToken) => {
                Some(written::without_secrets(&pointer, &|_, token| token.written.clone())?)
            }
            (fetched, _) => fetched?,
        };
        Ok(value.unwrap_or_default())
    }

    /// A map of the named members. `fields` is words, each `KEY` or `KEY=PATH`. A key that ends in
    /// `?` is left out if it is null or empty.
    fn pick(&self, fields: &str) -> Result<Value> {
        let mut picked = Vec::new();
        for field in fields.split_whitespace() {
            let name = field.trim_end_matches('?');
            let (key, path) = name.split_once('=').unwrap_or((name, name));
            let value = self.get(path)?;
            if name == field || !is_empty(&value) {
                picked.push((key, value));
            }
        }
        Ok(Value::map(picked))
    }

    fn members(&self) -> Result<Vec<(String, Self)>> {
        let keys = inputs::keys(&self.pointer)?;
        Ok(keys.into_iter().map(|key| (key.clone(), self.child(&key))).collect())
    }

    /// The map at `key`, with each member reshaped.
    fn each(&self, key: &str, shape: impl Fn(&Self) -> Result<Value>) -> Result<Value> {
        let members = self.child(key).members()?.into_iter();
        let shaped = members.map(|(name, member)| Ok((name, shape(&member)?)));
        Ok(Value::Map(shaped.collect::<Result<_>>()?))
    }

    /// The same, keyed by the name that each member has at `document`.
    fn each_by(
        &self,
        key: &str,
        document: &str,
        shape: impl Fn(&Self) -> Result<Value>,
    ) -> Result<Value> {
        let members = self.child(key).members()?.into_iter();
        let shaped = members.map(|(_, member)| Ok((member.text(document)?, shape(&member)?)));
        Ok(Value::Map(shaped.collect::<Result<_>>()?))
    }

    fn text(&self, path: &str) -> Result<String> {
        inputs::parse(&format!("{}/{path}", self.pointer))
    }

    /// What each member of the map at `key` has at `path`.
    fn texts(&self, key: &str, path: &str) -> Result<Value> {
        let members = self.child(key).members()?;
        members.iter().map(|(_, member)| Ok(Value::from(member.text(path)?))).collect()
    }

    /// The modules of all resources and namespaces, each with its key there.
    fn modules(&self) -> Result<Vec<(String, Self)>> {
        let mut modules = self.child("modules").members()?;
        for (_, namespace) in self.child("namespaces").members()? {
            modules.extend(namespace.child("modules").members()?);
        }
        Ok(modules)
    }
}

pub fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::List(items) => items.is_empty(),
        Value::Map(members) => members.is_empty(),
        _ => false,
    }
}

fn with(mut map: Value, key: &str, value: Value) -> Value {
    if let Value::Map(members) = &mut map {
        members.insert(key.to_owned(), value);
    }
    map
}

fn or(value: Value, fallback: &str) -> Value {
    if value.is_null() { fallback.into() } else { value }
}

/// The members that `fields` names, then the entry's description, labels and tags.
fn described(entry: &Entry, fields: &str) -> Result<Value> {
    let description = or(entry.get("description")?, "");
    Ok(with(entry.pick(&format!("{fields} {META}"))?, "description", description))
}

/// What both layouts say about the workspace and deployment, under the single object's names.
fn identity(platform: &Entry) -> Result<Value> {
    Ok(Value::map([
        ("name", platform.get("workspace/name")?),
        ("version", or(platform.get("workspace/labels/version")?, "1.0.0")),
        ("description", or(platform.get("workspace/description")?, "")),
        ("tags", platform.get("workspace/tags")?),
        ("labels", platform.get("workspace/labels")?),
        ("deployment", platform.get("deployment/name")?),
        ("deployment_version", or(platform.get("deployment/labels/version")?, "1.0.0")),
        ("deployment_description", or(platform.get("deployment/description")?, "")),
        ("deployment_tags", platform.get("deployment/tags")?),
        ("environment", or(platform.get("deployment/labels/environment")?, "production")),
        ("platform_version", platform.get("api_version")?),
    ]))
}

/// A DNS document. `extras` names more members of each zone, and `record` shapes each record.
fn dns(document: &Entry, extras: &str, record: &dyn Fn(&Entry) -> Result<Value>) -> Result<Value> {
    let zones = document.each("zones", |zone| {
        let records = zone.child("records").members()?;
        let records = records.iter().map(|(_, entry)| record(entry)).collect::<Result<_>>()?;
        Ok(with(zone.pick(&format!("ttl {extras}"))?, "records", records))
    })?;
    Ok(with(described(document, "provider")?, "zones", zones))
}

const RECORD: &str = "name type value ttl priority";

/// A network document, with more members of each network and of each subnet.
fn networks(document: &Entry, extras: &str, subnet_extras: &str) -> Result<Value> {
    let networks = document.each("networks", |network| {
        let subnets =
            network.each("subnets", |it| it.pick(&format!("cidr description {subnet_extras}")))?;
        Ok(with(network.pick(&format!("address_space peerings {extras}"))?, "subnets", subnets))
    })?;
    Ok(with(described(document, "")?, "networks", networks))
}

/// The items of the list at `key`, each with the members that `fields` names.
fn list(entry: &Entry, key: &str, fields: &str) -> Result<Value> {
    entry.child(key).members()?.iter().map(|(_, item)| item.pick(fields)).collect()
}
