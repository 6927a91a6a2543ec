//! The file that `--limits` names, as it is written.

use std::path::{Path, PathBuf};

use crate::{Diagnostic, Diagnostics, Node, Place, schema, text_file, yaml};

#[derive(Clone, Debug)]
pub struct LimitsFile {
    /// Absolute.
    pub path: PathBuf,
    root: Node,
}

impl LimitsFile {
    pub fn read(path: &Path) -> Result<Self, Diagnostics> {
        let path = std::path::absolute(path).map_err(|it| Diagnostic::error(it.to_string()))?;
        let name = path.to_string_lossy();
        let text = text_file::read_anywhere(Path::new("/"), &name)?;
        let mut documents = yaml::parse(&name, text_file::without_mark(&text))?;
        documents.retain(|document| !document.is_null());
        if let Some(extra) = documents.get(1) {
            return Err(Diagnostic::error("the limits are one YAML document")
                .at(&extra.place)
                .into());
        }
        let (mut problems, empty) =
            (Diagnostics::default(), Node::empty_map(&Place::on_line(&name, 1)));
        let root = documents
            .first()
            .and_then(|it| schema::check_tree("the limits", &schema::LIMITS, it, &mut problems));
        problems.or(Self { root: root.unwrap_or(empty), path })
    }

    /// The items of one of its lists.
    pub fn entries(&self, key: &str) -> impl Iterator<Item = (&str, &Place)> {
        self.root.items_at(key).iter().filter_map(|item| Some((item.as_str()?, &item.place)))
    }

    /// The same, as paths from the file's folder.
    pub fn beside(&self, key: &str) -> impl Iterator<Item = PathBuf> {
        self.entries(key).map(|(entry, _)| self.path.with_file_name("").join(entry))
    }

    pub fn network(&self) -> Option<&Node> {
        self.root.get("network")
    }

    pub fn ledger(&self) -> Option<&str> {
        self.root.str_at("ledger")
    }

    pub fn has_store(&self, name: &str) -> bool {
        self.root.members_at("stores").any(|(listed, _)| listed == name)
    }

    /// Those that it defines, and does not only name.
    pub(crate) fn stores(&self) -> impl Iterator<Item = (&str, &Node)> {
        self.root.members_at("stores").filter(|(_, entry)| entry.is_map())
    }
}
