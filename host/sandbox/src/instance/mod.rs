//! A deployer bound to one stage, and its steps.

mod binding;
mod build;
mod cache;
mod errors;
mod examine;
mod exec;
mod facts;
mod file_facts;
mod propose;
mod reach;
mod stranded;

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, SystemTime};

use cofferdam_exec::Use;
use cofferdam_model::{Step, Value};
use cofferdam_value::Plain;
use indexmap::IndexMap;
use wasmtime::{Store, UpdateDeadline};

pub use binding::Binding;
pub use examine::Tool;
pub use propose::{Proposal, ProposedModule};
pub use stranded::Stranded;

use crate::bindings::{self, Decision, Error, steps as wit};
use crate::broker::{Broker, Current};
use crate::folder::StageFolder;
use crate::sources::{Source, require_plain};
use crate::{
    Action, Change, Effect, Footprint, Memo, Plan, State, StateHome, StateSummary, StepError,
    Verdict, copies, outputs, quotas,
};

pub struct Instance {
    store: Store<Broker>,
    guest: bindings::Deployer,
    /// Once it is built: the folder, and a hash of what we put in it.
    built: Option<(StageFolder, blake3::Hash)>,
    /// What its cacheable steps have left there.
    downloaded: BTreeSet<String>,
    /// Where its state is, without secrets, once that is known.
    home: Option<Plain>,
    created: SystemTime,
    turn_began: SystemTime,
}

type Stepped<T> = Result<T, StepError>;

fn default_limit(step: Step) -> Duration {
    Duration::from_secs(match step {
        Step::Check | Step::ValidateWorkspace | Step::ValidateEnvironment | Step::Propose => 60,
        Step::Build | Step::Setup | Step::Output | Step::ShowPlan => 300,
        Step::Plan | Step::PlanDestroy => 600,
        Step::Apply | Step::Destroy | Step::Exec => 1800,
    })
}

impl Instance {
    pub fn new(binding: Binding) -> Stepped<Self> {
        let (deployer, created) = (binding.deployer.clone(), SystemTime::now());
        let turn_began = binding.turn_began.unwrap_or(created);
        let mut store = Store::new(deployer.component.engine(), binding.into_broker()?);
        store.limiter(|broker| &mut broker.store_limits);
        store.set_hostcall_fuel(quotas::CALL_BYTES);
        store.set_epoch_deadline(1);
        store.epoch_deadline_callback(|mut store| {
            store.data_mut().check_time().map(|()| UpdateDeadline::Continue(1))
        });
        let guest = deployer
            .component
            .instantiate(&mut store)
            .map_err(|trap| store.data().trapped(&trap))?;
        Ok(Self {
            store,
            guest,
            built: None,
            downloaded: BTreeSet::new(),
            home: None,
            created,
            turn_began,
        })
    }

    pub fn memo(&self) -> &Memo {
        &self.store.data().memo
    }

    /// What the deployer has reported of the stage's state since this was last called.
    pub fn found_state(&mut self) -> Option<StateSummary> {
        self.store.data_mut().held.found_state.take()
    }

    /// Runs one step. `convert` takes its result out of the guest's types, and may still refuse it.
    fn call<R, T>(
        &mut self,
        step: Step,
        call: impl FnOnce(&wit::Guest, &mut Store<Broker>) -> wasmtime::Result<Decision<R>>,
        convert: impl FnOnce(&mut Broker, R) -> wasmtime::Result<Decision<T>>,
    ) -> Stepped<T> {
        let broker = self.store.data_mut();
        let timeouts = &broker.inputs.stage().timeouts;
        let chosen =
            timeouts.get(&step).or(timeouts.get(&Step::Plan).filter(|_| step == Step::PlanDestroy));
        let limit = chosen.copied().unwrap_or(default_limit(step) + broker.lock_timeout);
        broker.step = Current::new(step, limit);
        broker.inputs.upstream.begin_step();

        let returned = call(self.guest.cofferdam_deployer_steps(), &mut self.store);
        let broker = self.store.data_mut();
        broker.log_printed();
        let converted = returned
            .and_then(|result| result.map_or_else(|it| Ok(Err(it)), |it| convert(broker, it)));
        match (converted, broker.step.stopped.take()) {
            // The deployer may know better why time ran out, but it cannot call that a success.
            (Ok(Err(explained @ Error::Failed(_))), Some(Error::TimedOut)) => {
                Err(broker.explain(explained))
            }
            (_, Some(stopped)) => Err(broker.explain(stopped)),
            (Ok(result), None) => result.map_err(|error| broker.explain(error)),
            (Err(trap), None) => Err(broker.trapped(&trap)),
        }
    }

