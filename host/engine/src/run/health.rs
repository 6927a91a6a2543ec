//! A stage's health checks, which must pass once it is deployed.

use std::net::{TcpStream, ToSocketAddrs};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, anyhow, bail};
use cofferdam_exec::HostPattern;
use cofferdam_model::{Diagnostic, HealthCheck, Probe, Secret};
use cofferdam_sandbox::{Instance, Journal, Level, Outputs, StepError};

use super::Run;
use crate::audit::AuditEvent;
use crate::http;
use crate::stage::Stepped;

const BETWEEN_TRIES: Duration = Duration::from_millis(250);
/// So that an interrupt is noticed, and one stalled try does not use up all the time.
const LONGEST_TRY: Duration = Duration::from_secs(10);
const MOST_REDIRECTS: usize = 10;

type Judge<'a> = &'a dyn Fn(&HostPattern) -> Result<(), Diagnostic>;

impl Run<'_> {
    pub(super) fn pass_health_checks(
        &self,
        index: usize,
        outputs: Vec<Arc<Outputs>>,
    ) -> Stepped<()> {
        let (instance, log) =
            (Instance::new(self.binding(index, outputs))?, &self.members[index].log);
        for check in &self.stage(index).health_checks {
            let target = Secret::expose_all(&instance.resolve(&check.target)?).to_text();
            log.note(&AuditEvent::HealthCheck {
                name: check.name.clone(),
                target: target.clone(),
            })?;
            // With no output in it, no deployer has had a say in the address.
            let is_operators =
                Instance::new(self.binding_before_run(index))?.resolve(&check.target).is_ok();
            self.await_health(index, check, &target, &|host| {
                instance.may_reach(host, is_operators)
            })?;
            log.say(Level::Info, &format!("`{}` is healthy", check.name));
        }
        Ok(())
    }

    /// Before anything is applied: the addresses that are known already must be within reach.
    pub(super) fn admit_health_checks(&self, index: usize, instance: &Instance) -> Stepped<()> {
        for check in &self.stage(index).health_checks {
            let Ok(Some(target)) = instance.resolve(&check.target).map(|it| it.to_plain()) else {
                continue;
            };
            let host = match check.probe {
                Probe::Http { .. } => HostPattern::of_url(&target.to_text()),
                Probe::Tcp => HostPattern::try_from(target.to_text()).ok(),
            };
            let reached = host.map_or(Ok(()), |host| instance.may_reach(&host, true));
            reached.map_err(|refusal| StepError::Refused(refusal.at(&check.place)))?;
        }
        Ok(())
    }

    /// A service that was just started gets the whole time limit to come up.
    fn await_health(
        &self,
        index: usize,
        check: &HealthCheck,
        target: &str,
        judge: Judge,
    ) -> Stepped<()> {
        let deadline = Instant::now() + check.timeout;
        loop {
            if self.host_of(index).runner.is_interrupted() {
                return Err(StepError::Cancelled);
            }
            let left = deadline.saturating_duration_since(Instant::now());
            match probe(&check.probe, target, left.clamp(BETWEEN_TRIES, LONGEST_TRY), judge) {
                Ok(Ok(())) => return Ok(()),
                Ok(Err(refusal)) => {
                    let message = format!(
                        "the health check `{}` was not made: {}",
                        check.name, refusal.message
                    );
                    let message = self.host.masker.mask(&message);
                    return Err(StepError::Refused(
                        Diagnostic { message, ..refusal }.at(&check.place),
                    ));
                }
                Err(_) if Instant::now() < deadline => std::thread::sleep(BETWEEN_TRIES),
                Err(cause) => {
                    let message =
                        format!("the health check `{}` of {target} failed: {cause:#}", check.name);
                    return Err(StepError::Failed(
                        Diagnostic::error(self.host.masker.mask(&message)).at(&check.place),
                    ));
                }
            }
        }
    }
}

/// The inner error is a refusal, which no later try would get past.
fn probe(
    probe: &Probe,
    target: &str,
    limit: Duration,
    judge: Judge,
) -> anyhow::Result<Result<(), Diagnostic>> {
    let Probe::Http { expect_status } = probe else {
        if let Err(refusal) =
            judge(&HostPattern::try_from(target.to_owned()).map_err(anyhow::Error::msg)?)
        {
            return Ok(Err(refusal));
        }
        let mut outcome = Err(anyhow!("the name has no address"));
        for address in target.to_socket_addrs()? {
            outcome = outcome.or_else(|_| Ok(TcpStream::connect_timeout(&address, limit)?));
        }
        return outcome.map(|_| Ok(()));
    };
    let mut url = url::Url::parse(target)?.to_string();
    for _ in 0..MOST_REDIRECTS {
        if let Err(refusal) = judge(&HostPattern::of_url(&url).context("it is no HTTP address")?) {
            return Ok(Err(refusal));
        }
        let response =
            http::agent().get(&url).config().timeout_global(Some(limit)).build().call()?;
        let status = response.status();
        let follows = status.is_redirection() && !(300..400).contains(expect_status);
        match http::location(&response, &url).filter(|_| follows) {
            Some(next) => url = next,
            None if status == *expect_status => return Ok(Ok(())),
            None => bail!("it answered {status}, not {expect_status}"),
        }
    }
    bail!("it redirects without end")
}
