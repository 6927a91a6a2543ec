//! A variable for each kind of document.

use cofferdam_sdk::{Error, IndexMap, Problem, Result, Value, same};

use crate::{Entry, Lacking, META, RECORD, described, firewall, is_only_built, is_v1, list, with};

fn platform() -> Entry {
    Entry::platform(Lacking::Fails)
}

/// A section of the platform. v1 keys it by the name that each member has at `document`.
fn section(key: &str, document: &str, shape: impl Fn(&Entry) -> Result<Value>) -> Result<Value> {
    if is_v1()? { platform().each_by(key, document, shape) } else { platform().each(key, shape) }
}

/// Several variables, not one.
pub fn workspace() -> Result<Value> {
    let identity = crate::identity(&platform())?;
    let field = |key: &str| identity.get(key).cloned().unwrap_or_default();
    let metadata = Value::map([
        ("deployment_version", field("deployment_version")),
        ("workspace_description", field("description")),
        ("deployment_description", field("deployment_description")),
        ("workspace_tags", field("tags")),
        ("deployment_tags", field("deployment_tags")),
    ]);
    Ok(Value::map([
        ("workspace_name", field("name")),
        ("workspace_version", field("version")),
        ("deployment_name", field("deployment")),
        ("environment", field("environment")),
        ("platform_version", field("platform_version")),
        ("labels", field("labels")),
        ("metadata", metadata),
    ]))
}

pub fn providers() -> Result<Value> {
    section("providers", "provider", |it| it.pick(&format!("type region version engine? {META}")))
}

pub fn topologies() -> Result<Value> {
    platform().each("topologies", |topology| {
        let shape = topology.pick("type provider provisioner")?;
        let shape = with(
            shape,
            "components",
            list(topology, "components", "resource role? count modules?")?,
        );
        Ok(with(shape, "volumes", list(topology, "volumes", "name type")?))
    })
}

/// `extras` names more members, of each resource.
pub fn resources(extras: &str) -> Result<Value> {
    let fields = "type=resource_type provider=provider_type category subcategory unit_cost \
                  configuration? storage?";
    let mut resources = IndexMap::<_, Value>::new();
    let mut first_uses = IndexMap::<_, (String, Value)>::new();
    for (name, resource) in platform().child("resources").members()? {
        let key = if is_v1()? { resource.text("resource")? } else { name.clone() };
        let common = described(&resource, fields)?;
        match first_uses.get(&key) {
            Some((first, other)) if !same(other, &common) => {
                return Err(used_twice(&key, first, &name, &resource));
            }
            Some(_) if name != key => continue,
            _ => _ = first_uses.insert(key.clone(), (name.clone(), common)),
        }
        let mut shape = described(&resource, &format!("{fields} {extras}"))?;
        if !resource.get("firewalls")?.items().is_empty() {
            shape = with(shape, "firewall", merged_firewall_name(&name).into());
        }
        resources.insert(key, shape);
    }
    Ok(Value::Map(resources))
}

fn used_twice(document: &str, first: &str, second: &str, entry: &Entry) -> Error {
    let message = format!(
        "the resources `{first}` and `{second}` differ, but v1 knows both as their document `{document}`"
    );
    let hint = Some("give each a document of its own".to_owned());
    Error::Unavailable(Problem { message, at: None, hint }).at_input(&entry.pointer)
}

/// What [`resources`] gave, split by type. Each type is spelt to fit a file's name.
pub fn by_type(resources: &Value) -> impl Iterator<Item = (String, Value)> + use<> {
    let mut types = IndexMap::<_, IndexMap<_, _>>::new();
    for (name, resource) in resources.members() {
        if let Some(kind) = resource.get("type").and_then(Value::as_str) {
            let kind =
                kind.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
            types.entry(kind).or_default().insert(name.to_owned(), resource.clone());
        }
    }
    types.into_iter().map(|(kind, members)| (kind, Value::Map(members)))
}

fn merged_firewall_name(resource: &str) -> String {
    format!("{resource}_merged_fw")
}

/// One firewall for each resource that has any, merged from those it names.
pub fn firewalls() -> Result<Value> {
    let documents = platform().child("firewalls");
    let mut merged = Vec::new();
    for (name, resource) in platform().child("resources").members()? {
        let named = resource.get("firewalls")?;
        let parts: Vec<_> =
            named.items().iter().filter_map(Value::as_str).map(|it| documents.child(it)).collect();
        if !parts.is_empty() {
            merged.push((merged_firewall_name(&name), firewall::merge(&parts)?));
        }
    }
    Ok(Value::map(merged))
}

pub fn namespaces() -> Result<Value> {
    section("namespaces", "namespace", |namespace| {
        Ok(with(described(namespace, "")?, "modules", namespace.texts("modules", "entry")?))
    })
}

pub fn modules() -> Result<Value> {
    let fields = "repository=source/repository source_path=source/source_path \
                  target_path=source/target_path";
    let shaped = platform().modules()?.into_iter().map(|(name, module)| {
        let properties = module.child("properties").pick("mounts? checks? endpoints?")?;
        Ok((name, with(described(&module, fields)?, "properties", properties)))
    });
    Ok(Value::Map(shaped.collect::<Result<_>>()?))
}

/// A record that is written with `secret` has its value here too.
pub fn dns_zones() -> Result<Value> {
    section("dns", "name", |document| crate::dns(document, "", &|record| record.pick(RECORD)))
}

/// For a playbook, which tells a record with no value by the key's absence.
pub fn dns_zones_without_nulls() -> Result<Value> {
    let record = |record: &Entry| {
        let is_left_out = is_only_built()? && !record.get("secret_key")?.is_null();
        record.pick(if is_left_out {
            "name type ttl priority"
        } else {
            "name type ttl priority value?"
        })
    };
    section("dns", "name", |document| crate::dns(document, "", &record))
}

/// For a module that takes such records from [`dns_secret_records`], and would make them twice.
pub fn dns_zones_without_secrets() -> Result<Value> {
    let record = |record: &Entry| match record.get("secret_key")? {
        Value::Null => record.pick(RECORD),
        _ => Ok(with(record.pick("name type ttl priority")?, "value", Value::Null)),
    };
    section("dns", "name", |document| crate::dns(document, "", &record))
}

pub fn dns_secret_records() -> Result<Value> {
    dns_records_with("secret_key")
}

pub fn dns_output_records() -> Result<Value> {
    dns_records_with("output_key")
}

/// The records that have `key`: by document, then by zone, then as `NAME_TYPE`.
fn dns_records_with(key: &str) -> Result<Value> {
    let without_empty = |map: Value| {
        Value::map(
            map.members()
                .filter(|(_, it)| !crate::is_empty(it))
                .map(|(name, it)| (name, it.clone())),
        )
    };
    let zone = |zone: &Entry| {
        let mut records = Vec::new();
        for (_, record) in zone.child("records").members()? {
            if !record.get(key)?.is_null() {
                let [name, kind] = ["name", "type"].map(|path| record.get(path));
                let address = format!("{}_{}", name?.masked().to_text(), kind?.masked().to_text());
                records.push((address, record.pick(&format!("name type {key} ttl priority"))?));
            }
        }
        Ok(Value::map(records))
    };
    section("dns", "name", |document| document.each("zones", zone).map(without_empty))
        .map(without_empty)
}

pub fn networks() -> Result<Value> {
    section("networks", "name", |document| crate::networks(document, "", ""))
}

pub fn tenant() -> Result<Value> {
    let tenant = platform().child("tenant");
    let fields =
        if tenant.members()?.is_empty() { "" } else { "code name zones onboarded configuration" };
    tenant.pick(fields)
}
