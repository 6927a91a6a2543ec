//! `deployer new`: writes out the template, with a copy of the SDK to build it on.

use std::io;
use std::path::{Path, PathBuf};

use cofferdam_engine::{Failure, Outcome};
use cofferdam_model::Diagnostic;
use include_dir::{Dir, include_dir};
use serde_json::json;

use crate::commands::{BUILT_IN, Session};

/// Listed one by one, since building the template in place leaves other files beside them.
macro_rules! template {
    ($($path:literal),* $(,)?) => {
        &[$(($path, include_str!(concat!("../../../../templates/deployer/", $path)))),*]
    };
}

const TEMPLATE: &[(&str, &str)] = template![
    ".gitignore",
    "Cargo.toml",
    "README.md",
    "manifest.yaml",
    "rustfmt.toml",
    "sample/cofferdam.yaml",
    "sample/sample.yaml",
    "sample/site/Makefile",
    "src/lib.rs",
];

/// Laid out as in this repository, so that the paths between them hold.
static SDK: [(&str, Dir); 3] = [
    ("sdk/guests/sdk", include_dir!("$CARGO_MANIFEST_DIR/../../guests/sdk")),
    ("sdk/value", include_dir!("$CARGO_MANIFEST_DIR/../../value")),
    ("sdk/wit", include_dir!("$CARGO_MANIFEST_DIR/../../wit")),
];
const SDK_WORKSPACE: &str = include_str!("../../../../templates/sdk.toml");

#[derive(clap::Args)]
pub struct New {
    /// What stages will call it: lower-case letters, digits, `-` and `_`
    name: String,
    /// Where to put it, if not in a folder of that name
    #[arg(value_name = "DIR")]
    folder: Option<PathBuf>,
}

impl New {
    pub fn run(self, session: &Session) -> Result<Outcome, Failure> {
        let name = &self.name;
        let given = self.folder.unwrap_or_else(|| name.into());
        let (folder, shown) = (session.start.join(&given), given.display());
        let usage = |error| Failure::new(Outcome::Usage, error);
        check_name(name).map_err(usage)?;
        if folder.exists() && fs_err::read_dir(&folder)?.next().is_some() {
            let error = Diagnostic::error(format!("`{shown}` is not empty"));
            return Err(usage(
                error.hint("name another folder: `cofferdam deployer new NAME DIR`"),
            ));
        }

        for (path, text) in TEMPLATE {
            let text = text
                .replace("../../../../guests/sdk", "sdk/guests/sdk")
                .replace("my_deployer", &name.replace('-', "_"))
                .replace("my-deployer", name);
            write(&folder.join(path), text.as_bytes())?;
        }
        write(&folder.join("sdk/Cargo.toml"), SDK_WORKSPACE.as_bytes())?;
        for (path, files) in &SDK {
            fs_err::create_dir_all(folder.join(path))?;
            files.extract(folder.join(path))?;
        }
        let text =
            format!("created `{name}` in {shown}; its README.md has the commands to build it\n");
        Ok(session.terminal.result(Outcome::Done, &json!({"name": name, "folder": folder}), &text))
    }
}

/// It must serve as the name of a crate, a file and a deployer.
fn check_name(name: &str) -> Result<(), Diagnostic> {
    let is_plain = cofferdam_sandbox::is_name(name)
        && name.starts_with(|c: char| c.is_ascii_lowercase())
        && !name.contains(|c: char| c == '.' || c.is_ascii_uppercase());
    if !is_plain {
        Err(Diagnostic::error(format!("`{name}` cannot be a deployer's name"))
            .hint("start with a letter, and use lower-case letters, digits, `-` and `_`"))
    } else if BUILT_IN.iter().any(|(built_in, _)| *built_in == name) {
        Err(Diagnostic::error(format!("`{name}` is a built-in deployer"))
            .hint("choose another name"))
    } else {
        Ok(())
    }
}

fn write(path: &Path, contents: &[u8]) -> io::Result<()> {
    fs_err::create_dir_all(path.parent().unwrap_or(path))?;
    fs_err::write(path, contents)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_sdks_copy_has_this_workspaces_versions() {
        let ours = include_str!("../../../../../../Cargo.toml");
        let copied = super::SDK_WORKSPACE.lines().skip_while(|it| *it != "[workspace.package]");
        let differing: Vec<_> = copied.filter(|line| !ours.lines().any(|it| it == *line)).collect();
        assert_eq!(differing, [""; 0]);
    }
}
