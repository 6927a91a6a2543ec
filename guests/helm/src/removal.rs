//! Releases that are to be uninstalled.

use cofferdam_sdk::{Action, Change, Command, Result, Value, memo};

use crate::batch;
use crate::names::Id;
use crate::order::{self, Place};
use crate::revision::Revision;
use crate::settings::Cluster;

pub struct Removal {
    pub id: Id,
    needs: Vec<Id>,
    pub stored: Revision,
}

impl Removal {
    /// Reads what each holds. They come in the order of installing, each with those that it needs.
    pub fn read(cluster: &Cluster, releases: Vec<(Id, Vec<Id>)>) -> Result<Vec<Self>> {
        let commands = releases.iter().map(|(id, _)| (id, id.fill(cluster.command("status"))));
        let stored = batch::run_each(commands)?.into_iter().map(Revision);
        let read = releases.into_iter().zip(stored);
        Ok(read.map(|((id, needs), stored)| Self { id, needs, stored }).collect())
    }

    pub fn changes(&self) -> Vec<Change> {
        // Helm leaves what hooks made where it is.
        let objects = Revision::of_objects(self.stored.part("manifest").clone());
        let mut changes = vec![self.id.change(Action::Delete)];
        changes.extend(objects.changes(&Revision::default(), &self.id));
        changes
    }

    pub fn planned(&self) -> Value {
        Value::List(vec![self.id.to_string().into(), self.stored.contents()])
    }
}

/// Those that others need go last.
pub fn uninstall(cluster: &Cluster, removals: &[Removal]) -> Result {
    let places =
        removals.iter().map(|it| Place { id: &it.id, needs: &it.needs, revision: &it.stored });
    let command = |id: &Id| -> Command {
        id.fill(cluster.command("uninstall")).fill("timeout", "/settings/timeout")
    };
    for round in order::rounds(&places.collect::<Vec<_>>()).iter().rev() {
        let ids = round.iter().map(|index| &removals[*index].id);
        batch::run_each(ids.clone().map(|id| (id, command(id))))?;
        ids.map(Id::to_string).try_for_each(|key| memo::forget(&key))?;
    }
    Ok(())
}
