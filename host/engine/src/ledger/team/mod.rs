//! A ledger that every checkout shares. It has no server of ours: each write is conditional.
//!
//! | Key | Holds |
//! |---|---|
//! | `ledger.json` | its format and id |
//! | `state/DEPLOYMENT/STAGE/record.json` | a stage's record |
//! | `leases/DEPLOYMENT.json` | who is changing the deployment |
//! | `runs/ID.json`, `audit/ID/` | a run's summary, and its audit log in parts |

mod lease;
mod seal;

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::sync::Arc;

use cofferdam_sandbox::Key;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

pub use lease::{Applicant, Lease};
pub use seal::Sealer;

use super::storage::{Expect, Storage, Version};
use super::stored::{self, FORMAT, RECORD, Stored};
use super::{Entry, Ledger, Record};

const HEADER: &str = "ledger.json";
const STATE: &str = "state";

#[derive(Clone, Serialize, Deserialize)]
pub struct Header {
    format: u32,
    /// It stays the same when the ledger is moved.
    pub id: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub moved_to: Option<String>,
}

pub struct TeamLedger {
    pub storage: Arc<dyn Storage>,
    /// None until something is first written to it.
    pub header: Option<Header>,
    sealer: Option<Sealer>,
    /// What [`Ledger::records`] last gave, by key.
    read: Mutex<HashMap<String, Read>>,
}

struct Read {
    /// The listing's, which says whether it must be fetched again.
    tag: Option<String>,
    version: Version,
    record: Record,
}

fn key_of(deployment: &str, stage: &str) -> String {
    format!("{STATE}/{deployment}/{stage}/{RECORD}")
}

/// The deployment and the stage, if the key is a record's.
fn names_in(key: &str) -> Option<(&str, &str)> {
    key.strip_prefix(STATE)?.strip_suffix(RECORD)?.trim_matches('/').split_once('/')
}

impl TeamLedger {
    pub fn open(storage: Arc<dyn Storage>, sealer: Option<Sealer>) -> io::Result<Self> {
        let mut header = storage.get(HEADER)?;
        // A bucket that does not exist fails only a listing. Another run may be creating the ledger.
        if header.is_none() && !storage.list(STATE)?.is_empty() {
            let lost = format!(
                "the ledger has records, and has lost its `{HEADER}`; restore that, or put \
                 `.cofferdam/state/.ledger` in its place, from a checkout that has deployed"
            );
            header = Some(storage.get(HEADER)?.ok_or(io::Error::other(lost))?);
        }
        let header = header.map(|it| stored::decode(HEADER, &it.bytes)).transpose()?;
        Ok(Self { storage, header, sealer, read: Mutex::default() })
    }

    /// If another run is the first to do this, its id stands.
    pub fn create(&mut self, id: String) -> io::Result<()> {
        self.require_conditional_writes()?;
        let header = Header { format: FORMAT, id, moved_to: None };
        self.storage.put(HEADER, &serde_json::to_vec_pretty(&header)?, Expect::Nothing)?;
        let stored =
            self.storage.get(HEADER)?.ok_or(io::Error::other("the ledger keeps nothing"))?;
        self.header = Some(stored::decode(HEADER, &stored.bytes)?);
        Ok(())
    }

    /// Some servers that speak S3 pass over the conditions, and two runs could then hold one lease.
    fn require_conditional_writes(&self) -> io::Result<()> {
        let key = format!("probes/{}", Key::random().hash(""));
        let first = self.storage.put(&key, b"1", Expect::Nothing)?;
        let second = self.storage.put(&key, b"2", first.as_ref().into())?;
        let stale = self.storage.put(&key, b"3", first.as_ref().into())?;
        match (first, second, stale, self.storage.put(&key, b"4", Expect::Nothing)?) {
            (Some(_), Some(_), None, None) => Ok(()),
            _ => Err(io::Error::other(
                "the ledger's server does not honour conditional writes, which leases need",
            )),
        }
    }

