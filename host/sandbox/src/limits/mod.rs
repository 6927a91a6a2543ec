//! The ceiling on what a project may ask for. It comes from a file that the project cannot edit.

mod admit;

use std::path::PathBuf;

use cofferdam_exec::Network;
use cofferdam_model::{Ambient, Diagnostic, Diagnostics, LimitsFile};

use crate::Layout;
use crate::grant::{expand, name_matches, network_of, real_path, require_preset};

const DIGEST: &str = "sha256:";

pub struct Limits {
    file: LimitsFile,
    /// The project's.
    root: PathBuf,
    /// Real paths.
    read: Vec<PathBuf>,
    write: Vec<PathBuf>,
    pub network: Network,
}

impl Limits {
    pub fn new(file: LimitsFile, layout: &Layout, ambient: &Ambient) -> Result<Self, Diagnostics> {
        let (root, checkout) = (&layout.root, layout.checkout());
        // A link in the checkout could be turned elsewhere.
        let links = file.path.ancestors().filter(|it| it.is_symlink());
        let links = links.filter_map(|it| Some(real_path(it.parent()?).join(it.file_name()?)));
        let own = links.chain([real_path(&file.path)]);
        let named = file.beside("policy").chain(file.beside("deployers").filter(|it| it.exists()));
        if let Some(inside) =
            own.chain(named.map(|it| real_path(&it))).find(|it| it.starts_with(checkout))
        {
            let error = Diagnostic::error(format!(
                "`{}` is in the checkout, which could edit it",
                inside.display()
            ));
            return Err(error.hint("keep the limits, and what they name, outside it").into());
        }
        for (name, place) in file.entries("presets") {
            require_preset(name, place)?;
        }
        let paths = |key| {
            let entries = file.entries(key).flat_map(|(entry, _)| expand(entry, ambient, root));
            // The project chooses where its own links lead.
            entries
                .map(|path| {
                    if path.starts_with(root) && !path.iter().any(|it| it == "..") {
                        path
                    } else {
                        real_path(&path)
                    }
                })
                .collect()
        };
        let (read, write) = (paths("read"), paths("write"));
        let network = file.network().map(network_of).transpose()?.unwrap_or_default();
        Ok(Self { file, root: root.to_owned(), read, write, network })
    }

    pub fn lists(&self, key: &str, name: &str) -> bool {
        self.file.entries(key).any(|(listed, _)| listed == name)
    }

    /// `pattern` may itself have a `*`.
    pub fn allows_variable(&self, pattern: &str) -> bool {
        self.file.entries("env").any(|(listed, _)| name_matches(listed, pattern))
    }

    pub fn policies(&self) -> impl Iterator<Item = PathBuf> {
        self.file.beside("policy")
    }

    /// The public keys whose signature admits a deployer.
    pub fn signers(&self) -> impl Iterator<Item = PathBuf> {
        let written = self.file.entries("deployers").map(|(entry, _)| entry);
        let keys = written.zip(self.file.beside("deployers"));
        keys.filter(|(entry, _)| !entry.starts_with(DIGEST) && entry.contains(['.', '/']))
            .map(|(_, key)| key)
    }

    /// The operator's environment, in which no program is found in the project.
    pub fn narrow(&self, ambient: &Ambient) -> Ambient {
        let folders = std::env::split_paths(ambient.get("PATH").unwrap_or_default());
        let outside = folders.filter(|it| {
            it.is_absolute()
                && !it.starts_with(&self.root)
                && !real_path(it).starts_with(&self.root)
        });
        let search_path = std::env::join_paths(outside).unwrap_or_default();
        ambient.iter().chain([("PATH", &*search_path.to_string_lossy())]).collect()
    }

    /// `what` is what the project asks for, and `entry` is what would allow it under `key`.
    pub fn refusal(&self, what: &str, key: &str, entry: &str) -> Diagnostic {
        let hint =
            format!("to allow it, add `{entry}` to `{key}` in `{}`", self.file.path.display());
        Diagnostic::error(format!("{what} is beyond the limits")).hint(hint)
    }
}
