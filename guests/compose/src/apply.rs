//! Carries out a plan: removes, deploys and waits.

use std::time::Duration;

use cofferdam_sdk::{Effect, Error, Result, Value, log, memo, pause, same};

use crate::docker;
use crate::live::{self, Live, Owner};
use crate::mode::Mode;
use crate::plan::{self, Fate, Planned};
use crate::stack::{Service, Stack, for_docker};
use crate::{check, converge, tree};

const REMOVAL_TRIES: u32 = 20;

/// Also gives the stage's services as they are afterwards.
pub fn carry_out(planned: &Planned, mode: Mode, owner: &Owner) -> Result<(Effect, Vec<Live>)> {
    mode.remember()?;
    docker::remember_context()?;
    // First, since what goes may hold a port that is wanted.
    remove(planned, mode)?;

    let is_touched = |service: &Service| planned.fate(&service.address) != Fate::Keep;
    let stacks: Vec<_> =
        planned.stacks.iter().filter(|it| it.services.iter().any(is_touched)).collect();
    for stack in &stacks {
        log::info(format!("deploying {}", stack.name));
        match mode {
            Mode::Stack => deploy_stack(stack)?,
            Mode::Compose => deploy_project(stack)?,
        }
    }
    insist(&stacks, planned, mode, owner)?;

    let services: Vec<_> = stacks.iter().flat_map(|stack| &stack.services).collect();
    let after = converge::wait(mode, owner, &services, &planned.live)?;
    for service in &services {
        plan::remember(service, live::find(&after, &service.address))?;
    }
    let changed = planned.changes() || !services.iter().all(|it| is_as_before(it, planned, &after));
    Ok((if changed { Effect::Changed } else { Effect::Unchanged }, after))
}

fn is_as_before(service: &Service, planned: &Planned, now: &[Live]) -> bool {
    let spec = |live| Value::from(live::find(live, &service.address).map(|it| it.spec.clone()));
    same(&spec(&planned.live), &spec(now))
}

fn has_builds(stack: &Stack) -> bool {
    stack.services.iter().any(|it| it.wanted.at("/0/build").is_some())
}

fn deploy_project(stack: &Stack) -> Result {
    if has_builds(stack) {
        stack.compose("compose-build").run()?;
    }
    stack.compose("compose-up").run().map(drop)
}

fn deploy_stack(stack: &Stack) -> Result {
    let document =
        if has_builds(stack) { with_built_images(stack)? } else { stack.document.clone() };
    let deploy = docker::command("stack-deploy").fill("stack", &stack.name);
    deploy.data("document", for_docker(&document)).run().map(drop)
}

/// Swarm builds nothing. An image that is built here is of use only if there is no other node.
fn with_built_images(stack: &Stack) -> Result<Value> {
    let is_alone = check::daemon(Mode::Stack)? == 1;
    let mut document = stack.document.clone();
    for (key, service) in tree::members(document.get_mut("services")) {
        let Some(build) = tree::take(service, "build") else { continue };
        if is_alone {
            let tag = format!("cofferdam-{}-{key}", stack.name).to_lowercase();
            let alone = Value::map([("build", build), ("image", tag.as_str().into())]);
            let alone = Value::map([("services", Value::map([(key, alone)]))]);
            let build = docker::command("compose-build").fill("stack", &stack.name);
            build.data("document", for_docker(&alone)).run()?;
            let id = docker::command("image-id").fill("image", tag).run()?;
            tree::set(service, &["image"], id.get("0").cloned().unwrap_or_default());
        } else if service.get("image").is_some() {
            log::warning(format!("`{key}` is not built: the Swarm's nodes pull its `image`"));
        } else {
            return Err(Error::failed(format!(
                "the Swarm's other nodes cannot get the image of `{key}`"
            ))
            .hint("push it to a registry, and name it in `image`"));
        }
    }
    Ok(document)
}

/// Restarts what had to change, but that Docker saw no reason to touch: a failed service, or a
/// container whose config file was edited.
fn insist(stacks: &[&Stack], planned: &Planned, mode: Mode, owner: &Owner) -> Result {
    let may_need_it = |service: &&Service| {
        let was_well = live::find(&planned.live, &service.address).is_some_and(Live::is_well);
        planned.fate(&service.address) == Fate::Update && (mode == Mode::Compose || !was_well)
    };
    if !stacks.iter().flat_map(|stack| &stack.services).any(|it| may_need_it(&it)) {
        return Ok(());
    }
    let now = live::survey(mode, owner, &[])?;
    for stack in stacks {
        let services = stack.services.iter().filter(may_need_it);
        for service in services.filter(|it| is_as_before(it, planned, &now)) {
            let Some(live) = live::find(&now, &service.address) else { continue };
            // `up` has just run a stopped one again, and a migration must not run twice.
            let was_stopped =
                live::find(&planned.live, &service.address).is_some_and(|it| it.is_stopped);
            match mode {
                Mode::Stack => docker::command("service-restart").fill_each("id", &live.ids),
                Mode::Compose if was_stopped && !service.has_unseen_input => continue,
                Mode::Compose => stack
                    .compose("compose-up")
                    .flag("again", true)
                    .fill("service", &service.address.service),
            }
            .run()?;
        }
    }
    Ok(())
}

fn remove(planned: &Planned, mode: Mode) -> Result {
    let doomed = live::ours(&planned.live).filter(|(it, _)| planned.fate(it) == Fate::Delete);
    let doomed: Vec<_> = doomed.map(|(_, service)| service).collect();
    for services in doomed.chunk_by(|a, b| a.address.stack == b.address.stack) {
        let stack = &services[0].address.stack;
        let names: Vec<_> = services.iter().map(|it| it.address.service.as_str()).collect();
        log::info(format!("removing from {stack}: {}", names.join(", ")));

        let ids: Vec<_> = services.iter().flat_map(|it| &it.ids).collect();
        let label = [(mode.stack_label(), stack.as_str())];
        let goes_whole = !planned.stacks.iter().any(|it| it.name == *stack)
            && live::list(mode.listing(), &label)?.iter().all(|id| ids.contains(&id));
        let run = |command| docker::command(command).fill_each("id", ids.iter().copied()).run();
        match (mode, goes_whole) {
            (Mode::Stack, true) => remove_stack(stack)?,
            (Mode::Stack, false) => _ = run("service-rm")?,
            (Mode::Compose, true) => {
                _ = docker::command("compose-down").fill("stack", stack).run()?
            }
            (Mode::Compose, false) => {
                _ = run("container-stop").and_then(|_| run("container-rm"))?
            }
        }
        services.iter().try_for_each(|it| memo::forget(&it.address.to_string()))?;
    }
    Ok(())
}

/// `stack rm` returns while the networks are still there, and a deploy then fails to find them.
fn remove_stack(stack: &str) -> Result {
    // It also fails on a network whose tasks have yet to end.
    let remove = docker::command("stack-rm").fill("stack", stack);
    let mut tries_left = REMOVAL_TRIES;
    while tries_left > 0 && remove.outcome()?.code != 0 {
        tries_left -= 1;
        pause(Duration::from_secs(1))?;
    }
    if tries_left == 0 {
        remove.run()?;
    }
    for listing in ["container-ls", "network-ls"] {
        while !live::list(listing, &[(Mode::Stack.stack_label(), stack)])?.is_empty() {
            pause(Duration::from_millis(200))?;
        }
    }
    Ok(())
}
