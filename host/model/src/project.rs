//! A project: its root, its settings and the documents found in it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::document::{Found, Kind};
use crate::library::Library;
use crate::{
    Deployment, Diagnostic, Diagnostics, Place, Settings, discovery, lower, nearest, paths,
    settings,
};

pub struct Project {
    /// Canonical.
    pub root: PathBuf,
    pub settings: Settings,
    start: PathBuf,
    pub(crate) library: Library,
}

/// A deployment that can be run: not a partial one.
#[derive(Clone, Debug)]
pub struct Listing {
    pub name: String,
    pub place: Place,
    pub description: Option<String>,
}

impl Listing {
    fn of(found: &Arc<Found>) -> Self {
        let description = found.root.str_at("meta.annotations.description").map(str::to_owned);
        Self { name: found.name.clone(), place: found.place.clone(), description }
    }
}

impl Project {
    /// Finds the root at or above `start`, and reads every document below it once.
    pub fn open(start: &Path) -> Result<Self, Diagnostics> {
        Self::open_with(start, &[])
    }

    /// The same, with more files that are only in memory, each a name and YAML text. One named
    /// `cofferdam.yaml` holds `access` grants, which lie under the operator's own.
    pub fn open_with(start: &Path, generated: &[(String, String)]) -> Result<Self, Diagnostics> {
        let start =
            fs_err::canonicalize(start).map_err(|error| Diagnostic::error(error.to_string()))?;
        let root = discovery::find_root(&start);
        let mut problems = Diagnostics::default();
        let (grants, documents): (Vec<_>, Vec<_>) =
            generated.iter().partition(|(file, _)| file == settings::FILE);
        let settings = Settings::read(&root, grants.first().map(|it| &*it.1), &mut problems);
        let mut found = discovery::discover(&root, &mut problems);
        for (file, text) in documents {
            found.extend(discovery::generated(file, text, &mut problems));
        }
        let library = Library::new(&root, found, settings.stores(&mut problems), &mut problems);
        problems.or(Self { root, settings, start, library })
    }

    /// Sorted by name.
    pub fn deployments(&self) -> Vec<Listing> {
        let mut listings: Vec<_> = self.library.runnable().map(Listing::of).collect();
        listings.sort_by(|a, b| a.name.cmp(&b.name));
        listings
    }

    /// The deployments with this name, or in this file (relative to `start`, or to the root).
    pub fn select(&self, name_or_file: &str) -> Vec<Listing> {
        let named: Vec<_> = self
            .library
            .runnable()
            .filter(|found| found.name == name_or_file)
            .map(Listing::of)
            .collect();
        if !named.is_empty() {
            return named;
        }
        let in_file = [&self.start, &self.root].into_iter().find_map(|folder| {
            let file = paths::below(&self.root, &folder.join(name_or_file).canonicalize().ok()?)?;
            Some(match self.library.in_file(&file, Kind::Deployment)? {
                Ok(found) => {
                    found.iter().filter(|found| found.is_runnable()).map(Listing::of).collect()
                }
                // Loading it says what is wrong with the file.
                Err(_) => {
                    vec![Listing { place: Place::on_line(&file, 1), name: file, description: None }]
                }
            })
        });
        in_file.unwrap_or_default()
    }

    pub fn load(&self, listing: &Listing) -> Result<Deployment, Diagnostics> {
        let file = self
            .library
            .in_file(&listing.place.file, Kind::Deployment)
            .transpose()?
            .unwrap_or_default();
        let Some(found) =
            file.iter().find(|found| found.is_runnable() && found.place == listing.place)
        else {
            let message = format!("there is no deployment `{}` here", listing.name);
            return Err(Diagnostic::error(message).at(&listing.place).into());
        };
        let mut problems = Diagnostics::default();
        // Run under a misspelt name, it would quietly lose its settings.
        for (name, entry) in self.settings.deployments() {
            if name != found.name
                && nearest(name, [&*found.name]).is_some()
                && !self.has_deployment(name)
            {
                problems.add(self.no_such_deployment(name, &entry.place));
            }
        }
        for twin in
            self.library.runnable().filter(|it| it.name == found.name && it.place != found.place)
        {
            let message = format!("the deployment at {} has this name too", twin.place);
            let hint = "state is kept by name, so rename one unless both deploy the same things";
            problems.add(Diagnostic::warning(message).at(&found.place).hint(hint));
        }
        lower::deployment(&self.library, &self.settings, found, &problems)
    }

    /// What is wrong in any document, used by a deployment or not, and in `cofferdam.yaml`'s
    /// references to them.
    pub fn check_all(&self) -> Diagnostics {
        let mut problems = Diagnostics::default();
        for found in &self.library.discovered {
            problems.include(&self.library.checked(found).problems);
        }
        for (name, entry) in
            self.settings.deployments().filter(|(name, _)| !self.has_deployment(name))
        {
            problems.add(self.no_such_deployment(name, &entry.place));
        }
        if self.settings.names_stages() {
            self.check_stage_settings(&mut problems);
        }
        problems.sorted()
    }

    fn check_stage_settings(&self, problems: &mut Diagnostics) {
        let mut access_keys = Some(BTreeSet::new());
        for found in self.library.runnable() {
            // A deployment that does not load may have any names.
            let names = lower::stage_names(&self.library, found);
            names
                .iter()
                .for_each(|names| self.settings.check_deployment(&found.name, names, problems));
            access_keys = access_keys.zip(names).map(|(mut keys, names)| {
                keys.extend(names.access_keys);
                keys
            });
        }
        access_keys.iter().for_each(|keys| self.settings.check_access(keys, problems));
    }

    fn has_deployment(&self, name: &str) -> bool {
        self.library.named(Kind::Deployment, name).is_some_and(|found| found.is_runnable())
            || self.library.runnable().any(|found| found.name == name)
    }

    fn no_such_deployment(&self, name: &str, place: &Place) -> Diagnostic {
        Diagnostic::error(format!("there is no deployment `{name}`"))
            .at(place)
            .suggest(name, self.library.runnable().map(|found| found.name.as_str()))
    }
}
