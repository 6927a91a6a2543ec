//! The deployer for Swarm stacks and plain Compose.
//!
//! Docker is handed one finished document for each namespace, on its standard input. It fills in
//! nothing and reads no env file, since the two modes would do those differently.

mod apply;
mod check;
mod converge;
mod docker;
mod document;
mod former_names;
mod live;
mod mode;
mod plan;
mod stack;
mod tree;

use cofferdam_sdk::{
    Deployer, Effect, Error, Executed, Footprint, Optional, Output, Plan, Proposal, Result, Value,
    deployer, find_tool, inputs, log,
};

use cofferdam_shapes::is_only_built;
use document::{Namespace, Values};
use live::{Live, Owner};
use mode::Mode;
use plan::Planned;
use stack::Stack;

deployer!(Compose, "../manifest.yaml");

/// The one output. Its name is unlikely to be that of a later stage's variable.
const OUTPUT: &str = "compose_services";

#[derive(Default)]
pub struct Compose {
    mode: Mode,
    owner: Owner,
    namespaces: Vec<Namespace>,
    /// Absent until every value in them is known.
    stacks: Option<Vec<Stack>>,
    planned: Option<Planned>,
    /// What was last seen running, unless it may have changed since.
    live: Option<Vec<Live>>,
}

impl Compose {
    fn stacks(&mut self) -> Result<Vec<Stack>> {
        if self.stacks.is_none() {
            let stacks = self.namespaces.iter().map(|it| Stack::new(it, self.mode, &self.owner));
            self.stacks = Some(stacks.collect::<Result<_>>()?);
        }
        Ok(self.stacks.clone().unwrap_or_default())
    }

    fn survey(&self, stacks: &[&str]) -> Result<Vec<Live>> {
        self.mode.check_unchanged()?;
        docker::check_context_unchanged()?;
        live::survey(self.mode, &self.owner, stacks)
    }
}

/// Whether the command only looks at what is running, or removes it, and so needs no values.
fn goes_by_labels() -> Result<bool> {
    let command: String = inputs::parse("/run/command")?;
    Ok(["destroy", "plan_destroy", "output", "exec"].contains(&command.as_str()))
}

impl Deployer for Compose {
    fn validate_workspace(&mut self) -> Result<Footprint> {
        self.mode = Mode::read()?;
        self.owner = Owner::read()?;
        self.namespaces = Namespace::all()?;
        if goes_by_labels()? || is_only_built()? {
            return Ok(Footprint::default());
        }
        if self.namespaces.is_empty() {
            log::warning("none of this stage's namespaces has a module with `type: compose`");
        }
        // One namespace that waits for an output must not hide what is wrong with the next.
        let mut stacks = Vec::new();
        for namespace in &self.namespaces {
            stacks.extend(Stack::new(namespace, self.mode, &self.owner).if_known()?);
        }
        let mirror = stacks.iter().any(|it| it.builds_from_root).then(|| ".".to_owned());
        self.stacks = (stacks.len() == self.namespaces.len()).then_some(stacks);
        Ok(Footprint { mirror: mirror.into_iter().collect(), ..Footprint::default() })
    }

    fn validate_environment(&mut self) -> Result {
        find_tool("docker")?;
        docker::check_context()
    }

    fn build(&mut self) -> Result {
        let is_mirrored = self.stacks.iter().flatten().any(|it| it.builds_from_root);
        match (document::write_all(&self.namespaces, is_mirrored), goes_by_labels()?) {
            (written, false) => written.and_then(|()| Values::log_counts()),
            (Err(Error::Invalid(_) | Error::Denied(_) | Error::Unavailable(_)), true) => Ok(()),
            (written, true) => written,
        }
    }

    fn setup(&mut self) -> Result {
        check::daemon(self.mode).map(drop)
    }

    fn check(&mut self) -> Result {
        let stacks = self.stacks()?;
        check::environments(&stacks)?;
        stacks.iter().try_for_each(|stack| check::accepted(stack, self.mode))
    }

    fn plan(&mut self) -> Result<Plan> {
        let stacks = self.stacks()?;
        let live = self.survey(&Vec::from_iter(stacks.iter().map(|it| it.name.as_str())))?;
        self.namespaces.iter().try_for_each(|namespace| former_names::check(namespace, &live))?;
        let planned = Planned::new(stacks, live.clone())?;
        planned.log();
        self.live = Some(live);
        Ok(self.planned.insert(planned).plan())
    }

    fn show_plan(&mut self) -> Result<Value> {
        Ok(self.planned.as_ref().map(Planned::shown).unwrap_or_default())
    }

    fn apply(&mut self) -> Result<Effect> {
        let planned =
            self.planned.take().ok_or_else(|| Error::failed("there is no plan to apply"))?;
        self.live = None;
        let (effect, live) = apply::carry_out(&planned, self.mode, &self.owner)?;
        self.live = Some(live);
        Ok(effect)
    }

    fn output(&mut self) -> Result<Vec<Output>> {
        let live = self.live.take().map_or_else(|| self.survey(&[]), Ok)?;
        let states =
            live::ours(&live).map(|(address, it)| (address.to_string(), it.state().into()));
        Ok(vec![Output::plain(OUTPUT, Value::map(states))])
    }

    fn plan_destroy(&mut self) -> Result<Plan> {
        Ok(self.planned.insert(Planned::new(Vec::new(), self.survey(&[])?)?).plan())
    }

    fn destroy(&mut self) -> Result<Effect> {
        self.apply()
    }

    fn propose(&mut self) -> Result<Option<Proposal>> {
        document::propose(&inputs::parse::<String>("/stage/source")?)
    }

    fn exec(&mut self) -> Result<Executed> {
        let arguments = inputs::children("/run/arguments")?;
        Ok(docker::command("exec").fill_each("argument", arguments).outcome()?.into())
    }
}
