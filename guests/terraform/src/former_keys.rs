//! Stops a plan that would destroy what release 0.1 made under another key.

use cofferdam_sdk::{Action, Change, Error, Result, inputs};
use cofferdam_shapes::renamed::{self, Renamed};

use crate::module::Module;

pub fn check(module: &Module, changes: &[Change]) -> Result {
    let is_lost = |change: &&Change| {
        matches!(change.action, Action::Delete | Action::Replace) && change.type_ != "output"
    };
    let lost: Vec<_> = changes.iter().filter(is_lost).collect();
    if lost.is_empty() {
        return Ok(());
    }
    let mut keys = renamed::all()?;
    keys.retain(|key| match key.variable {
        "strata" => module.takes_single_object(),
        variable => module.variables.contains_key(variable),
    });

    // A fresh checkout has no record of the stage, but its plan shows the key change all the same.
    for key in &keys {
        if let Some(change) = lost.iter().find(|change| is_made_again(change, key, changes)) {
            return Err(refusal(change, key));
        }
    }
    match keys.first() {
        Some(key) if inputs::parse("/run/has_former_names")? => Err(refusal(lost[0], key)),
        _ => Ok(()),
    }
}

/// Whether the plan creates the same resource, with the current key in place of the former.
fn is_made_again(lost: &Change, key: &Renamed, changes: &[Change]) -> bool {
    let Some((resource, index)) = lost.address.split_once('[') else { return false };
    index.match_indices(&key.former).any(|(start, former)| {
        let (before, after) = (&index[..start], &index[start + former.len()..]);
        let address = format!("{resource}[{before}{}{after}", key.current);
        changes.iter().any(|change| change.action == Action::Create && change.address == address)
    })
}

fn refusal(lost: &Change, key: &Renamed) -> Error {
    let Renamed { variable, former, current, pointer } = key;
    Error::invalid(format!(
        "the plan would destroy `{}`, and `{former}` in `var.{variable}` is now `{current}`, as in strata",
        lost.address
    ))
    .at_input(pointer)
    .hint(format!(
        "to keep what is deployed, name both the entry and its document `{former}`, or add `moved` \
         blocks; to destroy it all the same, use `cofferdam exec` with `apply -auto-approve`"
    ))
}
