//! Follows each path that a tool names, notes those in the project, and objects where it must.
//!
//! This runs on a thread with the tool's own rights. So it asks the kernel what the tool may read,
//! and nothing that the tool does with links can have it do more than the tool could.

mod fill;
mod objections;

use std::fs::{self, File};
use std::path::{Component, Path, PathBuf};

use crate::access::MOST_LINKS;
use crate::view::{LARGE_FILE, Objection, Observation, Use, View};

const MOST_USES: usize = 200_000;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Intent {
    Probe,
    List,
    Read,
    Write,
    Remove,
    /// To give it another name.
    Move,
}

/// Where a path was spelt from.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Start {
    Root,
    WorkingFolder,
    /// As a program's calls are when it walks a tree.
    OpenFolder,
}

/// One call's use of one path.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Touch {
    /// Absolute, and otherwise as the tool wrote it.
    pub path: PathBuf,
    pub intent: Intent,
    pub follows_link: bool,
    pub start: Start,
    /// The tool's first process makes it, and not one that the tool has started.
    pub is_by_tool: bool,
}

pub enum Verdict {
    Noted,
    /// Nothing in that path's folder is of any concern.
    Elsewhere,
    Objected,
}

pub struct Observer {
    view: View,
    journal: File,
    pub observation: Observation,
}

/// How far a path has been followed.
#[derive(Default)]
struct Route {
    real: PathBuf,
    links: usize,
    /// One of the project's own links is on it.
    is_diverted: bool,
    /// Such a link that is not as it was reviewed.
    unreviewed: Option<PathBuf>,
}

impl Observer {
    pub fn new(view: View, journal: File) -> Self {
        Self { view, journal, observation: Observation::default() }
    }

    pub fn see(&mut self, touch: &Touch) -> Verdict {
        let mut route = Route::default();
        self.follow(&mut route, &touch.path, touch, true);
        match touch.intent {
            // An archiver notes a folder's time as it opens it, and minds if that then changes.
            Intent::List | Intent::Read => self.fill_entries(&route.real, touch),
            Intent::Move => self.fill_tree(&route.real, touch),
            _ => {}
        }
        self.note_change(&route.real, touch);
        let objection = self.objection(touch, &route);
        let path = self.noted_as(&route.real).map(Path::to_owned);
        let is_program = self.note_program(touch);
        match (&path, touch.intent) {
            (None, _) => {}
            (Some(path), Intent::Write | Intent::Remove)
                if !route.real.starts_with(&self.view.own) =>
            {
                self.observation.written.extend(path.to_str().map(str::to_owned));
            }
            (Some(path), _) => self.note(path, use_of(touch, &route.real)),
        }
        match objection {
            Some(objection) => self.object(objection),
            None if path.is_none() && !is_program && self.is_elsewhere(&touch.path) => {
                Verdict::Elsewhere
            }
            None => Verdict::Noted,
        }
    }

    fn object(&mut self, objection: Objection) -> Verdict {
        self.observation.objection.get_or_insert(objection);
        Verdict::Objected
    }

