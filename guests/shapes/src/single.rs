//! One object that holds everything.

use cofferdam_sdk::{Result, Value, inputs};

use crate::{Entry, described, firewall, with};

const EXTRAS: &str = "configuration custom default_tags custom_tags";
const LABELLED: &str = "configuration custom default_labels custom_labels";

pub fn object() -> Result<Value> {
    let platform = Entry::platform(true);
    let whole =
        |pointer| Ok::<_, cofferdam_sdk::Error>(inputs::available(pointer)?.unwrap_or_default());

    let mut workspace = crate::identity(&platform)?;
    for key in ["configuration", "custom"] {
        workspace = with(workspace, key, platform.child("workspace").get(key)?);
    }
    let tenant = platform.child("tenant");
    let tenant_fields = "code name geographies=zones onboarded configuration custom";
    let provider_fields = "provider type region display_name configuration custom default_tags";
    let resource_fields = format!(
        "provider_type resource_type subcategory unit_cost role count firewalls dns_zones subnet \
         storage {EXTRAS}"
    );
    let module_fields =
        format!("type source release_name kubernetes_namespace properties {LABELLED}");
    let namespace =
        |it: &Entry| Ok(with(described(it, LABELLED)?, "modules", it.names("modules")?));
    let firewall = |it: &Entry| {
        Ok(with(described(it, EXTRAS)?, "rules", firewall::rules(std::slice::from_ref(it))?))
    };

    Ok(Value::map([
        ("workspace", workspace),
        ("tenant", tenant.pick(if tenant.members()?.is_empty() { "" } else { tenant_fields })?),
        ("providers", platform.each("providers", |it| described(it, provider_fields))?),
        ("resources", platform.each("resources", |it| it.pick(&resource_fields))?),
        ("namespaces", platform.each("namespaces", namespace)?),
        ("modules", platform.modules(|it| it.pick(&module_fields))?),
        ("firewalls", platform.each("firewalls", firewall)?),
        ("dns", crate::dns(&platform, EXTRAS)?),
        ("networks", crate::networks(&platform, EXTRAS)?),
        ("topologies", crate::topologies(&platform, "namespaces")?),
        ("properties", whole("/properties")?),
        ("custom", whole("/custom")?),
        ("flags", whole("/features")?),
        ("variables", whole("/variables")?),
        ("default_tags", platform.get("workspace/default_tags")?),
        // Documents that bind assets are refused when they are loaded.
        ("assets", Value::Map(Default::default())),
    ]))
}
