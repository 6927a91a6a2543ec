//! Which Docker daemon the stage talks to.

use cofferdam_sdk::{Command, Error, Result, inputs};
use cofferdam_shapes::context;

const KEY: &str = "docker_context";

/// One of the manifest's commands, aimed at the context that the documents choose, if any.
pub fn command(name: &str) -> Command {
    Command::new(name).fill_each("context", context::input(KEY))
}

/// Runs before any stage does, since a context that is not there is a way to keep one from deploying.
pub fn check_context() -> Result {
    let Some(input) = context::input(KEY) else { return Ok(()) };
    let name = inputs::parse::<cofferdam_sdk::Plain>(&input)?;
    // Docker takes an empty name for the current context.
    if name.is_null() || name.to_text().is_empty() || command("context").outcome()?.code != 0 {
        return Err(Error::invalid(format!("Docker has no context `{}`", name.to_text()))
            .at_input(input)
            .hint("create it with `docker context create`, or deploy only the other stages"));
    }
    Ok(())
}
