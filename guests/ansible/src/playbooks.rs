//! The playbooks in the provisioner's source, and the files that list what they require.

use std::path::Path;

use cofferdam_sdk::files::existing;
use cofferdam_sdk::{Error, Result, inputs, path};

const SETTING: &str = "/settings/playbook";
const REQUIREMENTS: [&str; 3] =
    ["requirements.yml", "collections/requirements.yml", "roles/requirements.yml"];

#[derive(Default)]
pub struct Playbooks {
    /// None for a source that is a role.
    pub deploy: Option<String>,
    pub destroy: Option<String>,
    pub requirements: Vec<String>,
}

impl Playbooks {
    pub fn find(source: &str, is_role: bool) -> Result<Self> {
        let requirements = existing(REQUIREMENTS.map(|name| path::join(source, name)))?;
        if is_role {
            return Ok(Self { requirements, ..Self::default() });
        }
        let written: String = inputs::parse(SETTING)?;
        let inside = path::resolve(source, &written)
            .filter(|path| source == "." || Path::new(path).starts_with(source));
        let deploy = existing(inside)?.pop().ok_or_else(|| {
            Error::invalid(format!("there is no playbook `{written}` in `{source}`"))
                .at_input(SETTING)
                .hint("set `playbook` to its path within the provisioner's source")
        })?;
        let destroy = [source, path::parent(&deploy)].map(|it| path::join(it, "destroy.yml"));
        Ok(Self { destroy: existing(destroy)?.pop(), requirements, deploy: Some(deploy) })
    }
}
