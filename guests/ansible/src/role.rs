//! Where roles are found, and a source that is one role, which the manifest's `run-role.yml` runs.

use cofferdam_sdk::{Command, Error, Result, files, inputs, path};

use crate::extras;
use crate::transcript::Transcript;

const SETTING: &str = "/settings/role";
/// Where `ansible-galaxy` puts what the role requires.
const INSTALLED: &str = "~/.ansible/roles";
/// In the role that `run-role.yml` lists first.
const DEFAULTS_FILE: &str = "_defaults/defaults/main.json";

#[derive(Default)]
pub struct Roles {
    pub source_is_role: bool,
    /// The project's folders in which roles are found.
    pub search: Vec<String>,
    /// A run must reach one of these.
    required: Vec<String>,
}

impl Roles {
    pub fn find(source: &str) -> Result<Self> {
        let source_is_role = inputs::parse(SETTING)?;
        let parts = ["tasks", "meta"].map(|name| path::join(source, name));
        if source_is_role && files::existing(parts)?.is_empty() {
            return Err(Error::invalid(format!("there is no role in `{source}`"))
                .at_input(SETTING)
                .hint(format!("write `{source}/tasks/main.yml` or `{source}/meta/main.yml`")));
        }
        let written: Vec<String> = inputs::parse("/settings/roles_path")?;
        let search =
            files::existing(written.iter().filter_map(|folder| path::resolve(".", folder)))?;
        Ok(Self { source_is_role, search, required: inputs::parse("/settings/must_run_role")? })
    }

    pub fn is_any_required(&self) -> bool {
        !self.required.is_empty()
    }

    /// Ansible exits with 0 when its tags select none of a role's tasks.
    pub fn check_reached(&self, transcript: &Transcript) -> Result {
        match self.required.first() {
            Some(role) if !self.required.iter().any(|role| transcript.ran_role(role)) => {
                Err(Error::failed(format!("the playbook ran no task of the role `{role}`"))
                    .hint("see that its tasks have one of the run's tags; `include_role` hands tags on only with `apply`"))
            }
            _ => Ok(()),
        }
    }

    pub fn write(&self) -> Result {
        if !self.source_is_role {
            return Ok(());
        }
        files::write(DEFAULTS_FILE, extras::public("/settings/role_defaults")?.to_json_pretty())?;
        files::place("run-role.yml", ".")
    }

    pub fn add_to(&self, source: &str, command: Command) -> Command {
        // From the source, where the command starts: the project's own path may hold a `:`.
        let up = "../".repeat(source.split('/').filter(|name| *name != ".").count());
        let folders: String = self.search.iter().map(|folder| format!("{up}{folder}:")).collect();
        if self.source_is_role {
            // The role itself is found by name, in `..`, so that its tasks have short names.
            let command = command.flag("role", true).fill("role_folder", "/stage/source");
            command.data("roles_path", format!("..:{folders}{INSTALLED}").into())
        } else if self.search.is_empty() {
            command
        } else {
            command.data("roles_path", format!("{folders}{INSTALLED}").into())
        }
    }
}
