//! The objects behind a team's ledger.

mod aws_login;
mod bucket;
mod folder;
#[cfg(test)]
mod memory;

use std::io;
use std::sync::Arc;
use std::time::SystemTime;

use cofferdam_sandbox::Host;
#[cfg(test)]
pub use memory::Memory;

use super::address::Address;

/// Tells one write of an object from any other.
#[derive(Clone, Debug, PartialEq)]
pub struct Version {
    pub tag: Option<String>,
    pub generation: Option<String>,
}

pub struct Object {
    pub bytes: Vec<u8>,
    pub version: Version,
    /// By the storage's own clock.
    pub modified: SystemTime,
}

/// What must be there for a write to go ahead.
#[derive(Clone, Copy)]
pub enum Expect<'a> {
    Anything,
    Nothing,
    Version(&'a Version),
}

impl<'a> From<Option<&'a Version>> for Expect<'a> {
    fn from(version: Option<&'a Version>) -> Self {
        version.map_or(Self::Nothing, Self::Version)
    }
}

/// A key is a relative path. Each call is one round trip, however many keys it has.
pub trait Storage: Send + Sync {
    /// `None` for each that is not there.
    fn get_all(&self, keys: &[String]) -> io::Result<Vec<Option<Object>>>;

    /// Every key below a folder, sorted, each with a tag that changes when its object does.
    fn list(&self, folder: &str) -> io::Result<Vec<(String, Option<String>)>>;

    /// Writes whole or not at all. `None` if what is there is not as expected.
    fn put(&self, key: &str, bytes: &[u8], expect: Expect) -> io::Result<Option<Version>>;

    fn get(&self, key: &str) -> io::Result<Option<Object>> {
        Ok(self.get_all(&[key.to_owned()])?.pop().flatten())
    }
}

pub fn open(address: &Address, name: &str, host: &Arc<Host>) -> io::Result<Arc<dyn Storage>> {
    Ok(match address {
        Address::Bucket(address) => Arc::new(bucket::Bucket::open(address, name, host)?),
        Address::Folder(path) => Arc::new(folder::Folder::open(path, name)?),
    })
}

/// `name` is the ledger's address.
fn unusable(name: &str, cause: impl std::fmt::Display) -> io::Error {
    io::Error::other(format!("cannot use the ledger `{name}`: {cause}"))
}