    pub fn validate_workspace(&mut self) -> Stepped<Footprint> {
        let broker = self.store.data_mut();
        let assets = copies::assets(&broker.sources, &broker.inputs.deployment);
        broker.inputs.assets = assets.map_err(|error| broker.explain(error))?;
        let footprint = self.call(
            Step::ValidateWorkspace,
            |guest, store| guest.call_validate_workspace(store),
            |broker, footprint| {
                let state = footprint.state.map(|state| {
                    let home = match state.home {
                        wit::StateHome::Local(file) => StateHome::Local(file),
                        wit::StateHome::Remote(address) => {
                            StateHome::Remote(broker.receive(address)?)
                        }
                    };
                    wasmtime::error::Ok(State { home, unmanaged: state.unmanaged })
                });
                let state = state.transpose()?;
                let (deployment, stage) =
                    (&broker.inputs.deployment.name, &broker.inputs.stage().name);
                broker.held.cache =
                    footprint.cache_key.map(|_| broker.host.layout.cache(deployment, stage));
                let decision = state.iter().try_for_each(|it| broker.check_state(it));
                let decision = decision.and_then(|()| broker.mirror(&footprint.mirror));
                let decision =
                    broker.record("files.mirror", &footprint.mirror.join(" "), decision)?;
                Ok(decision.map(|mirror| {
                    (broker.held.mirror, broker.held.mirrored) = (mirror, footprint.mirror);
                    Footprint { state }
                }))
            },
        )?;
        self.home = Some(match footprint.state.as_ref().map(|state| &state.home) {
            Some(StateHome::Local(file)) => file.as_str().into(),
            Some(StateHome::Remote(address)) => address.masked(),
            None => Plain::Null,
        });
        Ok(footprint)
    }

    pub fn validate_environment(&mut self) -> Stepped<()> {
        self.call(
            Step::ValidateEnvironment,
            |guest, store| guest.call_validate_environment(store),
            as_is,
        )
    }

    pub fn setup(&mut self) -> Stepped<()> {
        self.store.data().held.cache.iter().try_for_each(fs_err::create_dir_all)?;
        let result = self.call(Step::Setup, |guest, store| guest.call_setup(store), as_is);
        self.note_downloaded(Step::Setup)?;
        result
    }

    pub fn check(&mut self) -> Stepped<()> {
        let result = self.call(Step::Check, |guest, store| guest.call_check(store), as_is);
        self.note_downloaded(Step::Check)?;
        result
    }

    /// A plan that has read a file which an earlier stage is about to write anew has to wait.
    pub fn plan(&mut self) -> Stepped<Plan> {
        let planned = self.call(Step::Plan, |guest, store| guest.call_make_plan(store), plan)?;
        let broker = self.store.data();
        let is_unchanged = matches!(planned.verdict, Verdict::Unchanged);
        let writer = |(path, how): &(String, Use)| match is_unchanged {
            true => {
                broker.awaited_writer(path, *how).or_else(|| broker.possible_writer(path, *how))
            }
            false => broker.awaited_writer(path, *how).filter(|_| *how == Use::Read),
        };
        let used = broker.held.observed.all();
        let awaited =
            BTreeSet::from_iter(used.filter_map(|it| Some(format!("{}'s {}", writer(it)?, it.0))));
        match Vec::from_iter(awaited) {
            awaited if awaited.is_empty() => Ok(planned),
            awaited => Err(StepError::Waiting(awaited)),
        }
    }

    pub fn plan_destroy(&mut self) -> Stepped<Plan> {
        self.call(Step::PlanDestroy, |guest, store| guest.call_plan_destroy(store), plan)
    }

