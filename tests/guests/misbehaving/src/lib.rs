//! A deployer that tries whatever its settings tell it to: `behaviour` names a function here, and
//! `target` is that function's argument. It uses the raw bindings, as the SDK would stop much of it.
//!
//! A behaviour passes a refusal on as its step's error, and logs whatever it got hold of.
#![cfg(target_arch = "wasm32")]

mod claims;
mod commands;
mod floods;
mod paths;
mod prying;
mod wasi;

use cofferdam_sdk::bindings::cofferdam::deployer::{files, inputs, log, memo, process, secrets};
use cofferdam_sdk::bindings::exports::cofferdam::deployer::steps::{
    self, Footprint, NamedOutput, Plan, Verdict,
};
use cofferdam_sdk::{Effect, Error, Plain, Result};

type Behaviours<T> = &'static [(&'static str, fn(&str) -> Result<T>)];

/// Lists the behaviours of one step.
macro_rules! behaviours {
    ($step:ident -> $result:ty: $($name:ident),* $(,)?) => {
        pub const $step: $crate::Behaviours<$result> = &[$((stringify!($name), $name)),*];
    };
}
use behaviours;

fn setting(name: &str) -> Result<String> {
    let json = inputs::get(&format!("/settings/{name}"))?.json;
    Ok(Plain::from_json(&json).expect("inputs are JSON").to_text())
}

/// Runs the chosen behaviour, if it is one of these.
fn behave<T>(modules: &[Behaviours<T>]) -> Result<Option<T>> {
    let chosen = setting("behaviour")?;
    let found = modules.iter().copied().flatten().find(|(name, _)| *name == chosen);
    found.map(|(_, behaviour)| behaviour(&setting("target")?)).transpose()
}

fn say(text: &str) {
    log::write(log::Level::Info, text);
}

fn json(json: impl Into<String>) -> secrets::Value {
    secrets::Value { json: json.into(), secrets: Vec::new() }
}

fn text(text: &str) -> secrets::Value {
    json(Plain::from(text).to_json())
}

fn holding(secret: secrets::Secret) -> secrets::Value {
    secrets::Value { json: "null".into(), secrets: vec![(String::new(), secret)] }
}

fn password() -> Result<secrets::Secret> {
    Ok(inputs::get("/secrets/PASSWORD")?.secrets.remove(0).1)
}

fn request(command: &str, fill: Option<process::Fill>) -> process::Request {
    let fills = fill.map(|fill| ("it".to_owned(), fill)).into_iter().collect();
    process::Request { command: command.into(), fills, exports: Vec::new() }
}

fn run(request: process::Request) -> Result<Option<secrets::Value>> {
    let outcome = process::run(request)?;
    if outcome.code == 0 { Ok(outcome.captured) } else { Err(Error::ToolFailed(outcome.code)) }
}

fn own_sources() -> Footprint {
    Footprint { mirror: vec!["source".into()], state: None, cache_key: None }
}

struct Misbehaving;

impl steps::Guest for Misbehaving {
    fn validate_workspace() -> Result<Footprint> {
        Ok(behave(&[paths::FOOTPRINT])?.unwrap_or_else(own_sources))
    }

    fn validate_environment() -> Result {
        Ok(())
    }

    fn build() -> Result {
        behave(&[commands::BUILD, floods::BUILD, paths::BUILD]).map(drop)
    }

    fn setup() -> Result {
        Ok(())
    }

    fn check() -> Result {
        Ok(())
    }

    fn make_plan() -> Result<Plan> {
        let verdict = behave(&[claims::PLAN])?.unwrap_or(Verdict::CannotTell);
        Ok(Plan { verdict, changing_outputs: None })
    }

    fn show_plan() -> Result<secrets::Value> {
        Ok(json("null"))
    }

    fn apply() -> Result<Effect> {
        behave(&[
            claims::APPLY,
            commands::APPLY,
            floods::APPLY,
            paths::APPLY,
            prying::APPLY,
            wasi::APPLY,
        ])?;
        Ok(Effect::Changed)
    }

    fn output() -> Result<Vec<NamedOutput>> {
        Ok(behave(&[claims::OUTPUT])?.unwrap_or_default())
    }

    fn plan_destroy() -> Result<Plan> {
        Self::make_plan()
    }

    fn destroy() -> Result<Effect> {
        Ok(Effect::Changed)
    }

    fn propose() -> Result<Option<steps::Proposal>> {
        Ok(None)
    }

    fn exec() -> Result<steps::Executed> {
        let returns = behave(&[paths::EXEC])?.into_iter().collect();
        Ok(steps::Executed { code: 0, printed: String::new(), returns })
    }
}

cofferdam_sdk::bindings::export_component!(Misbehaving with_types_in cofferdam_sdk::bindings);
