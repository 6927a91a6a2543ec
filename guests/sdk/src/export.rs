//! Turns a [`Deployer`] into the component's exports.

use std::cell::RefCell;
use std::marker::PhantomData;

use crate::bindings::cofferdam::deployer::secrets;
use crate::bindings::exports::cofferdam::deployer::steps as wit;
use crate::host::send;
use crate::{Deployer, Effect, Plan, Result, StateHome, Verdict};

pub struct Exported<D>(PhantomData<D>);

thread_local! {
    static INSTANCE: RefCell<Option<Box<dyn Deployer>>> = const { RefCell::new(None) };
}

impl<D: Deployer + Default + 'static> Exported<D> {
    fn with<T>(step: impl FnOnce(&mut dyn Deployer) -> T) -> T {
        INSTANCE.with_borrow_mut(|instance| {
            let deployer = instance.get_or_insert_with(|| {
                // Without this, a panic would reach the operator as a bare trap.
                std::panic::set_hook(Box::new(|panic| crate::log::warning(panic.to_string())));
                Box::new(D::default())
            });
            step(deployer.as_mut())
        })
    }
}

impl<D: Deployer + Default + 'static> wit::Guest for Exported<D> {
    fn validate_workspace() -> Result<wit::Footprint> {
        let footprint = Self::with(|deployer| deployer.validate_workspace())?;
        let state = footprint.state.map(|state| wit::State {
            home: match state.home {
                StateHome::Local(file) => wit::StateHome::Local(file),
                StateHome::Remote(address) => wit::StateHome::Remote(send(&address)),
            },
            unmanaged: state.unmanaged,
        });
        Ok(wit::Footprint { mirror: footprint.mirror, state, cache_key: footprint.cache_key })
    }

    fn validate_environment() -> Result {
        Self::with(|deployer| deployer.validate_environment())
    }

    fn build() -> Result {
        Self::with(|deployer| deployer.build())
    }

    fn setup() -> Result {
        Self::with(|deployer| deployer.setup())
    }

    fn check() -> Result {
        Self::with(|deployer| deployer.check())
    }

    fn make_plan() -> Result<wit::Plan> {
        Self::with(|deployer| deployer.plan()).map(send_plan)
    }

    fn show_plan() -> Result<secrets::Value> {
        Self::with(|deployer| deployer.show_plan()).map(|plan| send(&plan))
    }

    fn apply() -> Result<Effect> {
        Self::with(|deployer| deployer.apply())
    }

    fn output() -> Result<Vec<wit::NamedOutput>> {
        let outputs = Self::with(|deployer| deployer.output())?.into_iter();
        let named = outputs.map(|output| wit::NamedOutput {
            value: send(&output.value),
            name: output.name,
            sensitive: output.sensitive,
        });
        Ok(named.collect())
    }

    fn plan_destroy() -> Result<wit::Plan> {
        Self::with(|deployer| deployer.plan_destroy()).map(send_plan)
    }

    fn destroy() -> Result<Effect> {
        Self::with(|deployer| deployer.destroy())
    }

    fn exec() -> Result<wit::Executed> {
        Self::with(|deployer| deployer.exec())
    }

    fn propose() -> Result<Option<wit::Proposal>> {
        Ok(Self::with(|deployer| deployer.propose())?.map(|proposal| wit::Proposal {
            settings: crate::Plain::Map(proposal.settings).to_json(),
            module: proposal.module,
            notes: proposal.notes,
        }))
    }
}

fn send_plan(plan: Plan) -> wit::Plan {
    let verdict = match plan.verdict {
        Verdict::Unchanged => wit::Verdict::Unchanged,
        Verdict::CannotTell => wit::Verdict::CannotTell,
        Verdict::Changes { items, planned } => {
            wit::Verdict::Changes(wit::Changes { items, planned: send(&planned) })
        }
    };
    wit::Plan { verdict, changing_outputs: plan.changing_outputs }
}