    pub fn show_plan(&mut self) -> Stepped<Value> {
        self.call(
            Step::ShowPlan,
            |guest, store| guest.call_show_plan(store),
            |broker, it| broker.receive(it).map(Ok),
        )
    }

    pub fn apply(&mut self) -> Stepped<Effect> {
        self.call(Step::Apply, |guest, store| guest.call_apply(store), effect)
    }

    pub fn destroy(&mut self) -> Stepped<Effect> {
        self.call(Step::Destroy, |guest, store| guest.call_destroy(store), effect)
    }

    pub fn output(&mut self) -> Stepped<IndexMap<String, Value>> {
        self.call(
            Step::Output,
            |guest, store| guest.call_output(store),
            |broker, named| {
                let mut all = Vec::new();
                for output in named {
                    if output.name.is_empty()
                        || output.name.len() > 256
                        || output.name.contains(char::is_control)
                    {
                        return Ok(Err(Error::failed(format!(
                            "{:?} cannot be an output's name",
                            output.name
                        ))));
                    }
                    all.push((output.name, broker.receive(output.value)?, output.sensitive));
                }
                Ok(Ok(outputs::split(all, &broker.host.masker)))
            },
        )
    }
}

/// Scratch files hold secrets, so they go however the stage ends.
impl Drop for Instance {
    fn drop(&mut self) {
        let broker = self.store.data();
        if let Some((folder, _)) = &self.built
            && let Err(error) =
                folder.remove_scratch(broker.working_folder(), &broker.deployer.manifest.scratch)
        {
            broker.journal.say(crate::Level::Warning, &format!("scratch files remain: {error}"));
        }
    }
}

impl Broker {
    fn mirror(&self, paths: &[String]) -> Decision<BTreeMap<String, Source>> {
        let mut mirror = self.sources.tracked(paths)?;
        copies::add_to(&mut mirror, &self.sources, &self.inputs.stage().copies)?;
        Ok(mirror)
    }

    /// The operator may have the host move the one to the other, so both must be the stage's own.
    fn check_state(&self, state: &State) -> Decision<()> {
        if let StateHome::Local(file) = &state.home {
            require_plain(file)?;
        }
        match self.sources.find(&state.unmanaged)? {
            Some(found) if found.is_folder || !self.sources.is_state(&found) => {
                let names = self.deployer.manifest.state.written().join("`, `");
                Err(Error::denied(format!(
                    "`{}` is not a state file, whose name is like `{names}`",
                    state.unmanaged
                )))
            }
            _ => Ok(()),
        }
    }
}

fn as_is<T>(_: &mut Broker, result: T) -> wasmtime::Result<Decision<T>> {
    Ok(Ok(result))
}

fn effect(_: &mut Broker, effect: wit::Effect) -> wasmtime::Result<Decision<Effect>> {
    Ok(Ok(match effect {
        wit::Effect::Changed => Effect::Changed,
        wit::Effect::Unchanged => Effect::Unchanged,
        wit::Effect::Skipped => Effect::Skipped,
    }))
}

fn plan(broker: &mut Broker, plan: wit::Plan) -> wasmtime::Result<Decision<Plan>> {
    let verdict = match plan.verdict {
        wit::Verdict::Unchanged => Verdict::Unchanged,
        wit::Verdict::CannotTell => Verdict::CannotTell,
        wit::Verdict::Changes(wit::Changes { items, planned }) => {
            let one_line = |text: &str| broker.host.clean(text).replace('\n', " ");
            let changes = items.iter().map(|item| Change {
                address: one_line(&item.address),
                kind: one_line(&item.type_),
                action: match item.action {
                    wit::Action::Create => Action::Create,
                    wit::Action::Update => Action::Update,
                    wit::Action::Replace => Action::Replace,
                    wit::Action::Delete => Action::Delete,
                },
            });
            Verdict::Changes { changes: changes.collect(), planned: broker.receive(planned)? }
        }
    };
    Ok(Ok(Plan {
        verdict,
        changing_outputs: plan.changing_outputs,
        native: broker.step.last_command.take().and_then(|it| it.plan),
    }))
}
