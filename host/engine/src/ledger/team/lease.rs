//! One run at a time changes a deployment, whichever machine it is on.
//!
//! The holder writes its lease again and again. Another run takes it once it has stood unwritten
//! for its whole term, by the storage's clock alone. The holder gives it up a third of the term
//! sooner, by its own, which leaves its tools time to stop. So no two clocks need agree.

use std::collections::BTreeSet;
use std::io;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::{Duration, Instant, SystemTime};

use cofferdam_sandbox::Key;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::ledger::storage::{Expect, Object, Storage, Version};
use crate::ledger::stored::{self, FORMAT};

/// Buckets give their times in whole seconds.
const CLOCK_TICK: Duration = Duration::from_secs(1);
const RENEWALS_IN_A_TERM: u32 = 6;

#[derive(Clone, Default, Serialize, Deserialize)]
struct Terms {
    format: u32,
    /// None once it is given up.
    holder: Option<String>,
    /// Stands for the lock in the holder's own checkout.
    checkout: String,
    seconds: u64,
    /// Makes each write differ from all others.
    count: u64,
    /// The stages that the latest deploy has finished.
    finished: BTreeSet<String>,
}

/// Who asks for a lease.
pub struct Applicant {
    pub holder: String,
    pub checkout: String,
    pub term: Duration,
    /// Told until when the lease can be relied on, each time that this is put off.
    pub on_renewal: Box<dyn Fn(SystemTime) + Send + Sync>,
}

/// It is given up when this is dropped.
pub struct Lease {
    held: Arc<Held>,
    /// Dropping it ends the thread that renews the lease.
    _keeper: Sender<()>,
}

struct Held {
    storage: Arc<dyn Storage>,
    key: String,
    applicant: Arc<Applicant>,
    /// Locked for the whole of a write.
    written: Mutex<(Terms, Version)>,
    finished: Mutex<BTreeSet<String>>,
    /// When the last write was sent, or None once the lease is lost. An `Instant` stands still while
    /// the machine sleeps, and a `SystemTime` can be set back.
    renewed: Mutex<Option<(Instant, SystemTime)>>,
}

fn key_of(deployment: &str) -> String {
    format!("leases/{deployment}.json")
}

fn now() -> (Instant, SystemTime) {
    (Instant::now(), SystemTime::now())
}

fn read(storage: &dyn Storage, key: &str) -> io::Result<Option<(Terms, Object)>> {
    storage.get(key)?.map(|it| Ok((stored::decode(key, &it.bytes)?, it))).transpose()
}

fn has_expired(terms: &Terms, object: &Object, now: SystemTime) -> bool {
    now.duration_since(object.modified)
        .is_ok_and(|age| age > Duration::from_secs(terms.seconds) + CLOCK_TICK)
}

fn storage_time(storage: &dyn Storage, deployment: &str) -> io::Result<SystemTime> {
    let key = format!("probes/{deployment}.clock");
    storage.put(&key, Key::random().hash("").as_bytes(), Expect::Anything)?;
    Ok(storage.get(&key)?.map_or(SystemTime::UNIX_EPOCH, |it| it.modified))
}

impl Lease {
    /// The inner error says who has it. The caller holds its checkout's lock, so an earlier run
    /// from there has ended, with all its tools.
    pub fn take(
        storage: &Arc<dyn Storage>,
        deployment: &str,
        applicant: &Arc<Applicant>,
    ) -> io::Result<Result<Self, String>> {
        let key = key_of(deployment);
        let (last, object) = read(&**storage, &key)?.unzip();
        let last = last.unwrap_or_default();
        if let Some((holder, object)) = last.holder.as_ref().zip(object.as_ref())
            && last.checkout != applicant.checkout
            && !has_expired(&last, object, storage_time(&**storage, deployment)?)
        {
            return Ok(Err(holder.clone()));
        }
        let terms = Terms {
            format: FORMAT,
            holder: Some(applicant.holder.clone()),
            checkout: applicant.checkout.clone(),
            seconds: applicant.term.as_secs(),
            count: last.count + 1,
            finished: last.finished,
        };
        let (sent, expect) = (now(), object.as_ref().map(|it| &it.version).into());
        let Some(version) = storage.put(&key, &serde_json::to_vec_pretty(&terms)?, expect)? else {
            let winner = read(&**storage, &key)?.and_then(|(terms, _)| terms.holder);
            return Ok(Err(winner.unwrap_or_else(|| "another run".to_owned())));
        };
        let held = Arc::new(Held {
            storage: storage.clone(),
            key,
            applicant: applicant.clone(),
            finished: terms.finished.clone().into(),
            written: (terms, version).into(),
            renewed: Some(sent).into(),
        });
        (applicant.on_renewal)(sent.1 + held.safe_time());
        Ok(Ok(Self { _keeper: keep(held.clone()), held }))
    }

