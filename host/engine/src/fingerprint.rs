//! What a stage is made from, as a keyed hash of each part, so that a difference can be named.

use std::collections::BTreeMap;
use std::io;

use cofferdam_model::{Secret, Value};
use cofferdam_sandbox::{Input, Instance};
use serde::{Deserialize, Serialize};

const SOURCE: &str = "source ";
const INPUT: &str = "input ";

/// By what a message would call each part.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Fingerprint(BTreeMap<String, String>);

/// Makes hashes that can be stored.
#[derive(Clone, Copy)]
pub struct Key(pub [u8; 32]);

impl Key {
    pub fn hash(self, text: &str) -> String {
        blake3::keyed_hash(&self.0, text.as_bytes()).to_hex()[..32].to_owned()
    }

    pub fn hash_value(self, value: &Value) -> String {
        self.hash(&Secret::expose_all(value).to_json())
    }
}

impl Fingerprint {
    pub fn add(&mut self, part: &str, hash: String) {
        self.0.insert(part.to_owned(), hash);
    }

    /// The stage's files. A deployer may read some only in a later step, so those that `earlier`
    /// has are looked at too.
    pub fn add_sources(
        &mut self,
        key: Key,
        instance: &mut Instance,
        earlier: &Self,
    ) -> io::Result<()> {
        for (path, hash) in instance.sources(earlier.parts(SOURCE))? {
            self.add(&format!("{SOURCE}{path}"), key.hash(&hash.to_hex()));
        }
        Ok(())
    }

    /// The inputs that the deployer has read.
    pub fn add_inputs_read(&mut self, key: Key, instance: &Instance) {
        for pointer in instance.inputs_read() {
            self.add(
                &format!("{INPUT}{pointer}"),
                input_hash(key, instance, &pointer).unwrap_or_default(),
            );
        }
    }

    /// The inputs that `earlier` has, as they are now. One that is not yet known counts as the same.
    pub fn add_inputs_of(&mut self, key: Key, instance: &Instance, earlier: &Self) {
        for pointer in earlier.parts(INPUT) {
            let part = format!("{INPUT}{pointer}");
            self.add(
                &part,
                input_hash(key, instance, pointer).unwrap_or_else(|| earlier.0[&part].clone()),
            );
        }
    }

    fn parts<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = &'a str> {
        self.0.keys().filter_map(move |part| part.strip_prefix(kind))
    }

    /// The parts that differ, in words; `None` if none does.
    pub fn difference(&self, other: &Self) -> Option<String> {
        let differing = self
            .0
            .iter()
            .filter(|(part, hash)| other.0.get(*part) != Some(hash))
            .map(|(part, _)| part);
        let parts: Vec<_> =
            differing.chain(other.0.keys().filter(|part| !self.0.contains_key(*part))).collect();
        let named = parts.iter().take(3).map(|part| match part.split_once(' ') {
            Some((kind, name)) => format!("the {kind} `{name}`"),
            None => format!("the {part}"),
        });
        let more =
            if parts.len() > 3 { format!(" and {} more", parts.len() - 3) } else { String::new() };
        (!parts.is_empty()).then(|| named.collect::<Vec<_>>().join(", ") + &more)
    }
}

fn input_hash(key: Key, instance: &Instance, pointer: &str) -> Option<String> {
    match instance.input(pointer) {
        Input::Known(value) => Some(key.hash_value(&value)),
        Input::Absent => Some(String::new()),
        Input::NotYetKnown => None,
    }
}
