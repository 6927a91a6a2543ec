//! A variable for each kind of document.

use cofferdam_sdk::{IndexMap, Result, Value};

use crate::{Entry, META, described, firewall, with};

fn platform() -> Entry {
    Entry::platform(false)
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
    platform().each("providers", |it| it.pick(&format!("type region version engine? {META}")))
}

pub fn topologies() -> Result<Value> {
    crate::topologies(&platform(), "provider provisioner")
}

/// `extras` names more members, of each resource.
pub fn resources(extras: &str) -> Result<Value> {
    let mut resources = Vec::new();
    for (name, resource) in platform().child("resources").members()? {
        let fields = "type=resource_type provider=provider_type category subcategory unit_cost \
                      configuration? storage? firewalls?";
        let mut shape = described(&resource, &format!("{fields} {extras}"))?;
        if shape.get("firewalls").is_some() {
            shape = with(shape, "firewall", merged_firewall_name(&name).into());
        }
        resources.push((name, shape));
    }
    Ok(Value::map(resources))
}

/// What [`resources`] gave, split by type. Each type is spelt to fit a file's or variable's name.
pub fn by_type(resources: &Value) -> impl Iterator<Item = (String, Value)> + use<> {
    let mut types = IndexMap::<_, IndexMap<_, _>>::new();
    for (name, resource) in resources.members() {
        if let Some(kind) = resource.get("type").and_then(Value::as_str) {
            let kind = kind.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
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
        if let Some(last) = parts.last() {
            let shape = with(described(last, "")?, "rules", firewall::rules(&parts)?);
            merged.push((merged_firewall_name(&name), shape));
        }
    }
    Ok(Value::map(merged))
}

pub fn namespaces() -> Result<Value> {
    platform()
        .each("namespaces", |it| Ok(with(described(it, "")?, "modules", it.names("modules")?)))
}

pub fn modules() -> Result<Value> {
    let fields = "repository=source/repository source_path=source/source_path \
                  target_path=source/target_path properties";
    platform().modules(|module| described(module, fields))
}

pub fn dns_zones() -> Result<Value> {
    crate::dns(&platform(), "")
}

pub fn networks() -> Result<Value> {
    crate::networks(&platform(), "")
}

pub fn tenant() -> Result<Value> {
    let tenant = platform().child("tenant");
    let fields =
        if tenant.members()?.is_empty() { "" } else { "code name zones onboarded configuration" };
    tenant.pick(fields)
}
