//! What must hold before anything is deployed.

use cofferdam_sdk::{Command, Error, Result, Value};

use crate::docker;
use crate::mode::Mode;
use crate::stack::{Stack, for_docker};
use crate::tree::{concat, text};

/// Gives the number of nodes in the Swarm.
pub fn daemon(mode: Mode) -> Result<usize> {
    let info = docker::command("daemon").run()?;
    // Some clients report this and exit with 0.
    if let Some(error) = info.at("/errors/0") {
        return Err(Error::failed(format!("Docker does not answer: {}", text(error, ""))));
    }
    if mode == Mode::Stack && info.get("manager") != Some(&Value::Bool(true)) {
        return Err(Error::failed("this Docker daemon is not a Swarm manager").hint(
            "run `docker swarm init`, or add `configuration: {mode: compose}` to the provisioner",
        ));
    }
    Ok(text(&info, "/nodes").parse().unwrap_or_default())
}

pub fn accepted(stack: &Stack, mode: Mode) -> Result {
    let command = match mode {
        Mode::Stack => {
            docker::command("stack-config").data("document", for_docker(&stack.document))
        }
        Mode::Compose => stack.compose("compose-config"),
    };
    match command.run() {
        Err(Error::ToolFailed(_)) => {
            Err(Error::failed(format!("Docker does not accept the services of `{}`", stack.name)))
        }
        other => other.map(drop),
    }
}

/// Linux's limit for one environment entry, less its terminator.
const ENTRY_BYTES: usize = (128 << 10) - 1;

/// Docker takes an entry that no process can have, and replaces a running container with one that
/// cannot start.
pub fn environments(stacks: &[Stack]) -> Result {
    let mut entries = Vec::new();
    for service in stacks.iter().flat_map(|stack| &stack.services) {
        for (key, value) in service.wanted.at("/0/environment").into_iter().flat_map(Value::members)
        {
            entries.push((
                &service.address,
                key,
                concat(&[format!("{key}=").into(), value.clone()]),
            ));
        }
    }
    // Nearly always the secrets fit even all together, which one start shows.
    let secrets: Vec<_> = entries.iter().map(|it| it.2.clone()).filter(Value::has_secret).collect();
    let secrets_fit = fits(&concat(&secrets))?;
    for (address, key, entry) in entries {
        if !(entry.has_secret() && secrets_fit || fits(&entry)?) {
            let message = format!(
                "`{key}` of `{address}` is over 128 KiB or holds a NUL, which an environment cannot carry"
            );
            return Err(Error::invalid(message).hint("give it to the container as a file"));
        }
    }
    Ok(())
}

fn fits(entry: &Value) -> Result<bool> {
    if let Some(text) = entry.as_str() {
        return Ok(text.len() <= ENTRY_BYTES && !text.contains('\0'));
    }
    match Command::new("carry").data("entry", entry.clone()).run() {
        Err(Error::Denied(_)) => Ok(false),
        other => other.map(|_| true),
    }
}
