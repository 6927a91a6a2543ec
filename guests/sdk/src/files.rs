//! The operator's sources, to read; and the stage's folder, to write. Paths are relative to the
//! project's root, which the stage's folder mirrors.

pub use crate::bindings::cofferdam::deployer::files::Kind;
use crate::{Error, Result, host};

pub fn kind(path: &str) -> Result<Option<Kind>> {
    host::kind_of(path)
}

pub fn is_file(path: &str) -> Result<bool> {
    Ok(kind(path)? == Some(Kind::File))
}

pub fn is_folder(path: &str) -> Result<bool> {
    Ok(kind(path)? == Some(Kind::Folder))
}

/// Those of the paths that lead to something.
pub fn existing(paths: impl IntoIterator<Item = String>) -> Result<Vec<String>> {
    let mut found = Vec::new();
    for path in paths {
        if kind(&path)?.is_some() {
            found.push(path);
        }
    }
    Ok(found)
}

/// Sorted by name.
pub fn entries(path: &str) -> Result<Vec<(String, Kind)>> {
    host::entries(path)
}

pub fn read(path: &str) -> Result<Vec<u8>> {
    host::read(path)
}

/// Without its byte-order mark.
pub fn read_text(path: &str) -> Result<String> {
    let text = String::from_utf8(read(path)?).map_err(|_| {
        Error::invalid("this file is not UTF-8").at_line(path, 1).hint("save it as UTF-8")
    })?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

/// During `build`, to a path that the manifest's `writes` match.
pub fn write(path: &str, contents: impl AsRef<[u8]>) -> Result {
    host::write(path, contents.as_ref())
}

/// Puts one of the manifest's `fixed` files in a folder.
pub fn place(name: &str, folder: &str) -> Result {
    host::place(name, folder)
}
