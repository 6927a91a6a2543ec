//! A stage's health checks, which must pass once it is deployed.

use std::net::{TcpStream, ToSocketAddrs};
use std::time::{Duration, Instant};

use anyhow::{anyhow, ensure};
use cofferdam_model::{Diagnostic, HealthCheck, Probe, Secret};
use cofferdam_sandbox::{Instance, Journal, Level, StepError};
use serde_json::json;

use super::turn::{Stepped, Turn};
use crate::http;

const BETWEEN_TRIES: Duration = Duration::from_millis(250);
/// So that an interrupt is noticed, and one stalled try does not use up all the time.
const LONGEST_TRY: Duration = Duration::from_secs(10);

impl Turn<'_> {
    pub fn check_health(&self) -> Stepped<()> {
        if self.stage.health_checks.is_empty() {
            return Ok(());
        }
        let instance = Instance::new(self.run.binding(self.index, self.upstream_and_own()))?;
        for check in &self.stage.health_checks {
            let target = Secret::expose_all(&instance.resolve(&check.target)?).to_text();
            self.part
                .log
                .note(&json!({"event": "health_check", "name": check.name, "target": target}))?;
            self.await_health(check, &target)?;
            self.part.log.say(Level::Info, &format!("`{}` is healthy", check.name));
        }
        Ok(())
    }

    /// A service that was just started gets the whole time limit to come up.
    fn await_health(&self, check: &HealthCheck, target: &str) -> Stepped<()> {
        let deadline = Instant::now() + check.timeout;
        loop {
            self.go_on()?;
            let left = deadline.saturating_duration_since(Instant::now());
            match probe(&check.probe, target, left.clamp(BETWEEN_TRIES, LONGEST_TRY)) {
                Ok(()) => return Ok(()),
                Err(_) if Instant::now() < deadline => std::thread::sleep(BETWEEN_TRIES),
                Err(cause) => {
                    let message =
                        format!("the health check `{}` of {target} failed: {cause:#}", check.name);
                    return Err(StepError::Failed(
                        Diagnostic::error(self.run.host.masker.mask(&message)).at(&check.place),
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
