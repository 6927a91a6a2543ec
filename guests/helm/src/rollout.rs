//! A plan for all of a stage's releases, and carrying it out.

use cofferdam_sdk::{Change, Command, Plan, Result, Value, inputs, log};

use crate::batch;
use crate::comparison::{self, Comparison};
use crate::memory::Memory;
use crate::names::Id;
use crate::order::{self, Place};
use crate::removal::{self, Removal};
use crate::revision::Revision;
use crate::settings::Cluster;
use crate::survey::{Owner, Survey};
use crate::target::Target;

pub struct Rollout {
    cluster: Cluster,
    survey: Survey,
    pub releases: Vec<Comparison>,
    removals: Vec<Removal>,
}

impl Rollout {
    pub fn new(cluster: Cluster, targets: Vec<Target>) -> Result<Self> {
        let wanted: Vec<_> = targets.iter().map(|it| it.id.clone()).collect();
        let survey = Survey::take(&cluster, &wanted)?;
        for (id, installed) in survey.installed.iter().filter(|(id, _)| wanted.contains(id)) {
            installed.check_upgradable(id, &cluster)?;
        }
        let gone = survey.ours_but(&wanted).into_iter().map(|id| (id, Vec::new()));
        let removals = Removal::read(&cluster, gone.collect())?;

        let mut releases = comparison::compare(&cluster, &survey, targets)?;
        let mut follows_change = false;
        for release in &mut releases {
            if !release.was_tried {
                release.render_untried(&cluster, follows_change, &removals)?;
            }
            release.find_changes(survey.installed.get(&release.target.id));
            follows_change |= !release.changes.is_empty();
        }

        let rollout = Self { cluster, survey, releases, removals };
        // A deploy with nothing to apply still makes the releases this stage's.
        if rollout.changes().is_empty() && inputs::parse::<String>("/run/command")? == "deploy" {
            rollout.memory().save()?;
        }
        Ok(rollout)
    }

    fn changing(&self) -> impl Iterator<Item = &Comparison> {
        self.releases.iter().filter(|it| !it.changes.is_empty())
    }

    pub fn changes(&self) -> Vec<Change> {
        let upgrades = self.changing().flat_map(|it| it.changes.clone());
        upgrades.chain(self.removals.iter().flat_map(Removal::changes)).collect()
    }

    pub fn plan(&self) -> Plan {
        let upgrades = self.changing().map(Comparison::planned);
        let planned = upgrades.chain(self.removals.iter().map(Removal::planned));
        let cluster = Value::from(self.survey.cluster_id.clone());
        Plan::of(self.changes(), planned.chain([cluster]).collect())
    }

    /// The releases that exist now, or may.
    fn memory(&self) -> Memory {
        let installed =
            self.releases.iter().filter(|it| it.stored.is_some()).map(|it| &it.target.id);
        let releases = installed.chain(self.removals.iter().map(|it| &it.id)).cloned();
        let is_unlabelled =
            |id: &Id| self.survey.installed.get(id).is_some_and(|it| it.owner == Owner::Nobody);
        Memory {
            cluster: self.survey.cluster_id.clone(),
            unlabelled: releases.clone().filter(is_unlabelled).collect(),
            releases: releases.collect(),
        }
    }

    pub fn apply(&mut self) -> Result {
        let applied = self.carry_out();
        self.memory().save().and(applied)
    }

    /// What is removed serves until its successor is up, unless it stands in the way.
    fn carry_out(&mut self) -> Result {
        if self.releases.iter().any(|it| !it.was_tried) {
            self.remove()?;
        }
        // Unchanged releases have a place too: one may stand between two that must keep their order.
        let places = self.releases.iter().map(|it| Place {
            id: &it.target.id,
            needs: &it.target.needs,
            revision: &it.proposed,
        });
        for mut round in order::rounds(&places.collect::<Vec<_>>()) {
            round.retain(|index| !self.releases[*index].changes.is_empty());
            self.upgrade(&round)?;
        }
        self.remove()
    }

    fn remove(&mut self) -> Result {
        removal::uninstall(&self.cluster, &self.removals)?;
        self.removals.clear();
        Ok(())
    }

    fn upgrade(&mut self, round: &[usize]) -> Result {
        let commands: Vec<_> = round.iter().map(|it| self.command(&self.releases[*it])).collect();
        let mut results = Vec::new();
        for (index, outcome) in round.iter().zip(Command::run_all(&commands)?) {
            let release = &mut self.releases[*index];
            let id = &release.target.id;
            results.push(batch::blame(id, outcome).and_then(|stored| {
                log::info(format!("`{id}` is deployed"));
                self.survey.installed.remove(id);
                release.proposed = Revision(stored);
                release.stored = Some(release.proposed.clone());
                release.proposed.remember(id, release.proposed.deployed_at())
            }));
        }
        results.into_iter().collect()
    }

    fn command(&self, release: &Comparison) -> Command {
        let method = release.proposed.apply_method();
        let command = self.cluster.as_owner(self.cluster.command("upgrade"));
        release
            .target
            .fill(command)
            .fill("timeout", "/settings/timeout")
            // Helm 4 has a new name for this, and still takes the old one with a warning.
            .flag(if method.is_some() { "rollback" } else { "atomic" }, true)
            // Helm 3 overwrites a field that was edited by hand, and Helm 4 has to be told to.
            .flag("server_side", method == Some("ssa"))
    }
}
