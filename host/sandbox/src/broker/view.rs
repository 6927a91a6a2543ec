//! Makes a stage's folder look as the project does, without copying more than its own sources.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use cofferdam_exec::View;
use cofferdam_model::Step;

use super::Broker;
use crate::bindings::Error;
use crate::folder::{Audience, Entry, HOME, Kept, StageFolder, journal_of};
use crate::manifest::ProjectReach;
use crate::sources::{Left, Private, child};

const GIT: &str = ".git";

/// `.` is spelt as the empty path, with which every other starts.
fn as_prefix(path: &str) -> PathBuf {
    if path == "." { PathBuf::new() } else { path.into() }
}

fn parents(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(end, _)| &path[..end])
}

impl Broker {
    pub fn kept_folder(&self) -> PathBuf {
        self.host.layout.kept(&self.inputs.deployment.name, &self.inputs.stage().name)
    }

    fn in_project<'a>(&'a self, granted: &'a [PathBuf]) -> impl Iterator<Item = &'a Path> {
        granted.iter().filter_map(|path| path.strip_prefix(&self.host.layout.root).ok())
    }

    /// The parts of the project that the folder shows. With no source mirrored, it shows none.
    pub fn shown(&self) -> Vec<PathBuf> {
        let mirrored = self.held.mirrored.iter().map(|path| as_prefix(path));
        let granted = self.in_project(&self.grant.read).chain(self.in_project(&self.grant.write));
        match self.deployer.manifest.access.project {
            _ if self.held.mirrored.is_empty() => Vec::new(),
            Some(_) => vec![PathBuf::new()],
            None => mirrored.chain(granted.map(Path::to_owned)).collect(),
        }
    }

    /// Whether a `write` grant has the tool change this path in the project itself. One that covers
    /// a whole source does not, since generated files lie among its own.
    pub fn is_written_in_place(&self, path: &str) -> bool {
        let (path, mut granted) = (Path::new(path), self.in_project(&self.grant.write));
        granted.any(|granted| {
            let mut covered = self
                .held
                .mirrored
                .iter()
                .map(|it| as_prefix(it))
                .filter(|it| it.starts_with(granted));
            path.starts_with(granted)
                && !covered.any(|source| path.starts_with(&source) || source.starts_with(path))
        })
    }

    pub fn keep_written(&self, folder: &mut StageFolder, kept: &mut Kept) -> io::Result<()> {
        let root = &self.host.layout.root;
        let works_there = self.deployer.manifest.access.project == Some(ProjectReach::InPlace);
        folder.keep_written(kept, &|name| self.sources.is_left_out(name), &|path| {
            let top = parents(path).next().unwrap_or(path);
            let is_beside =
                || !root.join(top).exists() && !self.held.observed.reached_relatively.contains(top);
            let audience = match &self.held.mirrored[..] {
                [] => Audience::Nobody,
                [only] if only == "." => Audience::All,
                _ if works_there && is_beside() => Audience::Mirrored,
                _ => Audience::All,
            };
            (audience, root.join(path))
        })
    }

    pub fn keep_removals(&self, folder: &StageFolder, kept: &mut Kept) -> io::Result<()> {
        for path in self.held.observed.removed.iter().filter(|_| !self.held.mirrored.is_empty()) {
            let is_source = matches!(self.sources.find(path), Ok(Some(_)))
                && !path.split('/').any(|name| self.sources.is_left_out(name));
            if is_source && !folder.has(path) && !kept.is_removal(path) {
                kept.keep_removal(path, &self.host.layout.root.join(path))?;
            }
        }
        Ok(())
    }

    /// An earlier stage's newer file wins, as it would in one folder.
    pub fn add_kept(
        &self,
        entries: &mut BTreeMap<String, Entry>,
        kept: &mut Kept,
    ) -> io::Result<()> {
        let modified = |file: &Path| file.symlink_metadata().and_then(|it| it.modified()).ok();
        let files: Vec<_> = kept.files().map(|(path, file)| (path.clone(), file)).collect();
        for (path, file) in files {
            let origin = self.sources.origin(&path);
            let entry = match file.read_link() {
                Ok(_) if kept.is_removal(&path) => Entry::Absent,
                Ok(target) => Entry::Link(target),
                Err(_) if file.is_dir() => Entry::Folder(Some(fs_err::metadata(&file)?.mode())),
                Err(_) => Entry::Kept(file.clone()),
            };
            let is_displaced = matches!(
                (entries.get(&path), &entry),
                (Some(Entry::Generated(_)), _)
                    | (Some(Entry::Folder(_)), Entry::Kept(_) | Entry::Link(_))
            ) || parents(&path)
                .any(|it| matches!(entries.get(it), Some(Entry::Source(_) | Entry::Generated(_))))
                || (!self.held.mirrored.is_empty()
                    && parents(&path).any(|it| self.is_written_in_place(it)))
                || (origin.starts_with(self.host.layout.own())
                    && modified(&origin) > modified(&file));
            match is_displaced {
                true => kept.set_aside(&path)?,
                false => {
                    if matches!(entry, Entry::Absent) {
                        entries.retain(|other, _| !Path::new(other).starts_with(&path));
                    }
                    entries.insert(path, entry);
                }
            }
        }
        kept.save()
    }

