//! The key tables as JSON Schema, for editors. It knows shapes, but not references or tokens.

use serde_json::{Map, Value as Json, json};

use super::common::META;
use super::{Key, SETTINGS, Shape, spec_of};
use crate::document::{API_VERSIONS, Kind, Version};

/// The draft that editors know best.
pub const DRAFT: &str = "http://json-schema.org/draft-07/schema#";

/// For a document of any kind, in either version.
pub fn documents_schema() -> Json {
    let specs = [Version::V1, Version::V2].into_iter().flat_map(|version| {
        let api_versions: Vec<_> =
            API_VERSIONS.into_iter().filter(|it| Version::of(it) == version).collect();
        Kind::ALL.map(|kind| {
            json!({
                "if": {
                    "required": ["apiVersion", "kind"],
                    "properties": {
                        "apiVersion": {"enum": api_versions},
                        "kind": {"const": kind.name()},
                    },
                },
                "then": {"properties": {"spec": or_null(schema(&spec_of(kind, version), version))}},
            })
        })
    });
    json!({
        "$schema": DRAFT,
        "title": "Cofferdam document",
        "type": "object",
        "required": ["meta"],
        "additionalProperties": false,
        "properties": {
            "apiVersion": {"enum": API_VERSIONS},
            "kind": {"enum": Kind::ALL.map(Kind::name)},
            "meta": schema(&META, Version::V2),
            "spec": {},
        },
        "allOf": specs.collect::<Vec<_>>(),
    })
}

/// For `cofferdam.yaml`.
pub fn settings_schema() -> Json {
    let mut schema = or_null(schema(&SETTINGS, Version::V2));
    schema["$schema"] = DRAFT.into();
    schema["title"] = "Cofferdam settings".into();
    schema
}

pub fn schema(shape: &Shape, version: Version) -> Json {
    let scalar = json!(["string", "number", "boolean"]);
    match shape {
        Shape::Any | Shape::Data(_) => json!({}),
        Shape::Text | Shape::Scalar(_) => json!({"type": scalar}),
        Shape::Name => json!({"type": scalar, "pattern": "^[a-z][a-z0-9_-]{0,63}$"}),
        Shape::Folder => json!({"type": scalar, "pattern": "^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$"}),
        Shape::Flag => json!({"type": ["boolean"]}),
        Shape::Count(least, most) => {
            json!({"type": ["integer"], "minimum": least, "maximum": most})
        }
        Shape::OneOf(words) => json!({"enum": words}),
        Shape::Store(words) => json!({"anyOf": [{"enum": words}, {"type": "string"}]}),
        Shape::List(item) | Shape::ListBy(_, item) => {
            json!({"type": ["array"], "items": schema(item, version)})
        }
        Shape::Map(shape) => {
            let member = schema(shape, version);
            let member = if matches!(shape, Shape::Text) { member } else { or_null(member) };
            json!({"type": ["object"], "additionalProperties": member})
        }
        Shape::Record(keys) => record(keys, version),
        Shape::Either(shapes) => {
            json!({"anyOf": shapes.iter().map(|it| schema(it, version)).collect::<Vec<_>>()})
        }
        Shape::Private(shape) => schema(shape, version),
    }
}

fn record(keys: &[Key], version: Version) -> Json {
    let keys = keys.iter().filter(|key| key.is_in(version));
    let properties = keys.clone().map(|key| {
        let member = schema(&key.shape, version);
        let mut member = if key.is_required { member } else { or_null(member) };
        if let Some(about) = key.about {
            member["description"] = about.into();
        }
        (key.name.to_owned(), member)
    });
    let required: Vec<_> = keys.filter(|key| key.is_required).map(|key| key.name).collect();
    json!({
        "type": ["object"],
        "required": required,
        "additionalProperties": false,
        "properties": properties.collect::<Map<_, _>>(),
    })
}

/// `null` means absent.
fn or_null(mut schema: Json) -> Json {
    let ways = [("type", json!("null")), ("enum", Json::Null), ("anyOf", json!({"type": "null"}))];
    for (keyword, null) in ways {
        if let Some(Json::Array(allowed)) = schema.get_mut(keyword) {
            allowed.push(null);
        }
    }
    schema
}
