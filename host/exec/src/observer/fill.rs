//! Puts the real thing in a stand-in's place.

use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Component, Path};

use rustix::fs::{CWD, RenameFlags};

use crate::view::{Filled, Stamp};

/// `path` is relative, `link` is the stand-in there, and `original` is what that leads to. A
/// folder is filled with stand-ins of its own. No call ever finds the path missing or half made.
pub fn fill(
    path: &Path,
    link: &Path,
    (original, found): (&Path, &Metadata),
    mut journal: &File,
) -> io::Result<()> {
    let draft = link.with_file_name(".cofferdam-filling");
    _ = fs::remove_dir_all(&draft).or_else(|_| fs::remove_file(&draft));
    let mut stamp = None;
    if found.is_symlink() {
        let target = original.read_link()?;
        let leaves = climbs(&target) >= path.components().count();
        symlink(if leaves { original.with_file_name("").join(target) } else { target }, &draft)?;
    } else if found.is_dir() {
        let entries = fs::read_dir(original)?;
        fs::create_dir(&draft)?;
        for entry in entries {
            let entry = entry?;
            symlink(entry.path(), draft.join(entry.file_name()))?;
        }
        fs::set_permissions(&draft, Permissions::from_mode(found.permissions().mode() | 0o700))?;
    } else if found.is_file() {
        fs::copy(original, &draft)?;
        File::open(&draft)?.set_modified(found.modified()?)?;
        stamp = Some(Stamp::of(&draft.metadata()?));
    } else {
        return Err(io::ErrorKind::Unsupported.into());
    }
    // Noted first, so that a copy is never taken for the tool's own work.
    let filled = serde_json::to_string(&Filled { path: path.to_owned(), stamp })?;
    journal.write_all(format!("{filled}\n").as_bytes())?;
    rustix::fs::renameat_with(CWD, &draft, CWD, link, RenameFlags::EXCHANGE)?;
    fs::remove_file(draft)
}

fn climbs(target: &Path) -> usize {
    target.components().filter(|it| *it == Component::ParentDir).count()
}
