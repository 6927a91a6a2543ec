//! Copies a run's audit log to the team's ledger as it grows.
//!
//! It goes in parts, each named by its first and last offset, so nothing there is ever rewritten.
//! A file in the outbox stands for each run whose end has yet to arrive.

use std::io::{self, Read, Seek, SeekFrom};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;

use cofferdam_sandbox::Layout;
use parking_lot::Mutex;

use super::{AuditLogs, FILE, PastRun};
use crate::ledger::{Expect, Storage};

const INTERVAL: Duration = Duration::from_secs(1);
pub(super) const SUMMARIES: &str = "runs";

pub struct Shipment {
    sending: Arc<Sending>,
    /// Dropping it ends the thread that sends.
    _ticker: Sender<()>,
}

struct Sending {
    storage: Arc<dyn Storage>,
    layout: Layout,
    id: String,
    /// How many bytes have arrived.
    sent: Mutex<u64>,
}

fn outbox(layout: &Layout) -> PathBuf {
    layout.home.join("outbox")
}

pub(super) fn summary_key(run: &str) -> String {
    format!("{SUMMARIES}/{run}.json")
}

pub(super) fn put_summary(storage: &dyn Storage, run: &PastRun) -> io::Result<()> {
    storage
        .put(&summary_key(&run.run), &serde_json::to_vec_pretty(run)?, Expect::Anything)
        .map(drop)
}

pub(super) fn put_part(
    storage: &dyn Storage,
    run: &str,
    start: u64,
    bytes: &[u8],
) -> io::Result<()> {
    let key = format!("audit/{run}/{start:012}-{:012}.jsonl", start + bytes.len() as u64);
    storage.put(&key, bytes, Expect::Nothing).map(drop)
}

/// Parts may overlap. Where one is missing or edited, the chain shows it.
pub(super) fn joined_parts(storage: &dyn Storage, run: &str) -> io::Result<Option<Vec<u8>>> {
    let keys =
        Vec::from_iter(storage.list(&format!("audit/{run}"))?.into_iter().map(|(key, _)| key));
    let (mut whole, mut reached) = (Vec::new(), 0_usize);
    for (key, part) in keys.iter().zip(storage.get_all(&keys)?) {
        let name = key.trim_end_matches(".jsonl").rsplit('/').next().unwrap_or_default();
        let Some((Ok(start), Ok(end))) =
            name.split_once('-').map(|(start, end)| (start.parse(), end.parse()))
        else {
            continue;
        };
        whole
            .extend(part.iter().flat_map(|it| it.bytes.iter().skip(reached.saturating_sub(start))));
        reached = reached.max(end);
    }
    Ok((!keys.is_empty()).then_some(whole))
}

impl Shipment {
    pub fn begin(
        storage: Arc<dyn Storage>,
        layout: &Layout,
        id: &str,
        deployment: &str,
    ) -> io::Result<Self> {
        fs_err::create_dir_all(outbox(layout))?;
        fs_err::write(outbox(layout).join(id), deployment)?;
        let sending = Arc::new(Sending {
            storage,
            layout: layout.clone(),
            id: id.to_owned(),
            sent: Mutex::new(0),
        });
        let ((ticker, ended), ticking) = (mpsc::channel(), sending.clone());
        std::thread::spawn(move || {
            while ended.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout) {
                // What fails is sent again, and the run's end reports it.
                _ = ticking.send(false);
            }
        });
        Ok(Self { sending, _ticker: ticker })
    }

    /// Returns once all that is written so far has arrived.
    pub fn flush(&self) -> io::Result<()> {
        self.sending.send(false)
    }

    pub fn finish(&self) -> io::Result<()> {
        self.sending.send(true)?;
        _ = std::fs::remove_file(outbox(&self.sending.layout).join(&self.sending.id));
        Ok(())
    }

    /// Sends what this checkout's earlier runs of a deployment could not. The caller holds its lock.
    pub fn catch_up(
        storage: &dyn Storage,
        layout: &Layout,
        deployment: &str,
        own: &str,
    ) -> io::Result<()> {
        let logs = AuditLogs::new(layout, None);
        for waiting in std::fs::read_dir(outbox(layout)).into_iter().flatten().flatten() {
            let run = waiting.file_name().display().to_string();
            if run != own && fs_err::read_to_string(waiting.path()).is_ok_and(|it| it == deployment)
            {
                logs.copy_run_to(storage, &logs.local_summary(run))?;
                fs_err::remove_file(waiting.path())?;
            }
        }
        Ok(())
    }
}

impl Sending {
    fn send(&self, has_ended: bool) -> io::Result<()> {
        let mut sent = self.sent.lock();
        let (mut file, mut bytes) =
            (fs_err::File::open(self.layout.runs().join(&self.id).join(FILE))?, Vec::new());
        file.seek(SeekFrom::Start(*sent))?;
        file.read_to_end(&mut bytes)?;
        bytes.truncate(bytes.iter().rposition(|byte| *byte == b'\n').map_or(0, |last| last + 1));
        let mut summary = (has_ended || (*sent == 0 && !bytes.is_empty()))
            .then(|| AuditLogs::new(&self.layout, None).local_summary(self.id.clone()));
        if !bytes.is_empty() {
            put_part(&*self.storage, &self.id, *sent, &bytes)?;
        }
        if let Some(summary) = &mut summary {
            summary.outcome.take_if(|_| !has_ended);
            put_summary(&*self.storage, summary)?;
        }
        *sent += bytes.len() as u64;
        Ok(())
    }
}
