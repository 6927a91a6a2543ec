//! Tells the host which state the tool has found, from `state pull`.

use cofferdam_sdk::Value;
use cofferdam_sdk::state::{self, Summary};

/// `pulled` is null where there is no state.
pub fn report(pulled: &Value) {
    let text = |parent: &Value, key| parent.get(key).map(|it| it.masked().to_text());
    let mut objects = Vec::new();
    for resource in pulled.get("resources").map_or(&[][..], Value::items) {
        if text(resource, "mode").as_deref() != Some("data") {
            let name =
                ["module", "type", "name"].map(|key| text(resource, key).unwrap_or_default());
            let instances = resource.get("instances").map_or(&[][..], Value::items).iter();
            let keys = instances.map(|it| text(it, "index_key").unwrap_or_default());
            objects.extend(keys.map(|key| format!("{}[{key}]", name.join("."))));
        }
    }
    let lineage = pulled.get("lineage").and_then(Value::as_str).filter(|it| !it.is_empty());
    state::report(&Summary {
        serial: lineage.and(text(pulled, "serial")).and_then(|it| it.parse().ok()),
        lineage: lineage.map(str::to_owned),
        objects,
    });
}
