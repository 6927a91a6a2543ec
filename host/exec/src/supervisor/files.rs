//! The tool's stdin, its pipes, and the files in its temporary folder that exist only in memory.

use std::ffi::CString;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileTypeExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::thread;

use rustix::fs::{AtFlags, Mode, OFlags};
use rustix::io::FdFlags;

use super::relay::{self, Source};
use crate::wire::{self, Kind, Order, Place};
use crate::{CAPTURE_LIMIT, os};

/// Above the descriptors that shell scripts pick for themselves.
const FIRST_DESCRIPTOR: RawFd = 100;

pub struct Files {
    temp: Arc<Temp>,
    stdin: Option<Vec<u8>>,
    /// Open until the tool has inherited them.
    inputs: Vec<File>,
    captured: Option<(String, File)>,
    /// Stands in for a captured file where there are no memory files.
    captured_pipe: Option<Source>,
}

impl Files {
    /// Takes the order's inputs, and puts each where the tool will look for it.
    pub fn place(order: &mut Order) -> io::Result<Self> {
        let temp = Arc::new(Temp { folder: File::open(&order.temp)?, path: order.temp.clone() });
        let mut files =
            Self { temp, stdin: None, inputs: Vec::new(), captured: None, captured_pipe: None };
        for input in order.inputs.drain(..) {
            match input.place {
                Place::Stdin => files.stdin = Some(input.contents),
                Place::Fifo(name) => files.serve_once(name, input.contents)?,
                Place::File(name) => match files.temp.memory_file(&name)? {
                    Some(mut file) => {
                        file.write_all(&input.contents)?;
                        files.inputs.push(file);
                    }
                    None => files.serve_once(name, input.contents)?,
                },
            }
        }
        if let Some(name) = order.captured_file.take() {
            match files.temp.memory_file(&name)? {
                Some(file) => files.captured = Some((name, file)),
                None => {
                    files.temp.fifo(&name)?;
                    let pipe = files.temp.open(&name, OFlags::RDWR)?;
                    files.captured_pipe = Some(Source { kind: Kind::CapturedFile, pipe });
                }
            }
        }
        Ok(files)
    }

    /// Gives the command its three streams, and returns the pipes to read its output from.
    pub fn connect(&mut self, command: &mut Command) -> io::Result<Vec<Source>> {
        command.stdin(Stdio::null());
        if let Some(contents) = self.stdin.take() {
            let (reader, mut writer) = io::pipe()?;
            command.stdin(reader);
            thread::Builder::new().spawn(move || writer.write_all(&contents))?;
        }
        let (stdout, stderr) = (io::pipe()?, io::pipe()?);
        command.stdout(stdout.1).stderr(stderr.1);
        let streams = [(Kind::Stdout, stdout.0), (Kind::Stderr, stderr.0)]
            .map(|(kind, pipe)| Source { kind, pipe: OwnedFd::from(pipe).into() });
        Ok(streams.into_iter().chain(self.captured_pipe.take()).collect())
    }

    /// Sends one byte past the limit at most, which is enough for the host to refuse it.
    pub fn send_captured(self, host: &UnixStream) -> io::Result<()> {
        let Some((name, memory)) = self.captured else { return Ok(()) };
        // The tool may have moved a file of its own over our link.
        let replaced = self.temp.open(&name, OFlags::RDONLY | OFlags::NONBLOCK).ok();
        let replaced = replaced.filter(|file| file.metadata().is_ok_and(|found| found.is_file()));
        let mut file = replaced.unwrap_or(memory);
        file.rewind()?;
        let mut file = file.take(CAPTURE_LIMIT as u64 + 1);
        let mut chunk = vec![0; relay::CHUNK];
        while let length @ 1.. = file.read(&mut chunk)? {
            wire::send(host, Kind::CapturedFile, &chunk[..length])?;
        }
        Ok(())
    }

    /// Nothing waits for the thread, so a tool that never opens the pipe holds nothing up.
    fn serve_once(&self, name: String, contents: Vec<u8>) -> io::Result<()> {
        self.temp.fifo(&name)?;
        let temp = self.temp.clone();
        thread::Builder::new().spawn(move || -> io::Result<()> {
            let mut pipe = temp.open(&name, OFlags::WRONLY)?;
            if pipe.metadata()?.file_type().is_fifo() {
                // A second reader gets an error, where it would otherwise wait for ever.
                rustix::fs::unlinkat(&temp.folder, &name, AtFlags::empty())?;
                pipe.write_all(&contents)?;
            }
            Ok(())
        })?;
        Ok(())
    }
}

/// The temporary folder. Once the tool runs, any name in it may be a link of the tool's making.
struct Temp {
    folder: File,
    path: PathBuf,
}

impl Temp {
    fn open(&self, name: &str, flags: OFlags) -> io::Result<File> {
        let flags = flags | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        Ok(rustix::fs::openat(&self.folder, name, flags, Mode::empty())?.into())
    }

    /// A file for the tool to inherit, behind a link of this name. `None` if the system has none.
    fn memory_file(&self, name: &str) -> io::Result<Option<File>> {
        let Some(file) = os::memory_file()? else { return Ok(None) };
        let file = rustix::io::fcntl_dupfd_cloexec(file, FIRST_DESCRIPTOR).map_err(|_| {
            io::Error::other(format!(
                "the limit on open files is too low; raise `ulimit -n` to {}",
                4 * FIRST_DESCRIPTOR
            ))
        })?;
        rustix::io::fcntl_setfd(&file, FdFlags::empty())?;
        std::os::unix::fs::symlink(format!("/dev/fd/{}", file.as_raw_fd()), self.entry(name)?)?;
        Ok(Some(file.into()))
    }

    #[expect(unsafe_code, reason = "`rustix` cannot make a named pipe on macOS")]
    fn fifo(&self, name: &str) -> io::Result<()> {
        let path = CString::new(self.entry(name)?.as_os_str().as_bytes())?;
        // SAFETY: `path` is a C string that outlives the call.
        match unsafe { libc::mkfifo(path.as_ptr(), 0o600) } {
            0 => Ok(()),
            _ => Err(io::Error::last_os_error()),
        }
    }

    fn entry(&self, name: &str) -> io::Result<PathBuf> {
        if Path::new(name).file_name().is_none_or(|last| last != name) {
            return Err(io::Error::other(format!("`{name}` is not a plain file name")));
        }
        Ok(self.path.join(name))
    }
}
