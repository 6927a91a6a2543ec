//! One object that holds everything.

use cofferdam_sdk::{Optional, Result, Value, inputs, pointer};

use crate::{Entry, Lacking, RECORD, described, is_empty, is_only_built, list, with};

const EXTRAS: &str = "configuration custom default_tags custom_tags";
const LABELLED: &str = "configuration custom default_labels custom_labels";

/// `folder` is where the tool runs, in the stage's folder or in a build.
pub fn object(folder: &str) -> Result<Value> {
    let lacking = if is_only_built()? { Lacking::StaysAToken } else { Lacking::IsLeftOut };
    let platform = Entry::platform(lacking);

    let mut workspace = crate::identity(&platform)?;
    for key in ["configuration", "custom"] {
        workspace = with(workspace, key, platform.child("workspace").get(key)?);
    }
    let tenant = platform.child("tenant");
    let tenant_fields = "code name geographies=zones onboarded configuration custom";
    let provider_fields = "provider type region display_name configuration custom default_tags";
    let namespace =
        |it: &Entry| Ok(with(described(it, LABELLED)?, "modules", it.texts("modules", "module")?));
    let dns = |it: &Entry| crate::dns(it, EXTRAS, &record);
    let networks = |it: &Entry| crate::networks(it, EXTRAS, "configuration custom");
    let topology = |it: &Entry| {
        Ok(with(
            it.pick("type namespaces volumes")?,
            "components",
            list(it, "components", "resource modules?")?,
        ))
    };

    let mut object = Value::map([
        ("workspace", workspace),
        ("tenant", tenant.pick(if tenant.members()?.is_empty() { "" } else { tenant_fields })?),
        ("providers", platform.each("providers", |it| described(it, provider_fields))?),
        ("resources", platform.each("resources", resource)?),
        ("namespaces", platform.each("namespaces", namespace)?),
        ("modules", modules(&platform)?),
        ("firewalls", claimed_or_not(&platform, "firewalls", firewall)?),
        ("dns", claimed_or_not(&platform, "dns", dns)?),
        ("networks", claimed_or_not(&platform, "networks", networks)?),
        ("topologies", platform.each("topologies", topology)?),
        ("default_tags", platform.get("workspace/default_tags")?),
        ("assets", assets(folder)?),
    ]);
    for (key, value) in values()?.members() {
        object = with(object, key, value.clone());
    }
    Ok(object)
}

/// The part of the object that the environments give.
pub fn values() -> Result<Value> {
    let is_only_built = is_only_built()?;
    let lacking = if is_only_built { Lacking::StaysAToken } else { Lacking::IsLeftOut };
    let inputs = Entry { pointer: String::new(), lacking };
    let declared = |kind: &str| {
        let mut known = Vec::new();
        for name in inputs::keys(kind)? {
            let value = inputs::available(&pointer::child(kind, &name));
            let value = if is_only_built { value.if_known()?.flatten() } else { value? };
            known.extend(value.map(|value| (name, value)));
        }
        Ok::<_, cofferdam_sdk::Error>(Value::map(known))
    };
    Ok(Value::map([
        ("variables", declared("/variables")?),
        ("flags", declared("/features")?),
        ("properties", inputs.get("properties")?),
        ("custom", inputs.get("custom")?),
    ]))
}

fn resource(resource: &Entry) -> Result<Value> {
    let fields =
        "provider_type resource_type subcategory unit_cost role count firewalls dns_zones subnet";
    let storage = Some(resource.get("storage")?).filter(|storage| !is_empty(storage));
    Ok(with(resource.pick(&format!("{fields} {EXTRAS}"))?, "storage", storage.into()))
}

/// By the names of their documents.
fn modules(platform: &Entry) -> Result<Value> {
    let fields = format!(
        "type source=source/written release_name kubernetes_namespace properties {LABELLED}"
    );
    let modules = platform.modules()?.into_iter();
    let shaped = modules.map(|(_, module)| Ok((module.text("module")?, module.pick(&fields)?)));
    Ok(Value::Map(shaped.collect::<Result<_>>()?))
}

fn firewall(firewall: &Entry) -> Result<Value> {
    Ok(with(described(firewall, EXTRAS)?, "rules", firewall.pick("reset defaults deny allow")?))
}

fn record(record: &Entry) -> Result<Value> {
    let custom = Some(record.get("custom")?).filter(|custom| !custom.is_null());
    Ok(with(record.pick(RECORD)?, "custom", custom.unwrap_or(Value::Map(Default::default()))))
}

/// A section, with the documents that other steps claim too.
fn claimed_or_not(
    platform: &Entry,
    section: &str,
    shape: impl Fn(&Entry) -> Result<Value>,
) -> Result<Value> {
    let (claimed, own) =
        (platform.child("claimed").each(section, &shape)?, platform.each(section, &shape)?);
    Ok(Value::map(claimed.members().chain(own.members()).map(|(name, it)| (name, it.clone()))))
}

fn assets(folder: &str) -> Result<Value> {
    let to_root = "../".repeat(folder.split('/').filter(|name| *name != ".").count());
    let assets = Entry { pointer: String::new(), lacking: Lacking::Fails };
    assets.each("assets", |asset| {
        let from_step = format!("{to_root}{}", asset.text("path")?);
        Ok(with(asset.pick("asset path files")?, "path_from_step", from_step.into()))
    })
}
