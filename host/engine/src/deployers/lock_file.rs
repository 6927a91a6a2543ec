//! `cofferdam.lock`: each third-party deployer's digest, and the manifest that was approved.

use std::collections::BTreeMap;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use cofferdam_model::{Diagnostic, Place, paths};
use cofferdam_sandbox::replace_file;
use serde::{Deserialize, Serialize};

const FILE: &str = "cofferdam.lock";
const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LockFile {
    format: u32,
    pub deployers: BTreeMap<String, Pin>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pin {
    pub source: String,
    pub digest: String,
    /// The digest of its OCI manifest, which is what a signature is of.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub artifact: Option<String>,
    /// Whole, so that a change to the grant shows in code review.
    pub manifest: String,
}

impl LockFile {
    pub fn read(root: &Path) -> Result<Self, Diagnostic> {
        paths::require_inside(root, FILE)?;
        let bytes = match fs_err::read(root.join(FILE)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                return Ok(Self { format: FORMAT, deployers: BTreeMap::new() });
            }
            bytes => bytes.map_err(|error| Diagnostic::error(error.to_string()))?,
        };
        let on_line = |line| Place { file: FILE.into(), line, column: 1 };
        let file: Self = serde_saphyr::from_slice(&bytes).map_err(|error| {
            let place = on_line(error.location().map_or(1, |location| location.line() as u32));
            let error =
                Diagnostic::error(format!("this file is damaged: {}", error.without_snippet()));
            error.at(&place).hint("restore it from version control")
        })?;
        match file.format {
            FORMAT => Ok(file),
            other => Err(Diagnostic::error(format!(
                "format {other} is from a later release of Cofferdam"
            ))
            .at(&on_line(1))),
        }
    }

    pub fn write(&self, root: &Path) -> io::Result<()> {
        let yaml = serde_saphyr::to_string(self).map_err(io::Error::other)?;
        replace_file(
            &root.join(FILE),
            format!("# Written by `cofferdam deployer add`. Commit it.\n{yaml}").as_bytes(),
        )?;
        fs_err::set_permissions(root.join(FILE), PermissionsExt::from_mode(0o644))
    }
}
