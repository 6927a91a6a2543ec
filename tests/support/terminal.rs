//! Running the binary on a pseudo-terminal.

use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::ffi::OsStrExt;

use rustix::fs::{Mode, OFlags};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};

use super::{Project, Ran, Running};

impl Project {
    /// What the terminal showed comes back as stderr.
    pub fn type_into(&self, args: &str, keys: &str) -> Ran {
        let mut keyboard = File::from(
            openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC).unwrap(),
        );
        grantpt(&keyboard).and_then(|()| unlockpt(&keyboard)).unwrap();
        let name = ptsname(&keyboard, Vec::new()).unwrap();
        let path = std::ffi::OsStr::from_bytes(name.as_bytes());
        let terminal = || {
            rustix::fs::open(path, OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC, Mode::empty())
                .unwrap()
        };

        let binary = env!("CARGO_BIN_EXE_cofferdam");
        let child = self
            .program(binary)
            .args(args.split_whitespace())
            .stdin(terminal())
            .stderr(terminal())
            .spawn()
            .unwrap();
        keyboard.write_all(keys.as_bytes()).unwrap();
        let mut shown = Vec::new();
        // Linux ends the read with an error once the other side is closed.
        _ = keyboard.read_to_end(&mut shown);
        let mut ran = Running { child, root: self.root.clone() }.finish();
        ran.stderr = String::from_utf8_lossy(&shown).into_owned();
        ran
    }
}
