//! The `log` capability.

use wasmtime::ensure;

use super::Broker;
use crate::bindings::log;
use crate::{Level, quotas};

impl log::Host for Broker {
    fn write(&mut self, level: log::Level, message: String) -> wasmtime::Result<()> {
        // A short line still costs a label and a write.
        self.step.logged_bytes += message.len() + 80 * (1 + message.matches('\n').count());
        ensure!(
            self.step.logged_bytes <= quotas::LOG_BYTES_PER_STEP,
            "it logged more than {} MiB",
            quotas::LOG_BYTES_PER_STEP >> 20
        );
        let level = match level {
            log::Level::Debug => Level::Debug,
            log::Level::Info => Level::Info,
            log::Level::Warning => Level::Warning,
        };
        self.log_printed();
        self.journal.say(level, &message);
        Ok(())
    }
}
