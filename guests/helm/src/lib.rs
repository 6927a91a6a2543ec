//! The deployer for Helm 3 and 4: one release for each helm module.

mod batch;
mod chart;
mod comparison;
mod former_keys;
mod memory;
mod module_folder;
mod names;
mod order;
mod proposal;
mod release;
mod removal;
mod revision;
mod rollout;
mod settings;
mod survey;
mod target;
mod values;

use cofferdam_sdk::{
    Action, Change, Command, Deployer, Effect, Error, Executed, Footprint, IndexMap, Optional,
    Output, Plan, Proposal, Result, Value, deployer, files, find_tool, inputs, log,
};

use cofferdam_shapes::is_only_built;

use chart::{Chart, Local};
use comparison::Comparison;
use names::Id;
use release::Release;
use removal::Removal;
use rollout::Rollout;
use settings::Cluster;
use survey::{Owner, Survey};
use target::Target;

deployer!(Helm, "../manifest.yaml");

#[derive(Default)]
pub struct Helm {
    releases: Vec<Release>,
    /// Whether this instance has brought the charts up to date.
    has_fetched: bool,
    rollout: Option<Rollout>,
    teardown: Vec<Removal>,
}

impl Helm {
    fn charts(&self) -> impl Iterator<Item = &Chart> {
        self.releases.iter().map(|release| &release.chart)
    }

    fn local_charts(&self) -> IndexMap<String, &Local> {
        self.charts().filter_map(Chart::local).map(|local| (local.path(), local)).collect()
    }

    /// `setup` is skipped while its inputs are the same, but a range of versions moves by itself.
    fn targets(&mut self) -> Result<Vec<Target>> {
        if !self.has_fetched {
            let mut unsettled = Vec::new();
            for chart in self.charts() {
                unsettled.extend((!chart.is_settled()?).then_some(chart));
            }
            chart::fetch(&unsettled)?;
            self.has_fetched = true;
        }
        Target::all(&self.releases)
    }

    fn outputs(&self, compared: &[Comparison]) -> Vec<Output> {
        let installed = self.releases.iter().zip(compared).filter(|(_, it)| it.stored.is_some());
        let output = |(Release { module, .. }, it): (&Release, &Comparison)| {
            let value = Value::map([
                ("release", it.target.id.name.as_str().into()),
                ("namespace", it.target.id.namespace.as_str().into()),
                ("values", it.masked_values()),
            ]);
            Output::plain(format!("{}.{}", module.namespace, module.name), value)
        };
        installed.map(output).collect()
    }
}

impl Deployer for Helm {
    fn validate_workspace(&mut self) -> Result<Footprint> {
        self.releases = release::all()?;
        if is_only_built()? {
            return Ok(Footprint::default());
        }
        let mut mirror = settings::values_files()?;
        mirror.extend(self.local_charts().values().flat_map(|it| it.mirror()).cloned());
        // What waits for an output is checked by the steps that need it, and `build` does not.
        mirror.extend(Cluster::read().if_known()?.and_then(Cluster::mirror));
        release::ids(&self.releases).if_known()?;
        self.releases.iter().try_for_each(|it| values::check(&it.module))?;
        Ok(Footprint { mirror, ..Footprint::default() })
    }

    fn validate_environment(&mut self) -> Result {
        find_tool("helm")
    }

    fn build(&mut self) -> Result {
        if self.releases.is_empty() {
            log::warning("none of this stage's namespaces has a module with `type: helm`");
        }
        for Release { module, .. } in &self.releases {
            values::warn_of_respelt_numbers(module)?;
            module_folder::write(module)?;
        }
        if is_only_built()? {
            return Ok(());
        }
        // A teardown's folder thus differs, and its `setup` does not pass for one that fetched.
        if !is_teardown()? {
            self.local_charts().values().try_for_each(|it| it.write_copy())?;
            self.charts().filter_map(Chart::remote).try_for_each(|it| it.make_folder())?;
        }
        files::place("Chart.yaml", ".cluster")?;
        files::place("cluster.yaml", ".cluster/templates")
    }