    /// From now on, a checkout that still names this ledger is stopped.
    pub fn leave_for(&self, address: &str) -> io::Result<()> {
        let header =
            self.header.clone().map(|it| Header { moved_to: Some(address.to_owned()), ..it });
        let Some(header) = header else { return Ok(()) };
        self.storage.put(HEADER, &serde_json::to_vec_pretty(&header)?, Expect::Anything).map(drop)
    }

    /// Without the team's key, what may hold a secret is hashed with this checkout's `own`.
    pub fn key(&self, own: Key) -> Key {
        let open = self.header.as_ref().map(|it| blake3::hash(it.id.as_bytes()).into());
        Key {
            secret: self.sealer.as_ref().map_or(own.secret, Sealer::hash_key),
            open: open.unwrap_or(Key::random().open),
        }
    }

    pub fn keeps_secrets(&self) -> bool {
        self.sealer.is_some()
    }

    /// Each of these keys was listed a moment ago, and no record is ever deleted.
    fn fetch(&self, keys: &[String]) -> io::Result<Vec<(Stored, Version)>> {
        let objects = keys.iter().zip(self.storage.get_all(keys)?).map(|(key, object)| {
            let object =
                object.ok_or_else(|| io::Error::other(format!("the ledger has lost `{key}`")))?;
            Ok((stored::decode(key, &object.bytes)?, object.version))
        });
        objects.collect()
    }
}

impl Ledger for TeamLedger {
    fn records(&self, deployment: &str) -> io::Result<BTreeMap<String, Record>> {
        let mut listed = self.storage.list(&format!("{STATE}/{deployment}"))?;
        listed.retain(|(key, _)| names_in(key).is_some());
        let mut read = self.read.lock();
        let is_current = |(key, tag): &&(String, Option<String>)| {
            tag.is_some() && read.get(key).is_some_and(|it| it.tag == *tag)
        };
        let (keys, tags): (Vec<_>, Vec<_>) =
            listed.iter().filter(|it| !is_current(it)).cloned().unzip();
        for ((stored, version), (key, tag)) in
            self.fetch(&keys)?.into_iter().zip(keys.into_iter().zip(tags))
        {
            let mut record = stored.stage;
            if let Some((sealer, sealed)) = self.sealer.as_ref().zip(stored.sealed) {
                sealer.unseal(&sealed, &mut record.outputs);
            }
            read.insert(key, Read { tag, version, record });
        }
        let records = listed
            .iter()
            .filter_map(|(key, _)| Some((names_in(key)?.1.to_owned(), read[key].record.clone())));
        Ok(records.collect())
    }

    fn entries(&self, is_wanted: &dyn Fn(&str) -> bool) -> io::Result<Vec<Entry>> {
        let keys = self.storage.list(STATE)?.into_iter().map(|(key, _)| key);
        let keys =
            Vec::from_iter(keys.filter(|key| names_in(key).is_some_and(|(it, _)| is_wanted(it))));
        let names = keys.iter().filter_map(|key| names_in(key));
        let entries =
            names.zip(self.fetch(&keys)?).map(|((deployment, stage), (stored, _))| Entry {
                deployment: deployment.to_owned(),
                stage: stage.to_owned(),
                record: stored.stage,
            });
        Ok(entries.collect())
    }

    fn save(&self, deployment: &str, stage: &str, record: &Record) -> io::Result<()> {
        let key = key_of(deployment, stage);
        let sealed = self.sealer.as_ref().map(|it| it.seal(&record.outputs)).transpose()?.flatten();
        let last = self.read.lock().get(&key).map(|it| it.version.clone());
        let written =
            self.storage.put(&key, &stored::encode(record, sealed)?, last.as_ref().into())?;
        let version = written.ok_or_else(|| {
            io::Error::other(format!(
                "another run has changed the record of `{stage}`, so this one stops"
            ))
        })?;
        self.read.lock().insert(key, Read { tag: None, version, record: record.clone() });
        Ok(())
    }
}
