//! The keys that release 0.1 took from the workspace's entries, and strata from the documents.

use cofferdam_sdk::{Result, Value};

use crate::{Entry, Lacking, is_v1};

#[derive(Clone)]
pub struct Renamed {
    /// The variable that it is a key of.
    pub variable: &'static str,
    /// It names a module, somewhere within that variable.
    pub is_of_module: bool,
    pub former: String,
    pub current: String,
    /// Where it is in the inputs.
    pub pointer: String,
}

/// Each v1 variable, with its section of the platform and where a member has its document's name.
const SECTIONS: [(&str, &str, &str); 5] = [
    ("resources", "resources", "resource"),
    ("platform_providers", "providers", "provider"),
    ("namespaces", "namespaces", "namespace"),
    ("dns_zones", "dns", "name"),
    ("networks", "networks", "name"),
];

pub fn all() -> Result<Vec<Renamed>> {
    let platform = Entry::platform(Lacking::Fails);
    let mut renamed = Vec::new();
    let mut note = |variable, (former, member): (String, Entry), current: &str| {
        let is_of_module = ["entry", "module"].contains(&current);
        let current = member.text(current)?;
        if former != current {
            renamed.push(Renamed {
                variable,
                is_of_module,
                former,
                current,
                pointer: member.pointer,
            });
        }
        Ok::<_, cofferdam_sdk::Error>(())
    };
    if is_v1()? {
        for (variable, section, document) in SECTIONS {
            for member in platform.child(section).members()? {
                note(variable, member, document)?;
            }
        }
        for (_, namespace) in platform.child("namespaces").members()? {
            for module in namespace.child("modules").members()? {
                note("namespaces", module, "entry")?;
            }
        }
    } else {
        for module in platform.modules()? {
            note("strata", module, "module")?;
        }
    }
    Ok(renamed)
}

/// Spells one key in a variable as release 0.1 did: at its top, or among any `modules` in it.
pub fn put_back(variable: &mut Value, key: &Renamed) {
    let rename = |name: String| if name == key.current { key.former.clone() } else { name };
    match variable {
        Value::Map(members) if !key.is_of_module => {
            *members =
                std::mem::take(members).into_iter().map(|(name, it)| (rename(name), it)).collect();
        }
        Value::Map(members) => {
            for (name, member) in members {
                match (name.as_str(), member) {
                    ("modules", Value::List(names)) => {
                        let listed =
                            names.iter_mut().filter(|it| it.as_str() == Some(&key.current));
                        listed.for_each(|name| *name = key.former.as_str().into());
                    }
                    ("modules", by_name) => {
                        put_back(by_name, &Renamed { is_of_module: false, ..key.clone() })
                    }
                    (_, other) => put_back(other, key),
                }
            }
        }
        _ => {}
    }
}
