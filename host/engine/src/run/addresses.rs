//! Two stages on one remote state would each plan to delete what the other made.

use std::collections::HashMap;

use cofferdam_model::Diagnostic;

use super::Run;
use crate::ledger::Target;
use crate::stage::Home;

impl Run<'_> {
    /// The stages whose address is also another's, in this deployment or any other.
    pub(super) fn shared_addresses(&self) -> Vec<(usize, Diagnostic)> {
        let ours: Vec<_> = (0..self.members.len())
            .filter_map(|index| Some((index, self.address(index)?)))
            .collect();
        if ours.is_empty() {
            return Vec::new();
        }
        let mut owners = self.addresses_elsewhere();
        let mut errors = Vec::new();
        for (index, address) in ours {
            let stage = self.stage(index);
            if self.state_owner(index) != stage.name {
                continue;
            }
            match owners.get(address) {
                Some(owner) => {
                    errors.push((index, shared_with(owner, &stage.name).at(&stage.place)))
                }
                None => {
                    _ = owners.insert(
                        address.to_owned(),
                        format!("{}/{}", self.deployment.name, stage.name),
                    )
                }
            }
        }
        errors
    }

    /// The same for one stage, whose address could not be told until its turn.
    pub(super) fn check_late_address(&self, index: usize) -> Result<(), Diagnostic> {
        let Some(address) = self.address(index) else { return Ok(()) };
        let sibling = (0..self.members.len())
            .filter(|other| self.state_owner(*other) != self.state_owner(index))
            .find(|other| self.address(*other) == Some(address));
        let sibling =
            sibling.map(|other| format!("{}/{}", self.deployment.name, self.stage(other).name));
        let owner = sibling.or_else(|| self.addresses_elsewhere().remove(address));
        owner.map_or(Ok(()), |owner| {
            Err(shared_with(&owner, &self.stage(index).name).at(&self.stage(index).place))
        })
    }

    fn address(&self, index: usize) -> Option<&str> {
        match self.members[index].home.get()? {
            Home::At(Target::Remote { address, .. }) => Some(address),
            _ => None,
        }
    }

    /// What the other deployments' documents say, or else their records. Values from the
    /// environment are not used: they are the ones set for this deployment.
    fn addresses_elsewhere(&self) -> HashMap<String, String> {
        let project = &self.engine.project;
        let mut owners = HashMap::new();
        for listing in project.deployments().iter().filter(|it| it.place != self.deployment.place) {
            let other = project
                .load(listing)
                .ok()
                .and_then(|other| Run::dry(self.engine, other.into()).ok());
            let Some(other) = other.map(|other| Run { host: self.host.clone(), ..other }) else {
                continue;
            };
            for (index, stage) in other.deployment.stages.iter().enumerate() {
                if let Ok(footprint) =
                    cofferdam_sandbox::Instance::new(other.binding_before_run(index))
                        .and_then(|mut it| it.validate_workspace())
                {
                    other.note_home(index, &footprint);
                }
                let target = match other.members[index].home.get() {
                    Some(Home::At(target)) => Some(target.clone()),
                    _ => {
                        let mut entries = self.all_entries().unwrap_or_default().iter();
                        let recorded = entries
                            .find(|it| it.deployment == listing.name && it.stage == stage.name);
                        recorded
                            .filter(|it| it.record.is_live())
                            .and_then(|it| it.record.target.clone())
                    }
                };
                if let Some(Target::Remote { address, .. }) = target {
                    owners.insert(address, format!("{}/{}", listing.name, stage.name));
                }
            }
        }
        owners
    }
}

fn shared_with(owner: &str, stage: &str) -> Diagnostic {
    Diagnostic::error(format!("`{stage}` keeps its state at the same address as `{owner}`")).hint(
        "give each its own in the provisioner's `backend`, for instance with a `${var:}` token",
    )
}
