//! Which Docker daemon the stage talks to.

use cofferdam_sdk::{Command, Error, Plain, Result, inputs, memo};
use cofferdam_shapes::context;

const KEY: &str = "docker_context";

/// One of the manifest's commands, aimed at the context that the documents choose, if any.
pub fn command(name: &str) -> Command {
    Command::new(name).fill_each("context", context::input(KEY))
}

/// Runs before any stage does, since a context that is not there is a way to keep one from deploying.
pub fn check_context() -> Result {
    let Some(input) = context::input(KEY) else { return Ok(()) };
    let name = inputs::parse::<Plain>(&input)?;
    // Docker takes an empty name for the current context.
    if name.is_null() || name.to_text().is_empty() || command("context").outcome()?.code != 0 {
        return Err(Error::invalid(format!("Docker has no context `{}`", name.to_text()))
            .at_input(input)
            .hint("create it with `docker context create`, or deploy only the other stages"));
    }
    Ok(())
}

fn context_name() -> Result<String> {
    let name = context::input(KEY).map(|input| inputs::parse::<Plain>(&input)).transpose()?;
    Ok(name.map(|name| name.to_text()).unwrap_or_default())
}

pub fn remember_context() -> Result {
    memo::set(KEY, &context_name()?)
}

/// The services on the earlier context would run on, with nothing left to remove them.
pub fn check_context_unchanged() -> Result {
    match memo::get(KEY) {
        Some(earlier) if earlier != context_name()? => {
            let earlier = if earlier.is_empty() {
                format!("no `{KEY}`")
            } else {
                format!("`{KEY}: {earlier}`")
            };
            Err(Error::denied(format!("this stage was deployed with {earlier}"))
                .hint("destroy it there first"))
        }
        _ => Ok(()),
    }
}
