//! Tries a stage again after a failure that its `retry` calls transient.

use cofferdam_sandbox::{Level, StepError};

use super::{Services, Stepped, Turn};
use crate::audit::AuditEvent;

impl<S: Services> Turn<'_, S> {
    /// Each try opens a session of its own, and so plans again and passes every gate again.
    pub fn with_retries<T>(
        &mut self,
        mut attempt: impl FnMut(&mut Self) -> Stepped<T>,
    ) -> Stepped<T> {
        let (retry, mut failures) = (&self.job.outline.retry, 0);
        loop {
            let result = attempt(self);
            let (error, tail) = match &result {
                // Another try would plan without what the last one made.
                _ if self.record.stranded_by.is_some() => return result,
                Err(StepError::ToolFailed { diagnostic, tail }) => {
                    (&diagnostic.message, tail.join("\n"))
                }
                Err(StepError::Failed(diagnostic)) => (&diagnostic.message, String::new()),
                _ => return result,
            };
            failures += 1;
            let Some(delay) = retry.delay_after(failures, &format!("{tail}\n{error}")) else {
                return result;
            };
            let attempt = failures + 1;
            self.services
                .note(self.name, &AuditEvent::Retrying { attempt, error: error.clone() })?;
            let (attempts, seconds) = (retry.attempts, delay.as_secs());
            self.services.say(
                self.name,
                Level::Warning,
                &format!("{error}; try {attempt} of {attempts} follows in {seconds} s"),
            );
            self.services.pause(self.name, delay);
        }
    }
}
