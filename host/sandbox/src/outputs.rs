//! A stage's outputs, split by sensitivity, and how far they can be relied on yet.

use std::collections::BTreeSet;

use cofferdam_exec::Masker;
use cofferdam_model::{Secret, Value};
use cofferdam_value::Plain;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::capture::seal_known_secrets;
use crate::{Trust, quotas};

/// What a stage hands to those after it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Outputs {
    pub stage: String,
    pub trust: Trust,
    pub values: IndexMap<String, Output>,
    /// Not even the names of its outputs are all known.
    pub may_give_more: bool,
    /// The stage may yet be applied, and then write its files anew.
    pub may_be_applied: bool,
    /// It has been deployed from this folder, so what it writes is known.
    pub has_shown_its_files: bool,
    /// The files that it writes in the project itself.
    pub wrote: BTreeSet<String>,
}

/// Stored, it holds no secret: a sensitive one that is `Known` comes back as `NotKept`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(from = "Option<Stored>", into = "Option<Stored>")]
pub enum Output {
    /// A sensitive one has a secret in it.
    Known(Value),
    /// A sensitive one, masked, that only its tool can give again.
    NotKept(Plain),
    /// The stage's next apply may add, change or remove it.
    Pending,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    value: Plain,
    sensitive: bool,
}

impl Output {
    /// As it may be stored.
    pub fn kept(&self) -> Self {
        match self {
            Self::Known(value) if value.has_secret() => Self::NotKept(value.masked()),
            other => other.clone(),
        }
    }

    pub fn is_sensitive(&self) -> bool {
        matches!(self.kept(), Self::NotKept(_))
    }

    /// `None` while it is pending.
    pub fn masked(&self) -> Option<Plain> {
        match self {
            Self::Known(value) => Some(value.masked()),
            Self::NotKept(masked) => Some(masked.clone()),
            Self::Pending => None,
        }
    }
}

impl PartialEq for Output {
    fn eq(&self, other: &Self) -> bool {
        let exposed = |value: &Value| (value.has_secret(), Secret::expose_all(value));
        match (self, other) {
            (Self::Known(one), Self::Known(other)) => exposed(one) == exposed(other),
            (Self::NotKept(one), Self::NotKept(other)) => one == other,
            (one, other) => matches!((one, other), (Self::Pending, Self::Pending)),
        }
    }
}

impl From<Output> for Option<Stored> {
    fn from(output: Output) -> Self {
        Some(Stored { value: output.masked()?, sensitive: output.is_sensitive() })
    }
}

impl From<Option<Stored>> for Output {
    fn from(stored: Option<Stored>) -> Self {
        match stored {
            Some(Stored { value, sensitive: true }) => Self::NotKept(value),
            Some(Stored { value, .. }) => Self::Known(value.widen()),
            None => Self::Pending,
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
    values.values().for_each(|value| masking.add_outputs(value, &public, masker));
    values
}

/// For an output that comes from the ledger, and not from its deployer.
pub fn mask_secrets_of(value: &Value, public: &[String], masker: &Masker) {
    Masking::default().add_outputs(value, public, masker);
}

/// Teaches the masker secrets whose number and size a deployer chooses.
#[derive(Default)]
pub struct Masking {
    bytes: usize,
}

impl Masking {
    fn add(&mut self, text: &str, masker: &Masker) {
        self.bytes += text.len();
        masker.add_claimed(text, self.bytes <= quotas::ENCODED_BYTES);
    }

    fn add_outputs(&mut self, value: &Value, public: &[String], masker: &Masker) {
        let _: Plain = value.replace_secrets(|_, secret| {
            self.add_output(secret, public, masker);
            Plain::Null
        });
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
            if self.bytes > quotas::ENCODED_BYTES || !public.iter().any(|json| json.contains(leaf))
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
                self.bytes + leaf.len() <= quotas::MASKED_BYTES,
                "the secrets that it derived passed {} MiB",
                quotas::MASKED_BYTES >> 20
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
