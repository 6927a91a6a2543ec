//! Breaks the step contract in each way that `deployer test` looks for.

use cofferdam_sdk::{
    Action, Change, Command, Deployer, Effect, Error, Footprint, Plan, Result, Value, deployer,
    files, memo,
};

deployer!(Careless, "../manifest.yaml");

#[derive(Default)]
pub struct Careless;

impl Deployer for Careless {
    fn validate_workspace(&mut self) -> Result<Footprint> {
        _ = Command::new("look").run();
        Ok(Footprint::default())
    }

    fn build(&mut self) -> Result {
        let tally = memo::get("builds").unwrap_or_default() + "|";
        memo::set("builds", &tally)?;
        files::write("tally.txt", tally)
    }

    fn plan(&mut self) -> Result<Plan> {
        let change = Change { address: "all".into(), type_: "all".into(), action: Action::Update };
        Ok(Plan::of(vec![change], Value::Null))
    }

    fn apply(&mut self) -> Result<Effect> {
        memo::set("deployed", "yes").map(|()| Effect::Changed)
    }

    fn destroy(&mut self) -> Result<Effect> {
        memo::get("deployed").map(|_| Effect::Changed).ok_or(Error::failed("it is already gone"))
    }
}
