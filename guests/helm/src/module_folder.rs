//! A module's folder in a build, for people and pipelines. Helm gets its values in memory.

use cofferdam_sdk::{Error, Optional, Plain, Result, Value, files, inputs, path};
use cofferdam_shapes::module_files::{self, Copy};
use cofferdam_shapes::services::Module;
use cofferdam_shapes::{is_empty, is_only_built, written};

use crate::chart::read_yaml;
use crate::names::Id;
use crate::values;

const VALUES: &str = "values.yaml";

pub fn write(module: &Module) -> Result {
    let write =
        |name: &str, contents: &[u8]| files::write(&path::join(&module.folder(), name), contents);
    let copies = if is_only_built()? { copies(module)? } else { Vec::new() };
    for copy in &copies {
        write(&copy.target, &files::read(&copy.source)?)?;
    }

    // As JSON, which every YAML reader reads alike.
    let generated = values::for_file(module)?;
    match copies.iter().rfind(|copy| copy.target == VALUES) {
        Some(_) if is_empty(&generated) => {}
        Some(own) => write(
            VALUES,
            over(defaults(&own.source)?, generated.masked()).to_json_pretty().as_bytes(),
        )?,
        None => write(VALUES, generated.masked().to_json_pretty().as_bytes())?,
    }
    write("meta.yaml", meta(module)?.masked().to_json_pretty().as_bytes())
}

/// A local chart, and then the module's `files`.
fn copies(module: &Module) -> Result<Vec<Copy>> {
    let chart: Option<String> = inputs::parse(&format!("{}/source/path", module.pointer))?;
    let mut copies =
        chart.map(|chart| module_files::below(&chart, ".")).transpose()?.unwrap_or_default();
    copies.extend(module_files::listed(module)?);
    Ok(copies)
}

fn defaults(file: &str) -> Result<Plain> {
    let json = read_yaml::<serde_json::Value>(file)?.to_string();
    Plain::from_json(&json).map_err(|error| Error::failed(error.to_string()))
}

/// The file takes the place of the chart's own, so it must keep that one's defaults.
fn over(defaults: Plain, values: Plain) -> Plain {
    let (Plain::Map(mut merged), Plain::Map(members)) = (defaults, &values) else { return values };
    for (key, member) in members {
        let slot = merged.entry(key.clone()).or_default();
        *slot = over(std::mem::take(slot), member.clone());
    }
    Plain::Map(merged)
}

fn meta(module: &Module) -> Result<Value> {
    let id = Id::of(module).if_known()?;
    let source = |key: &str| {
        written::without_secrets(&format!("{}/source/{key}", module.pointer), &|_, token| {
            token.written.clone()
        })
    };
    let is_remote = !source("chart_name")?.is_null();
    let meta = [
        ("releaseName", id.as_ref().map(|id| id.name.as_str()).into()),
        ("namespace", id.as_ref().map(|id| id.namespace.as_str()).into()),
        ("chartName", source("chart_name")?),
        ("chartVersion", source("chart_version")?),
        ("chartRepository", source("chart_repository")?),
        ("chartRemote", if is_remote { source("written/remote")? } else { Value::Null }),
    ];
    Ok(Value::map(meta.into_iter().filter(|(_, value): &(_, Value)| !value.is_null())))
}
