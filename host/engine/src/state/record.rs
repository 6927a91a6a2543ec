//! Our record of a stage. It holds no secret.

use std::io;
use std::path::Path;

use cofferdam_model::{Secret, Value};
use cofferdam_sandbox::{Host, Memo, StateHome, replace_file};
use cofferdam_value::Plain;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::fingerprint::Fingerprint;
use crate::git::Commit;

const FORMAT: u32 = 1;
const FILE: &str = "record.json";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// The file of the deployment, which may share its name with another.
    pub document: String,
    pub deployer: String,
    pub source: Option<String>,
    /// None until something is applied or destroyed from this folder.
    pub progress: Option<Progress>,
    pub target: Option<Target>,
    /// The last ones read. They outlive a destroy, to tell later stages what is gone.
    pub outputs: IndexMap<String, Output>,
    /// Set while `outputs` are current: to a hash of the local state they came from, if any.
    pub outputs_from: Option<String>,
    pub memo: Memo,
    /// Empty unless it is deployed whole.
    pub made_from: Fingerprint,
    pub deployed: Option<Deployed>,
    /// Release 0.1 did not write this. It named some keys and volumes otherwise than strata does.
    #[serde(default)]
    pub has_current_names: bool,
}

/// The run that last changed the stage, or found it to match changed inputs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Deployed {
    pub run: String,
    pub user: String,
    pub commit: Option<Commit>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Progress {
    /// An apply or a destroy began, and did not succeed.
    Started,
    Deployed,
    Destroyed,
}

/// Where the tool's state is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Target {
    Local {
        file: String,
    },
    /// Hashes of the address: without its secrets, which may be rotated, and with them.
    Remote {
        outline: String,
        address: String,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Output {
    /// Masked, if it is sensitive.
    value: Plain,
    pub sensitive: bool,
}

#[derive(Serialize, Deserialize)]
struct Stored<R> {
    format: u32,
    stage: R,
}

impl Target {
    pub fn of(home: &StateHome, host: &Host) -> Self {
        match home {
            StateHome::Local(file) => Self::Local { file: file.clone() },
            StateHome::Remote(address) => Self::Remote {
                outline: blake3::hash(address.masked().to_json().as_bytes()).to_string(),
                address: host.digest(address),
            },
        }
    }

    pub fn is_same_place(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Remote { outline, .. }, Self::Remote { outline: other, .. }) => outline == other,
            _ => self == other,
        }
    }
}

impl Record {
    /// The record in a stage's state folder. With none there, an empty one.
    pub fn load(folder: &Path) -> io::Result<Self> {
        let path = folder.join(FILE);
        let bytes = match fs_err::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Self::default()),
            bytes => bytes?,
        };
        let unreadable = |reason: String| {
            io::Error::other(format!("cannot read `{}`: {reason}", path.display()))
        };
        let damaged = |error| {
            unreadable(format!("{error}; restore it, or delete it and keep the folder beside it"))
        };
        match serde_json::from_slice::<Stored<serde::de::IgnoredAny>>(&bytes)
            .map_err(damaged)?
            .format
        {
            FORMAT => Ok(serde_json::from_slice::<Stored<Self>>(&bytes).map_err(damaged)?.stage),
            other => {
                Err(unreadable(format!("it has format {other}, from a later release of Cofferdam")))
            }
        }
    }

    pub fn save(&self, folder: &Path) -> io::Result<()> {
        fs_err::create_dir_all(folder)?;
        replace_file(
            &folder.join(FILE),
            &serde_json::to_vec_pretty(&Stored { format: FORMAT, stage: self })?,
        )
    }

    /// Whether anything that this stage made may still exist.
    pub fn is_live(&self) -> bool {
        matches!(self.progress, Some(Progress::Started | Progress::Deployed))
    }

    pub fn has_former_names(&self) -> bool {
        self.is_live() && !self.has_current_names
    }

    pub fn is_remote(&self) -> bool {
        matches!(self.target, Some(Target::Remote { .. }))
    }

    pub fn set_outputs(&mut self, outputs: &IndexMap<String, Value>, tool_state: &Path) {
        let stored =
            |value: &Value| Output { value: value.masked(), sensitive: value.has_secret() };
        self.outputs = outputs.iter().map(|(name, value)| (name.clone(), stored(value))).collect();
        self.outputs_from = self.state_hash(tool_state);
    }

    /// Whether the outputs must still be what they were, so that no tool need be asked.
    pub fn outputs_hold(&self, tool_state: &Path) -> bool {
        self.outputs_from.is_some() && self.outputs_from == self.state_hash(tool_state)
    }

    pub fn has_sensitive_output(&self) -> bool {
        self.outputs.values().any(|output| output.sensitive)
    }

    /// With an empty stand-in for each sensitive one.
    pub fn output_values(&self) -> IndexMap<String, Value> {
        let value = |it: &Output| {
            if it.sensitive { Value::Secret(Secret::new("")) } else { it.value.widen() }
        };
        self.outputs.iter().map(|(name, output)| (name.clone(), value(output))).collect()
    }

    /// `None` for remote state, which anyone may have changed.
    fn state_hash(&self, tool_state: &Path) -> Option<String> {
        match &self.target {
            None => Some(String::new()),
            Some(Target::Remote { .. }) => None,
            Some(Target::Local { file }) => {
                let path = tool_state.join(file);
                // A tool could have left a pipe, or a link to anything.
                path.symlink_metadata().ok().filter(std::fs::Metadata::is_file)?;
                Some(
                    blake3::Hasher::new()
                        .update_reader(std::fs::File::open(path).ok()?)
                        .ok()?
                        .finalize()
                        .to_string(),
                )
            }
        }
    }
}
