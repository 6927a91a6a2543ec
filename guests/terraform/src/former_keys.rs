//! Stops a plan that would destroy what release 0.1 made under another key.

use cofferdam_sdk::{Action, Change, Error, IndexMap, Result, Value, inputs};
use cofferdam_shapes::is_v1;
use cofferdam_shapes::renamed::{self, Renamed};

use crate::generated::Generated;

/// `plan_with` plans again, with these variables in place of their namesakes.
pub fn check(
    generated: &Generated,
    changes: &[Change],
    plan_with: impl FnOnce(IndexMap<String, Value>) -> Result<Option<Vec<Change>>>,
) -> Result {
    let Some(first_loss) = losses(changes).next() else { return Ok(()) };
    let keys = renamed::all()?;
    let taken: Vec<_> = keys.iter().filter(|key| generated.has(key.variable)).collect();
    // In v1 a key can also reach the module through another stage's output.
    let suspect = taken.first().copied().or(keys.first().filter(|_| is_v1().unwrap_or(true)));
    let Some(suspect) = suspect else { return Ok(()) };
    if inputs::parse("/run/has_former_names")? {
        return Err(refusal(first_loss, suspect));
    }

    // A fresh checkout has no record of who deployed the stage, so Terraform is asked.
    let mut variables = IndexMap::new();
    for key in &taken {
        let current = || generated.get(key.variable).cloned().unwrap_or_default();
        renamed::put_back(variables.entry(key.variable.to_owned()).or_insert_with(current), key);
    }
    let Some(formerly) = (!taken.is_empty()).then(|| plan_with(variables)).transpose()?.flatten()
    else {
        return Ok(());
    };
    let was_kept = |loss: &&Change| !losses(&formerly).any(|it| it.address == loss.address);
    losses(changes).find(was_kept).map_or(Ok(()), |loss| Err(refusal(loss, suspect)))
}

fn losses(changes: &[Change]) -> impl Iterator<Item = &Change> {
    let is_lost = |it: &&Change| matches!(it.action, Action::Delete | Action::Replace);
    changes.iter().filter(is_lost).filter(|change| change.type_ != "output")
}

fn refusal(loss: &Change, key: &Renamed) -> Error {
    let Renamed { variable, former, current, pointer, .. } = key;
    Error::denied(format!(
        "the plan would destroy `{}`, and `{former}` in `var.{variable}` is now `{current}`, as in strata",
        loss.address
    ))
    .at_input(pointer)
    .hint(format!(
        "to keep what is deployed, name both the entry and its document `{former}`; or add `moved` \
         blocks, in later stages too; to destroy it all the same, use `cofferdam exec` with `apply -auto-approve`"
    ))
}
