//! The shapes in which deployers hand the documents to their tools.
//!
//! The host gives every deployer the same neutral `/platform` input. Modules and playbooks expect
//! one of two layouts of it: a variable for each kind of document ([`by_kind`]), or one object
//! ([`single`]).

pub mod by_kind;
mod firewall;
pub mod services;
pub mod single;

use cofferdam_sdk::{Error, Optional, Result, Value, inputs, pointer};

/// What the documents say about themselves.
const META: &str = "description labels tags";

/// A place in the inputs. Only the members that a shape names are fetched, so that a stage does
/// not wait for an output that it will not see.
#[derive(Clone)]
struct Entry {
    pointer: String,
    /// Leave out what this stage cannot have, rather than fail.
    lenient: bool,
}

impl Entry {
    fn platform(lenient: bool) -> Self {
        Self { pointer: "/platform".to_owned(), lenient }
    }

    fn child(&self, key: &str) -> Self {
        Self { pointer: pointer::child(&self.pointer, key), lenient: self.lenient }
    }

    /// The member at a path such as `labels/version`; null if there is none.
    fn get(&self, path: &str) -> Result<Value> {
        let pointer = format!("{}/{path}", self.pointer);
        let value = match inputs::get(&pointer).optional() {
            Err(Error::Unavailable(_)) if self.lenient => inputs::available(&pointer)?,
            other => other?,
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

    fn names(&self, key: &str) -> Result<Value> {
        Ok(inputs::keys(&self.child(key).pointer)?.into_iter().collect())
    }

    /// The modules of all resources and namespaces, by name.
    fn modules(&self, shape: impl Fn(&Self) -> Result<Value>) -> Result<Value> {
        let namespaces = self.each("namespaces", |namespace| namespace.each("modules", &shape))?;
        let attached = self.each("modules", &shape)?;
        let modules = attached
            .members()
            .chain(namespaces.members().flat_map(|(_, modules)| modules.members()));
        Ok(Value::map(modules.map(|(name, module)| (name, module.clone()))))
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

/// `extras` names more members, of each zone.
fn dns(platform: &Entry, extras: &str) -> Result<Value> {
    platform.each("dns", |dns| {
        let zones = dns.each("zones", |zone| zone.pick(&format!("ttl records {extras}")))?;
        Ok(with(described(dns, "provider")?, "zones", zones))
    })
}

/// `extras` names more members, of each network.
fn networks(platform: &Entry, extras: &str) -> Result<Value> {
    platform.each("networks", |document| {
        let fields = format!("address_space subnets peerings {extras}");
        let networks = document.each("networks", |network| network.pick(&fields))?;
        Ok(with(described(document, "")?, "networks", networks))
    })
}

/// `extras` names more members, of each topology.
fn topologies(platform: &Entry, extras: &str) -> Result<Value> {
    platform.each("topologies", |topology| {
        let volumes = topology.child("volumes").members()?;
        let volumes = volumes.iter().map(|(_, volume)| volume.pick("name type"));
        let shape = topology.pick(&format!("type components {extras}"))?;
        Ok(with(shape, "volumes", volumes.collect::<Result<_>>()?))
    })
}
