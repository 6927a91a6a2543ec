//! A job's temporary folder.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use tempfile::TempDir;

/// A socket's path holds about 100 bytes, and tools need half of that for their own names.
const LONGEST_PARENT: usize = 32;

/// A new private folder with a path short enough for Unix sockets: in `preferred` if that will do,
/// or else in `/tmp`.
pub fn temp_dir(preferred: Option<&Path>) -> io::Result<TempDir> {
    let create = |parent: &Path| {
        tempfile::Builder::new().prefix("cofferdam-").permissions(private()).tempdir_in(parent)
    };
    preferred
        .filter(|parent| parent.is_absolute() && parent.as_os_str().len() <= LONGEST_PARENT)
        .and_then(|parent| create(parent).ok())
        .map_or_else(|| create(Path::new("/tmp")), Ok)
}

/// Removes all that can be removed. A leftover is no reason to fail a job that has run.
pub(crate) fn remove(temp: &Path) {
    if fs::remove_dir_all(temp).is_err_and(|error| error.kind() != io::ErrorKind::NotFound) {
        unlock(temp);
        let _ = fs::remove_dir_all(temp);
    }
}

/// Tools leave read-only folders behind, which cannot be emptied as they are.
fn unlock(folder: &Path) {
    if folder.symlink_metadata().is_ok_and(|found| found.is_dir()) {
        let _ = fs::set_permissions(folder, private());
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            unlock(&entry.path());
        }
    }
}

fn private() -> Permissions {
    Permissions::from_mode(0o700)
}
