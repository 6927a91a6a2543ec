//! Checks a provisioner's `configuration` against its deployer's schema, and fills in defaults.

use std::convert::Infallible;
use std::sync::Arc;

use cofferdam_model::{Diagnostic, Diagnostics, Node, NodeKind, Place, Value, nearest};
use cofferdam_value::pointer;
use jsonschema::error::ValidationErrorKind;
use jsonschema::{PatternOptions, ValidationError};
use serde_json::Value as Json;

use crate::{Manifest, quotas};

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
    Weight::default().add(schema, schema, 1, 0).map_err(unusable)?;
    // This engine takes linear time, and this draft is the one that `Weight` understands.
    let validator = jsonschema::draft202012::options()
        .with_pattern_options(PatternOptions::regex().size_limit(1 << 20))
        .build(schema)
        .map_err(|error| unusable(format!("is not valid: {error}")))?;

    // A token is checked as text, and `with_defaults` makes it so where text is required.
    let Ok(value) = settings.resolve(&mut |_, _| Ok::<_, Infallible>(Value::from("token")));
    let instance = serde_json::from_str(&value.masked().to_json())
        .map_err(|it| unusable(format!("failed: {it}")))?;
    let errors = validator
        .iter_errors(&instance)
        .flat_map(|error| describe(&error, manifest, schema, settings));
    let errors: Vec<_> = errors.collect();
    if errors.is_empty() { Ok(()) } else { Err(Diagnostics(errors)) }
}

/// The work that a schema can cause. A few references can make it exponential, or endless.
#[derive(Default)]
struct Weight {
    members: usize,
    patterns: usize,
}

impl Weight {
    /// `visits` is how often validation may come to this part.
    fn add(&mut self, root: &Json, part: &Json, visits: usize, depth: usize) -> Result<(), String> {
        self.members += visits;
        self.patterns += usize::from(part["pattern"].is_string());
        self.patterns += part["patternProperties"].as_object().map_or(0, |all| all.len());
        if self.members > quotas::SCHEMA_MEMBERS
            || self.patterns > quotas::SCHEMA_PATTERNS
            || depth > quotas::SCHEMA_DEPTH
        {
            return Err("is too large, or refers to itself".to_owned());
        }
        let moves_references =
            |key: &&str| part[key].is_string() && !(depth == 0 && ["$id", "$schema"].contains(key));
        if let Some(key) =
            ["$id", "$schema", "$dynamicRef", "$recursiveRef"].into_iter().find(moves_references)
        {
            return Err(format!("uses `{key}`, which is not supported there"));
        }
        let referred = part["$ref"].as_str().map(|reference| {
            let pointer = reference.strip_prefix('#').filter(|pointer| !pointer.contains('%'));
            pointer
                .and_then(|pointer| root.pointer(pointer))
                .ok_or("has a `$ref` that is not a pointer into itself")
        });
        // These go over their siblings again.
        let repeats = ["unevaluatedProperties", "unevaluatedItems"]
            .into_iter()
            .filter(|key| part.get(key).is_some());
        let visits = visits * (1 + 2 * repeats.count());
        let members = part.as_object().into_iter().flat_map(|members| members.values());
        let mut below =
            members.chain(part.as_array().into_iter().flatten()).chain(referred.transpose()?);
        below.try_for_each(|part| self.add(root, part, visits, depth + 1))
    }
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
        for (key, default) in defaults(manifest) {
            Arc::make_mut(map)
                .entry(key.to_owned())
                .or_insert_with(|| node(default, &settings.place));
        }
    }
    manifest.settings.iter().fold(settings, |settings, schema| with_texts(&settings, schema))
}

/// Has each token give text, unless the schema leaves its type open.
fn with_texts(node: &Node, schema: &Json) -> Node {
    let open = Json::Null;
    match &node.kind {
        NodeKind::Template(_)
            if schema.as_object().is_some_and(|rules| {
                ["type", "enum", "const", "$ref", "anyOf", "oneOf"]
                    .iter()
                    .any(|rule| rules.contains_key(*rule))
            }) =>
        {
            node.to_text()
        }
        NodeKind::List(items) => {
            let schema = schema.get("items").unwrap_or(&open);
            Node::list(items.iter().map(|item| with_texts(item, schema)), &node.place)
        }
        NodeKind::Map(members) => {
            let members = members.iter().map(|(key, member)| {
                let own = schema.get("properties").and_then(|properties| properties.get(key));
                (
                    key,
                    with_texts(member, own.or(schema.get("additionalProperties")).unwrap_or(&open)),
                )
            });
            Node::map(members, &node.place)
        }
        _ => node.clone(),
    }
}

/// Each setting that has a default, with it.
pub fn defaults(manifest: &Manifest) -> impl Iterator<Item = (&str, &Json)> {
    let all = manifest.settings.iter().flat_map(properties);
    all.filter_map(|(key, schema)| Some((key, schema.get("default")?)))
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
    naming_secrets(manifest).filter_map(|key| settings.get(key)?.as_str())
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
