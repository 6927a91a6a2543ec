//! The `inputs` capability.

use std::collections::BTreeSet;

use cofferdam_value::pointer;
use wasmtime::ensure;

use super::{Answer, Broker};
use crate::bindings::{Decision, Error, inputs, secrets};
use crate::quotas::POINTER_BYTES;

/// The inputs that a deployer has asked for, which need not exist.
#[derive(Default)]
pub struct Pointers {
    all: BTreeSet<String>,
    bytes: usize,
}

impl Pointers {
    pub fn iter(&self) -> impl Iterator<Item = &String> {
        self.all.iter()
    }

    pub fn contains(&self, pointer: &str) -> bool {
        self.all.contains(pointer)
    }

    pub fn extend(&mut self, pointers: impl IntoIterator<Item = String>) {
        for pointer in pointers {
            let bytes = size_of::<String>() + pointer.len();
            self.bytes += if self.all.insert(pointer) { bytes } else { 0 };
        }
    }

    pub(super) fn check_size(&self) -> wasmtime::Result<()> {
        ensure!(
            self.bytes <= POINTER_BYTES,
            "its pointers to inputs passed {} MiB",
            POINTER_BYTES >> 20
        );
        Ok(())
    }
}

impl Broker {
    /// The defaults of its settings are a deployer's own text, so could be guesses at a secret.
    fn compare(&self, first: &str, second: &str) -> Decision<bool> {
        let may_be_default = |input: &str| match &pointer::segments(input).unwrap_or_default()[..] {
            [root] => root == "settings",
            [root, key, ..] => {
                root == "settings" && self.inputs.stage().settings.get(key).is_none()
            }
            [] => false,
        };
        for (guess, other) in [(first, second), (second, first)] {
            if may_be_default(guess)
                && self.inputs.get(guess).is_ok()
                && self.inputs.get(other)?.has_secret()
            {
                return Err(Error::denied(format!(
                    "`{guess}` comes from the manifest, so it cannot be compared with a secret"
                )));
            }
        }
        self.inputs.same(first, second)
    }
}

impl inputs::Host for Broker {
    fn get(&mut self, pointer: String) -> Answer<secrets::Value> {
        self.held.inputs_read.extend([pointer.clone()]);
        match self.record("inputs.get", &pointer, self.inputs.get(&pointer))? {
            Ok(value) => self.send(&value).map(Ok),
            Err(refusal) => Ok(Err(refusal)),
        }
    }

    fn keys(&mut self, pointer: String) -> Answer<Vec<String>> {
        self.held.inputs_read.extend([pointer.clone()]);
        self.record("inputs.keys", &pointer, self.inputs.keys(&pointer))
    }

    fn same(&mut self, first: String, second: String) -> Answer<bool> {
        self.held.inputs_read.extend([first.clone(), second.clone()]);
        self.record("inputs.same", &format!("{first} {second}"), self.compare(&first, &second))
    }

    fn mask_argument(&mut self, text: String) -> Answer<()> {
        let decision = self.mask_part_of_argument(&text);
        self.record("inputs.mask_argument", "", decision)
    }
}
