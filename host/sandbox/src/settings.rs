//! Checks a provisioner's `configuration` against its deployer's schema, and fills in defaults.

use std::convert::Infallible;
use std::sync::Arc;

use cofferdam_model::{Diagnostic, Diagnostics, Node, NodeKind, Place, Value, nearest};
use cofferdam_value::pointer;
use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind;
use serde_json::Value as Json;

use crate::Manifest;

/// Marks a setting whose value is the name of a secret, which the stage is then granted.
const NAMES_A_SECRET: &str = "x-names-secret";

pub fn check(manifest: &Manifest, settings: &Node) -> Result<(), Diagnostics> {
    let Some(schema) = &manifest.settings else { return Ok(()) };
    let is_empty = matches!(&settings.kind, NodeKind::Map(map) if map.is_empty());
    // Building a validator takes longer than most deployments take to load.
    if is_empty && schema.get("required").is_none() {
        return Ok(());
    }
    let unusable = |error: String| {
        Diagnostic::error(format!("the settings schema of `{}` {error}", manifest.name))
    };
    let validator = jsonschema::validator_for(schema)
        .map_err(|error| unusable(format!("is not valid: {error}")))?;

    // Whatever a token turns out to be, it gives text.
    let Ok(value) = settings.resolve(&mut |_, _| Ok::<_, Infallible>(Value::from("token")));
    let instance = serde_json::from_str(&value.masked().to_json())
        .map_err(|it| unusable(format!("failed: {it}")))?;
    let errors = validator
        .iter_errors(&instance)
        .flat_map(|error| describe(&error, manifest, schema, settings));
    let errors: Vec<_> = errors.collect();
    if errors.is_empty() { Ok(()) } else { Err(Diagnostics(errors)) }
}

fn describe(
    error: &ValidationError,
    manifest: &Manifest,
    schema: &Json,
    settings: &Node,
) -> Vec<Diagnostic> {
    let keys = pointer::segments(error.instance_path().as_str()).unwrap_or_default();
    let node = keys.iter().try_fold(settings, |node, key| node.get(key)).unwrap_or(settings);
    let unexpected = match (error.kind(), &node.kind) {
        (ValidationErrorKind::AdditionalProperties { unexpected }, _) => unexpected.clone(),
        (ValidationErrorKind::FalseSchema, NodeKind::Map(map)) => map.keys().cloned().collect(),
        _ => {
            let setting = if keys.is_empty() { "configuration".to_owned() } else { keys.join(".") };
            return vec![
                Diagnostic::error(error.masked_with(format!("`{setting}`")).to_string())
                    .at(&node.place),
            ];
        }
    };
    let owner = error.schema_path().as_str().trim_end_matches("/additionalProperties");
    let known: Vec<_> =
        schema.pointer(owner).into_iter().flat_map(properties).map(|(key, _)| key).collect();
    let unknown = |key: &String| {
        let hint = match nearest(key, known.iter().copied()) {
            Some(known) => format!("did you mean `{known}`?"),
            None if known.is_empty() => "remove it".to_owned(),
            None => format!("the settings are `{}`", known.join("`, `")),
        };
        let message = format!("`{key}` is not a setting of the `{}` deployer", manifest.name);
        Diagnostic::error(message).at(&node.get(key).unwrap_or(node).place).hint(hint)
    };
    unexpected.iter().map(unknown).collect()
}

fn properties(schema: &Json) -> impl Iterator<Item = (&str, &Json)> {
    let properties = schema.get("properties").and_then(Json::as_object);
    properties.into_iter().flatten().map(|(key, schema)| (key.as_str(), schema))
}

pub fn with_defaults(manifest: &Manifest, settings: &Node) -> Node {
    let mut settings = settings.clone();
    if let NodeKind::Map(map) = &mut settings.kind {
        for (key, schema) in manifest.settings.iter().flat_map(properties) {
            if let Some(default) = schema.get("default").filter(|_| !map.contains_key(key)) {
                Arc::make_mut(map).insert(key.to_owned(), node(default, &settings.place));
            }
        }
    }
    settings
}

/// The settings whose value is a secret's name.
pub fn naming_secrets(manifest: &Manifest) -> impl Iterator<Item = &str> {
    manifest
        .settings
        .iter()
        .flat_map(properties)
        .filter(|(_, it)| it[NAMES_A_SECRET] == true)
        .map(|(key, _)| key)
}

/// The secrets that settings name outright, rather than by a token.
pub fn named_secrets<'a>(
    manifest: &'a Manifest,
    settings: &'a Node,
) -> impl Iterator<Item = &'a str> {
    naming_secrets(manifest).filter_map(|key| match &settings.get(key)?.kind {
        NodeKind::Text(name) => Some(name.as_str()),
        _ => None,
    })
}

fn node(json: &Json, place: &Place) -> Node {
    let kind = match json {
        Json::Null => NodeKind::Null,
        Json::Bool(flag) => NodeKind::Bool(*flag),
        Json::Number(number) => NodeKind::Number(number.to_string()),
        Json::String(text) => NodeKind::Text(text.clone()),
        Json::Array(items) => {
            NodeKind::List(Arc::new(items.iter().map(|it| node(it, place)).collect()))
        }
        Json::Object(map) => NodeKind::Map(Arc::new(
            map.iter().map(|(key, it)| (key.clone(), node(it, place))).collect(),
        )),
    };
    Node { kind, place: place.clone(), replaced: None }
}
