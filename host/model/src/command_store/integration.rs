//! What an integration may say about a store. A key that might choose which secret is fetched is
//! either read by the store's definition or refused.

use crate::{Diagnostic, Node};

/// These describe the integration, or say how to log in and connect, which the store's program
/// decides for itself where its definition does not read them.
const HARMLESS: [&str; 12] = [
    "name",
    "type",
    "description",
    "capabilities",
    "required",
    "enabled",
    "validation",
    "version",
    "custom",
    "transport",
    "authentication",
    "endpoints.address",
];

/// `read` are the keys that the store's definition takes its settings from.
pub fn check(store: &str, integration: &Node, read: &[&str]) -> Result<(), Diagnostic> {
    let enabled = integration.get("enabled").filter(|enabled| !enabled.is_null());
    if let (Some(enabled), None) = (enabled, integration.flag_at("enabled")) {
        return Err(Diagnostic::error("`enabled` must be `true` or `false`").at(&enabled.place));
    }
    let known = [&HARMLESS, read].concat();
    let Some((path, node)) = unknown_setting(integration, "", &known) else { return Ok(()) };
    Err(Diagnostic::error(format!("`{path}` is not supported by the store `{store}`"))
        .at(&node.place)
        .hint(format!(
            "remove it, or define `{store}` under `stores` in `cofferdam.yaml`; this one reads `{}`",
            read.join("`, `")
        )))
}

fn unknown_setting<'n>(map: &'n Node, prefix: &str, known: &[&str]) -> Option<(String, &'n Node)> {
    for (key, member) in map.members() {
        let path = format!("{prefix}{key}");
        if member.is_null() || known.contains(&path.as_str()) {
            continue;
        }
        if !member.is_map() {
            return Some((path, member));
        }
        if let Some(found) = unknown_setting(member, &format!("{path}."), known) {
            return Some(found);
        }
    }
    None
}

/// The text of a setting, which goes to the store as `variable`.
pub fn literal<'n>(path: &str, setting: &'n Node, variable: &str) -> Result<&'n str, Diagnostic> {
    let text = setting.spelling().filter(|text| !text.is_empty() && !text.contains("${"));
    text.ok_or_else(|| {
        Diagnostic::error(format!("`{path}` must be text that holds no token"))
            .at(&setting.place)
            .hint(format!("write it out, or make it `${{{variable}}}` and set that variable"))
    })
}
