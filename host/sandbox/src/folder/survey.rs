//! Tells what tools wrote in a stage's folder from what was put there for them.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

use cofferdam_exec::{Filled, Stamp};

use super::kept::{Audience, Kept};
use super::{HOME, StageFolder, stamp};
use crate::sources::child;

/// How far into a tool's own folder, such as its downloads, a loss is looked for.
const LOOK_INTO: usize = 2;

#[derive(Default)]
struct Survey {
    written: BTreeMap<String, Stamp>,
    /// The top of what the manifest leaves to the tool.
    tools_own: BTreeSet<String>,
}

impl StageFolder {
    fn filled(&self) -> Vec<Filled> {
        let journal = std::fs::read_to_string(&self.journal).unwrap_or_default();
        journal.lines().flat_map(serde_json::from_str).collect()
    }

    fn survey(&self, is_left_out: &dyn Fn(&str) -> bool) -> io::Result<Survey> {
        let filled: BTreeMap<_, _> =
            self.filled().into_iter().map(|it| (it.path, it.stamp)).collect();
        let (contents, mut survey) = (&self.contents, Survey::default());
        // Each with how deep it is in a tool's own folder.
        let mut waiting = vec![(".".to_owned(), None)];
        while let Some((folder, depth)) = waiting.pop() {
            for entry in self.dir.read_dir(&folder).into_iter().flatten() {
                let entry = entry?;
                let Ok(name) = entry.file_name().into_string() else { continue };
                let (path, kind) = (child(&folder, &name), entry.file_type()?);
                let depth = depth.map(|above: usize| above + 1).or(is_left_out(&name).then_some(0));
                if kind.is_dir() && path != HOME && depth.is_none_or(|it| it < LOOK_INTO) {
                    waiting.push((path.clone(), depth));
                }
                if depth.is_some() {
                    survey.tools_own.insert(path);
                } else if kind.is_dir() || kind.is_symlink() {
                    let is_stand_in = || {
                        self.dir
                            .read_link_contents(&path)
                            .is_ok_and(|it| it.is_absolute() && it.ends_with(&path))
                    };
                    let is_ours = path == HOME
                        || filled.contains_key(Path::new(&path))
                        || contents.downloaded.iter().any(|it| Path::new(it).starts_with(&path))
                        || (kind.is_dir()
                            && contents
                                .placed
                                .range(path.clone()..)
                                .take_while(|it| it.starts_with(&path))
                                .any(|it| Path::new(it).starts_with(&path)))
                        || (kind.is_symlink()
                            && (is_stand_in()
                                || contents.links.get(&path)
                                    == self.dir.read_link_contents(&path).ok().as_ref()));
                    if !is_ours {
                        survey.written.insert(path, stamp(&entry.metadata()?));
                    }
                } else if kind.is_file() && !contents.downloaded.contains(&path) {
                    let (now, placed) = (stamp(&entry.metadata()?), contents.writable.get(&path));
                    let is_ours = (placed.is_none() && contents.placed.contains(&path))
                        || [placed, filled.get(Path::new(&path))].contains(&Some(&Some(now)));
                    survey.written.extend((!is_ours).then_some((path, now)));
                }
            }
        }
        Ok(survey)
    }

    /// Hands `kept` the files that tools have written. `place` gives who sees a path, and where
    /// the project has it.
    pub fn keep_written(
        &mut self,
        kept: &mut Kept,
        is_left_out: &dyn Fn(&str) -> bool,
        place: &dyn Fn(&str) -> (Audience, PathBuf),
    ) -> io::Result<()> {
        let written = self.survey(is_left_out)?.written;
        for path in written.keys() {
            let (audience, over) = place(path);
            kept.keep(&self.dir, path, audience, &over)?;
        }
        kept.save()?;
        let link = |path: &String| Some((path.clone(), self.dir.read_link_contents(path).ok()?));
        let links = Vec::from_iter(written.keys().filter_map(link));
        self.change(|contents| {
            contents.links.extend(links);
            contents.placed.extend(written.keys().cloned());
            contents.writable.extend(written.into_iter().map(|(path, now)| (path, Some(now))));
        })
    }

    /// Only for a folder that this run has built, since the operator may clear one between runs.
    pub fn forget_removed(&self, kept: &mut Kept) {
        let is_removed = |path: &&String| {
            self.contents.placed.contains(*path) && !self.has(path) && !kept.is_removal(path)
        };
        let removed: Vec<_> =
            kept.files().map(|(path, _)| path).filter(is_removed).cloned().collect();
        removed.iter().for_each(|path| kept.forget(path));
    }

    /// After cacheable steps. Gives what they left.
    pub fn note_downloaded(
        &mut self,
        is_left_out: &dyn Fn(&str) -> bool,
    ) -> io::Result<BTreeSet<String>> {
        let Survey { written, tools_own } = self.survey(is_left_out)?;
        let mut downloaded = self.contents.downloaded.clone();
        downloaded.retain(|path| self.has(path));
        downloaded.extend(written.into_keys());
        self.change(|contents| contents.downloaded.clone_from(&downloaded))?;
        Ok(downloaded.into_iter().chain(tools_own).collect())
    }

    /// Takes out what was filled in for earlier tools, which the project may have changed since.
    pub fn unfill(&self) -> io::Result<()> {
        let filled = self.filled();
        for Filled { path, stamp: copied } in filled.iter().rev() {
            let Ok(found) = self.dir.symlink_metadata(path) else { continue };
            if found.is_dir() {
                for entry in self.dir.read_dir(path)? {
                    let link = path.join(entry?.file_name());
                    if self
                        .dir
                        .read_link_contents(&link)
                        .is_ok_and(|target| target.ends_with(&link))
                    {
                        self.dir.remove_file(link)?;
                    }
                }
                _ = self.dir.remove_dir(path);
            } else if found.is_symlink() || *copied == Some(stamp(&found)) {
                self.dir.remove_file(path)?;
            }
        }
        if filled.is_empty() { Ok(()) } else { fs_err::remove_file(&self.journal) }
    }
}
