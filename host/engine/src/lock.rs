//! One run at a time for each deployment. The kernel holds the lock, so a crash leaves none.

use std::fs::{File, TryLockError};
use std::io::Write;
use std::time::{Duration, Instant};

use cofferdam_model::Diagnostic;

use crate::{Engine, Failure, Outcome};

/// Every supervisor shares it, so after a crash it lasts until the last tool has stopped.
pub struct Lock(File);

impl Engine {
    /// `holder` is what a second run is told.
    pub(crate) fn lock(
        &self,
        deployment: &str,
        holder: &str,
        patience: Duration,
    ) -> Result<Lock, Failure> {
        let path = self.layout().own().join("locks").join(deployment);
        fs_err::create_dir_all(path.parent().unwrap_or(&path))?;
        let mut file =
            fs_err::OpenOptions::new().append(true).create(true).open(&path)?.into_file();
        let held = || {
            format!(
                "`{deployment}` is locked by {}",
                fs_err::read_to_string(&path).unwrap_or_default()
            )
        };

        let started = Instant::now();
        let mut has_warned = false;
        while let Err(refusal) = file.try_lock() {
            if let TryLockError::Error(error) = refusal {
                return Err(error.into());
            } else if self.runner.is_interrupted() {
                return Err(Failure::new(Outcome::Interrupted, Diagnostic::error(held())));
            } else if started.elapsed() >= patience {
                let hint =
                    "wait for that run and its tools to end, or pass `--lock-timeout SECONDS`";
                return Err(Failure::new(Outcome::Locked, Diagnostic::error(held()).hint(hint)));
            } else if !std::mem::replace(&mut has_warned, true) {
                self.observer.warning(&Diagnostic::warning(format!("waiting: {}", held())));
            }
            std::thread::sleep(Duration::from_millis(50));
        }
        file.set_len(0)?;
        file.write_all(holder.as_bytes())?;
        self.runner.hold_lock(file.try_clone()?);
        self.cleanup_runner.hold_lock(file.try_clone()?);
        Ok(Lock(file))
    }
}

/// The runners keep their copies of the file, so closing ours would not free it.
impl Drop for Lock {
    fn drop(&mut self) {
        _ = self.0.unlock();
    }
}
