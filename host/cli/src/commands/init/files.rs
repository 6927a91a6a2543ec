//! Writes a new project's files, and never over one that is there.

use std::io::Write;
use std::path::Path;

use cofferdam_engine::{Failure, Outcome};
use cofferdam_model::Diagnostic;

/// Writes all of them or, if any exists, none. Gives a line for each.
pub fn create(root: &Path, files: &[(&str, &str)]) -> Result<String, Failure> {
    let paths = files.iter().map(|(path, _)| *path);
    let taken: Vec<_> = paths.filter(|path| root.join(path).symlink_metadata().is_ok()).collect();
    if !taken.is_empty() {
        let error = Diagnostic::error(format!("`init` would overwrite `{}`", taken.join("`, `")));
        return Err(Failure::new(
            Outcome::Refused,
            error.hint("move it away, or use another folder"),
        ));
    }
    for (path, text) in files {
        let path = root.join(path);
        fs_err::create_dir_all(path.parent().unwrap_or(root))?;
        fs_err::File::create_new(path)?.write_all(text.as_bytes())?;
    }
    Ok(files.iter().map(|(path, _)| format!("wrote {path}\n")).collect())
}
