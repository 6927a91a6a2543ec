//! Reading the operator's YAML files, and replacing files whole.

use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use cofferdam_model::{Diagnostic, Diagnostics, Node, Place, paths, text_file, yaml};

/// The one document in a file. An empty file gives an empty map.
pub fn parse(file: &str, text: &str) -> Result<Node, Diagnostics> {
    let documents = yaml::parse(file, text_file::without_mark(text))?;
    let mut documents = documents.into_iter().filter(|document| !document.is_null());
    let first = documents.next().unwrap_or_else(|| Node::empty_map(&Place::on_line(file, 1)));
    match documents.next() {
        Some(extra) => {
            let error = Diagnostic::error(format!("`{file}` can hold only one YAML document"));
            Err(error.at(&extra.place).hint("join them, or remove this one").into())
        }
        None => Ok(first),
    }
}

/// Ansible's own tags mark text, which is all that is needed of it here. Columns stay as they were.
pub fn without_ansible_tags(text: &str) -> String {
    text.replace("!vault", "!!str ").replace("!unsafe", "       ")
}

/// The YAML files in a folder and below it, from the root, in order.
pub fn yaml_below(root: &Path, folder: &str) -> Vec<String> {
    let entries = walkdir::WalkDir::new(root.join(folder)).follow_links(true).sort_by_file_name();
    let files = entries.into_iter().flatten().filter_map(|entry| paths::below(root, entry.path()));
    files.filter(|file| [".yml", ".yaml", ".json"].iter().any(|end| file.ends_with(end))).collect()
}

/// A reader sees the old text or the new. The file keeps its mode, and a link stays a link.
pub fn replace(path: &Path, text: &str) -> io::Result<()> {
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let mode = path.metadata().map_or(PermissionsExt::from_mode(0o644), |it| it.permissions());
    let folder = path.parent().unwrap_or(&path);
    fs_err::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(text.as_bytes())?;
    file.as_file().set_permissions(mode)?;
    file.as_file().sync_data()?;
    file.persist(&path)?;
    fs_err::File::open(folder)?.sync_all()
}
