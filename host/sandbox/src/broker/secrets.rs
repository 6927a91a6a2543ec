//! The `secrets` capability: handles, and the values that carry them.

use cofferdam_model::{Secret, Value};
use cofferdam_value::{Escape, Plain};
use wasmtime::component::Resource;
use wasmtime::{Result, bail, ensure, format_err};

use super::Broker;
use crate::bindings::secrets::{self, Part};
use crate::limits;
use crate::manifest::is_name;

#[derive(Clone)]
pub struct Handle {
    secret: Secret,
    /// For a secret that the deployer built, a hash of how. Comparing these rather than the text
    /// keeps it from passing a guess off as a secret.
    recipe: Option<blake3::Hash>,
}

impl Handle {
    fn identity(&self) -> blake3::Hash {
        self.recipe.unwrap_or_else(|| {
            blake3::hash(format!("given {}", self.secret.expose_typed().to_json()).as_bytes())
        })
    }
}

impl Broker {
    fn lend(&mut self, handle: Handle) -> Result<Resource<Handle>> {
        self.held
            .handles
            .push(handle)
            .map_err(|_| format_err!("it holds more than {} secrets", limits::HANDLES))
    }

    fn charge(&mut self, bytes: usize) -> Result<()> {
        self.held.joined_bytes += bytes;
        ensure!(
            self.held.joined_bytes <= limits::JOINED_BYTES,
            "its secrets passed {} MiB",
            limits::JOINED_BYTES >> 20
        );
        Ok(())
    }

    /// A new secret made from one that the deployer holds. A tool may print it, so it is masked too.
    fn derive(
        &mut self,
        lent: &Resource<Handle>,
        how: &str,
        change: impl FnOnce(&Secret) -> Plain,
    ) -> Result<Resource<Handle>> {
        self.record("secrets.derive", how, Ok(()))?.ok();
        let handle = self.held.handles.get(lent)?;
        let secret = Secret::seal(&change(&handle.secret).widen());
        let recipe = Some(blake3::hash(format!("{how} {}", handle.identity()).as_bytes()));
        crate::outputs::mask_new_parts(&secret, &handle.secret, &self.host.masker);
        self.charge(secret.expose().len())?;
        self.lend(Handle { secret, recipe })
    }

    pub(super) fn send(&mut self, value: &Value) -> Result<secrets::Value> {
        let (json, found) = value.split(Secret::clone);
        let lent = found
            .into_iter()
            .map(|(at, secret)| Ok((at, self.lend(Handle { secret, recipe: None })?)));
        Ok(secrets::Value { json, secrets: lent.collect::<Result<_>>()? })
    }

    fn take(&mut self, value: secrets::Value) -> Result<cofferdam_value::Value<Handle>> {
        let mut handles = Vec::new();
        for (at, lent) in value.secrets {
            let handle = self.held.handles.delete(lent)?;
            // Each use is a copy, once the value is written out.
            self.charge(handle.secret.expose().len())?;
            handles.push((at, handle));
        }
        cofferdam_value::Value::assemble(&value.json, handles)
            .map_err(|error| format_err!("it sent a bad value: {error}"))
    }

    pub fn receive(&mut self, value: secrets::Value) -> Result<Value> {
        Ok(self.take(value)?.replace_secrets(|_, handle| Value::Secret(handle.secret.clone())))
    }

    /// A keyed hash, in which a secret matches only itself.
    pub fn digest(&mut self, value: secrets::Value) -> Result<String> {
        let (json, secrets) = self.take(value)?.split(|handle| handle.identity().to_string());
        let whole = Plain::List(vec![
            json.into(),
            Plain::map(secrets.into_iter().map(|(at, it)| (at, it.into()))),
        ]);
        Ok(self.host.digest(&whole.widen()))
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
        for part in parts {
            let (piece, identity) = match part {
                Part::Text(piece) => {
                    (piece.clone(), blake3::hash(format!("text {piece}").as_bytes()))
                }
                Part::Secret(lent) => {
                    let handle = self.held.handles.delete(lent)?;
                    (handle.secret.expose().to_owned(), handle.identity())
                }
            };
            self.charge(piece.len())?;
            text += &piece;
            recipe.update(identity.as_bytes());
        }
        let recipe = blake3::hash(format!("joined {}", recipe.finalize()).as_bytes());
        self.lend(Handle { secret: Secret::new(text), recipe: Some(recipe) })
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