    /// Who seems to hold it, by this machine's clock. It is only for a warning.
    pub fn holder(storage: &dyn Storage, deployment: &str) -> io::Result<Option<String>> {
        let current = read(storage, &key_of(deployment))?;
        let current =
            current.filter(|(terms, object)| !has_expired(terms, object, SystemTime::now()));
        Ok(current.and_then(|(terms, _)| terms.holder))
    }

    /// Once this fails, it always will.
    pub fn check(&self) -> io::Result<()> {
        self.held.check()
    }

    /// Gives the stages that the deploy need not repeat.
    pub fn begin_deploy(&self, resumes: bool) -> BTreeSet<String> {
        let mut finished = self.held.finished.lock();
        finished.retain(|_| resumes);
        finished.clone()
    }

    /// It reaches the ledger with the next renewal.
    pub fn note_finished(&self, stage: &str) {
        self.held.finished.lock().insert(stage.to_owned());
    }

    /// Before an apply, which may be the last thing that this run does.
    pub fn flush(&self) -> io::Result<()> {
        let written = self.held.written.lock().0.finished.clone();
        if written == *self.held.finished.lock() { self.check() } else { self.held.renew() }
    }
}

fn keep(held: Arc<Held>) -> Sender<()> {
    let (keeper, ended) = mpsc::channel();
    std::thread::spawn(move || {
        let usual = held.applicant.term / RENEWALS_IN_A_TERM;
        let mut pause = usual;
        while ended.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) && held.check().is_ok() {
            pause = if held.renew().is_ok() { usual } else { usual / 10 };
        }
    });
    keeper
}

impl Held {
    fn safe_time(&self) -> Duration {
        self.applicant.term * 2 / 3
    }

    fn check(&self) -> io::Result<()> {
        let mut renewed = self.renewed.lock();
        renewed.take_if(|(instant, time)| {
            instant.elapsed().max(time.elapsed().unwrap_or_default()) >= self.safe_time()
        });
        renewed
            .map(drop)
            .ok_or_else(|| io::Error::other("this run has lost its lease on the deployment"))
    }

    fn renew(&self) -> io::Result<()> {
        let mut written = self.written.lock();
        self.check()?;
        let sent = now();
        let is_ours = self.write(&mut written, Some(self.applicant.holder.clone()))?;
        // If it lapsed meanwhile, the tools have been told to stop.
        let renewed = (is_ours && self.check().is_ok()).then_some(sent);
        *self.renewed.lock() = renewed;
        (self.applicant.on_renewal)(
            renewed.map_or(SystemTime::now(), |(_, time)| time + self.safe_time()),
        );
        self.check()
    }

    /// Gives whether the lease was still ours.
    fn write(
        &self,
        (terms, version): &mut (Terms, Version),
        holder: Option<String>,
    ) -> io::Result<bool> {
        let finished = self.finished.lock().clone();
        let next = Terms { holder, count: terms.count + 1, finished, ..terms.clone() };
        let bytes = serde_json::to_vec_pretty(&next)?;
        let mut outcome = self.storage.put(&self.key, &bytes, Expect::Version(version))?;
        // An earlier write of ours may have arrived after we had given up on it.
        if outcome.is_none()
            && let Some((found, object)) = read(&*self.storage, &self.key)?
            && found.holder.as_ref() == Some(&self.applicant.holder)
        {
            outcome = self.storage.put(&self.key, &bytes, Expect::Version(&object.version))?;
        }
        Ok(outcome.map(|new| (*terms, *version) = (next, new)).is_some())
    }
}

/// If the ledger cannot be reached, the lease runs out by itself.
impl Drop for Lease {
    fn drop(&mut self) {
        let mut written = self.held.written.lock();
        *self.held.renewed.lock() = None;
        _ = self.held.write(&mut written, None);
    }
}
