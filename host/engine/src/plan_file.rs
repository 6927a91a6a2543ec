//! A reviewed plan: what `plan --out` writes, and `deploy --plan` holds the run to.

use std::io::{self, Read};
use std::path::Path;

use argon2::Argon2;
use cofferdam_exec::Masker;
use cofferdam_model::Diagnostic;
use cofferdam_sandbox::{Change, Key, MadeFrom, replace_file};
use cofferdam_value::Plain;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::git::Commit;
use crate::tracked_files::Hashes;
use crate::{Failure, Outcome, Status};

const FORMAT: u32 = 2;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PlanFile {
    format: u32,
    pub deployment: String,
    pub commit: Option<Commit>,
    /// What the operator wrote after `--`.
    arguments: Vec<Argument>,
    /// It was made for some stages only.
    pub is_partial: bool,
    pub stages: Vec<ReviewedStage>,
    /// The stages that are no longer in the documents, and may still be deployed. They are left alone.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub orphaned: Vec<String>,
    salt: String,
    /// Tells a change of secrets, which changes every hash, from any other.
    key_check: String,
    #[serde(default)]
    arguments_check: String,
    #[serde(default)]
    pub(crate) files: Hashes,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged)]
enum Argument {
    Plain(String),
    /// It holds a secret, so this is only to be shown.
    Masked {
        masked: String,
    },
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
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
    /// Later stages were planned on its present outputs, though it cannot tell that they will stay.
    #[serde(default)]
    pub keeps_outputs: bool,
    pub made_from: MadeFrom,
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
            orphaned: Vec::new(),
            salt: format!("{:016x}{:016x}", random()?, random()?),
            key_check: String::new(),
            arguments_check: String::new(),
            files: Hashes::new(),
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
            1..=FORMAT => serde_json::from_str(text).map_err(|error| unusable(error.to_string())),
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
    pub(crate) fn key(&self, secrets: &[(String, String)]) -> io::Result<Key> {
        let all = Plain::map(secrets.iter().map(|(name, secret)| (name, secret.as_str().into())));
        let salt = Key::new(*blake3::hash(self.salt.as_bytes()).as_bytes());
        if secrets.is_empty() { Ok(salt) } else { stretch(salt, &all.to_json()) }
    }

    pub(crate) fn seal(&mut self, key: Key, arguments: &[String], masker: &Masker) {
        (self.key_check, self.arguments_check) = (key.hash(""), key.hash(&arguments.join("\0")));
        let stored = |word: &String| match masker.mask(word) {
            masked if masked == *word => Argument::Plain(masked),
            masked => Argument::Masked { masked },
        };
        self.arguments = arguments.iter().map(stored).collect();
    }

    /// What is not as it was when the plan was sealed, if anything.
    pub(crate) fn broken_seal(&self, key: Key, arguments: &[String]) -> Option<&'static str> {
        if self.key_check != key.hash("") {
            return Some("a secret, or which secrets are granted,");
        }
        (self.arguments_check != key.hash(&arguments.join("\0"))).then_some("what comes after `--`")
    }

    /// The arguments to deploy it with. Those that hold a secret must be `given` again.
    pub fn arguments(&self, given: &[String]) -> Result<Vec<String>, Failure> {
        let plain = self.arguments.iter().map(|argument| match argument {
            Argument::Plain(word) => Ok(word.clone()),
            Argument::Masked { masked } => {
                let error = Diagnostic::error(format!(
                    "the plan's argument `{masked}` holds a secret, so it was not kept"
                ));
                Err(Failure::new(
                    Outcome::Usage,
                    error.hint("give the plan's arguments again, after `--`"),
                ))
            }
        });
        if given.is_empty() { plain.collect() } else { Ok(given.to_vec()) }
    }

    pub(crate) fn is_current(&self) -> bool {
        self.format == FORMAT
    }

    pub(crate) fn is_at(path: &Path) -> bool {
        let mut start = String::new();
        let read = path.is_file()
            && std::fs::File::open(path)
                .is_ok_and(|it| it.take(32).read_to_string(&mut start).is_ok());
        read && start.contains("\"format\":") && Self::read(path).is_ok()
    }

    pub(crate) fn stage(&self, name: &str) -> Option<&ReviewedStage> {
        self.stages.iter().find(|stage| stage.name == name)
    }
}

/// A hash against which each guess is costly, for text that may hold a secret.
pub(crate) fn stretch(key: Key, text: &str) -> io::Result<Key> {
    let mut stretched = [0; 32];
    let hashed = Argon2::default().hash_password_into(text.as_bytes(), &key.secret, &mut stretched);
    hashed.map(|()| Key::new(stretched)).map_err(|error| io::Error::other(error.to_string()))
}
