//! The `secrets` capability: handles, and the values that carry them.

use std::sync::Arc;

use cofferdam_model::{Secret, Step, Value};
use cofferdam_value::{Escape, Plain};
use wasmtime::component::Resource;
use wasmtime::{Result, bail, ensure, format_err};

use super::Broker;
use crate::bindings::secrets::{self, Part};
use crate::manifest::is_name;
use crate::quotas;

#[derive(Clone)]
pub struct Handle {
    secret: Secret,
    /// For a secret that the deployer built, a hash of how. Comparing these rather than the text
    /// keeps it from passing a guess off as a secret.
    recipe: Option<blake3::Hash>,
    /// The pieces that came from us. Only these are ever masked: with text of its own in the
    /// masker, a deployer could blank out its requests in the record.
    given: Arc<[Secret]>,
}

impl Handle {
    fn identity(&self) -> blake3::Hash {
        self.recipe.unwrap_or_else(|| {
            blake3::hash(format!("given {}", self.secret.expose_typed().to_json()).as_bytes())
        })
    }
}

/// The memory that this text takes, should it be parsed as JSON.
fn cost(text: &str) -> usize {
    text.len() + quotas::members(text) * quotas::MEMBER_BYTES
}

impl Broker {
    fn lend(&mut self, handle: Handle) -> Result<Resource<Handle>> {
        self.held
            .handles
            .push(handle)
            .map_err(|_| format_err!("it holds more than {} secrets", quotas::HANDLES))
    }

    fn charge(&mut self, bytes: usize) -> Result<()> {
        self.held.built_bytes += bytes;
        ensure!(
            self.held.built_bytes <= quotas::BUILT_BYTES,
            "its values and secrets passed {} MiB",
            quotas::BUILT_BYTES >> 20
        );
        Ok(())
    }

    /// A new secret made from one that the deployer holds. A tool may print it, so it is masked too.
    fn derive(
        &mut self,
        lent: &Resource<Handle>,
        how: &str,
        change: impl Fn(&Secret) -> Plain,
    ) -> Result<Resource<Handle>> {
        self.record("secrets.derive", how, Ok(()))?.ok();
        let handle = self.held.handles.get(lent)?.clone();
        let changed = |broker: &mut Self, secret: &Secret| {
            broker.charge(quotas::MEMBER_BYTES + cost(secret.expose()))?;
            Result::<_>::Ok(Secret::seal(&change(secret).widen()))
        };
        let mut given = Vec::new();
        for origin in &*handle.given {
            let secret = changed(self, origin)?;
            self.held.derived.add_new_parts(&secret, origin, &self.host.masker)?;
            given.push(secret);
        }
        let secret = changed(self, &handle.secret)?;
        let recipe = Some(blake3::hash(format!("{how} {}", handle.identity()).as_bytes()));
        self.lend(Handle { secret, recipe, given: given.into() })
    }

    pub(super) fn send(&mut self, value: &Value) -> Result<secrets::Value> {
        let (json, found) = value.split(Secret::clone);
        let lent = found.into_iter().map(|(at, secret)| {
            self.charge(secret.expose().len())?;
            Ok((at, self.lend(Handle { given: [secret.clone()].into(), secret, recipe: None })?))
        });
        Ok(secrets::Value { json, secrets: lent.collect::<Result<_>>()? })
    }

    fn take(&mut self, value: secrets::Value) -> Result<cofferdam_value::Value<Handle>> {
        self.charge(cost(&value.json))?;
        let mut handles = Vec::new();
        for (at, lent) in value.secrets {
            let handle = self.held.handles.delete(lent)?;
            // Each use is a copy, once the value is written out.
            self.charge(cost(handle.secret.expose()))?;
            handles.push((at, handle));
        }
        cofferdam_value::Value::assemble(&value.json, handles)
            .map_err(|error| format_err!("it sent a bad value: {error}"))
    }

    pub fn receive(&mut self, value: secrets::Value) -> Result<Value> {
        let mut bytes = value.json.len();
        let value = self.take(value)?.replace_secrets(|_, handle| {
            bytes += handle.secret.expose().len();
            Value::Secret(handle.secret.clone())
        });
        if self.step.step == Step::Output {
            self.step.output_bytes += bytes;
            ensure!(
                self.step.output_bytes <= quotas::MASKED_BYTES,
                "its outputs passed {} MiB",
                quotas::MASKED_BYTES >> 20
            );
        }
        Ok(value)
    }

    /// A keyed hash, in which a secret matches only itself.
    pub fn digest(&mut self, value: secrets::Value) -> Result<String> {
        let (json, secrets) = self.take(value)?.split(|handle| handle.identity().to_string());
        let whole = Plain::List(vec![
            json.into(),
            Plain::map(secrets.into_iter().map(|(at, it)| (at, it.into()))),
        ]);
        Ok(self.host.key.digest(&whole.widen()))
    }
}

impl secrets::Host for Broker {
    fn same(&mut self, first: secrets::Value, second: secrets::Value) -> Result<bool> {
        self.record("secrets.same", "", Ok(()))?.ok();
        Ok(self.digest(first)? == self.digest(second)?)
    }

    fn join(&mut self, parts: Vec<Part>) -> Result<Resource<Handle>> {
        self.record("secrets.join", &format!("{} parts", parts.len()), Ok(()))?.ok();
        let mut text = String::new();
        let mut recipe = blake3::Hasher::new();
        let mut given = Vec::new();
        for part in parts {
            let (piece, identity) = match part {
                Part::Text(piece) => {
                    (piece.clone(), blake3::hash(format!("text {piece}").as_bytes()))
                }
                Part::Secret(lent) => {
                    let handle = self.held.handles.delete(lent)?;
                    self.charge(handle.given.len() * quotas::MEMBER_BYTES)?;
                    given.extend_from_slice(&handle.given);
                    (handle.secret.expose().to_owned(), handle.identity())
                }
            };
            self.charge(piece.len())?;
            text += &piece;
            recipe.update(identity.as_bytes());
        }
        let recipe = blake3::hash(format!("joined {}", recipe.finalize()).as_bytes());
        self.lend(Handle { secret: Secret::new(text), recipe: Some(recipe), given: given.into() })
    }
}

impl secrets::HostSecret for Broker {
    fn clone(&mut self, lent: Resource<Handle>) -> Result<Resource<Handle>> {
        let handle = self.held.handles.get(&lent)?.clone();
        self.lend(handle)
    }

    fn parsed(&mut self, lent: Resource<Handle>) -> Result<Resource<Handle>> {
        self.derive(&lent, "parsed", |secret| match Plain::from_json(secret.expose()) {
            Ok(collection @ (Plain::List(_) | Plain::Map(_))) => collection,
            _ => secret.expose_typed(),
        })
    }

    fn escaped(
        &mut self,
        lent: Resource<Handle>,
        escape: secrets::Escape,
    ) -> Result<Resource<Handle>> {
        let escape = match escape {
            secrets::Escape::Dollar => Escape::Dollar,
            secrets::Escape::GoTemplate => Escape::GoTemplate,
            secrets::Escape::Wrap(key) if is_name(&key) => Escape::Wrap(key),
            secrets::Escape::Wrap(_) => {
                bail!("it tried to wrap a secret under a key that is not a name")
            }
        };
        let how = format!("escaped {escape:?}");
        self.derive(&lent, &how, |secret| secret.expose_typed().escape(&escape, &|never| *never))
    }

    fn drop(&mut self, lent: Resource<Handle>) -> Result<()> {
        self.held.handles.delete(lent)?;
        Ok(())
    }
}
