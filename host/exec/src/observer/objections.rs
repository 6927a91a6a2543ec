//! The requests that a tool must not carry on from. Many tools take a path that they cannot read
//! for one that is not there, and then delete what it describes.

use std::path::Path;

use super::{Intent, Observer, Route, Touch, is_denied};
use crate::view::{Objection, Use, View};

/// Programs look through these as a matter of course, and do well without.
const INCIDENTAL: [&str; 9] =
    ["/proc", "/sys", "/dev", "/run", "/var/run", "/var/cache", "/etc", "/usr", "/snap"];

impl Observer {
    pub(super) fn objection(&self, touch: &Touch, route: &Route) -> Option<Objection> {
        let (real, view) = (&*route.real, &self.view);
        let is_optional = view.optional.iter().any(|it| real.starts_with(it))
            || view.program_folders.iter().any(|it| real == it);
        if touch.intent == Intent::Write || is_optional {
            return None;
        }
        let opens = touch.intent == Intent::Read;
        let Some(path) = self.relative(real) else {
            if real.starts_with(&view.own) {
                return self.by_hand(real).map(Objection::Outside);
            }
            let is_incidental = INCIDENTAL.iter().any(|it| real.starts_with(it))
                || view.root.starts_with(real)
                || real == Path::new("/tmp");
            let is_asked_for = opens && (route.is_diverted || (!is_incidental && real.is_dir()));
            return (is_asked_for && is_denied(real)).then(|| Objection::Withheld(real.to_owned()));
        };

        let is_listed = path.parent().and_then(Path::to_str).is_some_and(|folder| {
            let folder = if folder.is_empty() { "." } else { folder };
            self.observation.used.contains(&(folder.to_owned(), Use::Listed))
        });
        if is_listed && !opens {
            return None;
        }
        let (is_in_place, original) = (!real.starts_with(&view.own), view.root.join(path));
        let mut unseen = view.layers.iter().filter(|it| is_in_place || (opens && !it.is_shown));
        if let Some(layer) = unseen.find(|layer| layer.folder.join(path).is_file()) {
            return Some(Objection::Outdated { path: path.to_owned(), stage: layer.stage.clone() });
        }
        if self.is_unreviewed(path, touch) {
            return Some(Objection::Unreviewed(path.to_owned()));
        }
        let is_withheld = match is_in_place {
            // A program that walks a tree reports for itself what it could not open.
            true => opens && !(is_listed && touch.is_from_folder) && is_denied(real),
            false => self.is_hidden(path, real),
        };
        is_withheld.then_some(Objection::Withheld(original))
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
        let is_search = self.observation.used.iter().any(|(it, _)| Path::new(it).ends_with(rest));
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
