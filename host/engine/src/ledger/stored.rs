//! A stage's record as a file, which is the same in every kind of ledger.

use std::io;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Record;

pub const FORMAT: u32 = 1;
pub const RECORD: &str = "record.json";

#[derive(Serialize, Deserialize)]
pub struct Stored<R = Record> {
    format: u32,
    pub stage: R,
    /// Its sensitive outputs, encrypted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sealed: Option<String>,
}

pub fn encode(stage: &Record, sealed: Option<String>) -> io::Result<Vec<u8>> {
    Ok(serde_json::to_vec_pretty(&Stored { format: FORMAT, stage, sealed })?)
}

/// Any of the ledger's files. `name` is what an error calls it.
pub fn decode<T: DeserializeOwned>(name: &str, bytes: &[u8]) -> io::Result<T> {
    #[derive(Deserialize)]
    struct Version {
        format: u32,
    }
    let unreadable = |reason: String| io::Error::other(format!("cannot read `{name}`: {reason}"));
    let damaged = |error| {
        unreadable(format!("{error}; restore it. Without it, all that it says is forgotten"))
    };
    match serde_json::from_slice::<Version>(bytes).map_err(damaged)?.format {
        FORMAT => serde_json::from_slice(bytes).map_err(damaged),
        other => {
            Err(unreadable(format!("it has format {other}, from a later release of Cofferdam")))
        }
    }
}
