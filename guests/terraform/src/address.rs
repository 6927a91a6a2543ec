//! The address of a remote state, as far as it can be told before the tool has run.

use cofferdam_sdk::{IndexMap, Optional, Part, Result, Secret, Value, inputs};

use crate::module::Module;
use crate::syntax::mentions;
use crate::variables::{self, OwnValues};

/// The settings that say where state is, in any backend. The rest say how to log in.
const KEYS: &str = "address bucket config_context config_path conn_str container_name \
    endpoint endpoints host hostname key \
    namespace organization path prefix schema_name secret_suffix storage_account_name \
    table_name workspace_dir workspace_key_prefix workspaces";

/// The settings that a backend takes from the environment, where they are not written.
const FROM_ENVIRONMENT: [(&str, &str, &str); 5] = [
    ("http", "address", "TF_HTTP_ADDRESS"),
    ("pg", "conn_str", "PG_CONN_STR"),
    ("pg", "schema_name", "PG_SCHEMA_NAME"),
    ("cloud", "organization", "TF_CLOUD_ORGANIZATION"),
    ("cloud", "hostname", "TF_CLOUD_HOSTNAME"),
];

/// Of the `layers` of a backend's settings, the later wins.
pub fn of(
    kind: &str,
    workspace: &str,
    layers: &[Value],
    module: &Module,
    own: &OwnValues,
) -> Result<Value> {
    let setting = |key: &str| layers.iter().rev().find_map(|layer| layer.get(key));
    let keys = KEYS.split_whitespace();
    let mut address = IndexMap::<_, _>::from_iter(
        keys.filter_map(|key| Some((key.to_owned(), without_login(setting(key)?)))),
    );
    for (_, key, variable) in FROM_ENVIRONMENT.iter().filter(|(it, ..)| *it == kind) {
        if !address.contains_key(*key) {
            let value = inputs::get(&format!("/environment/{variable}")).optional()?;
            address.extend(value.map(|value| ((*key).to_owned(), value)));
        }
    }
    if kind == "s3" && workspace == "default" {
        address.shift_remove("workspace_key_prefix");
    }
    if address.is_empty() {
        // It is all in the environment, so there is nothing to compare with other stages.
        address.insert("deployment".to_owned(), inputs::get("/stage/deployment")?);
        address.insert("stage".to_owned(), inputs::get("/stage/name")?);
    }
    add_references(&mut address, module, own)?;
    address
        .extend([("backend".to_owned(), kind.into()), ("workspace".to_owned(), workspace.into())]);
    Ok(Value::Map(address))
}

/// OpenTofu fills in locals and variables, so the address is only as steady as those are.
fn add_references(
    address: &mut IndexMap<String, Value>,
    module: &Module,
    own: &OwnValues,
) -> Result {
    let mut written = Value::Map(address.clone()).masked().to_json();
    let mut locals =
        Vec::from_iter(module.locals.iter().map(|(name, it)| (format!("local.{name}"), it)));
    while let Some(index) = locals.iter().position(|(reference, _)| mentions(&written, reference)) {
        let (reference, value) = locals.remove(index);
        written += &value.to_json();
        address.insert(reference, without_login(&value.widen()));
    }
    for (name, variable) in &module.variables {
        let reference = format!("var.{name}");
        if mentions(&written, &reference) {
            address.insert(reference, without_login(&variables::value(name, variable, own)?));
        }
    }
    Ok(())
}

/// The address is shown to the operator, and a URL or connection string may hold a password.
fn without_login(setting: &Value) -> Value {
    match setting.as_str() {
        Some(text) if text.contains("password") => Value::Secret(Secret::join(&[Part::Text(text)])),
        Some(text) => match text.rsplit_once('@') {
            Some((login, rest)) if login.contains(':') => rest.into(),
            _ => setting.clone(),
        },
        None => setting.clone(),
    }
}
