//! The `memo` capability.

use super::{Answer, Broker};
use crate::bindings::{Error, memo, secrets};
use crate::quotas::MEMO_BYTES;

impl Broker {
    fn put(
        &mut self,
        capability: &str,
        key: String,
        text: Option<String>,
        is_hash: bool,
    ) -> Answer<()> {
        let mut changed = self.memo.clone();
        let entries = if is_hash { &mut changed.hashes } else { &mut changed.texts };
        match text {
            Some(text) => entries.insert(key.clone(), text),
            None => entries.remove(&key).or(changed.hashes.remove(&key)),
        };
        let bytes: usize = changed
            .texts
            .iter()
            .chain(&changed.hashes)
            .map(|(key, text)| key.len() + text.len())
            .sum();
        let decision =
            if bytes <= MEMO_BYTES { Ok(()) } else { Err(Error::denied("a memo holds 64 KiB")) };
        Ok(self.record(capability, &key, decision)?.map(|()| {
            if self.deployer.manifest.cacheable.contains(&self.step.step) {
                self.held.noted.copy_entry(&changed, &key);
            }
            self.memo = changed;
        }))
    }
}

impl memo::Host for Broker {
    fn get(&mut self, key: String) -> wasmtime::Result<Option<String>> {
        self.record("memo.get", &key, Ok(()))?.ok();
        Ok(self.memo.text(&key, self.host.key).cloned())
    }

    fn set(&mut self, key: String, text: Option<String>) -> Answer<()> {
        self.put("memo.set", key, text, false)
    }

    fn remember(&mut self, key: String, payload: secrets::Value) -> Answer<()> {
        let digest = self.digest(payload)?;
        self.put("memo.remember", key, Some(digest), true)
    }

    fn matches(&mut self, key: String, payload: secrets::Value) -> Answer<bool> {
        let digest = self.digest(payload)?;
        self.record("memo.matches", &key, Ok(self.memo.hashes.get(&key) == Some(&digest)))
    }
}
