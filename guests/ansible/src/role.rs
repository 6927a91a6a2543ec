//! A source that is one role, which the manifest's `run-role.yml` runs on every host.

use cofferdam_sdk::{Command, Error, Result, files, inputs, path};

const SETTING: &str = "/settings/role";
/// Where `ansible-galaxy` puts what the role requires.
const INSTALLED: &str = "~/.ansible/roles";

pub struct Role {
    /// The project's folders in which it finds other roles.
    pub search: Vec<String>,
}

impl Role {
    pub fn find(source: &str) -> Result<Option<Self>> {
        if !inputs::parse::<bool>(SETTING)? {
            return Ok(None);
        }
        if files::existing(["tasks", "meta"].map(|name| path::join(source, name)))?.is_empty() {
            return Err(Error::invalid(format!("there is no role in `{source}`"))
                .at_input(SETTING)
                .hint(format!("write `{source}/tasks/main.yml` or `{source}/meta/main.yml`")));
        }
        let written: Vec<String> = inputs::parse("/settings/roles_path")?;
        let search =
            files::existing(written.iter().filter_map(|folder| path::resolve(".", folder)))?;
        Ok(Some(Self { search }))
    }

    pub fn place_playbook() -> Result {
        files::place("run-role.yml", ".")
    }

    pub fn add_to(&self, source: &str, command: Command) -> Command {
        // From the source, where the command starts: the project's own path may hold a `:`.
        // The role itself is found by name, in `..`, so that its tasks have short names.
        let up = "../".repeat(source.split('/').filter(|name| *name != ".").count());
        let folders = self.search.iter().map(|folder| format!("{up}{folder}:"));
        let search = format!("..:{}{INSTALLED}", folders.collect::<String>());
        command
            .flag("role", true)
            .fill("role_folder", "/stage/source")
            .data("roles_path", search.into())
    }
}
