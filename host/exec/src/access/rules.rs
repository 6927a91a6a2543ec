//! Turns a [`Confinement`] into rules that only allow, each on a path with no links in it.
//!
//! The kernel has no rule that denies. So a folder that holds a forbidden path is granted entry by
//! entry, all the way down to that path.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

use super::{Access, Confinement, system};
use crate::Network;

/// As many as Linux follows.
pub const MOST_LINKS: usize = 40;

#[cfg_attr(not(target_os = "linux"), expect(dead_code, reason = "only Linux enforces rules"))]
pub struct Rule {
    pub path: PathBuf,
    pub access: Access,
}

/// `root_only` is cut out of the system's folders, but not out of what the confinement names.
pub fn rules(confinement: &Confinement, root_only: &[PathBuf]) -> Vec<Rule> {
    with_system(confinement, system::grants(confinement.network == Network::ALL), root_only)
}

/// What a job's temporary folder adds to those.
pub fn temp_rules(temp: &Path, confinement: &Confinement) -> Vec<Rule> {
    let alone = Confinement {
        write: vec![temp.to_owned()],
        never: confinement.never.clone(),
        ..Confinement::default()
    };
    with_system(&alone, [], &[])
}

fn with_system(
    confinement: &Confinement,
    system: impl IntoIterator<Item = (&'static Path, Access)>,
    root_only: &[PathBuf],
) -> Vec<Rule> {
    let never: Vec<_> = confinement.never.iter().map(|path| Route::to(path)).collect();
    let write: Vec<_> = confinement.write.iter().map(|path| Route::to(path)).collect();
    let read: Vec<_> = confinement.read.iter().map(|path| Route::to(path)).collect();
    let holds = |route: &Route| {
        !never.iter().chain(&write).any(|folder| route.has_link_inside(folder))
            && never
                .iter()
                .all(|never| !route.real.starts_with(&never.real) || route.is_below(never))
    };

    // The links on the way are forbidden too, or a tool could point them elsewhere.
    let forbidden = never.iter().flat_map(|never| never.links.iter().chain([&never.real]));
    let mut forbidden: Vec<_> = forbidden.map(PathBuf::as_path).collect();
    let mut rules = Rules { rules: Vec::new(), linked: hard_linked(&forbidden) };
    for (routes, access) in [(&write, Access::Write), (&read, Access::Read)] {
        for route in routes.iter().filter(|route| holds(route)) {
            rules.grant(route.real.clone(), access, &forbidden);
        }
    }
    forbidden.extend(root_only.iter().chain(&confinement.not_system).map(PathBuf::as_path));
    for (path, access) in system {
        let route = Route::to(path);
        if holds(&route) {
            rules.grant(route.real, access, &forbidden);
        }
    }
    rules.rules
}

struct Rules {
    rules: Vec<Rule>,
    /// Forbidden files that have other names. A rule is on the file, whichever name it uses.
    linked: Vec<(u64, u64)>,
}

impl Rules {
    fn grant(&mut self, path: PathBuf, access: Access, forbidden: &[&Path]) {
        let inside: Vec<_> = forbidden.iter().copied().filter(|p| is_inside(p, &path)).collect();
        if inside.is_empty() {
            return self.grant_whole(path, access);
        }
        let on_the_way: Vec<&OsStr> =
            inside.iter().filter_map(|p| p.strip_prefix(&path).ok()?.iter().next()).collect();
        for entry in fs::read_dir(&path).into_iter().flatten().flatten() {
            if entry.file_type().is_ok_and(|kind| !kind.is_symlink()) {
                if !on_the_way.contains(&&*entry.file_name()) {
                    self.grant_whole(entry.path(), access);
                } else if !inside.contains(&&*entry.path()) {
                    self.grant(entry.path(), access, &inside);
                }
            }
        }
        self.rules.push(Rule { path, access: Access::List });
    }

    fn grant_whole(&mut self, path: PathBuf, access: Access) {
        if self.linked.is_empty() || !hard_linked(&[&path]).iter().any(|f| self.linked.contains(f))
        {
            self.rules.push(Rule { path, access });
        }
    }
}

/// The device and inode of each of `paths` that is a file with several names.
fn hard_linked(paths: &[&Path]) -> Vec<(u64, u64)> {
    let files = paths.iter().filter_map(|path| path.symlink_metadata().ok());
    files.filter(|file| file.is_file() && file.nlink() > 1).map(|f| (f.dev(), f.ino())).collect()
}

fn is_inside(path: &Path, folder: &Path) -> bool {
    path.as_os_str().len() > folder.as_os_str().len() && path.starts_with(folder)
}

/// Where a path leads, whether or not anything is there yet.
struct Route {
    named: PathBuf,
    links: Vec<PathBuf>,
    real: PathBuf,
}

impl Route {
    fn to(path: &Path) -> Self {
        let named = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
        let mut route = Self { named: PathBuf::new(), links: Vec::new(), real: PathBuf::new() };
        route.follow(&named);
        Self { named, ..route }
    }

    fn follow(&mut self, path: &Path) {
        for component in path.components() {
            match component {
                Component::CurDir => {}
                Component::ParentDir => drop(self.real.pop()),
                Component::RootDir | Component::Prefix(_) => self.real.push(component),
                Component::Normal(name) => {
                    self.real.push(name);
                    if self.links.len() < MOST_LINKS
                        && let Ok(target) = self.real.read_link()
                    {
                        self.links.push(self.real.clone());
                        self.real.pop();
                        self.follow(&target);
                    }
                }
            }
        }
    }

    fn has_link_inside(&self, folder: &Self) -> bool {
        self.links.iter().any(|link| is_inside(link, &folder.real))
    }

    /// Whether this names a path strictly below `folder`, and leads exactly there.
    fn is_below(&self, folder: &Self) -> bool {
        self.real != folder.real
            && [&folder.named, &folder.real].into_iter().any(|name| {
                self.named.strip_prefix(name).is_ok_and(|rest| folder.real.join(rest) == self.real)
            })
    }
}