    /// The path in the project that a real one stands for.
    fn relative<'a>(&self, real: &'a Path) -> Option<&'a Path> {
        let view = &self.view;
        let ours = view.layers.iter().map(|layer| &layer.folder).chain([&view.folder]);
        let mut starts = ours.chain(Some(&view.root).filter(|_| !real.starts_with(&view.own)));
        starts.find_map(|start| real.strip_prefix(start).ok())
    }

    fn noted_as<'a>(&self, real: &'a Path) -> Option<&'a Path> {
        self.relative(real).or(self.view.is_watched(real).then_some(real))
    }

    /// What the stage's folder will not show afterwards: what has gone, and how a path was reached.
    fn note_change(&mut self, real: &Path, touch: &Touch) {
        let Some(path) = real.strip_prefix(&self.view.folder).ok().and_then(Path::to_str) else {
            return;
        };
        let is_relative = touch.start == Start::WorkingFolder
            || touch.path.components().any(|it| it == Component::ParentDir);
        match touch.intent {
            Intent::Remove | Intent::Move => _ = self.observation.removed.insert(path.to_owned()),
            Intent::Write if is_relative => {
                self.observation
                    .reached_relatively
                    .extend(path.split('/').next().map(str::to_owned));
            }
            _ => {}
        }
    }

    /// Gives whether the path is in a folder on `PATH`.
    fn note_program(&mut self, touch: &Touch) -> bool {
        let folder = touch.path.parent().and_then(|folder| folder.canonicalize().ok());
        let is_on_path = folder.is_some_and(|it| self.view.program_folders.contains(&it));
        if is_on_path && matches!(touch.intent, Intent::Probe | Intent::Read) {
            let name = touch.path.file_name().and_then(|name| name.to_str());
            self.observation.programs.extend(name.map(str::to_owned));
        }
        is_on_path
    }

    fn is_elsewhere(&self, path: &Path) -> bool {
        let Some(folder) = path.parent() else { return false };
        let is_near = |folder: &Path| {
            let mut noted = self.view.watched.iter().chain([&self.view.root]);
            noted.any(|it| folder.starts_with(it) || it.starts_with(folder))
        };
        !is_near(folder)
            && folder.canonicalize().map_or(true, |real| !is_near(&real) && !is_denied(&real))
    }

    fn note(&mut self, path: &Path, how: Use) {
        let Observation { used, is_partial, .. } = &mut self.observation;
        match path.to_str().filter(|_| used.len() < MOST_USES) {
            Some(path) => _ = used.insert((if path.is_empty() { "." } else { path }.into(), how)),
            None => *is_partial = true,
        }
    }

    /// As the kernel will, once the stand-ins on the way are filled. `is_end` is for a path that
    /// nothing comes after.
    fn follow(&mut self, route: &mut Route, path: &Path, touch: &Touch, is_end: bool) {
        let mut components = path.components().peekable();
        while let Some(component) = components.next() {
            match component {
                Component::CurDir => continue,
                Component::ParentDir => _ = route.real.pop(),
                other => route.real.push(other),
            }
            let is_last = is_end && components.peek().is_none();
            // The root is canonical, so neither it nor any folder above it is a link.
            let may_be_link = !self.view.root.starts_with(&route.real);
            let target = may_be_link.then(|| self.link_at(route, touch)).flatten();
            if let Some(target) = target
                && (touch.follows_link || !is_last)
                && route.links < MOST_LINKS
            {
                route.links += 1;
                route.real.pop();
                self.follow(route, &target, touch, is_last);
            }
        }
    }

    /// The target of the link that the route has come to, if it stays one.
    fn link_at(&mut self, route: &mut Route, touch: &Touch) -> Option<PathBuf> {
        let target = route.real.read_link().ok()?;
        let Some(path) = self.relative(&route.real).map(Path::to_owned) else {
            if self.view.is_watched(&route.real) {
                self.note(&route.real, Use::Probed);
            }
            return Some(target);
        };
        if self.view.is_stand_in(&path, &target) {
            return match self.fill(&path, &target, touch) {
                true => self.link_at(route, touch),
                false => Some(target),
            };
        }
        if self.view.root.join(&path).is_symlink() {
            route.is_diverted = true;
            route.unreviewed = self.view.unreviewed.get(&path).cloned().or(route.unreviewed.take());
            self.note(&path, Use::Probed);
        }
        Some(target)
    }

    /// A listing says which entries are links.
    fn fill_entries(&self, real: &Path, touch: &Touch) {
        let Ok(folder) = real.strip_prefix(&self.view.folder) else { return };
        let touch = &Touch { intent: Intent::List, ..touch.clone() };
        let entries = fs::read_dir(real).into_iter().flatten().flatten();
        let links: Vec<_> =
            entries.filter(|it| it.file_type().is_ok_and(|it| it.is_symlink())).collect();
        for link in links {
            let path = folder.join(link.file_name());
            if let Ok(target) = link.path().read_link()
                && self.view.is_stand_in(&path, &target)
            {
                self.fill(&path, &target, touch);
            }
        }
    }

    /// Under another name, a stand-in would be an ordinary link.
    fn fill_tree(&mut self, real: &Path, touch: &Touch) {
        if real.starts_with(&self.view.folder) && !real.is_symlink() {
            self.fill_entries(real, &Touch { is_by_tool: false, ..touch.clone() });
            for entry in fs::read_dir(real).into_iter().flatten().flatten() {
                self.note_change(&entry.path(), touch);
                self.fill_tree(&entry.path(), touch);
            }
        }
    }

    /// Replaces a stand-in, if this call could tell it from the real thing. Gives whether it did.
    fn fill(&self, path: &Path, original: &Path, touch: &Touch) -> bool {
        let Ok(found) = original.symlink_metadata() else { return false };
        let stays_large = found.len() >= LARGE_FILE
            && touch.is_by_tool
            && (touch.intent == Intent::List || self.view.tool_follows_links);
        let link_will_do = match touch.intent {
            Intent::Write | Intent::Move => false,
            Intent::Remove => true,
            Intent::List => stays_large,
            Intent::Probe | Intent::Read => touch.follows_link || stays_large,
        };
        let link = self.view.folder.join(path);
        let stays_a_link = (found.is_file() && link_will_do)
            || self.view.linked.iter().any(|linked| path.starts_with(linked));
        !stays_a_link && fill::fill(path, &link, (original, &found), &self.journal).is_ok()
    }
}

/// A tool takes each entry of a folder that it lists for what it is, without following it. Any
/// other look may be at a size or a time, which is all that rsync and Python's cache go by.
fn use_of(touch: &Touch, real: &Path) -> Use {
    match touch.intent {
        Intent::List => Use::Listed,
        Intent::Write | Intent::Remove => Use::Probed,
        Intent::Probe if touch.is_by_tool && !touch.follows_link => Use::Probed,
        _ if real.is_dir() => Use::Probed,
        _ => Use::Read,
    }
}

/// Opening anything but a file or a folder could have an effect.
fn is_denied(real: &Path) -> bool {
    real.metadata().is_ok_and(|found| found.is_file() || found.is_dir())
        && File::open(real).is_err_and(|error| error.kind() == std::io::ErrorKind::PermissionDenied)
}
