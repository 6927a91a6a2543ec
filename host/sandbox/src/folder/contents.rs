//! What is known of the files in a stage's folder. It is stored beside that, out of the tools' reach.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use cofferdam_exec::Stamp;
use cofferdam_model::Step;
use serde::{Deserialize, Serialize};

use super::file::replace_with;
use crate::MadeFrom;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Contents {
    format: u32,
    /// All that the host put there, and so may remove.
    pub placed: BTreeSet<String>,
    /// Those of them that a tool may write over, each with its stamp if it is a file. The rest
    /// are generated, and so are made anew.
    pub writable: BTreeMap<String, Option<Stamp>>,
    /// Those of them that are links, but no stand-ins.
    pub links: BTreeMap<String, PathBuf>,
    /// The files that cacheable steps wrote. Those steps can write them again.
    pub downloaded: BTreeSet<String>,
    /// The paths that the deployer asked to have mirrored.
    pub mirrored: Vec<String>,
    pub cached: Option<Cached>,
}

/// The cacheable steps that have succeeded, and on what.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Cached {
    pub steps: Vec<Step>,
    pub made_from: MadeFrom,
    /// Some of what they left, all of which must still be there.
    pub left: BTreeSet<String>,
    /// What they put in the memo, which another checkout's run may since have changed.
    #[serde(default)]
    pub noted: crate::Memo,
}

impl Contents {
    pub fn read(path: &Path) -> io::Result<Self> {
        match fs_err::read(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Self::default()),
            bytes => serde_json::from_slice(&bytes?).map_err(|error| {
                let path = path.display();
                io::Error::other(format!(
                    "`{path}` is damaged ({error}); delete it and the folder beside it"
                ))
            }),
        }
    }

    pub fn write(&mut self, path: &Path) -> io::Result<()> {
        self.format = 1;
        let bytes = serde_json::to_vec(self)?;
        replace_with(path, |mut file| file.write_all(&bytes))
    }
}
