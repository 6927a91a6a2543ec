//! Whether a playbook gets the variables, features, `properties` and `custom` under their own names.
//!
//! They outrank all of a playbook's own variables. strata hands none over in v1, where a property
//! that is meant for Terraform may well share a name with one of those.

use cofferdam_sdk::{Error, Result, files, inputs};
use cofferdam_shapes::renamed::{self, Renamed};
use cofferdam_shapes::{is_v1, module_files};

use crate::variables::FLAT;

const SETTING: &str = "/settings/values_by_name";

pub fn is_on() -> Result<bool> {
    Ok(inputs::parse::<Option<bool>>(SETTING)?.unwrap_or(!is_v1()?))
}

/// Release 0.1 handed them over in v1 too, and had other keys in the `strata_*` variables. A playbook
/// that it deployed, and that mentions one, might now carry on with a default.
pub fn check_former_use(folders: &[String]) -> Result {
    let is_chosen = inputs::parse::<Option<bool>>(SETTING)?.is_some();
    if !is_v1()? || !inputs::parse::<bool>("/run/has_former_names")? {
        return Ok(());
    }
    let (mut names, renamed) = (Vec::new(), renamed::all()?);
    for (input, _) in FLAT.into_iter().filter(|_| !is_chosen) {
        names.extend(inputs::keys(input)?);
    }
    let mut paths = Vec::new();
    for folder in folders {
        match files::is_folder(folder)? {
            true => paths.extend(module_files::below(folder, ".")?.into_iter().map(|it| it.source)),
            false => paths.push(folder.clone()),
        }
    }
    for path in paths {
        // One that cannot be read is too large to be a play or a template.
        let Ok(text) = files::read_text(&path) else { continue };
        for (line, text) in (1..).zip(text.lines()) {
            if let Some(refusal) = refusal(text, &names, &renamed) {
                return Err(refusal.at_line(path, line));
            }
        }
    }
    Ok(())
}

fn refusal(line: &str, names: &[String], renamed: &[Renamed]) -> Option<Error> {
    let mentions = |name: &str| {
        let is_in_name = |c: char| c.is_alphanumeric() || c == '_';
        line.match_indices(name).any(|(start, _)| {
            !line[..start].ends_with(is_in_name)
                && !line[start + name.len()..].starts_with(is_in_name)
        })
    };
    if let Some(Renamed { former, current, .. }) =
        renamed.iter().find(|key| line.contains("strata_") && mentions(&key.former))
    {
        let error = Error::denied(format!("the key `{former}` is now `{current}`, as in strata"));
        return Some(error.hint(format!(
            "write the new key, or name both the entry and its document `{former}`"
        )));
    }
    let name = names.iter().find(|name| mentions(name))?;
    let message =
        format!("this stage was deployed with `{name}` as a variable, which v1 no longer gives it");
    Some(Error::denied(message).hint(
        "add `values_by_name: true` to the provisioner's `configuration` to carry on as before, or \
         `false` to do as strata does",
    ))
}
