//! Merging the firewalls of a resource into one.

use cofferdam_sdk::{IndexMap, Result, Value};

use crate::Entry;

const RULE_IDENTITY: &[&str] = &["direction", "proto", "port", "from", "to", "interface"];

/// Several firewalls as one. The later wins, and its rule takes the place of an earlier one for
/// the same traffic.
pub(crate) fn merge(firewalls: &[Entry]) -> Result<Value> {
    let (mut description, mut reset) = (Value::from(""), Value::Null);
    let (mut labels, mut tags) = (IndexMap::new(), Vec::new());
    for firewall in firewalls {
        let own = firewall.get("description")?;
        description = if own.is_null() { description } else { own };
        reset = firewall.get("reset")?;
        labels.extend(
            firewall.get("labels")?.members().map(|(key, it)| (key.to_owned(), it.clone())),
        );
        for tag in firewall.get("tags")?.items() {
            if !tags.contains(tag) {
                tags.push(tag.clone());
            }
        }
    }
    let rules = Value::map([
        ("reset", reset),
        ("defaults", merged(firewalls, "defaults", &["direction"])?),
        ("deny", merged(firewalls, "deny", RULE_IDENTITY)?),
        ("allow", merged(firewalls, "allow", RULE_IDENTITY)?),
    ]);
    Ok(Value::map([
        ("description", description),
        ("labels", Value::Map(labels)),
        ("tags", Value::List(tags)),
        ("rules", rules),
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
