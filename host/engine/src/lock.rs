//! One run at a time for each deployment. The kernel holds the lock, so a crash leaves none.

use std::fs::{File, TryLockError};
use std::io::{Read, Write};

use cofferdam_model::Diagnostic;
use cofferdam_sandbox::Layout;

use crate::{Failure, Outcome};

/// `holder` is what a second run is told.
pub fn take(layout: &Layout, deployment: &str, holder: &str) -> Result<File, Failure> {
    let folder = layout.own().join("locks");
    fs_err::create_dir_all(&folder)?;
    let mut options = fs_err::OpenOptions::new();
    let mut file =
        options.read(true).append(true).create(true).open(folder.join(deployment))?.into_file();
    match file.try_lock() {
        Ok(()) => {
            file.set_len(0)?;
            file.write_all(holder.as_bytes())?;
            Ok(file)
        }
        Err(TryLockError::WouldBlock) => {
            let mut other = String::new();
            file.read_to_string(&mut other)?;
            let error = Diagnostic::error(format!("`{deployment}` is locked by {other}"));
            Err(Failure::new(
                Outcome::Locked,
                error.hint("wait for that run, and the tools it started, to end"),
            ))
        }
        Err(TryLockError::Error(error)) => Err(error.into()),
    }
}
