//! The settings for a playbook that was run by hand.

use cofferdam_sdk::files::{self, Kind};
use cofferdam_sdk::{Error, Proposal, Result, inputs, path};

use crate::config::Config;
use crate::inventory::Inventory;

/// Inventories that people pass with `-i`, and that a stage does not find by itself.
const INVENTORIES: [&str; 4] = ["inventory.ini", "inventory.yaml", "hosts.ini", "hosts.yaml"];

pub fn of(folder: &str) -> Result<Option<Proposal>> {
    let chosen: String = inputs::parse("/settings/playbook")?;
    let mut proposal = Proposal::default();
    let is_there =
        |name: &str| path::resolve(folder, name).map_or(Ok(false), |it| files::is_file(&it));
    if !is_there(&chosen)? {
        match &playbooks(folder)?[..] {
            [] => return Ok(None),
            [only] => _ = proposal.settings.insert("playbook".into(), only.as_str().into()),
            several => {
                return Err(Error::invalid(format!("`{folder}` holds several playbooks"))
                    .hint(format!("choose with `--set playbook=`: `{}`", several.join("` or `"))));
            }
        }
    }
    if matches!(Inventory::find(folder, &Config::read(folder)?)?, Inventory::None) {
        let mut found = Vec::new();
        for name in INVENTORIES {
            found.extend(is_there(name)?.then_some(name));
        }
        match found[..] {
            [only] => _ = proposal.settings.insert("inventory".into(), only.into()),
            _ => {
                proposal.notes.push("it reaches only `localhost`, until you set `inventory`".into())
            }
        }
    }
    proposal.notes.push("values that you gave with `-e` go under `extra_vars`".into());
    Ok(Some(proposal))
}

/// The files that are a list of plays, but for the one that tears down.
fn playbooks(folder: &str) -> Result<Vec<String>> {
    let starts_play = |line: &str| {
        let key =
            line.strip_prefix("- ").or(line.strip_prefix("  ")).and_then(|it| it.split_once(':'));
        key.is_some_and(|(key, _)| key == "hosts" || key.ends_with("import_playbook"))
    };
    let mut found = Vec::new();
    for (name, kind) in files::entries(folder)? {
        if kind == Kind::File
            && (name.ends_with(".yml") || name.ends_with(".yaml"))
            && name != "destroy.yml"
        {
            let text =
                String::from_utf8_lossy(&files::read(&path::join(folder, &name))?).into_owned();
            let lines = || text.trim_start_matches('\u{feff}').lines();
            if lines().any(|line| line.starts_with("- ")) && lines().any(starts_play) {
                found.push(name);
            }
        }
    }
    Ok(found)
}
