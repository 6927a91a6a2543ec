//! A dry run of each release, compared with what the cluster has stored.

use cofferdam_sdk::{Action, Change, Command, Result, Value, log, same};

use crate::batch;
use crate::removal::Removal;
use crate::revision::Revision;
use crate::settings::Cluster;
use crate::survey::{Installed, Survey};
use crate::target::Target;

pub struct Comparison {
    pub target: Target,
    /// `None` if it is not installed.
    pub stored: Option<Revision>,
    pub proposed: Revision,
    /// Whether the cluster accepted the dry run.
    pub was_tried: bool,
    /// Empty if it is unchanged.
    pub changes: Vec<Change>,
}

/// A dry run that fails leaves its release untried, with nothing proposed.
pub fn compare(
    cluster: &Cluster,
    survey: &Survey,
    targets: Vec<Target>,
) -> Result<Vec<Comparison>> {
    let dry_runs: Vec<_> = targets.iter().map(|it| it.fill(cluster.command("dry-run"))).collect();
    let (mut all, mut unread) = (Vec::new(), Vec::new());
    for (target, outcome) in targets.into_iter().zip(Command::run_all(&dry_runs)?) {
        let (was_tried, proposed) = (outcome.code == 0, Revision(outcome.captured));
        let mut stored = None;
        match survey.installed.get(&target.id) {
            Some(installed) if proposed.is_remembered(&target.id, time(installed))? => {
                stored = Some(proposed.clone());
            }
            Some(_) => unread.push(all.len()),
            None => {}
        }
        all.push(Comparison { target, stored, proposed, was_tried, changes: Vec::new() });
    }

    let ids = unread.iter().map(|index| &all[*index].target.id);
    let read = batch::run_each(ids.map(|id| (id, id.fill(cluster.command("status")))))?;
    for (index, stored) in unread.into_iter().zip(read.into_iter().map(Revision)) {
        stored.remember(&all[index].target.id, stored.deployed_at())?;
        all[index].stored = Some(stored);
    }
    Ok(all)
}

fn time(installed: &Installed) -> &str {
    installed.text("updated").unwrap_or_default()
}

impl Comparison {
    /// For a release whose dry run failed. That is to be expected if it uses a kind that is yet to
    /// be defined, or takes over the objects of a release that is yet to be removed.
    pub fn render_untried(
        &mut self,
        cluster: &Cluster,
        follows_change: bool,
        removals: &[Removal],
    ) -> Result {
        let id = &self.target.id;
        let rendered = self.target.fill(Command::new("render")).outcome()?.success();
        let rendered = rendered.ok().map(Revision::of_objects).filter(|it| {
            removals.iter().any(|removal| removal.stored.overlaps(it))
                || (it.uses_custom_kinds() && (follows_change || it.defines_kinds()))
        });
        self.proposed = match rendered {
            Some(rendered) => {
                log::warning(format!("the cluster cannot try `{id}` yet, so it was only rendered"));
                rendered
            }
            None => {
                // Again, so that it is this failure that the operator is shown.
                let again = batch::run_each([(id, self.target.fill(cluster.command("dry-run")))])?;
                self.was_tried = true;
                Revision(again.into_iter().next().unwrap_or_default())
            }
        };
        Ok(())
    }

    pub fn find_changes(&mut self, installed: Option<&Installed>) {
        let (id, nothing) = (&self.target.id, Revision::default());
        let stored = self.stored.as_ref().unwrap_or(&nothing);
        self.changes = stored.changes(&self.proposed, id);
        let is_current = |installed: &Installed| {
            let charts = installed.text("chart").zip(self.proposed.chart());
            self.was_tried
                && installed.text("status") == Some("deployed")
                && charts.is_none_or(|(was, is)| was == is)
                && same(stored.values(), self.proposed.values())
        };
        match installed {
            None => self.changes.insert(0, id.change(Action::Create)),
            Some(installed) if self.changes.is_empty() && is_current(installed) => {}
            Some(_) => self.changes.insert(0, id.change(Action::Update)),
        }
    }

    /// What the objects are rendered from. They themselves may hold random text, and would make
    /// every saved plan stale.
    pub fn planned(&self) -> Value {
        Value::List(vec![
            self.target.id.to_string().into(),
            self.target.values.clone(),
            self.proposed.part("chart").clone(),
            self.stored.as_ref().map(Revision::contents).into(),
        ])
    }

    /// The stored values. Only what the documents give in the clear is shown, since the rest may be
    /// a secret that this run does not know of: an old one, or one from a values file.
    pub fn masked_values(&self) -> Value {
        let stored = self.stored.iter().flat_map(|it| it.values().members());
        Value::map(stored.map(|(key, stored)| {
            let is_ours = self.proposed.values().get(key).is_some_and(|it| same(it, stored));
            let shown = self.target.values.get(key).filter(|_| is_ours).unwrap_or(stored);
            (key, shown.masked().widen())
        }))
    }
}
