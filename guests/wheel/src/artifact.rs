//! What a build leaves in the provisioner's source: a wheel, its lock, and `BUILDINFO`.

use cofferdam_sdk::{Error, Optional, Result, files, inputs, path};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

const FORMAT: u32 = 1;
const INFO: &str = "BUILDINFO";
const LOCK: &str = "requirements.lock";
const BUILD_AGAIN: &str = "build it again";

/// The settings that decide what is built.
#[derive(Deserialize, PartialEq, Serialize)]
struct Asked {
    r#ref: String,
    python_version: String,
    lock_requirement: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    webui: Option<serde_json::Value>,
}

#[derive(Deserialize, Serialize)]
pub struct BuildInfo {
    format: u32,
    #[serde(flatten)]
    asked: Asked,
    /// Release 0.1 did not write it.
    #[serde(skip_serializing_if = "Option::is_none")]
    origin: Option<String>,
    pub commit: String,
    pub wheel: String,
    wheel_sha256: String,
    lock_sha256: String,
    /// `commit` and `python_version` again, under the names that appctl's roles read.
    #[serde(skip_deserializing)]
    fork_commit: String,
    #[serde(skip_deserializing)]
    python_target: String,
}

impl BuildInfo {
    /// Describes the files that are in the folder now.
    pub fn of(folder: &str, commit: &str, wheel: &str) -> Result<Self> {
        let asked: Asked = inputs::parse("/settings")?;
        Ok(Self {
            format: FORMAT,
            fork_commit: commit.to_owned(),
            python_target: asked.python_version.clone(),
            asked,
            origin: inputs::parse("/settings/origin")?,
            commit: commit.to_owned(),
            wheel: wheel.to_owned(),
            wheel_sha256: sha256(&path::join(folder, wheel))?,
            lock_sha256: sha256(&path::join(folder, LOCK))?,
        })
    }

    pub fn read(folder: &str) -> Result<Self> {
        let file = path::join(folder, INFO);
        if !files::is_file(&file)? {
            let error = Error::invalid(format!("nothing is built: there is no `{file}`"));
            return Err(error.hint("build it first, as with `cofferdam app build NAME`"));
        }
        let info = serde_json::from_str::<Self>(&files::read_text(&file)?).ok();
        info.filter(|info| info.format == FORMAT).ok_or_else(|| {
            Error::invalid(format!("`{file}` is not in format {FORMAT}")).hint(BUILD_AGAIN)
        })
    }

    /// The build that is there, if it is whole and is the one that the settings ask for.
    /// `source` is the folder itself, or one above it that has a copy of the lock.
    pub fn verified(source: &str, folder: &str) -> Result<Self> {
        let recorded = Self::read(folder)?;
        let found = Self::of(folder, &recorded.commit, &recorded.wheel)?;
        let message = if found.asked.r#ref != recorded.asked.r#ref {
            format!("the build is of `{}`, not of `{}`", recorded.asked.r#ref, found.asked.r#ref)
        } else if let Some(origin) = &recorded.origin
            && found.origin != recorded.origin
        {
            format!("the build is of the repository `{origin}`")
        } else if found.asked != recorded.asked {
            "the build has another `python_version`, `lock_requirement` or `webui`".to_owned()
        } else if found.wheel_sha256 != recorded.wheel_sha256 {
            format!("`{folder}/{}` has changed since it was built", recorded.wheel)
        } else if found.lock_sha256 != recorded.lock_sha256 {
            format!("`{folder}/{LOCK}` has changed since it was built")
        } else if sha256(&path::join(source, LOCK))? != recorded.lock_sha256 {
            format!("`{source}/{LOCK}` has changed since it was built")
        } else {
            return Ok(recorded);
        };
        Err(Error::invalid(message).hint(BUILD_AGAIN))
    }
}

/// git may give a text file other line ends, which change nothing in it.
fn sha256(file: &str) -> Result<String> {
    let missing = || Error::invalid(format!("`{file}` is missing")).hint(BUILD_AGAIN);
    let mut bytes = files::read(file).optional()?.ok_or_else(missing)?;
    if file.ends_with(LOCK) {
        bytes.retain(|byte| *byte != b'\r');
    }
    Ok(Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect())
}

/// Fails if a requirement has no hash, as one from git or a folder has not.
pub fn require_hashes(lock: &str) -> Result {
    let joined = lock.replace("\\\n", " ");
    let mut requirements = joined.lines().filter(|line| !line.trim_start().starts_with('#'));
    let unhashed = requirements.find(|line| !line.trim().is_empty() && !line.contains("--hash="));
    match unhashed.and_then(|line| line.split_whitespace().next()) {
        Some(name) => Err(Error::failed(format!("the dependency `{name}` has no hash"))
            .hint("depend on a release from an index, or on the URL of a wheel")),
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::require_hashes;

    #[test]
    fn every_requirement_needs_a_hash() {
        let hashed = "a==1 ; os_name == 'nt' \\\n    --hash=sha256:00\n";
        assert!(require_hashes("").is_ok() && require_hashes(hashed).is_ok());
        let error = require_hashes(&format!("{hashed}b @ git+file:///b\n")).unwrap_err();
        assert_eq!(error.problem().unwrap().message, "the dependency `b` has no hash");
    }
}
