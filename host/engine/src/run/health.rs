//! A stage's health checks, which must pass once it is deployed.

use std::net::{TcpStream, ToSocketAddrs};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{anyhow, ensure};
use cofferdam_model::{Diagnostic, HealthCheck, Probe, Secret};
use cofferdam_sandbox::{Instance, Journal, Level, Outputs, StepError};

use super::Run;
use crate::audit::AuditEvent;
use crate::http;
use crate::stage::Stepped;

const BETWEEN_TRIES: Duration = Duration::from_millis(250);
/// So that an interrupt is noticed, and one stalled try does not use up all the time.
const LONGEST_TRY: Duration = Duration::from_secs(10);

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
            self.await_health(index, check, &target)?;
            log.say(Level::Info, &format!("`{}` is healthy", check.name));
        }
        Ok(())
    }

    /// A service that was just started gets the whole time limit to come up.
    fn await_health(&self, index: usize, check: &HealthCheck, target: &str) -> Stepped<()> {
        let deadline = Instant::now() + check.timeout;
        loop {
            if self.host_of(index).runner.is_interrupted() {
                return Err(StepError::Cancelled);
            }
            let left = deadline.saturating_duration_since(Instant::now());
            match probe(&check.probe, target, left.clamp(BETWEEN_TRIES, LONGEST_TRY)) {
                Ok(()) => return Ok(()),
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

fn probe(probe: &Probe, target: &str, limit: Duration) -> anyhow::Result<()> {
    match probe {
        Probe::Http { expect_status } => {
            let redirects = if (300..400).contains(expect_status) { 0 } else { 10 };
            let request = http::agent()
                .get(target)
                .config()
                .timeout_global(Some(limit))
                .max_redirects(redirects)
                .build();
            let status = request.call()?.status();
            ensure!(status == *expect_status, "it answered {status}, not {expect_status}");
            Ok(())
        }
        Probe::Tcp => {
            let mut outcome = Err(anyhow!("the name has no address"));
            for address in target.to_socket_addrs()? {
                outcome = outcome.or_else(|_| Ok(TcpStream::connect_timeout(&address, limit)?));
            }
            outcome.map(drop)
        }
    }
}
