//! A firewall's rules, and merging those of several into one.

use cofferdam_sdk::{IndexMap, Result, Value};

use crate::Entry;

const RULE_IDENTITY: &[&str] = &["direction", "proto", "port", "from", "to", "interface"];

/// The rules of the firewalls together. A later rule takes the place of an earlier one for the
/// same traffic.
pub(crate) fn rules(firewalls: &[Entry]) -> Result<Value> {
    let mut reset = false;
    for firewall in firewalls {
        reset |= firewall.get("reset")? == Value::Bool(true);
    }
    Ok(Value::map([
        ("reset", reset.into()),
        ("defaults", merged(firewalls, "defaults", &["direction"])?),
        ("deny", merged(firewalls, "deny", RULE_IDENTITY)?),
        ("allow", merged(firewalls, "allow", RULE_IDENTITY)?),
    ]))
}

fn merged(firewalls: &[Entry], list: &str, identity: &[&str]) -> Result<Value> {
    let mut rules = IndexMap::new();
    for (position, firewall) in firewalls.iter().enumerate() {
        for (index, rule) in firewall.get(list)?.items().iter().enumerate() {
            let traffic: Value = identity.iter().map(|key| rule.get(key).cloned()).collect();
            // Secrets cannot be compared, so a rule that names one stands alone.
            let key = match traffic.to_plain() {
                Some(traffic) => traffic.to_json(),
                None => format!("{position}/{index}"),
            };
            let set = rule.members().filter(|(_, value)| !value.is_null());
            rules.insert(key, Value::map(set.map(|(key, value)| (key, value.clone()))));
        }
    }
    Ok(rules.into_values().collect())
}
