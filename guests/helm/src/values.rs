//! A release's values.

use cofferdam_sdk::{Error, IndexMap, Optional, Result, Value, inputs, log};
use cofferdam_shapes::services::Module;
use cofferdam_shapes::{is_v1, written};

/// All of a module's values.
pub fn of(module: &Module) -> Result<Value> {
    gather(module, &|pointer| {
        let Some(mut value) = inputs::get(pointer).optional()? else { return Ok(None) };
        if leaves(&value).iter().any(|(_, leaf)| is_respelt_number(leaf)) {
            let tokens = inputs::get(&format!("/tokens{pointer}")).optional()?.unwrap_or_default();
            keep_spellings(&mut value, tokens.items());
        }
        Ok(Some(value))
    })
}

/// The same as a file can hold them: a secret, or what is not yet known, is spelt as strata leaves it.
pub fn for_file(module: &Module) -> Result<Value> {
    let is_v1 = is_v1()?;
    let stand_in = |at: &str, token: &written::Token| match is_v1 && at.contains("/environment/") {
        true => format!("${{{}}}", token.key),
        false => token.written.clone(),
    };
    gather(module, &|pointer| written::without_secrets(pointer, &stand_in).map(Some))
}

/// Fails if a value names what the stage is denied. One that waits for an output is checked later.
pub fn check(module: &Module) -> Result {
    match of(module) {
        // An input is `Invalid` if it names an output that is not there, as after a destroy.
        Ok(_) | Err(Error::NotYetKnown | Error::Invalid(_)) => Ok(()),
        Err(error) => Err(error),
    }
}

/// A token's number that Helm would print in another way, such as `1.10`, goes as text.
fn keep_spellings(value: &mut Value, tokens: &[Value]) {
    match value {
        Value::List(items) => items.iter_mut().for_each(|item| keep_spellings(item, tokens)),
        Value::Map(members) => {
            members.values_mut().for_each(|member| keep_spellings(member, tokens))
        }
        _ if is_respelt_number(value) && tokens.contains(value) => {
            *value = value.masked().to_text().into()
        }
        _ => {}
    }
}

fn is_respelt_number(value: &Value) -> bool {
    matches!(value, Value::Number(spelling) if is_respelt(spelling))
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
            values.insert(module.key(&name), Value::Map(section));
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

pub fn warn_of_respelt_numbers(module: &Module) -> Result {
    let written = gather(module, &|pointer| inputs::get(&format!("/written{pointer}")).optional())?;
    for (path, number) in leaves(&written).into_iter().filter(|(_, leaf)| is_respelt_number(leaf)) {
        log::warning(format!(
            "`{}` of `{}` is {}, which Helm turns into a float and may print differently; quote it \
             to keep it as it is",
            path.join("."),
            module.folder(),
            number.masked().to_text()
        ));
    }
    Ok(())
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
