//! The requests that a tool must not carry on from. Many tools take a path that they cannot read
//! for one that is not there, and then delete what it describes.

use std::ffi::OsStr;
use std::fs::{self, DirEntry};
use std::path::Path;

use super::{Intent, Observer, Route, Start, Touch, is_denied};
use crate::view::{Layer, Objection, Use, View};

/// Programs look through these as a matter of course, and do well without.
const INCIDENTAL: [&str; 11] = [
    "/proc",
    "/sys",
    "/dev",
    "/run",
    "/var/run",
    "/var/cache",
    "/var/lib",
    "/var/log",
    "/etc",
    "/usr",
    "/snap",
];

impl Observer {
    pub(super) fn objection(&self, touch: &Touch, route: &Route) -> Option<Objection> {
        let (real, view) = (&*route.real, &self.view);
        let is_optional = view.optional.iter().any(|it| real.starts_with(it))
            || view.program_folders.iter().any(|it| real == it);
        if matches!(touch.intent, Intent::Write | Intent::Remove) || is_optional {
            return None;
        }
        if let Some(link) = &route.unreviewed {
            return Some(Objection::Unreviewed(link.clone()));
        }
        let opens = matches!(touch.intent, Intent::Read | Intent::Move);
        let Some(path) = self.relative(real) else {
            if real.starts_with(&view.own) {
                return self.by_hand(real).map(Objection::Outside);
            }
            let is_needed = route.is_diverted || view.needed.iter().any(|it| real.starts_with(it));
            let is_asked_for = opens && (is_needed || !self.is_incidental(real));
            return (is_asked_for && is_denied(real)).then(|| Objection::Withheld(real.to_owned()));
        };
        if let Some(objection) = self.in_real_home(real).or_else(|| self.moved_state(path, real)) {
            return Some(objection);
        }

        let is_listed = path.parent().and_then(Path::to_str).is_some_and(|folder| {
            let folder = if folder.is_empty() { "." } else { folder };
            self.observation.used.contains(&(folder.to_owned(), Use::Listed))
        });
        if is_listed && !opens {
            return None;
        }
        let (is_in_place, original) = (!real.starts_with(&view.own), view.root.join(path));
        let mut unseen = view.layers.iter().filter(|it| is_in_place || (opens && !it.is_shown));
        if let Some(objection) = unseen.find_map(|layer| self.outdated(layer, path, touch)) {
            return Some(objection);
        }
        if self.is_unreviewed(path, touch) {
            return Some(Objection::Unreviewed(path.to_owned()));
        }
        let is_withheld = match is_in_place {
            // A program that walks a tree reports for itself what it could not open.
            true => opens && !(is_listed && touch.start == Start::OpenFolder) && is_denied(real),
            false => self.is_hidden(path, real),
        };
        is_withheld.then_some(Objection::Withheld(original))
    }

    /// Outside the project. Programs look for their settings under hidden names, and in each
    /// folder above their own.
    fn is_incidental(&self, real: &Path) -> bool {
        let view = &self.view;
        let beside = view.root.ancestors().find_map(|above| real.strip_prefix(above).ok());
        let is_hidden = |name: &OsStr| name.as_encoded_bytes().starts_with(b".");
        let is_on_path =
            real.parent().is_some_and(|it| view.program_folders.iter().any(|folder| folder == it));
        let is_setting =
            beside.is_some_and(|path| path.iter().any(is_hidden) || self.is_searched_above(path));
        INCIDENTAL.iter().any(|it| real.starts_with(it))
            || view.root.starts_with(real)
            || real == Path::new("/tmp")
            || (!real.is_dir() && (is_setting || is_on_path))
    }

    fn is_searched_above(&self, name: &Path) -> bool {
        self.observation.used.iter().any(|(it, _)| Path::new(it).ends_with(name))
    }

    /// What the tool would have found under `~` by hand.
    fn in_real_home(&self, real: &Path) -> Option<Objection> {
        let (ours, theirs) = self.view.homes.as_ref()?;
        let below = real.strip_prefix(ours).ok()?;
        let top = below.iter().next()?.to_str()?;
        let is_tools_own = top.starts_with('.') || self.view.tools_own.iter().any(|it| it == top);
        let meant = theirs.join(below);
        (!is_tools_own && !real.exists() && meant.exists()).then_some(Objection::Withheld(meant))
    }

    fn moved_state(&self, path: &Path, real: &Path) -> Option<Objection> {
        let (folder, name) = (path.parent()?, path.file_name()?);
        let mut states = self.view.states.iter().filter(|(source, _)| source == folder);
        let is_moved = states.any(|(_, state)| state.join(name).is_file()) && !real.exists();
        is_moved.then(|| Objection::State(path.to_owned()))
    }

    /// What an earlier stage has left, where this tool finds only the project's own.
    fn outdated(&self, layer: &Layer, path: &Path, touch: &Touch) -> Option<Objection> {
        let (left, original) = (layer.folder.join(path), self.view.root.join(path));
        let path = match left.symlink_metadata().ok()?.is_dir() {
            true if touch.intent == Intent::List => {
                let is_news = |it: &DirEntry| {
                    it.path().is_symlink() || !original.join(it.file_name()).exists()
                };
                path.join(fs::read_dir(&left).ok()?.flatten().find(is_news)?.file_name())
            }
            true if original.exists() => return None,
            _ => path.to_owned(),
        };
        Some(Objection::Outdated { path, stage: layer.stage.clone() })
    }

    fn is_unreviewed(&self, path: &Path, touch: &Touch) -> bool {
        let View { unreviewed, root, .. } = &self.view;
        match touch.intent {
            Intent::List => {
                let mut below = unreviewed.iter().filter(|file| file.parent() == Some(path));
                below.any(|file| root.join(file).symlink_metadata().is_err())
            }
            _ => unreviewed.contains(path),
        }
    }

    /// Whether the project has what the stage's folder does not show.
    fn is_hidden(&self, path: &Path, real: &Path) -> bool {
        let view = &self.view;
        !view.shown.is_empty()
            && !view.shown.iter().any(|shown| path.starts_with(shown))
            && !path.starts_with(view.own.strip_prefix(&view.root).unwrap_or(&view.own))
            && !real.exists()
            && view.root.join(path).exists()
            && !path.ancestors().skip(1).any(|folder| self.is_searched_for(folder, path))
    }

    /// What a path that climbs out of the stage's folder leads to from the project, if anything.
    fn by_hand(&self, real: &Path) -> Option<std::path::PathBuf> {
        let view = &self.view;
        let mut levels = view.folder.ancestors().zip(view.root.ancestors()).skip(1);
        let (outside, rest) =
            levels.find_map(|(ours, theirs)| Some((theirs, real.strip_prefix(ours).ok()?)))?;
        let is_search = self.is_searched_above(rest);
        let meant = outside.join(rest);
        (!view.shown.is_empty() && !is_search && !real.exists() && meant.exists()).then_some(meant)
    }

    /// Whether the tool has come up to `folder` in search of a name, as for its settings.
    fn is_searched_for(&self, folder: &Path, path: &Path) -> bool {
        let name = path.strip_prefix(folder).unwrap_or(path);
        let mut earlier = self.observation.used.iter().map(|(it, _)| Path::new(it));
        earlier.any(|it| it != path && it.starts_with(folder) && it.ends_with(name))
    }
}
