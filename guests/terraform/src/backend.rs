//! Where a stage's state is, and the guards against planning with the wrong one.

use cofferdam_sdk::{
    Error, IndexMap, Optional, Result, State, StateHome, Value, files, inputs, path,
};

use crate::address;
use crate::module::Module;
use crate::settings::Settings;
use crate::syntax::File;
use crate::variables::OwnValues;

const SELECTION: &str = ".terraform/environment";
const STATE_FILE: &str = "terraform.tfstate";
pub const WORKSPACES_FOLDER: &str = "terraform.tfstate.d";

#[derive(Default)]
pub struct Backend {
    pub kind: String,
    /// What `init` is given, on top of the module's block and the `backend_files`.
    pub configuration: IndexMap<String, Value>,
    /// The state is local, and the host keeps it.
    pub is_kept_by_host: bool,
}

impl Backend {
    pub fn resolve(module: &Module, settings: &Settings, own: &OwnValues) -> Result<(Self, State)> {
        let kind = kind(module)?;
        check_workspace(&module.folder, settings.workspace.as_deref())?;
        let workspace = settings.workspace.as_deref().unwrap_or("default");

        let mut configuration = match inputs::get("/stage/backend/configuration").optional()? {
            Some(Value::Map(members)) => members,
            _ => IndexMap::new(),
        };
        let mut layers: Vec<Value> = module.backend.iter().map(|(_, body)| body.widen()).collect();
        for file in &settings.backend_files {
            layers.push(File::read(file)?.body.widen());
        }
        layers.push(Value::Map(configuration.clone()));
        let setting = |key: &str| layers.iter().rev().find_map(|layer| layer.get(key));

        // Terraform reads `path` for the default workspace, and `workspace_dir` for the others.
        let (key, usual, below) = match workspace {
            "default" => ("path", STATE_FILE, String::new()),
            name => ("workspace_dir", WORKSPACES_FOLDER, format!("/{name}/{STATE_FILE}")),
        };
        let written = setting(key).map_or(Some(usual), Value::as_str);
        let relative = written.filter(|path| kind == "local" && !path.starts_with('/'));
        let unmanaged =
            path::resolve(&module.folder, &format!("{}{below}", relative.unwrap_or(usual)))
                .ok_or_else(|| {
                    Error::invalid(format!("the local backend's `{key}` leads out of the project"))
                .at_input("/stage/backend")
                .hint("make it an absolute path, and grant it under `write` in `cofferdam.yaml`")
                })?;

        let home = if relative.is_some() {
            let folder: String = inputs::parse("/run/state_folder")?;
            configuration.insert("path".into(), format!("{folder}/{STATE_FILE}").into());
            configuration
                .insert("workspace_dir".into(), format!("{folder}/{WORKSPACES_FOLDER}").into());
            StateHome::Local(format!("{usual}{below}"))
        } else {
            StateHome::Remote(address::of(&kind, workspace, &layers, module, own)?)
        };
        let backend = Self { kind, configuration, is_kept_by_host: relative.is_some() };
        Ok((backend, State { home, unmanaged }))
    }

    /// Whether `init` creates a workspace or schema that is missing.
    pub fn is_created_by_init(&self) -> bool {
        ["cloud", "remote", "pg"].contains(&self.kind.as_str())
    }

    /// These pick their workspace during `init`. The others refuse one that does not exist yet,
    /// and create it on first use.
    pub fn selects_workspace_in_init(&self) -> bool {
        ["cloud", "remote"].contains(&self.kind.as_str())
    }
}

/// Terraform only warns when it is given settings for a backend that the module lacks.
fn kind(module: &Module) -> Result<String> {
    let declared = module.backend.as_ref().map_or("local", |(kind, _)| kind.as_str());
    let wanted: Option<String> = inputs::parse("/stage/backend/type")?;
    let mismatch = |message: String| Err(Error::invalid(message).at_input("/stage/backend/type"));
    match wanted.as_deref() {
        Some(wanted) if declared == "local" && wanted != "local" => {
            mismatch(format!("the module in `{}` has no `{wanted}` backend", module.folder))
                .map_err(|it| {
                    it.hint(format!("add `terraform {{ backend \"{wanted}\" {{}} }}` to it"))
                })
        }
        Some("local") if declared != "local" => {
            mismatch(format!("the module in `{}` has a `{declared}` backend", module.folder))
        }
        Some(_)
            if declared == "cloud" && !inputs::keys("/stage/backend/configuration")?.is_empty() =>
        {
            mismatch("a module with a `cloud` block takes no backend `configuration`".to_owned())
        }
        _ => Ok(declared.to_owned()),
    }
}

/// The one that Terraform would use, run by hand in this folder.
pub fn selected_workspace(folder: &str) -> Result<Option<String>> {
    let selection = files::read_text(&path::join(folder, SELECTION)).optional()?;
    Ok(selection.map(|name| name.trim().to_owned()))
}

/// Refuses a workspace that was chosen anywhere but in the documents.
fn check_workspace(folder: &str, setting: Option<&str>) -> Result {
    let refuse = |message: String, otherwise: &str| {
        Err(Error::invalid(message).at_input("/settings/workspace").hint(format!(
            "name it as `workspace` in the provisioner's `configuration`{otherwise}"
        )))
    };
    let wanted = setting.unwrap_or("default");

    if let Some(selected) = selected_workspace(folder)?.filter(|selected| selected != wanted) {
        let message = format!("`{folder}` has the workspace `{selected}` selected, not `{wanted}`");
        return refuse(message, &format!(", or delete `{}`", path::join(folder, SELECTION)));
    }
    if setting.is_none() && files::is_folder(&path::join(folder, WORKSPACES_FOLDER))? {
        return refuse(format!("`{folder}` has the state of a named workspace"), "");
    }
    let exported = "/environment/TF_WORKSPACE";
    if inputs::get(exported).optional()?.is_some()
        && (setting.is_none() || !inputs::same(exported, "/settings/workspace")?)
    {
        return refuse(
            format!("`TF_WORKSPACE` is set, and this stage's workspace is `{wanted}`"),
            ", or unset it",
        );
    }
    Ok(())
}
