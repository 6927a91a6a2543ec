//! A manifest as it was parsed, a line for each value. No field can be left out of a review this
//! way, and no change to one can be missed in an upgrade.

use serde_json::Value as Json;

use super::{escaped, shown};
use crate::Manifest;

pub fn lines(manifest: &Manifest) -> Vec<String> {
    let mut parsed: Json = serde_saphyr::from_str(&manifest.text).unwrap_or_default();
    // Their whole text has a section of its own, with the number of each line.
    for text in parsed
        .get_mut("fixed")
        .and_then(Json::as_object_mut)
        .into_iter()
        .flat_map(|it| it.values_mut())
    {
        *text = "(above)".into();
    }
    let mut lines = Vec::new();
    gather("", &parsed, &mut lines);
    lines
}

fn gather(path: &str, value: &Json, lines: &mut Vec<String>) {
    match value {
        Json::Object(members) if !members.is_empty() => {
            for (key, member) in members {
                let key =
                    if key.contains('.') { format!("\"{}\"", escaped(key)) } else { shown(key) };
                gather(&if path.is_empty() { key } else { format!("{path}.{key}") }, member, lines);
            }
        }
        // A list stays whole, since its order matters.
        other => lines.push(format!("{path}: {}", escaped(&other.to_string()))),
    }
}
