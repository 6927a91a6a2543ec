//! The settings `mirror`, `extra_templates` and `tags`.

use cofferdam_sdk::{Command, Error, Plain, Result, files, inputs, path};

const TEMPLATES: &str = "/settings/extra_templates";
const TAGS: &str = "/settings/tags";
const TEMPLATES_FILE: &str = "extra-templates.json";

#[derive(Default)]
pub struct Extras {
    /// More of the project's files and folders, as far as they exist.
    pub mirror: Vec<String>,
    has_templates: bool,
    has_tags: bool,
}

impl Extras {
    pub fn find() -> Result<Self> {
        let written: Vec<String> = inputs::parse("/settings/mirror")?;
        Ok(Self {
            mirror: files::existing(written.iter().filter_map(|it| path::resolve(".", it)))?,
            has_templates: !inputs::keys(TEMPLATES)?.is_empty(),
            has_tags: inputs::keys("/settings")?.iter().any(|key| key == "tags"),
        })
    }

    pub fn write(&self) -> Result {
        if self.has_templates {
            files::write(TEMPLATES_FILE, public(TEMPLATES)?.to_json_pretty())?;
        }
        Ok(())
    }

    pub fn add_to(&self, command: Command) -> Command {
        command
            .fill_each("templates", self.has_templates.then_some(TEMPLATES_FILE))
            .fill_each("tags", self.has_tags.then_some(TAGS))
    }
}

/// A setting that is written to disk.
pub fn public(setting: &str) -> Result<Plain> {
    inputs::get(setting)?.to_plain().ok_or_else(|| {
        Error::invalid("this setting is written to a file, so it cannot hold a secret")
            .at_input(setting)
            .hint("pass the secret in `extra_vars`")
    })
}
