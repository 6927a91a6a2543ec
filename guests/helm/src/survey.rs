//! Which releases are in the cluster, and whose they are.

use std::collections::{BTreeMap, BTreeSet};

use cofferdam_sdk::{Command, Error, Result, Value, log};

use crate::batch;
use crate::memory::Memory;
use crate::names::Id;
use crate::settings::Cluster;

#[derive(Clone, Copy, PartialEq)]
pub enum Owner {
    ThisStage,
    /// It has no labels of ours, as after a plain `helm install`.
    Nobody,
    AnotherStage,
}

pub struct Installed {
    pub owner: Owner,
    /// Its entry in `helm list`.
    entry: Value,
}

impl Installed {
    pub fn text(&self, key: &str) -> Option<&str> {
        self.entry.get(key)?.as_str()
    }

    /// Fails unless this stage can upgrade it.
    pub fn check_upgradable(&self, id: &Id, cluster: &Cluster) -> Result {
        let Id { namespace, name } = id;
        if self.owner == Owner::AnotherStage {
            return Err(Error::failed(format!(
                "the release `{id}` belongs to another deployment or stage"
            ))
            .hint(format!(
                "set another `release_name`; or, to hand it over, run `kubectl label secret \
                     --namespace {namespace} --selector owner=helm,name={name} cofferdam/stage-`"
            )));
        }
        let status = self.text("status").unwrap_or_default();
        let verb = match status {
            "pending-install" | "uninstalling" => "uninstall",
            "pending-upgrade" | "pending-rollback" => "rollback",
            _ => return Ok(()),
        };
        Err(Error::failed(format!("the release `{id}` is stuck in `{status}`")).hint(format!(
            "if nothing is still working on it, run `{} {verb} {name} --namespace {namespace}`",
            cluster.by_hand()?
        )))
    }
}

pub struct Survey {
    pub cluster_id: Option<String>,
    /// This stage's releases, and any other under a name that it wants or remembers.
    pub installed: BTreeMap<Id, Installed>,
    memory: Memory,
}

impl Survey {
    pub fn take(cluster: &Cluster, wanted: &[Id]) -> Result<Self> {
        let memory = Memory::load()?;
        let sought: BTreeSet<_> = wanted.iter().chain(&memory.releases).collect();
        let list = || cluster.command("list");
        let first =
            [cluster.as_owner(list()).flag("everywhere", true), cluster.command("identify")];
        let mut first = Command::run_all(&first)?.into_iter().map(|it| it.success().ok());
        let (everywhere, identity) = (first.next().flatten(), first.next().flatten());
        let cluster_id = identity.and_then(|it| Some(it.at("/0/data/id")?.as_str()?.to_owned()));

        let finder = Finder { sought, sees_all: everywhere.is_some() };
        let ours = match everywhere {
            Some(entries) => finder.by_id(entries.items(), &cluster.as_owner(list()), true)?,
            None => finder.find(&cluster.as_owner(list()), true)?,
        };
        // Each further list is made only if the one before leaves a question open.
        let is_foreign = |id: &&Id| !ours.contains_key(*id);
        let mut others = BTreeMap::new();
        if finder.sought.iter().any(is_foreign) {
            others = finder.find(&list(), false)?;
            others.retain(|id, _| is_foreign(&id) && finder.sought.contains(id));
        }
        let mut labelled = BTreeMap::new();
        if !others.is_empty() {
            labelled = finder.find(&list().flag("labelled", true), false)?;
        }

        let others = others.into_iter().map(|(id, entry)| {
            let owner =
                if labelled.contains_key(&id) { Owner::AnotherStage } else { Owner::Nobody };
            (id, Installed { owner, entry })
        });
        let ours =
            ours.into_iter().map(|(id, entry)| (id, Installed { owner: Owner::ThisStage, entry }));
        let installed: BTreeMap<_, _> = others.chain(ours).collect();
        memory.check_cluster(cluster_id.as_deref(), |id| installed.contains_key(id))?;
        Ok(Self { cluster_id, installed, memory })
    }

    /// Whether it has another stage's labels, or has been handed over by the removal of ours.
    pub fn is_anothers(&self, id: &Id) -> bool {
        let had_our_labels =
            self.memory.releases.contains(id) && !self.memory.unlabelled.contains(id);
        self.installed.get(id).is_some_and(|it| {
            it.owner == Owner::AnotherStage || (it.owner == Owner::Nobody && had_our_labels)
        })
    }

    /// The stage's releases that are not among these.
    pub fn ours_but(&self, wanted: &[Id]) -> Vec<Id> {
        let ours = self.installed.iter().filter(|(id, it)| match it.owner {
            Owner::ThisStage => true,
            Owner::Nobody => self.memory.unlabelled.contains(id),
            Owner::AnotherStage => false,
        });
        ours.map(|(id, _)| id).filter(|id| !wanted.contains(id)).cloned().collect()
    }
}

struct Finder<'a> {
    sought: BTreeSet<&'a Id>,
    /// Whether the account may list every namespace.
    sees_all: bool,
}

impl Finder<'_> {
    fn find(&self, list: &Command, is_ours: bool) -> Result<BTreeMap<Id, Value>> {
        let namespaces: BTreeSet<_> = self.sought.iter().map(|id| &id.namespace).collect();
        let commands: Vec<_> = match self.sees_all || namespaces.is_empty() {
            true => vec![list.clone().flag("everywhere", true)],
            false => namespaces.into_iter().map(|it| list.clone().fill("namespace", it)).collect(),
        };
        let lists = batch::all_succeed(&commands)?;
        let entries: Vec<_> = lists.iter().flat_map(Value::items).cloned().collect();
        self.by_id(&entries, list, is_ours)
    }

    fn by_id(
        &self,
        entries: &[Value],
        list: &Command,
        is_ours: bool,
    ) -> Result<BTreeMap<Id, Value>> {
        let named = entries.iter().filter_map(|entry| {
            let text = |key| Some(entry.get(key)?.as_str()?.to_owned());
            Some((Id { namespace: text("namespace")?, name: text("name")? }, entry.clone()))
        });
        let mut found: BTreeMap<_, _> = named.collect();
        if found.len() == entries.len() {
            return Ok(found);
        }
        // The host hides a name with a secret in it, such as `postgres`. Those are asked for one by one.
        let missing: Vec<_> = self.sought.iter().filter(|id| !found.contains_key(id)).collect();
        let commands: Vec<_> = missing.iter().map(|id| id.fill(list.clone())).collect();
        for (id, answer) in missing.into_iter().zip(batch::all_succeed(&commands)?) {
            found.extend(answer.items().first().map(|entry| ((*id).clone(), entry.clone())));
        }
        if is_ours && found.len() < entries.len() {
            log::warning(
                "a release whose module is gone has a secret in its name: uninstall it by hand",
            );
        }
        Ok(found)
    }
}
