//! A v2 deployment's `version`: the images, charts and references that it pins.

use super::loader::Loader;
use crate::document::Kind;
use crate::{Diagnostic, Node};

impl Loader<'_> {
    /// Takes the pins of the version that a deployment names. Call it before any source is read.
    pub fn read_pins(&mut self, deployment: &Node, workspace: &str) {
        let version = deployment.get("version").and_then(|name| self.follow(Kind::Version, name));
        let Some(version) = version else { return };
        if let Some(only) = version.spec.get("workspace")
            && only.as_str() != Some(workspace)
        {
            let message = format!("the version `{}` is not for `{workspace}`", version.name);
            self.error(&only.place, message, "name another version in the deployment");
        }
        self.pins = version.spec.get("pins").cloned();
    }

    /// `category` is a key of `pins`, such as `images`.
    pub fn pin(&self, category: &str, name: &str) -> Option<Node> {
        let pin = self.pins.as_ref()?.get(category)?.get(name)?;
        Some(pin.get("version").unwrap_or(pin).clone())
    }

    /// The `image_name`, `image_tag` or `image_ref` of the artifact that `reference` names.
    pub fn artifact(&mut self, reference: &Node, field: &str) -> Option<Node> {
        let artifact = self.follow(Kind::Artifact, reference)?;
        let name = artifact.spec.str_at("image_name")?;
        let tag = self.pin("artifacts", &artifact.name).or(artifact.spec.get("image_tag").cloned());
        let tag = tag.as_ref().and_then(Node::as_str).unwrap_or_default();
        let text = match field {
            "image_name" => name.to_owned(),
            "image_tag" => tag.to_owned(),
            "image_ref" if tag.is_empty() => name.to_owned(),
            // A tag holds no `:`, so this is a digest.
            "image_ref" if tag.contains(':') => format!("{name}@{tag}"),
            "image_ref" => format!("{name}:{tag}"),
            _ => {
                let error = Diagnostic::error("this needs the `field` of the artifact to read");
                let hint = "add `field: image_name`, `image_tag` or `image_ref`";
                self.problems.add(error.at(&reference.place).hint(hint));
                return None;
            }
        };
        Some(Node::text(text, &reference.place))
    }

    /// An environment's entry, as a constant if its store is an artifact.
    pub fn with_artifact_read(&mut self, entry: &Node) -> Node {
        let mut entry = entry.clone();
        if entry.str_at("store") == Some("artifact")
            && let Some(reference) = entry.get("value").cloned()
        {
            let value = self.artifact(&reference, entry.str_at("field").unwrap_or_default());
            entry.set("store", Node::text("constant", &reference.place));
            entry.set("value", value.unwrap_or(reference));
        }
        entry
    }
}
