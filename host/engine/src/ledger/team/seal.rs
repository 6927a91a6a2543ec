//! Encrypts sensitive outputs with the team's key, so that the ledger can hold them.

use std::io;
use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use cofferdam_exec::Masker;
use cofferdam_model::{Secret, Value};
use cofferdam_sandbox::Output;
use cofferdam_value::Plain;
use indexmap::IndexMap;
use ring::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};

/// By output: its JSON without the secrets, and each secret with its place there.
type Contents = IndexMap<String, (String, Vec<(String, Plain)>)>;

#[derive(Clone)]
pub struct Sealer {
    pub key: Secret,
    pub masker: Arc<Masker>,
}

fn failed(_: ring::error::Unspecified) -> io::Error {
    io::Error::other("cannot seal the outputs")
}

impl Sealer {
    pub fn hash_key(&self) -> [u8; 32] {
        blake3::derive_key("cofferdam ledger 1 hashes", self.key.expose().as_bytes())
    }

    fn cipher(&self) -> io::Result<LessSafeKey> {
        let key = blake3::derive_key("cofferdam ledger 1 outputs", self.key.expose().as_bytes());
        UnboundKey::new(&CHACHA20_POLY1305, &key).map(LessSafeKey::new).map_err(failed)
    }

    /// `None` if no output has a secret.
    pub fn seal(&self, outputs: &IndexMap<String, Output>) -> io::Result<Option<String>> {
        let contents =
            Contents::from_iter(outputs.iter().filter_map(|(name, output)| match output {
                Output::Known(value) if value.has_secret() => {
                    Some((name.clone(), value.split(Secret::expose_typed)))
                }
                _ => None,
            }));
        if contents.is_empty() {
            return Ok(None);
        }
        let (mut bytes, mut nonce) = (serde_json::to_vec(&contents)?, [0; NONCE_LEN]);
        getrandom::fill(&mut nonce).map_err(io::Error::other)?;
        let unique = Nonce::assume_unique_for_key(nonce);
        self.cipher()?
            .seal_in_place_append_tag(unique, Aad::empty(), &mut bytes)
            .map_err(failed)?;
        Ok(Some(BASE64_STANDARD.encode([&nonce[..], &bytes].concat())))
    }

    /// What another key has sealed stays unknown, so its tool is asked.
    pub fn unseal(&self, sealed: &str, outputs: &mut IndexMap<String, Output>) {
        let public = Vec::from_iter(outputs.values().filter_map(|it| Some(it.masked()?.to_json())));
        for (name, (json, secrets)) in self.decrypt(sealed).unwrap_or_default() {
            let secrets = secrets.into_iter().map(|(at, it)| (at, Secret::seal(&it.widen())));
            if let (Some(output), Ok(value)) =
                (outputs.get_mut(&name), Value::assemble(&json, secrets))
            {
                cofferdam_sandbox::mask_secrets_of(&value, &public, &self.masker);
                *output = Output::Known(value);
            }
        }
    }

    fn decrypt(&self, sealed: &str) -> Option<Contents> {
        let mut bytes = BASE64_STANDARD.decode(sealed).ok()?;
        let (nonce, rest) = bytes.split_first_chunk_mut()?;
        let plain = self.cipher().ok()?.open_in_place(
            Nonce::assume_unique_for_key(*nonce),
            Aad::empty(),
            rest,
        );
        serde_json::from_slice(plain.ok()?).ok()
    }
}