    /// Links to each entry of the project that a real folder among `entries` would otherwise lack.
    pub fn add_stand_ins(
        &self,
        entries: &mut BTreeMap<String, Entry>,
        downloaded: &BTreeSet<String>,
    ) {
        let shown = self.shown();
        if shown.is_empty() {
            return;
        }
        // A tool that reads the project in place has it all mirrored only to hand that on, as to a
        // daemon, which should not get even a link to what is withheld.
        let is_handed_on = self.deployer.manifest.access.project == Some(ProjectReach::InPlace)
            && self.held.mirrored == ["."];
        let above = entries.keys().chain(downloaded).flat_map(|path| parents(path));
        let own = entries
            .iter()
            .filter(|(_, it)| matches!(it, Entry::Folder(_)))
            .map(|(path, _)| &**path);
        let real: BTreeSet<_> = above.chain(own).chain(["."]).map(str::to_owned).collect();
        let mut waiting: Vec<_> =
            real.iter().filter(|it| !Path::new(it).starts_with(HOME)).cloned().collect();
        while let Some(folder) = waiting.pop() {
            for (name, folders) in self.sources.names(&folder) {
                let Some(path) = name.to_str().map(|name| child(&folder, name)) else { continue };
                let is_shown = shown.iter().any(|it| Path::new(&path).starts_with(it));
                let is_on_the_way = !is_shown && shown.iter().any(|it| it.starts_with(&path));
                let is_withheld =
                    is_handed_on && matches!(self.sources.find(&path), Err(Error::Denied(_)));
                if is_withheld
                    || self.grant.is_found_in_place(&path)
                    || entries.contains_key(&path)
                    || real.contains(&path)
                    || !(is_shown || is_on_the_way)
                {
                    continue;
                }
                // No one link shows both an earlier stage's folder and the project's.
                if let Some((_, Left::Link(target))) = self.sources.left_at(&path) {
                    entries.insert(path, Entry::Link(target));
                } else if is_on_the_way || folders > 1 {
                    waiting.push(path.clone());
                    let mode = self.sources.origin(&path).metadata().ok().map(|it| it.mode());
                    entries.insert(path, Entry::Folder(mode));
                } else {
                    entries.insert(path.clone(), Entry::Link(self.sources.origin(&path)));
                }
            }
        }
    }

    fn other_states(&self) -> Vec<(PathBuf, PathBuf)> {
        let (deployment, own) = (&self.inputs.deployment, &self.inputs.stage().source);
        let others = deployment.stages.iter().filter(|stage| stage.source != *own);
        let states = others.filter_map(|stage| {
            let state = self.host.layout.tool_state(&deployment.name, &stage.name);
            Some((as_prefix(stage.source.as_ref()?), state))
        });
        states.collect()
    }

    /// For the supervisor of a tool that runs in the built folder.
    pub fn view(&self) -> View {
        let (layout, manifest) = (&self.host.layout, &self.deployer.manifest);
        let linked = self.in_project(&self.grant.write).map(Path::to_owned).chain([GIT.into()]);
        // As it fetches a dependency, git looks for a repository around it, and needs none.
        let is_fetching =
            self.step.step == Step::Setup && manifest.cacheable.contains(&Step::Setup);
        let is_git_optional = is_fetching || manifest.access.does_without_git;
        View {
            root: layout.root.clone(),
            own: layout.own(),
            folder: self.stage_folder.clone(),
            shown: self.shown(),
            layers: self.layers.clone(),
            linked: linked.collect(),
            tool_follows_links: manifest.access.project == Some(ProjectReach::Mirrored),
            journal: journal_of(&self.stage_folder),
            optional: if is_git_optional { layout.git_folders() } else { Vec::new() },
            needed: layout.git_folders(),
            program_folders: cofferdam_exec::program_folders(self.grant.search_path()),
            watched: self.grant.outside.paths().cloned().collect(),
            read_no_source: self.grant.read_no_source().cloned().collect(),
            homes: self
                .host
                .ambient
                .path("HOME")
                .map(|theirs| (self.stage_folder.join(HOME), theirs)),
            tools_own: self.grant.tools_own().cloned().collect(),
            states: self.other_states(),
            unreviewed: self.unreviewed.iter().map(PathBuf::from).collect(),
            scratch: (
                self.stage_folder.join(self.working_folder()).components().collect(),
                manifest.scratch.written().to_vec(),
            ),
        }
    }

    /// What the stand-ins lead to.
    pub fn behind_stand_ins(&self) -> Vec<PathBuf> {
        let shown = self.shown();
        let layers = self.layers.iter().filter(|it| it.is_shown && !shown.is_empty());
        shown
            .iter()
            .map(|path| self.host.layout.root.join(path))
            .chain(layers.map(|it| it.folder.clone()))
            .collect()
    }

    /// What is cut out of the project, since no grant names it.
    pub fn withheld(&self) -> io::Result<Vec<PathBuf>> {
        let (host, exceptions) = (&self.host, &self.sources.exceptions);
        let state = host.state_files.of(&host.layout, &self.deployer.manifest)?;
        let state = state.iter().map(|path| (path.clone(), Private::Other));
        let private = host.private_files.of(&host.layout)?;
        let all =
            private.iter().cloned().chain(state).filter(|(path, it)| !exceptions.cover(path, *it));
        Ok(BTreeSet::from_iter(all.map(|(path, _)| path)).into_iter().collect())
    }
}
