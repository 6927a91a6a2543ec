//! Finds programs, and the files that each was installed with.

use std::env::{join_paths, split_paths};
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::rules::MOST_LINKS;
use super::system;

/// One of these beside a `bin` folder marks the folder above as an installation prefix.
const PREFIX_MARKS: [&str; 4] = ["lib", "libexec", "conda-meta", "pyvenv.cfg"];
/// All that is granted of a prefix that also holds other things.
const PREFIX_PARTS: [&str; 4] = ["bin", "lib", "lib64", "libexec"];
/// Folders of the home folder that many programs share.
const SHARED: [&str; 5] = [".local", ".local/share", ".local/state", ".config", ".cache"];
const CREDENTIALS: [&str; 8] = [
    "credentials",
    "credentials.toml",
    "credentials.json",
    "auth.json",
    ".netrc",
    ".ssh",
    ".env",
    ".cofferdam",
];
/// A repository with one of these is a package or version manager's, and not somebody's work.
const MANAGER_MARKS: [&str; 3] = ["Cellar", "shims", "versions"];

/// Finds a program on `search_path`; a name with a `/` in it is taken relative to `base`.
pub fn find_program(name: &str, search_path: &str, base: &Path) -> Option<PathBuf> {
    // A relative entry would pick a program by the folder that we happen to be in.
    let folders = join_paths(folders(search_path)).ok().filter(|folders| !folders.is_empty());
    which::which_in(name, folders, base).ok()
}

/// The paths that a program needs to read in order to start, beyond the system's folders.
pub fn installation(program: &Path, home: Option<&Path>, project: &Path) -> Vec<PathBuf> {
    let mut found = Found::new(home, project);
    found.program(program, MOST_LINKS);
    found.paths
}

/// The paths that the programs in the folders of `search_path` need, beyond the system's folders.
pub fn installations_on(search_path: &str, home: Option<&Path>, project: &Path) -> Vec<PathBuf> {
    let mut found = Found::new(home, project);
    let mut folders = program_folders(search_path);
    // The distribution's own folders are large, and their links stay within the system.
    folders.retain(|folder| !system::contains(folder) || folder.starts_with("/usr/local"));
    for folder in &folders {
        found.prefix_of(folder, MOST_LINKS);
        if !found.is_too_broad(folder) {
            found.add(folder);
        }
    }
    for entry in folders.iter().flat_map(fs::read_dir).flatten().flatten() {
        // A link to a neighbour, as most are, leads to nothing new.
        if entry.file_type().is_ok_and(|kind| kind.is_symlink())
            && entry.path().read_link().is_ok_and(|target| target.components().count() > 1)
        {
            found.program(&entry.path(), MOST_LINKS);
        }
    }
    found.paths
}

/// The real paths of the folders on `search_path`.
pub fn program_folders(search_path: &str) -> Vec<PathBuf> {
    folders(search_path).flat_map(fs::canonicalize).collect()
}

fn folders(search_path: &str) -> impl Iterator<Item = PathBuf> {
    split_paths(search_path).filter(|folder| folder.is_absolute())
}

struct Found {
    home: Option<PathBuf>,
    project: PathBuf,
    paths: Vec<PathBuf>,
}

impl Found {
    fn new(home: Option<&Path>, project: &Path) -> Self {
        let home = home.map(|home| home.canonicalize().unwrap_or_else(|_| home.to_owned()));
        Self { home, project: project.to_owned(), paths: Vec::new() }
    }

    /// `hops` bounds the links and interpreters followed, which may form a loop.
    fn program(&mut self, program: &Path, hops: usize) -> Option<()> {
        let hops = hops.checked_sub(1)?;
        // A link to a folder is no program, and must not bring the folder in.
        program.is_file().then_some(())?;
        let folder = program.parent()?.canonicalize().ok()?;
        let program = folder.join(program.file_name()?);
        self.prefix_of(&folder, hops);
        if let Ok(target) = program.read_link() {
            return self.program(&folder.join(target), hops);
        }
        if !self.covers(&program) {
            let needs_folder = holds_libraries(&folder) && !self.is_too_broad(&folder);
            self.add(if needs_folder { &folder } else { &program });
        }
        self.program(&interpreter(&program)?, hops)
    }

    /// Adds the installation that a folder of programs belongs to, if it belongs to one.
    fn prefix_of(&mut self, folder: &Path, hops: usize) -> Option<()> {
        let prefix = folder.parent().filter(|_| !system::contains(folder))?;
        match folder.file_name()?.to_str()? {
            "bin" | "sbin" if holds_any(prefix, &PREFIX_MARKS) => {}
            // A version manager keeps the real programs beside its shims.
            "shims" => {}
            _ => return None,
        }
        if self.is_too_broad(prefix) {
            let parts = PREFIX_PARTS.map(|part| prefix.join(part));
            parts.iter().filter(|part| part.is_dir()).for_each(|part| self.add(part));
        } else {
            self.add(prefix);
        }
        self.prefix_of(&virtual_environment_base(prefix)?, hops.checked_sub(1)?)
    }

    /// Whether a folder holds more than an installation.
    fn is_too_broad(&self, folder: &Path) -> bool {
        let is_personal = |home: &PathBuf| {
            home.starts_with(folder) || SHARED.iter().any(|shared| home.join(shared) == folder)
        };
        let is_like_tmp = |found: fs::Metadata| found.permissions().mode() & 0o1000 != 0;
        folder.parent().is_none()
            || self.home.as_ref().is_some_and(is_personal)
            || folder.metadata().is_ok_and(is_like_tmp)
            || holds_any(folder, &CREDENTIALS)
            || self.project.starts_with(folder)
            || (folder.join(".git").exists() && !holds_any(folder, &MANAGER_MARKS))
    }

    fn covers(&self, path: &Path) -> bool {
        system::contains(path) || self.paths.iter().any(|known| path.starts_with(known))
    }

    fn add(&mut self, path: &Path) {
        if !self.covers(path) {
            self.paths.retain(|known| !known.starts_with(path));
            self.paths.push(path.to_owned());
        }
    }
}

fn holds_any(folder: &Path, names: &[&str]) -> bool {
    names.iter().any(|name| folder.join(name).exists())
}

fn holds_libraries(folder: &Path) -> bool {
    fs::read_dir(folder).into_iter().flatten().flatten().any(|entry| {
        let name = entry.file_name();
        name.to_string_lossy().split('.').skip(1).any(|part| part == "so" || part == "dylib")
    })
}

/// The program on a script's `#!` line.
fn interpreter(script: &Path) -> Option<PathBuf> {
    let mut start = Vec::new();
    File::open(script).ok()?.take(256).read_to_end(&mut start).ok()?;
    let line = String::from_utf8_lossy(start.strip_prefix(b"#!")?);
    Some(PathBuf::from(line.split_whitespace().next()?)).filter(|path| path.is_absolute())
}

/// The folder of the interpreter that a virtual environment was made from.
fn virtual_environment_base(prefix: &Path) -> Option<PathBuf> {
    let settings = fs::read_to_string(prefix.join("pyvenv.cfg")).ok()?;
    let mut settings = settings.lines().filter_map(|line| line.split_once('='));
    fs::canonicalize(settings.find(|(key, _)| key.trim() == "home")?.1.trim()).ok()
}
