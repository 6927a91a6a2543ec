//! Stops a v1 playbook that release 0.1 ran, and that would now carry on with other values.
//!
//! That release gave a playbook every value by name, and had other keys in the `strata_*` variables.

use cofferdam_sdk::{Change, Error, Result, files, inputs, memo};
use cofferdam_shapes::renamed::{self, Renamed};
use cofferdam_shapes::{is_v1, module_files};

use crate::variables::{BY_NAME, FLAT};

const HAS_RUN: &str = "has-run";

pub fn check_record(folders: &[String]) -> Result {
    if !inputs::parse::<bool>("/run/has_former_names")? {
        return Ok(());
    }
    first_mention(folders)?.map_or(Ok(()), Err)
}

/// A fresh checkout has no record of who deployed the stage, so the hosts are asked: is one of
/// these changes needless with the former variables?
pub fn check_hosts(
    folders: &[String],
    changes: &[Change],
    preview_formerly: impl FnOnce() -> Result<Option<Vec<Change>>>,
) -> Result {
    if memo::get(HAS_RUN).is_some() {
        return Ok(());
    }
    let Some(refusal) = first_mention(folders)? else { return Ok(()) };
    let Some(formerly) = preview_formerly()? else { return Ok(()) };
    let is_new = |change: &Change| !formerly.iter().any(|other| other.address == change.address);
    if changes.iter().any(is_new) { Err(refusal) } else { Ok(()) }
}

pub fn note_run() -> Result {
    memo::set(HAS_RUN, "yes")
}

/// The error for the first line that mentions a value by name, or a former key.
fn first_mention(folders: &[String]) -> Result<Option<Error>> {
    if !is_v1()? {
        return Ok(None);
    }
    let is_chosen = inputs::parse::<Option<bool>>(BY_NAME)?.is_some();
    let (mut names, renamed) = (Vec::new(), renamed::all()?);
    for (input, _) in FLAT.into_iter().filter(|_| !is_chosen) {
        names.extend(inputs::keys(input)?);
    }
    let mut paths = Vec::new();
    for folder in folders.iter().filter(|_| !names.is_empty() || !renamed.is_empty()) {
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
                return Ok(Some(refusal.at_line(path, line)));
            }
        }
    }
    Ok(None)
}

fn refusal(line: &str, names: &[String], renamed: &[Renamed]) -> Option<Error> {
    let mentions = |name: &str| {
        let is_in_name = |c: char| c.is_alphanumeric() || c == '_';
        line.match_indices(name).any(|(start, _)| {
            let before = line[..start].replace([' ', '\'', '"'], "");
            !before.ends_with("(env,")
                && !line[..start].ends_with(is_in_name)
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
