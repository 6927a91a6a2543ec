//! Writing a record, and the rule that makes it a chain.
//!
//! A line is `{...,"previous":"P","hash":"H"}`. `H` is the SHA-256 of all that comes before
//! `,"hash":`, and `P` is the `H` of the line before.

use std::io::{self, Write};

use cofferdam_sandbox::digest_of;
use serde_json::{Map, Value as Json};

pub const FORMAT: u32 = 1;
const HASH_KEY: &str = ",\"hash\":\"";

pub struct Chain {
    file: fs_err::File,
    count: u64,
    /// Of the last line.
    pub hash: String,
    /// A failed write may have left half a line, after which nothing could be trusted.
    is_broken: bool,
}

impl Chain {
    pub fn new(file: fs_err::File) -> Self {
        Self { file, count: 0, hash: String::new(), is_broken: false }
    }

    pub fn append(&mut self, members: Map<String, Json>) -> io::Result<()> {
        if self.is_broken {
            return Err(io::Error::other("an earlier entry could not be written"));
        }
        let mut entry = Map::from_iter([
            ("format".to_owned(), FORMAT.into()),
            ("number".to_owned(), (self.count + 1).into()),
            ("time".to_owned(), jiff::Timestamp::now().to_string().into()),
        ]);
        entry.extend(members);
        entry.insert("previous".to_owned(), self.hash.clone().into());
        let mut body = Json::Object(entry).to_string();
        body.pop();
        let hash = digest_of(body.as_bytes());
        self.file
            .write_all(format!("{body}{HASH_KEY}{hash}\"}}\n").as_bytes())
            .inspect_err(|_| self.is_broken = true)?;
        (self.count, self.hash) = (self.count + 1, hash);
        Ok(())
    }
}

/// The hash that a line ends with, if it is that of the rest of the line.
pub fn own_hash(line: &str) -> Option<&str> {
    let (body, hash) = line.strip_suffix("\"}")?.rsplit_once(HASH_KEY)?;
    (digest_of(body.as_bytes()) == hash).then_some(hash)
}
