//! The settings under which a module that was applied by hand goes on meaning the same.

use cofferdam_sdk::files::{self, Kind};
use cofferdam_sdk::{Error, Plain, Proposal, Result, inputs, path};

use crate::backend::{WORKSPACES_FOLDER, selected_workspace};
use crate::generated::document_variables;
use crate::module::{Module, configuration};
use crate::settings::Settings;
use crate::variables::{OwnValues, loads_itself};

pub fn of(folder: &str) -> Result<Option<Proposal>> {
    if configuration(folder)?.is_empty() {
        return Ok(None);
    }
    let (module, mut settings) = (Module::read(folder)?, Settings::read(folder)?);
    let mut proposal = Proposal::default();

    let workspace = workspace(folder, settings.workspace.take())?;
    if let Some(name) = &workspace {
        proposal.settings.insert("workspace".into(), name.as_str().into());
        proposal.notes.push(format!("the stage has the workspace `{name}`, and no other's state"));
    }

    let nearby = nearby_files(folder)?;
    let is_var_file = |name: &str| name.trim_end_matches(".json").ends_with(".tfvars");
    if settings.var_files.is_empty() {
        let mut found = nearby.clone();
        found.retain(|it| is_var_file(it) && (it.contains('/') || !loads_itself(it)));
        let chosen = choose(&mut proposal, "var_files", &found, workspace.as_deref());
        settings.var_files.extend(chosen.map(|name| path::join(folder, name)));
    }
    if settings.backend_files.is_empty()
        && module.backend.as_ref().is_some_and(|it| it.0 != "cloud")
    {
        let mut found = nearby;
        found.retain(|it| {
            it.ends_with(".tfbackend") || (it.contains("backend") && it.ends_with(".hcl"))
        });
        choose(&mut proposal, "backend_files", &found, workspace.as_deref());
    }

    // Otherwise the module's own `environment`, say, would get a value that it never had.
    let own = OwnValues::read(folder, &settings.var_files)?;
    if document_variables()?.iter().any(|name| module.variables.contains_key(name)) {
        proposal.settings.insert("document_variables".into(), Plain::Bool(false));
    }
    for (name, _) in module.variables.iter().filter(|(name, it)| !it.has_default && !own.has(name))
    {
        proposal.notes.push(format!(
            "nothing gives `{name}` a value: export `TF_VAR_{name}`, or add \
             `{{key: {name}, store: constant, value: ...}}` to the environment's `variables`"
        ));
    }
    Ok(Some(proposal))
}

/// None where only the default one has ever been used.
fn workspace(folder: &str, setting: Option<String>) -> Result<Option<String>> {
    if setting.is_some() {
        return Ok(setting);
    }
    // The environment's values are secrets, which cannot be written down.
    if inputs::keys("/environment")?.iter().any(|name| name == "TF_WORKSPACE") {
        return Err(Error::invalid("`TF_WORKSPACE` is set")
            .hint("give its value as `--set workspace=NAME`"));
    }
    let has_others = files::is_folder(&path::join(folder, WORKSPACES_FOLDER))?;
    let selected = selected_workspace(folder)?.filter(|name| name != "default");
    Ok(selected.or_else(|| has_others.then(|| "default".to_owned())))
}

/// The files in the folder and one level below, relative to it.
fn nearby_files(folder: &str) -> Result<Vec<String>> {
    let mut found = Vec::new();
    for (name, kind) in files::entries(folder)? {
        match kind {
            Kind::File => found.push(name),
            Kind::Folder => {
                let below = files::entries(&path::join(folder, &name))?.into_iter();
                found.extend(
                    below.filter(|it| it.1 == Kind::File).map(|it| path::join(&name, &it.0)),
                );
            }
        }
    }
    Ok(found)
}

/// Nothing records which files were passed by hand, so only one named after the workspace is taken.
fn choose<'a>(
    proposal: &mut Proposal,
    key: &str,
    found: &'a [String],
    workspace: Option<&str>,
) -> Option<&'a str> {
    let stem = |path: &'a str| path.rsplit('/').next()?.split('.').next();
    let named: Vec<_> =
        found.iter().filter(|it| workspace.is_some() && stem(it) == workspace).collect();
    if let [file] = named[..] {
        proposal.settings.insert(key.into(), Plain::List(vec![file.as_str().into()]));
        proposal.notes.push(format!("`{key}` has `{file}`, since it is named after the workspace"));
        return Some(file);
    }
    if !found.is_empty() {
        let found = found.join("`, `");
        proposal.notes.push(format!(
            "`{found}` will not be read: list under `{key}` any that you passed by hand"
        ));
    }
    None
}