    fn setup(&mut self) -> Result {
        // Uninstalling needs no chart, and must work when its repository is gone.
        if is_teardown()? {
            return Ok(());
        }
        chart::fetch(&self.charts().collect::<Vec<_>>())?;
        self.has_fetched = true;
        Ok(())
    }

    /// Lints each local chart once. The dry run tries it with every release's values.
    fn check(&mut self) -> Result {
        let (values_files, mut lints) = (settings::values_files()?, IndexMap::new());
        for Release { module, chart, .. } in self.releases.iter().rev() {
            let Some(chart) = chart.local().map(Local::path) else { continue };
            let id = Id::of(module)?;
            let lint = Command::new("lint").fill("namespace", &id.namespace);
            let lint = target::with_chart(lint, &chart, &values_files, values::of(module)?);
            lints.insert(chart, (id, lint));
        }
        batch::run_each(lints.values().map(|(id, lint)| (id, lint.clone()))).map(drop)
    }

    fn plan(&mut self) -> Result<Plan> {
        self.rollout = None;
        let rollout = Rollout::new(Cluster::read()?, self.targets()?)?;
        for (release, compared) in self.releases.iter().zip(&rollout.releases) {
            former_keys::check(&release.module, compared)?;
        }
        Ok(self.rollout.insert(rollout).plan())
    }

    fn show_plan(&mut self) -> Result<Value> {
        let shown = |Change { address, type_, action }| {
            let action = match action {
                Action::Create => "create",
                Action::Update | Action::Replace => "update",
                Action::Delete => "delete",
            };
            Value::map([
                ("address", address.into()),
                ("type", type_.into()),
                ("action", action.into()),
            ])
        };
        Ok(self.rollout.iter().flat_map(Rollout::changes).map(shown).collect())
    }

    fn apply(&mut self) -> Result<Effect> {
        self.rollout.as_mut().ok_or_else(|| Error::failed("there is no plan to apply"))?.apply()?;
        Ok(Effect::Changed)
    }

    fn output(&mut self) -> Result<Vec<Output>> {
        if let Some(rollout) = &self.rollout {
            return Ok(self.outputs(&rollout.releases));
        }
        let (cluster, targets) = (Cluster::read()?, self.targets()?);
        let mut survey = Survey::take(&cluster, &release::ids(&self.releases)?)?;
        survey.installed.retain(|_, it| it.owner != Owner::AnotherStage);
        Ok(self.outputs(&comparison::compare(&cluster, &survey, targets)?))
    }

    fn plan_destroy(&mut self) -> Result<Plan> {
        let (cluster, ids) = (Cluster::read()?, release::ids(&self.releases)?);
        let survey = Survey::take(&cluster, &ids)?;
        let mut doomed = Vec::new();
        for (release, id) in self.releases.iter().zip(&ids) {
            match survey.installed.get(id) {
                Some(_) if survey.is_anothers(id) => {
                    log::warning(format!(
                        "`{id}` stays: it belongs to another deployment or stage"
                    ));
                }
                Some(_) => doomed.push((id.clone(), release.needs_among(&self.releases, &ids))),
                None => {}
            }
        }
        doomed.extend(survey.ours_but(&ids).into_iter().map(|id| (id, Vec::new())));
        self.teardown = Removal::read(&cluster, doomed)?;
        let changes = self.teardown.iter().flat_map(Removal::changes).collect();
        Ok(Plan::of(changes, self.teardown.iter().map(Removal::planned).collect()))
    }

    fn destroy(&mut self) -> Result<Effect> {
        removal::uninstall(&Cluster::read()?, &self.teardown).map(|()| Effect::Changed)
    }

    fn exec(&mut self) -> Result<Executed> {
        let arguments = inputs::children("/run/arguments")?;
        Ok(Cluster::read()?.command("exec").fill_each("argument", arguments).outcome()?.into())
    }

    fn propose(&mut self) -> Result<Option<Proposal>> {
        proposal::of(&inputs::parse::<String>("/stage/source")?)
    }
}

fn is_teardown() -> Result<bool> {
    Ok(inputs::parse::<String>("/run/command")?.ends_with("destroy"))
}
