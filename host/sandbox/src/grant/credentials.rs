//! Has the credentials that a grant passes masked, as declared secrets are.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use cofferdam_exec::{credentials_in, is_credential, is_worth_hiding};
use parking_lot::Mutex;

use super::Grant;
use super::presets::{PRESETS, name_matches};
use crate::Host;

/// A larger file is no list of logins.
const MOST_BYTES: u64 = 256 << 10;

impl Grant {
    fn is_secret(&self, name: &str, value: &str) -> bool {
        let mut listed = self.presets.iter().flat_map(|preset| &PRESETS[preset].secret);
        let is_path = || value.starts_with('/') && Path::new(value).exists();
        (listed.any(|pattern| name_matches(pattern, name)) || is_credential(name))
            && is_worth_hiding(value)
            && !is_path()
    }

    /// The variables that hold one, and that may also decide what is deployed.
    pub fn steering_credentials(&self) -> impl Iterator<Item = (&String, &String)> {
        self.env
            .iter()
            .filter(|(name, value)| self.steering.contains(*name) && self.is_secret(name, value))
    }

    pub(super) fn mask_credentials(&mut self, host: &Host) {
        for (name, value) in &self.env {
            match self.is_secret(name, value) {
                true => self.credentials.push(value.clone()),
                false => self.credentials.extend(credentials_in(value)),
            }
        }
        self.credentials.iter().for_each(|credential| host.masker.add(credential));
        for path in &self.logins {
            let mut known = host.logins.0.lock();
            let found = known.entry(path.clone()).or_insert_with(|| {
                let found = credentials_at(path);
                found.iter().for_each(|credential| host.masker.add(credential));
                found
            });
            self.credentials.extend(found.clone());
        }
    }
}

/// The credentials at each granted path, which is read once in a run.
#[derive(Default)]
pub struct Logins(Mutex<HashMap<PathBuf, Vec<String>>>);

/// Keys and logins lie directly in a hidden folder. Any other may be a whole library.
fn credentials_at(path: &Path) -> Vec<String> {
    let is_hidden = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    let entries = std::fs::read_dir(path).into_iter().filter(|_| is_hidden).flatten().flatten();
    let mut found = Vec::new();
    for file in entries.map(|entry| entry.path()).chain([path.to_owned()]) {
        let is_small = file.metadata().is_ok_and(|it| it.is_file() && it.len() <= MOST_BYTES);
        let Some(text) = is_small.then(|| std::fs::read_to_string(&file).ok()).flatten() else {
            continue;
        };
        let is_one_credential = !text.trim().contains(char::is_whitespace)
            && is_worth_hiding(text.trim())
            && file.file_name().is_some_and(|name| is_credential(&name.to_string_lossy()));
        found.extend(
            credentials_in(&text)
                .into_iter()
                .chain(is_one_credential.then(|| text.trim().to_owned())),
        );
    }
    found
}
