//! What the host itself asks of git: the commit, an earlier tree, and pinned sources.
//!
//! These are the operator's own commands, so they run with the operator's environment and files.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use cofferdam_exec::{Capture, Confinement, Job, find_program, temp_dir};
use cofferdam_model::Remote;
use serde::{Deserialize, Serialize};

use crate::Engine;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Commit {
    pub id: String,
    /// Tracked files differ from it.
    pub modified: bool,
}

impl Engine {
    /// `write` is all that it may change.
    fn git(
        &self,
        dir: &Path,
        args: &[&str],
        write: &Path,
        extra_env: &[(&str, &str)],
    ) -> anyhow::Result<String> {
        let search_path = self.ambient.get("PATH").unwrap_or_default();
        let temp = temp_dir(self.ambient.path("TMPDIR").as_deref())?;
        // Under a git hook these point at the operator's repository, whatever `dir` is.
        let ambient = self
            .ambient
            .iter()
            .filter(|(name, _)| !["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"].contains(name));
        let fixed = [("GIT_TERMINAL_PROMPT", "0"), ("TMPDIR", &*temp.path().to_string_lossy())]
            .map(|(a, b)| (a.to_owned(), b.to_owned()));
        let agent = self.ambient.path("SSH_AUTH_SOCK");
        let job = Job {
            program: find_program("git", search_path, dir).context("`git` is not on `PATH`")?,
            args: args.iter().map(|arg| (*arg).to_owned()).collect(),
            env: ambient
                .chain(extra_env.iter().copied())
                .map(|(a, b)| (a.to_owned(), b.to_owned()))
                .chain(fixed)
                .collect(),
            dir: dir.to_owned(),
            temp: temp.path().to_owned(),
            stdin: None,
            files: Vec::new(),
            capture: Some(Capture::Stdout { echo: false }),
            confinement: Confinement {
                read: vec!["/".into()],
                write: [write.to_owned()].into_iter().chain(agent).collect(),
                network: true,
                ..Confinement::default()
            },
            deadline: Instant::now() + Duration::from_secs(600),
        };
        let mut complaints = Vec::new();
        let finished = self.runner.run(job, &mut |line| complaints.push(line.to_owned()))?;
        ensure!(finished.code == 0, "{}", complaints.join("\n"));
        Ok(String::from_utf8(finished.captured)?)
    }

    /// None outside a repository, and before its first commit.
    pub(crate) fn commit(&self) -> Option<Commit> {
        let root = &self.project.root;
        root.ancestors().find(|folder| folder.join(".git").exists())?;
        let args = [
            "--no-optional-locks",
            "status",
            "--porcelain=v2",
            "--branch",
            "--untracked-files=no",
            ".",
        ];
        let status = self.git(root, &args, Path::new("/dev/null"), &[]).ok()?;
        let id = status
            .lines()
            .find_map(|line| line.strip_prefix("# branch.oid "))
            .filter(|id| *id != "(initial)")?;
        Some(Commit {
            id: id.to_owned(),
            modified: status.lines().any(|line| !line.starts_with('#')),
        })
    }

    /// Writes the project as it was at `reference` below `folder`, and gives its root there.
    pub(crate) fn export(&self, reference: &str, folder: &Path) -> anyhow::Result<PathBuf> {
        let root = &self.project.root;
        let index = folder.join("index");
        let env = [("GIT_INDEX_FILE", &*index.to_string_lossy())];
        let below_top = self.git(root, &["rev-parse", "--show-prefix"], folder, &[])?;
        self.git(root, &["read-tree", "--end-of-options", reference], folder, &env)?;
        let tree = folder.join("tree");
        self.git(
            root,
            &["checkout-index", "--all", &format!("--prefix={}/", tree.display())],
            folder,
            &env,
        )?;
        Ok(tree.join(below_top.trim_end()))
    }

    /// Fetches a source at its reference. A commit is fetched once; a tag or branch every time,
    /// since it may have moved. Gives the commit.
    pub(crate) fn fetch_remote(&self, remote: &Remote) -> anyhow::Result<String> {
        let repositories = self.layout().own().join("remotes");
        let store = repositories
            .join(blake3::hash(format!("{} {}", remote.url, remote.path).as_bytes()).to_string());
        let tree = self.project.root.join(&remote.path);
        fs_err::create_dir_all(&store)?;
        fs_err::create_dir_all(&tree)?;
        fs_err::write(
            tree.ancestors().find(|it| it.ends_with("remotes")).unwrap_or(&tree).join(".gitignore"),
            "*\n",
        )?;

        // Deployments that share the source share this folder.
        let lock = fs_err::File::create(store.with_extension("lock"))?.into_file();
        lock.lock()?;
        let (git_dir, root) = (store.to_string_lossy(), &self.project.root);
        let git =
            |args: &[&str], write: &Path| self.git(root, args, write, &[("GIT_DIR", &git_dir)]);
        git(&["init", "--quiet", "--bare"], &store)?;
        let fetched = || {
            git(&["rev-parse", "--verify", "FETCH_HEAD^{commit}"], &store)
                .map(|id| id.trim().to_owned())
        };
        if !fetched().is_ok_and(|id| id == remote.reference) {
            git(&["fetch", "--quiet", "--depth=1", "--", &remote.url, &remote.reference], &store)?;
        }
        let commit = fetched()?;

        // Written afresh beside it, so that nothing but the commit's files is ever deployed.
        let fresh = tempfile::tempdir_in(&repositories)?;
        let exported = fresh.path().join("tree");
        fs_err::create_dir(&exported)?;
        let (index, work_tree) = (fresh.path().join("index"), exported.to_string_lossy());
        let env = [
            ("GIT_DIR", &*git_dir),
            ("GIT_WORK_TREE", &work_tree),
            ("GIT_INDEX_FILE", &index.to_string_lossy()),
        ];
        self.git(&exported, &["read-tree", "-u", "--reset", &commit], fresh.path(), &env)?;
        fs_err::rename(&tree, fresh.path().join("old"))?;
        fs_err::rename(&exported, &tree)?;
        Ok(commit)
    }
}
