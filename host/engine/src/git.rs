//! What the host itself asks of git: the commit, an earlier tree, and pinned sources.
//!
//! These are the operator's own commands, so they run with the operator's environment and files.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use cofferdam_exec::{Capture, Confinement, Job, Network, Proxies, Runner, find_program, temp_dir};
use cofferdam_model::{Ambient, Diagnostic, Remote, paths};
use cofferdam_sandbox::Layout;
use serde::{Deserialize, Serialize};

use crate::{Failure, Outcome};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Commit {
    pub id: String,
    /// Tracked files differ from it.
    pub modified: bool,
}

pub struct Git<'a> {
    pub runner: &'a Runner,
    pub ambient: &'a Ambient,
    pub layout: Layout,
    pub network: Network,
}

pub fn is_commit(reference: &str) -> bool {
    [40, 64].contains(&reference.len()) && reference.chars().all(|it| it.is_ascii_hexdigit())
}

impl Git<'_> {
    /// `write` is all that it may change.
    fn git(
        &self,
        dir: &Path,
        args: &[&str],
        write: &[&Path],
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
                write: write.iter().map(PathBuf::from).chain(agent).collect(),
                network: self.network.clone(),
                proxies: Proxies::of(|name| self.ambient.get(name)),
                ..Confinement::default()
            },
            view: None,
            deadline: Instant::now() + Duration::from_secs(600),
        };
        let mut complaints = Vec::new();
        let finished = self.runner.run(job, &mut |line| complaints.push(line.to_owned()))?;
        ensure!(finished.code == 0, "{}", complaints.join("\n"));
        Ok(String::from_utf8(finished.captured)?)
    }

    /// None outside a repository, and before its first commit.
    pub fn commit(&self) -> Option<Commit> {
        let root = &self.layout.root;
        root.ancestors().find(|folder| folder.join(".git").exists())?;
        let args = [
            "--no-optional-locks",
            "status",
            "--porcelain=v2",
            "--branch",
            "--untracked-files=no",
            ".",
        ];
        let status = self.git(root, &args, &[], &[]).ok()?;
        let id = status
            .lines()
            .find_map(|line| line.strip_prefix("# branch.oid "))
            .filter(|id| *id != "(initial)")?;
        Some(Commit {
            id: id.to_owned(),
            modified: status.lines().any(|line| !line.starts_with('#')),
        })
    }

    /// The project's files that were edited, and those that were added or removed. Untracked ones count.
    pub fn changes_since(
        &self,
        reference: &str,
    ) -> anyhow::Result<(BTreeSet<String>, BTreeSet<String>)> {
        let git = |args: &[&str]| {
            self.git(&self.layout.root, &[&["--no-optional-locks"], args].concat(), &[], &[])
        };
        let tree =
            git(&["rev-parse", "--verify", "--end-of-options", &format!("{reference}^{{tree}}")])?;
        let listed =
            git(&["diff", "--name-status", "--no-renames", "--relative", "-z", tree.trim(), "--"])?;
        let untracked = git(&["ls-files", "--others", "--exclude-standard", "-z"])?;
        let (mut edited, mut moved) = (
            BTreeSet::new(),
            BTreeSet::from_iter(untracked.split_terminator('\0').map(str::to_owned)),
        );
        for [status, path] in Vec::from_iter(listed.split('\0')).as_chunks().0 {
            if *status == "M" { &mut edited } else { &mut moved }.insert((*path).to_owned());
        }
        Ok((edited, moved))
    }

    /// Whether a commit comes after the one that is checked out. None if git does not have it.
    pub fn is_ahead(&self, commit: &str) -> Option<bool> {
        let range = format!("HEAD...{commit}");
        let args = ["rev-list", "--left-right", "--count", "--end-of-options", &range, "--"];
        let counts = self.git(&self.layout.root, &args, &[], &[]).ok()?;
        let (only_ours, only_theirs) = counts.trim().split_once('\t')?;
        Some(only_ours == "0" && only_theirs != "0")
    }

    /// The commits just before the latest few that changed how often the documents spell this word.
    pub fn before_edits_of(&self, word: &str) -> Vec<String> {
        let args =
            ["log", "--max-count=5", "--format=%H^", &format!("-S{word}"), "--", "*.yaml", "*.yml"];
        let listed = self.git(&self.layout.root, &args, &[], &[]).unwrap_or_default();
        listed.lines().map(str::to_owned).collect()
    }

    /// Writes those of the project's files at `reference` that are wanted below `folder`,
    /// and gives its root there.
    pub fn export(
        &self,
        reference: &str,
        is_wanted: &dyn Fn(&str) -> bool,
        folder: &Path,
    ) -> anyhow::Result<PathBuf> {
        fs_err::create_dir_all(folder)?;
        let (index, tree) = (folder.join("index"), folder.join("tree"));
        let git = |args: &[&str]| {
            self.git(
                &self.layout.root,
                args,
                &[folder],
                &[("GIT_INDEX_FILE", &index.to_string_lossy())],
            )
        };
        let below_top = git(&["rev-parse", "--show-prefix"])?;
        git(&["read-tree", "--end-of-options", reference])?;
        let listed = git(&["ls-files", "-z"])?;
        let paths = listed.split_terminator('\0').filter(|path| is_wanted(path));
        let prefix = format!("--prefix={}/", tree.display());
        for some in Vec::from_iter(paths).chunks(500) {
            git(&[&["checkout-index", &prefix, "--"], some].concat())?;
        }
        Ok(tree.join(below_top.trim_end()))
    }

    /// Fetches a source at its reference, with its submodules. A commit is fetched once; a tag or
    /// branch every time, since it may have moved. Gives the commit, and a hold on its files.
    pub fn fetch(&self, remote: &Remote, patience: Duration) -> Result<(String, File), Failure> {
        let cannot = |error: anyhow::Error| {
            Failure::invalid(
                Diagnostic::error(format!("cannot fetch `{}`: {error:#}", remote.reference))
                    .at(&remote.place),
            )
        };
        let name = blake3::hash(format!("{} {}", remote.url, remote.path).as_bytes()).to_string();
        let (store, tree) =
            (self.layout.own().join("remotes").join(name), self.layout.root.join(&remote.path));
        paths::require_inside(&self.layout.root, &remote.path)
            .map_err(|it| Failure::invalid(it.at(&remote.place)))?;
        fs_err::create_dir_all(&store)?;
        fs_err::create_dir_all(&tree)?;
        let ignore =
            tree.ancestors().find(|it| it.ends_with("remotes")).unwrap_or(&tree).join(".gitignore");
        if ignore.symlink_metadata().is_err() {
            fs_err::write(ignore, "*\n")?;
        }

        // Deployments that share the source share this folder.
        let [fetching, hold] =
            ["lock", "held"].map(|ending| fs_err::File::create(store.with_extension(ending)));
        let (fetching, hold) = (fetching?.into_file(), hold?.into_file());
        fetching.lock()?;
        let (git_dir, work_tree) = (store.to_string_lossy(), tree.to_string_lossy());
        let env = [("GIT_DIR", &*git_dir), ("GIT_WORK_TREE", &work_tree)];
        let in_store = |args: &[&str]| self.git(&self.layout.root, args, &[&store], &env[..1]);
        let in_tree = |args: &[&str]| self.git(&tree, args, &[&store, &tree], &env);
        let commit_of = |name: &str| {
            in_store(&["rev-parse", "--verify", &format!("{name}^{{commit}}")])
                .map(|id| id.trim().to_owned())
        };
        in_store(&["init", "--quiet", "--bare"]).map_err(cannot)?;
        if !commit_of("FETCH_HEAD").is_ok_and(|id| id == remote.reference) {
            in_store(&["fetch", "--quiet", "--depth=1", "--", &remote.url, &remote.reference])
                .map_err(cannot)?;
        }
        let commit = commit_of("FETCH_HEAD").map_err(cannot)?;

        let (is_moved, started) = (!commit_of("HEAD").is_ok_and(|id| id == commit), Instant::now());
        while is_moved && hold.try_lock().is_err() {
            if started.elapsed() >= patience || self.runner.is_interrupted() {
                let error = Diagnostic::error(format!(
                    "`{}` has moved, and another run is using its files",
                    remote.reference
                ));
                let hint = "wait for that run to end, or pass `--lock-timeout SECONDS`";
                return Err(Failure::new(Outcome::Locked, error.at(&remote.place).hint(hint)));
            }
            std::thread::sleep(Duration::from_millis(50));
        }
        // Nothing but the commit's files is ever deployed.
        in_tree(&["checkout", "--quiet", "--force", "--detach", &commit]).map_err(cannot)?;
        in_tree(&["clean", "--quiet", "-ffdx"]).map_err(cannot)?;
        if tree.join(".gitmodules").exists() {
            // A submodule's address may be relative to this one.
            in_store(&["config", "remote.origin.url", &remote.url]).map_err(cannot)?;
            in_tree(&["submodule", "--quiet", "sync", "--recursive"]).map_err(cannot)?;
            in_tree(&["submodule", "--quiet", "update", "--init", "--recursive", "--force"])
                .map_err(cannot)?;
        }
        hold.lock_shared()?;
        Ok((commit, hold))
    }
}
