//! `.env` on disk: replaced whole, readable by its owner alone, and kept out of git.

use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use cofferdam_model::{Diagnostic, Dotenv, Invocation, paths};
use cofferdam_sandbox::replace_file;

use super::{Secrets, own_program};
use crate::Failure;

const IGNORE_FILE: &str = ".gitignore";
const GIT_TIMEOUT: Duration = Duration::from_secs(30);

impl Secrets<'_> {
    /// If `edit` fails, nothing is written.
    pub(super) fn edit_dotenv<T>(
        &self,
        edit: impl FnOnce(&mut Dotenv) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let root = &self.project.root;
        let path = root.join(Dotenv::FILE);
        if path.symlink_metadata().is_ok() && !path.is_file() {
            let error = Diagnostic::error("`.env` is not a file").hint("move it out of the way");
            return Err(Failure::invalid(error));
        }
        // The file itself is replaced, so two edits at once take turns by its folder.
        let folder = fs_err::File::open(root)?;
        folder.file().lock()?;
        let mut dotenv = Dotenv::read(root)?;
        let result = edit(&mut dotenv)?;
        if !dotenv.expose().is_empty() {
            if self.git_ignores_dotenv() != Some(true) {
                self.ignore_dotenv()?;
            }
            replace_file(&path.canonicalize().unwrap_or(path), dotenv.expose().as_bytes())?;
            self.warn_if_dotenv_is_exposed();
        }
        Ok(result)
    }

    pub(super) fn warn_if_dotenv_is_exposed(&self) {
        let file = self.project.root.join(Dotenv::FILE).metadata().ok();
        let Some(file) = file.filter(|file| file.is_file()) else { return };
        let warn = |message, hint| self.observer.warning(&Diagnostic::warning(message).hint(hint));
        if file.permissions().mode() & 0o077 != 0 {
            warn("other users can reach `.env`", "run `chmod 600 .env`");
        }
        if self.git_ignores_dotenv() == Some(false) {
            let hint = "list it in `.gitignore`; if it is tracked, run `git rm --cached .env` \
                        and replace the secrets that were committed";
            warn("git would commit `.env`", hint);
        }
    }

    /// `None` without git, or outside a repository. A tracked file is never ignored.
    fn git_ignores_dotenv(&self) -> Option<bool> {
        let args = ["check-ignore", "--quiet", Dotenv::FILE].map(str::to_owned).into();
        let git = Invocation { program: "git".into(), args, stdin: None, timeout: GIT_TIMEOUT };
        let code =
            own_program::run(&self.host, git, &self.host.ambient.iter().collect()).ok()?.code;
        (code <= 1).then_some(code == 0)
    }

    fn ignore_dotenv(&self) -> io::Result<()> {
        paths::require_inside(&self.project.root, IGNORE_FILE)
            .map_err(|it| io::Error::other(it.message))?;
        let path = self.project.root.join(IGNORE_FILE);
        let bytes = if path.exists() { fs_err::read(&path)? } else { Vec::new() };
        let text = String::from_utf8_lossy(&bytes);
        if text.lines().any(|line| line.trim_start_matches('/') == Dotenv::FILE) {
            return Ok(());
        }
        let end = if text.contains("\r\n") { "\r\n" } else { "\n" };
        let gap = if text.is_empty() || text.ends_with('\n') { "" } else { end };
        let mut file = fs_err::OpenOptions::new().create(true).append(true).open(path)?;
        file.write_all(format!("{gap}{}{end}", Dotenv::FILE).as_bytes())
    }
}
