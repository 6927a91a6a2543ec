//! Waits until the services that were deployed are up, or says why they are not.

use std::collections::BTreeSet;
use std::time::Duration;

use cofferdam_sdk::{Error, Result, pause};

use crate::live::{self, Address, Condition, Live, Owner};
use crate::mode::Mode;
use crate::stack::Service;
use crate::tree;

const POLL: Duration = Duration::from_millis(250);
/// How long the same tasks must stay up, since one that is about to crash also runs at first.
/// This is Swarm's own default, which a service's `monitor` replaces.
const SETTLING: Duration = Duration::from_secs(5);
const LEAST_SETTLING: Duration = Duration::from_secs(2);
/// A service may crash until another is ready, so it gets about a minute's worth of starts.
const FAILED_STARTS: usize = 10;
/// Causes that trying again does not cure.
const HOPELESS: [&str; 2] = ["No such image", "invalid mount config"];

/// Gives all of the stage's services as they then are. `before` is what the plan saw.
pub fn wait(mode: Mode, owner: &Owner, awaited: &[&Service], before: &[Live]) -> Result<Vec<Live>> {
    let mut watch = Watch { mode, before, failures: BTreeSet::new(), laggard: None };
    let settling = awaited.iter().map(|it| settling(it)).max().unwrap_or_default();
    let mut last_up = None;
    let mut poll = || loop {
        let live = live::survey(mode, owner, &[])?;
        let services: Vec<_> =
            awaited.iter().filter_map(|it| live::find(&live, &it.address)).collect();
        let up = watch.all_are_up(&services)?.then(|| {
            let running = services.iter().filter(|it| it.condition == Condition::Running);
            running.map(|it| it.instances.clone()).collect::<Vec<_>>()
        });
        if services.is_empty() || (up.is_some() && up == last_up) {
            return Ok(live);
        }
        pause(if up.as_ref().is_some_and(|it| !it.is_empty()) { settling } else { POLL })?;
        last_up = up;
    };
    match (poll(), watch.laggard) {
        (Err(Error::TimedOut), Some((address, cause))) => Err(Error::failed(format!(
            "`{address}` did not start in time: {cause}"
        ))
        .hint("if it is only slow, allow more seconds with `timeouts: {apply: N}` on the stage")),
        (result, _) => result,
    }
}

fn settling(service: &Service) -> Duration {
    let monitor = tree::text(&service.wanted, "/0/deploy/update_config/monitor");
    let in_unit = |(unit, millis): (&str, u64)| {
        monitor.strip_suffix(unit)?.parse::<u64>().ok()?.checked_mul(millis)
    };
    let millis = [("ms", 1), ("s", 1000), ("m", 60_000)].into_iter().find_map(in_unit);
    millis.map_or(SETTLING, Duration::from_millis).max(LEAST_SETTLING)
}

struct Watch<'a> {
    mode: Mode,
    before: &'a [Live],
    /// Each service's failed starts in this run. Docker itself keeps only the last few.
    failures: BTreeSet<(String, String)>,
    /// The last service that was not up, and why.
    laggard: Option<(Address, String)>,
}

impl Watch<'_> {
    fn all_are_up(&mut self, services: &[&Live]) -> Result<bool> {
        for service in services {
            let name = service.address.to_string();
            let old = live::find(self.before, &service.address).map_or(&[][..], |it| &it.failures);
            let new = service.failures.iter().filter(|it| !old.contains(it));
            self.failures.extend(new.map(|it| (name.clone(), it.clone())));
            let failed_starts = self.failures.iter().filter(|it| it.0 == name).count();
            match &service.condition {
                Condition::Failing(cause)
                    if failed_starts >= FAILED_STARTS * service.replicas.max(1)
                        || (failed_starts > 0 && HOPELESS.iter().any(|it| cause.contains(it))) =>
                {
                    return Err(self.failure(service, cause));
                }
                // The first look can still show how things stood before this deploy.
                Condition::Failed(cause) if self.laggard.is_some() => {
                    return Err(self.failure(service, cause));
                }
                _ => {}
            }
        }
        let Some(worst) = services.iter().max_by_key(|it| &it.condition) else { return Ok(true) };
        if let Condition::Starting(cause) | Condition::Failing(cause) | Condition::Failed(cause) =
            &worst.condition
        {
            self.laggard = Some((worst.address.clone(), cause.clone()));
        }
        Ok(worst.is_well())
    }

    fn failure(&self, service: &Live, cause: &str) -> Error {
        let Address { stack, service: name } = &service.address;
        let command = match self.mode {
            Mode::Stack => format!("docker service logs {stack}_{name}"),
            Mode::Compose => format!("docker compose -p {stack} logs {name}"),
        };
        Error::failed(format!("`{}` failed: {cause}", service.address))
            .hint(format!("`{command}` may say more"))
    }
}
