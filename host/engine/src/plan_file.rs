//! A reviewed plan: what `plan --out` writes, and `deploy --plan` holds the run to.

use std::io;
use std::path::Path;

use argon2::Argon2;
use cofferdam_model::{Diagnostic, Secret};
use cofferdam_sandbox::{Change, replace_file};
use cofferdam_value::Plain;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::fingerprint::{Fingerprint, Key};
use crate::git::Commit;
use crate::{Failure, Status};

const FORMAT: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PlanFile {
    format: u32,
    pub deployment: String,
    pub commit: Option<Commit>,
    /// What the operator wrote after `--`.
    pub arguments: Vec<String>,
    /// It was made for some stages only.
    pub is_partial: bool,
    pub stages: Vec<ReviewedStage>,
    salt: String,
    /// Tells a change of secrets, which changes every hash, from any other.
    key_check: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ReviewedStage {
    pub name: String,
    pub status: Status,
    /// None if the deployer cannot tell, or did not plan.
    pub changes: Option<Vec<Change>>,
    pub waits_for: Vec<String>,
    pub target: IndexMap<String, String>,
    pub deployer: String,
    pub grant: Plain,
    /// A hash of the planned values.
    pub values: Option<String>,
    pub made_from: Fingerprint,
}

impl PlanFile {
    pub(crate) fn new(deployment: &str) -> io::Result<Self> {
        let random = || getrandom::u64().map_err(io::Error::other);
        Ok(Self {
            format: FORMAT,
            deployment: deployment.to_owned(),
            commit: None,
            arguments: Vec::new(),
            is_partial: false,
            stages: Vec::new(),
            salt: format!("{:016x}{:016x}", random()?, random()?),
            key_check: String::new(),
        })
    }

    pub fn read(path: &Path) -> Result<Self, Failure> {
        #[derive(Deserialize)]
        struct Version {
            format: u32,
        }
        let unusable = |reason: String| {
            let error =
                Diagnostic::error(format!("cannot use `{}` as a plan: {reason}", path.display()));
            Failure::invalid(error.hint("make one with `cofferdam plan --out FILE`"))
        };
        let text = std::fs::read_to_string(path).map_err(|error| unusable(error.to_string()))?;
        let text = text.trim_start_matches('\u{feff}');
        match serde_json::from_str::<Version>(text)
            .map_err(|error| unusable(error.to_string()))?
            .format
        {
            FORMAT => serde_json::from_str(text).map_err(|error| unusable(error.to_string())),
            other => {
                Err(unusable(format!("it has format {other}, from a later release of Cofferdam")))
            }
        }
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("a plan is JSON") + "\n"
    }

    pub fn write(&self, path: &Path) -> io::Result<()> {
        replace_file(&std::path::absolute(path)?, self.to_json().as_bytes())
    }

    /// Another checkout must be able to compute the same hashes, and a reader of the file must not
    /// be able to test guesses at a secret cheaply. So the key is stretched from all the secrets.
    pub(crate) fn key<'a>(
        &self,
        secrets: impl Iterator<Item = (&'a String, &'a Secret)>,
    ) -> io::Result<Key> {
        let all = Plain::map(secrets.map(|(name, secret)| (name, secret.expose().into())));
        let mut key = *blake3::hash(self.salt.as_bytes()).as_bytes();
        if all.members().next().is_some() {
            let salt = key;
            Argon2::default()
                .hash_password_into(all.to_json().as_bytes(), &salt, &mut key)
                .map_err(|it| io::Error::other(it.to_string()))?;
        }
        Ok(Key(key))
    }

    pub(crate) fn seal(&mut self, key: Key) {
        self.key_check = key.hash("");
    }

    pub(crate) fn was_sealed_with(&self, key: Key) -> bool {
        self.key_check == key.hash("")
    }

    pub(crate) fn stage(&self, name: &str) -> Option<&ReviewedStage> {
        self.stages.iter().find(|stage| stage.name == name)
    }
}
