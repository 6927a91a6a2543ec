//! Brings a Makefile's target up to date, with the stage's variables and secrets in its environment.

use cofferdam_sdk::{
    Action, Change, Command, Deployer, Effect, Error, Plan, Result, Value, deployer, find_tool,
    inputs, memo,
};

deployer!(Make, "../manifest.yaml");

#[derive(Default)]
pub struct Make;

impl Deployer for Make {
    fn validate_environment(&mut self) -> Result {
        find_tool("make")
    }

    fn plan(&mut self) -> Result<Plan> {
        if !values_changed()? {
            match command("question", "/settings/target")?.outcome()?.code {
                0 => return Ok(Plan::unchanged()),
                1 => {}
                code => return Err(Error::ToolFailed(code)),
            }
        }
        let address = inputs::parse("/settings/target")?;
        let change = Change { address, type_: "target".into(), action: Action::Update };
        Ok(Plan::of(vec![change], values()?))
    }

    fn apply(&mut self) -> Result<Effect> {
        let make = command("make", "/settings/target")?.flag("afresh", values_changed()?);
        // A run that fails halfway leaves a mix of old and new values.
        memo::forget("values")?;
        make.run()?;
        memo::remember("values", &values()?)?;
        Ok(Effect::Changed)
    }

    fn destroy(&mut self) -> Result<Effect> {
        command("make", "/settings/destroy_target")?.run()?;
        Ok(Effect::Changed)
    }
}

/// One of the manifest's commands. `target` is a pointer: the host fills in the operator's text.
fn command(name: &str, target: &str) -> Result<Command> {
    let exports = [inputs::children("/variables")?, inputs::children("/secrets")?].concat();
    Ok(Command::new(name).fill("target", target).exports(exports))
}

fn values() -> Result<Value> {
    Ok(Value::List(vec![inputs::get("/variables")?, inputs::get("/secrets")?]))
}

/// Make goes by the times of files, so it would miss a new value or a rotated secret.
fn values_changed() -> Result<bool> {
    Ok(!memo::matches("values", &values()?)?)
}

#[cfg(test)]
mod tests {
    use cofferdam_sdk::Verdict;
    use cofferdam_sdk::testing::{Host, json, secret};

    use super::*;

    #[test]
    fn a_rotated_secret_makes_the_target_afresh() -> Result {
        let host = Host::new();
        host.input("/settings/target", "deploy").input("/variables", json!({}));
        host.input("/secrets/TOKEN", secret("old"));
        Make.apply()?;
        assert!(matches!(Make.plan()?.verdict, Verdict::Unchanged));

        host.input("/secrets/TOKEN", secret("new"));
        assert!(matches!(Make.plan()?.verdict, Verdict::Changes { .. }));
        Make.apply()?;
        assert_eq!(host.commands()[2], "make target=/settings/target afresh +/secrets/TOKEN");
        Ok(())
    }
}
