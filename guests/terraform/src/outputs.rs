//! A module's outputs, with the null ones, which Terraform does not store.

use std::collections::BTreeSet;

use cofferdam_sdk::{Output, Result, Value, memo};

const NULLS: &str = "null_outputs";

/// The declared outputs that the state lacks, and that are not known to be null.
pub fn unexplained(stored: &Value, declared: &BTreeSet<String>) -> Vec<String> {
    let nulls = memo::get(NULLS).unwrap_or_default();
    let is_explained =
        |name: &str| stored.get(name).is_some() || nulls.split(' ').any(|it| it == name);
    declared.iter().filter(|name| !is_explained(name)).cloned().collect()
}

/// `stored` is what `output -json` gave. `settled` are the declared outputs that this run has
/// found the state to be up to date with; one that is merely new is missing too, and is not null.
pub fn read(stored: &Value, settled: Option<&BTreeSet<String>>) -> Result<Vec<Output>> {
    let remembered = memo::get(NULLS).unwrap_or_default();
    let mut nulls: Vec<&str> = match settled {
        Some(names) => names.iter().map(String::as_str).collect(),
        None => remembered.split_whitespace().collect(),
    };
    nulls.retain(|name| stored.get(name).is_none());
    if nulls.join(" ") != remembered {
        memo::set(NULLS, &nulls.join(" "))?;
    }

    let stored = stored.members().map(|(name, output)| Output {
        name: name.to_owned(),
        value: output.get("value").cloned().unwrap_or_default(),
        sensitive: output.get("sensitive") == Some(&Value::Bool(true)),
    });
    Ok(stored.chain(nulls.into_iter().map(|name| Output::plain(name, Value::Null))).collect())
}
