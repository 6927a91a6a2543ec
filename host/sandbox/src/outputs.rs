//! A stage's outputs, split by sensitivity, and how far they can be relied on yet.

use std::collections::BTreeSet;

use cofferdam_exec::Masker;
use cofferdam_model::{Secret, Value};
use cofferdam_value::Plain;
use indexmap::IndexMap;

use crate::capture::seal_known_secrets;
use crate::{Trust, limits};

#[derive(Clone, Debug)]
pub struct Outputs {
    pub stage: String,
    pub trust: Trust,
    /// A sensitive one has a secret in it.
    pub values: IndexMap<String, Value>,
    pub pending: Pending,
}

/// The outputs that the stage's next apply may add, change or remove.
#[derive(Clone, Debug, PartialEq)]
pub enum Pending {
    These(BTreeSet<String>),
    /// Not even their names are known.
    All,
}

impl Pending {
    pub const NONE: Self = Self::These(BTreeSet::new());

    pub fn includes(&self, name: &str) -> bool {
        match self {
            Self::These(names) => names.contains(name),
            Self::All => true,
        }
    }
}

/// Makes a secret of each sensitive output, and teaches it to the masker.
pub(crate) fn split(
    outputs: Vec<(String, Value, bool)>,
    masker: &Masker,
) -> IndexMap<String, Value> {
    let sealed = outputs.into_iter().map(|(name, value, sensitive)| match value.to_plain() {
        _ if sensitive => (name, Value::Secret(Secret::seal(&value))),
        Some(plain) => (name, seal_known_secrets(&plain, masker)),
        None => (name, value),
    });
    let values: IndexMap<_, _> = sealed.collect();

    let public: Vec<_> = values.values().map(|value| value.masked().to_json()).collect();
    let mut masking = Masking::default();
    for value in values.values() {
        let _: Plain = value.replace_secrets(|_, secret| {
            masking.add_output(secret, &public, masker);
            Plain::Null
        });
    }
    values
}

/// Teaches the masker secrets whose number and size a deployer chooses.
#[derive(Default)]
pub struct Masking {
    bytes: usize,
}

impl Masking {
    fn add(&mut self, text: &str, masker: &Masker) {
        self.bytes += text.len();
        if self.bytes <= limits::ENCODED_BYTES {
            masker.add(text)
        } else {
            masker.add_unencoded(text)
        }
    }

    /// A tool may print one member of a sensitive map alone, so each is masked too, unless the
    /// stage also gives it out plainly.
    fn add_output(&mut self, secret: &Secret, public: &[String], masker: &Masker) {
        let typed = secret.expose_typed();
        let leaves = texts(&typed);
        // Hiding every `true` or `[]` would hide nothing of worth.
        if !leaves.is_empty() || matches!(typed, Plain::Number(_)) {
            self.add(secret.expose(), masker);
        }
        for leaf in leaves.into_iter().filter(|leaf| leaf.len() >= 4 && *leaf != secret.expose()) {
            // Searching for each of very many members would take hours.
            if self.bytes > limits::ENCODED_BYTES || !public.iter().any(|json| json.contains(leaf))
            {
                self.add(leaf, masker);
            }
        }
    }

    /// The pieces of text in a secret that were not already pieces of the one it was made from.
    pub fn add_new_parts(
        &mut self,
        secret: &Secret,
        origin: &Secret,
        masker: &Masker,
    ) -> wasmtime::Result<()> {
        let (typed, origin) = (secret.expose_typed(), origin.expose_typed());
        let (leaves, known) = (texts(&typed), BTreeSet::from_iter(texts(&origin)));
        for leaf in leaves.into_iter().filter(|leaf| leaf.len() >= 4 && !known.contains(leaf)) {
            wasmtime::ensure!(
                self.bytes + leaf.len() <= limits::MASKED_BYTES,
                "the secrets that it derived passed {} MiB",
                limits::MASKED_BYTES >> 20
            );
            self.add(leaf, masker);
        }
        Ok(())
    }
}

/// Every text in a value, at any depth.
pub fn texts(value: &Plain) -> Vec<&str> {
    fn gather<'a>(value: &'a Plain, found: &mut Vec<&'a str>) {
        found.extend(value.as_str());
        let below = value.items().iter().chain(value.members().map(|(_, member)| member));
        below.for_each(|it| gather(it, found));
    }
    let mut found = Vec::new();
    gather(value, &mut found);
    found
}
