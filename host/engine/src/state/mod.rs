//! What is kept between runs, and the guards that keep it from being lost.

mod adopt;
mod forget;
mod guard;
mod orphans;

use std::io;
use std::os::unix::fs::PermissionsExt;

use cofferdam_sandbox::{Key, Layout};

pub use adopt::{Adoption, adopt};
pub use forget::forget;
pub use guard::{Intent, Situation, stranded_refusal};
pub use orphans::{is_orphan, orphan_line};

/// Creates `.cofferdam` if need be, and gives the key for stored hashes.
pub fn open(layout: &Layout) -> io::Result<Key> {
    fs_err::create_dir_all(layout.states())?;
    fs_err::set_permissions(&layout.home, PermissionsExt::from_mode(0o700))?;
    let ignore = layout.home.join(".gitignore");
    if !ignore.exists() {
        fs_err::write(ignore, "*\n")?;
    }

    // Beside the records, so that it is backed up and restored with them.
    let path = layout.states().join(".key");
    if !path.exists() {
        let mut key = [0; 32];
        getrandom::fill(&mut key).map_err(io::Error::other)?;
        let file = tempfile::NamedTempFile::new_in(layout.states())?;
        fs_err::write(&file, key)?;
        file.as_file().sync_data()?;
        // Another deployment's first run may get there first, and its key then stands.
        _ = file.persist_noclobber(&path);
        cofferdam_sandbox::sync_folder_of(&path)?;
    }
    let damaged =
        |_| io::Error::other(format!("`{}` is damaged; restore it, or delete it", path.display()));
    fs_err::read(&path)?.try_into().map(Key::new).map_err(damaged)
}
