//! The git checkout that an application is built from.

use std::path::{Path, PathBuf};

use cofferdam_model::{Ambient, Diagnostic, Node};

pub struct Checkout {
    /// The Python project: the top of a repository, or a folder in one.
    pub folder: PathBuf,
    /// What git reads to judge and clone it. Of a larger repository, no other working file.
    pub readable: Vec<PathBuf>,
}

impl Checkout {
    pub fn find(root: &Path, repo: &Node, ambient: &Ambient) -> Result<Self, Diagnostic> {
        let written = repo.as_str().unwrap_or_default();
        let error = |message: &str, hint: String| {
            Diagnostic::error(format!("`{written}` {message}")).at(&repo.place).hint(hint)
        };
        let path = match (written.strip_prefix("~/"), ambient.path("HOME")) {
            (Some(below), Some(home)) => home.join(below),
            _ => root.join(written),
        };
        let folder = path.canonicalize().ok().filter(|it| it.is_dir());
        let folder = folder.ok_or_else(|| {
            error("is not a folder", "clone it, and give its path from the project's root".into())
        })?;
        let top = folder.ancestors().find(|it| it.join(".git").exists()).ok_or_else(|| {
            error("is not in a git repository", "run `git init`, and commit its files".into())
        })?;
        let above = folder.ancestors().take_while(|it| it.starts_with(top));
        let rules = above.flat_map(|it| [".gitignore", ".gitattributes"].map(|name| it.join(name)));
        let readable = [folder.clone(), top.join(".git")].into_iter().chain(linked_store(top));
        Ok(Self { readable: readable.chain(rules).collect(), folder })
    }
}

/// In a worktree or a submodule, `.git` is a file that says where the history is.
fn linked_store(top: &Path) -> Option<PathBuf> {
    let link = fs_err::read_to_string(top.join(".git")).ok()?;
    let own = top.join(link.strip_prefix("gitdir:")?.trim());
    let common = fs_err::read_to_string(own.join("commondir")).unwrap_or_default();
    // The link is the checkout's own text, and must not grant just any folder.
    own.join(common.trim()).canonicalize().ok().filter(|store| store.join("objects").is_dir())
}
