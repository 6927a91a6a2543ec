//! One run at a time for each deployment. In a checkout the kernel holds the lock, so a crash leaves
//! none. Among checkouts, it is a lease in the team's ledger.

use std::collections::HashSet;
use std::fs::{File, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::sync::Arc;
use std::time::{Duration, Instant};

use cofferdam_exec::Runner;
use cofferdam_model::Diagnostic;

use crate::ledger::{Applicant, Finished, Lease, TeamLedger};
use crate::{Engine, Failure, Outcome};

/// Shortens or lengthens the term of this run's lease.
const LEASE_SECONDS: &str = "COFFERDAM_LEASE_SECONDS";
const DEFAULT_TERM: u64 = 60;

pub struct Lock {
    /// Every supervisor shares it, so after a crash it lasts until the last tool has stopped.
    file: File,
    pub lease: Option<Lease>,
    finished: Finished,
    runners: [Arc<Runner>; 2],
}

/// A wait for a deployment's lock.
struct Wait<'a> {
    engine: &'a Engine,
    deployment: &'a str,
    deadline: Instant,
}

impl Wait<'_> {
    /// The inner error of `take` says who has the lock.
    fn until_taken<T>(
        &self,
        pause: Duration,
        hint: &str,
        take: impl Fn() -> io::Result<Result<T, String>>,
    ) -> Result<T, Failure> {
        let mut has_warned = false;
        loop {
            let held = match take()? {
                Ok(taken) => return Ok(taken),
                Err(holder) => format!(
                    "`{}` is locked by {}",
                    self.deployment,
                    cofferdam_exec::printable(&holder)
                ),
            };
            if self.engine.runner.is_interrupted() {
                return Err(Failure::new(Outcome::Interrupted, Diagnostic::error(held)));
            } else if Instant::now() >= self.deadline {
                let hint = format!("{hint}, or pass `--lock-timeout SECONDS`");
                return Err(Failure::new(Outcome::Locked, Diagnostic::error(held).hint(hint)));
            } else if !std::mem::replace(&mut has_warned, true) {
                self.engine.observer.warning(&Diagnostic::warning(format!("waiting: {held}")));
            }
            std::thread::sleep(pause);
        }
    }
}

/// The same for two runs only if the kernel keeps them apart. A copy of the checkout has another.
fn identity_of(lock: &File) -> io::Result<String> {
    let boot = std::fs::read_to_string("/proc/sys/kernel/random/boot_id");
    let (boot, file) = (boot.or_else(|_| crate::run_log::new_id())?, lock.metadata()?);
    Ok(blake3::hash(format!("{boot} {} {}", file.dev(), file.ino()).as_bytes()).to_string())
}

impl Engine {
    /// `holder` is what a second run is told. With `team`, the lease there is taken too.
    pub(crate) fn lock(
        &self,
        deployment: &str,
        holder: &str,
        patience: Duration,
        team: Option<&Arc<TeamLedger>>,
    ) -> Result<Lock, Failure> {
        let path = self.layout().home.join("locks").join(deployment);
        fs_err::create_dir_all(path.parent().unwrap_or(&path))?;
        let mut file =
            fs_err::OpenOptions::new().append(true).create(true).open(&path)?.into_file();
        let wait = Wait { engine: self, deployment, deadline: Instant::now() + patience };
        wait.until_taken(
            Duration::from_millis(50),
            "wait for that run and its tools to end",
            || match file.try_lock() {
                Ok(()) => Ok(Ok(())),
                Err(TryLockError::Error(error)) => Err(error),
                Err(TryLockError::WouldBlock) => {
                    Ok(Err(fs_err::read_to_string(&path).unwrap_or_default()))
                }
            },
        )?;
        file.set_len(0)?;
        file.write_all(holder.as_bytes())?;

        let mut lock = Lock {
            file,
            lease: None,
            finished: Finished::of(&self.layout(), deployment),
            runners: [self.runner.clone(), self.cleanup_runner.clone()],
        };
        if let Some(team) = team {
            let seconds = self.ambient.get(LEASE_SECONDS).and_then(|it| it.parse().ok());
            let (term, stamped) = (
                Duration::from_secs(seconds.unwrap_or(DEFAULT_TERM).clamp(1, 86_400)),
                lock.file.try_clone()?,
            );
            let applicant = Arc::new(Applicant {
                holder: holder.to_owned(),
                checkout: identity_of(&lock.file)?,
                term,
                on_renewal: Box::new(move |end| _ = stamped.set_modified(end)),
            });
            let hint = "wait for that run to end; if it has died, its lease runs out in a minute. Then run this again";
            let pause = (term / 60).min(Duration::from_secs(1));
            lock.lease =
                Some(wait.until_taken(pause, hint, || {
                    Lease::take(&team.storage, deployment, &applicant)
                })?);
        }
        for runner in &lock.runners {
            runner.hold_lock(lock.file.try_clone()?);
            runner.set_leased(team.is_some());
        }
        Ok(lock)
    }
}

impl Lock {
    /// Gives the stages that the deploy need not repeat. Unless it `resumes` the latest, there are none.
    pub fn begin_deploy(&self, resumes: bool) -> io::Result<HashSet<String>> {
        match &self.lease {
            Some(lease) => Ok(lease.begin_deploy(resumes).into_iter().collect()),
            None => self.finished.begin(resumes),
        }
    }

    pub fn note_finished(&self, stage: &str) -> io::Result<()> {
        match &self.lease {
            Some(lease) => lease.check().map(|()| lease.note_finished(stage)),
            None => self.finished.add(stage),
        }
    }
}

/// The runners keep their copies of the file, so closing ours would not free it.
impl Drop for Lock {
    fn drop(&mut self) {
        self.runners.iter().for_each(|runner| runner.set_leased(false));
        drop(self.lease.take());
        _ = self.file.unlock();
    }
}
