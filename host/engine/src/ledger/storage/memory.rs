//! A stand-in for a bucket, for tests that start no server.

use std::collections::BTreeMap;
use std::io;
use std::time::SystemTime;

use parking_lot::Mutex;

use super::{Expect, Object, Storage, Version};

/// Each object with the number of its write.
#[derive(Default)]
pub struct Memory(Mutex<BTreeMap<String, (Vec<u8>, u64)>>);

fn version(number: u64) -> Version {
    Version { tag: Some(number.to_string()), generation: None }
}

impl Storage for Memory {
    fn get_all(&self, keys: &[String]) -> io::Result<Vec<Option<Object>>> {
        let objects = self.0.lock();
        let found = keys.iter().map(|key| {
            let (bytes, number) = objects.get(key)?.clone();
            Some(Object { bytes, version: version(number), modified: SystemTime::now() })
        });
        Ok(found.collect())
    }

    fn list(&self, folder: &str) -> io::Result<Vec<(String, Option<String>)>> {
        let objects = self.0.lock();
        let below = objects.iter().filter(|(key, _)| std::path::Path::new(key).starts_with(folder));
        Ok(below.map(|(key, (_, number))| (key.clone(), version(*number).tag)).collect())
    }

    fn put(&self, key: &str, bytes: &[u8], expect: Expect) -> io::Result<Option<Version>> {
        let mut objects = self.0.lock();
        let last = objects.get(key).map(|(_, number)| *number);
        let is_as_expected = match expect {
            Expect::Anything => true,
            Expect::Nothing => last.is_none(),
            Expect::Version(expected) => last.map(version).as_ref() == Some(expected),
        };
        let next = last.unwrap_or_default() + 1;
        objects.extend(is_as_expected.then(|| (key.to_owned(), (bytes.to_vec(), next))));
        Ok(is_as_expected.then(|| version(next)))
    }
}
