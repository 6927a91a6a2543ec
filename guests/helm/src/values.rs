//! A release's values, and the files that `build` writes about it.

use cofferdam_sdk::{Error, IndexMap, Optional, Plain, Result, Value, files, inputs, log};
use cofferdam_shapes::services::{self, Module};

use crate::names::Id;
use crate::release::folder;

/// All of a module's values.
pub fn of(module: &Module) -> Result<Value> {
    gather(module, &|pointer| inputs::get(pointer).optional())
}

/// The same, with a placeholder for each that waits for an output.
pub fn so_far(module: &Module) -> Result<Value> {
    gather(module, &known)
}

fn known(pointer: &str) -> Result<Option<Value>> {
    match inputs::get(pointer).optional() {
        // An input is `Invalid` if it names an output that is not there, as after a destroy.
        Err(Error::NotYetKnown | Error::Invalid(_)) => {}
        other => return other,
    }
    let keys = inputs::keys(pointer)?;
    if keys.iter().enumerate().all(|(index, key)| *key == index.to_string()) {
        // An empty secret, which no file takes either.
        return Ok(Some(Value::Secret(cofferdam_sdk::Secret::join(&[]))));
    }
    let members = keys.into_iter().zip(inputs::children(pointer)?);
    let members = members.map(|(key, child)| Ok((key, known(&child)?.unwrap_or_default())));
    Ok(Some(Value::Map(members.collect::<Result<_>>()?)))
}

fn gather(module: &Module, get: &dyn Fn(&str) -> Result<Option<Value>>) -> Result<Value> {
    let get = |parent: &str, key: &str| -> Result<Value> {
        Ok(get(&format!("{parent}/{key}"))?.unwrap_or_default())
    };
    let configuration = |owner: &str| match get(owner, "configuration")? {
        Value::Map(members) => Ok(members),
        _ => Ok(IndexMap::new()),
    };

    let mut values = IndexMap::new();
    for service in inputs::children(&format!("{}/services", module.pointer))? {
        let mut persistence = IndexMap::new();
        for mount in inputs::children(&format!("{service}/mounts"))? {
            let (class, size) = (get(&mount, "storage_class")?, get(&mount, "storage_size")?);
            if class.is_null() && size.is_null() {
                continue;
            }
            let mode = Some(get(&mount, "access_mode")?).filter(|mode| !mode.is_null());
            let mode = mode.unwrap_or_else(|| "ReadWriteOnce".into());
            let claim = [("storageClass", class), ("accessMode", mode), ("size", size)];
            persistence.insert(
                crate::names::text(&format!("{mount}/name"))?.unwrap_or_else(|| "data".to_owned()),
                Value::map(claim.into_iter().filter(|(_, value)| !value.is_null())),
            );
        }
        let mut section = IndexMap::from([
            ("env".to_owned(), get(&service, "environment")?),
            ("persistence".to_owned(), Value::Map(persistence)),
        ]);
        section.retain(|_, value| !cofferdam_shapes::is_empty(value));
        section.extend(configuration(&service)?);
        if !section.is_empty() {
            let name: String = inputs::parse(&format!("{service}/name"))?;
            values.insert(services::key(&module.name, &name), Value::Map(section));
        }
    }
    values.extend(configuration(&module.pointer)?);
    Ok(Value::Map(values))
}

/// Each scalar, with the keys that lead to it.
fn leaves(value: &Value) -> Vec<(Vec<String>, &Value)> {
    let items = value.items().iter().enumerate().map(|(index, item)| (index.to_string(), item));
    let children = items.chain(value.members().map(|(key, member)| (key.to_owned(), member)));
    match value {
        Value::List(_) | Value::Map(_) => children
            .flat_map(|(key, child)| {
                let below = leaves(child).into_iter();
                below.map(move |(path, leaf)| ([vec![key.clone()], path].concat(), leaf))
            })
            .collect(),
        _ => vec![(Vec::new(), value)],
    }
}

/// Helm makes a float of every number, and prints the large and the small ones with an exponent.
fn is_respelt(spelling: &str) -> bool {
    let number: f64 = spelling.parse().unwrap_or(f64::INFINITY);
    number.to_string() != spelling || (number != 0.0 && !(1e-4..1e6).contains(&number.abs()))
}

/// Writes `values.yaml` and `meta.yaml`, for people and pipelines. Helm gets its values in memory.
pub fn write_files(module: &Module) -> Result {
    let (values, folder) = (so_far(module)?, folder(module));
    for (path, leaf) in leaves(&values) {
        if let Value::Number(number) = leaf
            && is_respelt(number)
        {
            log::warning(format!(
                "`{}` of `{folder}` is {number}, which Helm turns into a float and may print \
                 differently; quote it to keep it as it is",
                path.join(".")
            ));
        }
    }
    write(&format!("{folder}/values.yaml"), &values)?;

    let id = Id::of(module).if_known()?;
    let source = |key: &str| known(&format!("{}/source/{key}", module.pointer));
    let meta = [
        ("releaseName", id.as_ref().map(|id| id.name.as_str().into())),
        ("namespace", id.as_ref().map(|id| id.namespace.as_str().into())),
        ("chartName", source("chart_name")?),
        ("chartVersion", source("chart_version")?),
        ("chartRepository", source("chart_repository")?),
    ];
    let set = meta.into_iter().filter_map(|(key, it)| Some((key, it.filter(|it| !it.is_null())?)));
    write(&format!("{folder}/meta.yaml"), &Value::map(set))
}

/// As JSON, which every YAML reader reads alike.
fn write(path: &str, value: &Value) -> Result {
    let note = "# Secrets, and outputs that are not yet known, are left out.\n";
    let note = if value.has_secret() { note } else { "" };
    files::write(path, note.to_owned() + &public(value).unwrap_or_default().to_json_pretty())
}

/// A list with a gap would shift its items, so it goes whole or not at all.
fn public(value: &Value) -> Option<Plain> {
    match value {
        Value::Map(_) => {
            Some(Plain::map(value.members().filter_map(|(key, it)| Some((key, public(it)?)))))
        }
        other => other.to_plain(),
    }
}

#[cfg(test)]
mod tests {
    use super::is_respelt;

    #[test]
    fn tells_which_numbers_helm_would_change() {
        assert!(
            ["1000000", "9007199254740993", "1.10", "2.0", "1e3", "0.00001"]
                .into_iter()
                .all(is_respelt)
        );
        assert!(!["0", "-3", "999999", "1.5", "0.0001"].into_iter().any(is_respelt));
    }
}
