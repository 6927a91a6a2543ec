//! A project: its root, its settings and the documents found in it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cofferdam_value::Plain;

use crate::document::{Found, Kind};
use crate::library::Library;
use crate::{
    Deployment, Diagnostic, Diagnostics, FrontEnd, Generated, LimitsFile, Place, Settings,
    discovery, lower, nearest, paths, settings,
};

pub struct Project {
    /// Canonical.
    pub root: PathBuf,
    pub settings: Settings,
    start: PathBuf,
    pub(crate) library: Library,
    front_end: Option<Arc<dyn FrontEnd>>,
    generated: Vec<Box<dyn Generated>>,
    /// Why the front end's file gave no deployment. The documents' own still run.
    front_end_errors: Diagnostics,
}

/// A deployment that can be run: not a partial one.
#[derive(Clone, Debug)]
pub struct Listing {
    pub name: String,
    pub place: Place,
    pub description: Option<String>,
    /// `--all` leaves it out, and so does a command that is given no name.
    pub runs_only_by_name: bool,
}

impl Listing {
    fn of(found: &Arc<Found>) -> Self {
        let description = found.root.str_at("meta.annotations.description").map(str::to_owned);
        let (name, place) = (found.name.clone(), found.place.clone());
        Self { name, place, description, runs_only_by_name: false }
    }

    /// Stands for the deployments in a file that cannot be read. Loading it says what is wrong.
    fn of_broken(file: &str) -> Self {
        let (name, place) = (file.to_owned(), Place::on_line(file, 1));
        Self { name, place, description: None, runs_only_by_name: false }
    }
}

impl Project {
    /// Finds the root at or above `start`, and reads every document below it once.
    pub fn open(start: &Path) -> Result<Self, Diagnostics> {
        Self::open_with(start, &[])
    }

    /// The same, with the deployments that a front end finds at the root.
    pub fn open_through(
        start: &Path,
        front_end: Arc<dyn FrontEnd>,
        limits: Option<LimitsFile>,
    ) -> Result<Self, Diagnostics> {
        let start =
            fs_err::canonicalize(start).map_err(|error| Diagnostic::error(error.to_string()))?;
        let (generated, front_end_errors) = match front_end.lower(&discovery::find_root(&start)) {
            Ok(generated) => (generated, Diagnostics::default()),
            Err(errors) => (Vec::new(), errors),
        };
        let grants = Plain::map(generated.iter().flat_map(|it| it.grants()));
        let grants = (settings::FILE.to_owned(), Plain::map([("access", grants)]).to_json());
        let project = Self::read(&start, &[grants], limits)?;
        for Listing { name, place, .. } in generated.iter().map(|it| it.listing()) {
            if let Some(twin) = project.written().find(|it| it.name == name) {
                let error = Diagnostic::error(format!(
                    "the deployment `{name}` is also defined at {place}"
                ));
                return Err(error.at(&twin.place).hint("rename or remove one of them").into());
            }
        }
        Ok(Self { front_end: Some(front_end), generated, front_end_errors, ..project })
    }

    /// Another project, through this one's front end.
    pub fn open_alike(&self, start: &Path) -> Result<Self, Diagnostics> {
        match &self.front_end {
            Some(front_end) => {
                Self::open_through(start, front_end.clone(), self.settings.limits.clone())
            }
            None => Self::open(start),
        }
    }

    /// With more files that are only in memory, each a name and YAML text. One named
    /// `cofferdam.yaml` holds `access` grants, which lie under the operator's own.
    pub fn open_with(start: &Path, generated: &[(String, String)]) -> Result<Self, Diagnostics> {
        Self::read(start, generated, None)
    }

    fn read(
        start: &Path,
        generated: &[(String, String)],
        limits: Option<LimitsFile>,
    ) -> Result<Self, Diagnostics> {
        let start =
            fs_err::canonicalize(start).map_err(|error| Diagnostic::error(error.to_string()))?;
        let root = discovery::find_root(&start);
        let mut problems = Diagnostics::default();
        let (grants, documents): (Vec<_>, Vec<_>) =
            generated.iter().partition(|(file, _)| file == settings::FILE);
        let settings =
            Settings::read(&root, grants.first().map(|it| &*it.1), limits, &mut problems);
        let mut found = discovery::discover(&root, &mut problems);
        for (file, text) in documents {
            found.extend(discovery::generated(file, text, &mut problems));
        }
        let library = Library::new(&root, found, settings.stores(&mut problems), &mut problems);
        problems.or(Self {
            root,
            settings,
            start,
            library,
            front_end: None,
            generated: Vec::new(),
            front_end_errors: Diagnostics::default(),
        })
    }

    /// Sorted by name.
    pub fn deployments(&self) -> Vec<Listing> {
        let mut listings: Vec<_> = self.written().chain(self.lowered()).collect();
        listings.sort_by(|a, b| a.name.cmp(&b.name));
        listings
    }

    /// What a command that is given no name can mean: the documents' own deployments, or else the
    /// front end's.
    pub fn implied_deployments(&self) -> Vec<Listing> {
        let mut listings: Vec<_> = self.written().collect();
        if listings.is_empty() {
            listings.extend(self.lowered().filter(|listing| !listing.runs_only_by_name));
        }
        listings.sort_by(|a, b| a.name.cmp(&b.name));
        listings
    }

    /// The deployments in the operator's documents.
    fn written(&self) -> impl Iterator<Item = Listing> {
        self.library.runnable().map(Listing::of)
    }

    /// The front end's deployments.
    fn lowered(&self) -> impl Iterator<Item = Listing> {
        let broken = self.broken_file().map(Listing::of_broken);
        self.generated.iter().map(|generated| generated.listing()).chain(broken)
    }

    fn broken_file(&self) -> Option<&'static str> {
        let front_end = self.front_end.as_ref()?;
        self.front_end_errors.has_errors().then(|| front_end.file())
    }

    /// Fails if the front end's deployments are missing from the listings.
    pub fn require_front_end_read(&self) -> Result<(), Diagnostics> {
        self.front_end_errors.clone().or(())
    }

    /// What stands behind the deployment of this name and place, if a front end made it.
    pub fn generated(&self, name: &str, place: &Place) -> Option<&dyn Generated> {
        self.generated.iter().map(Box::as_ref).find(|generated| {
            let listing = generated.listing();
            listing.name == name && listing.place == *place
        })
    }

    /// The deployments with this name, or in this file (relative to `start`, or to the root).
    pub fn select(&self, name_or_file: &str) -> Vec<Listing> {
        let all = self.written().chain(self.lowered());
        let mut named: Vec<_> = all.filter(|listing| listing.name == name_or_file).collect();
        if named.is_empty() {
            let aliased = self.generated.iter().filter(|it| it.alias() == Some(name_or_file));
            named.extend(aliased.map(|generated| generated.listing()));
        }
        if !named.is_empty() {
            return named;
        }
        let in_file = [&self.start, &self.root].into_iter().find_map(|folder| {
            let file = paths::below(&self.root, &folder.join(name_or_file).canonicalize().ok()?)?;
            let lowered: Vec<_> = self
                .lowered()
                .filter(|it| *it.place.file == file && !it.runs_only_by_name)
                .collect();
            if !lowered.is_empty() {
                return Some(lowered);
            }
            Some(match self.library.in_file(&file, Kind::Deployment)? {
                Ok(found) => {
                    found.iter().filter(|found| found.is_runnable()).map(Listing::of).collect()
                }
                Err(_) => vec![Listing::of_broken(&file)],
            })
        });
        in_file.unwrap_or_default()
    }

    pub fn load(&self, listing: &Listing) -> Result<Deployment, Diagnostics> {
        if self.broken_file() == Some(&listing.place.file) {
            return Err(self.front_end_errors.clone());
        }
        let Some(generated) = self.generated(&listing.name, &listing.place) else {
            return self.load_documents(listing);
        };
        let (mut problems, deployment) =
            (generated.problems(&self.settings), generated.deployment());
        self.settings.check_deployment(&deployment.name, &names_in(&deployment), &mut problems);
        problems.or(Deployment { set_env: self.settings.set_env(&deployment.name), ..deployment })
    }

    fn load_documents(&self, listing: &Listing) -> Result<Deployment, Diagnostics> {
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
        if let Some(file) = self.broken_file() {
            let warning = Diagnostic::warning(format!("`{file}` has errors, and is left out"));
            problems.add(warning.hint("`cofferdam validate` shows them"));
        }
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
        let mut problems = self.front_end_errors.clone();
        for found in &self.library.discovered {
            problems.include(&self.library.checked(found).problems);
        }
        // The settings may name the deployments of a file that cannot be read.
        if self.broken_file().is_some() {
            return problems.sorted();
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
        // A deployment that does not load may have any names.
        let written = self
            .library
            .runnable()
            .map(|it| (it.name.clone(), lower::stage_names(&self.library, it)));
        let generated = self
            .generated
            .iter()
            .map(|it| it.deployment())
            .map(|it| (it.name.clone(), Some(names_in(&it))));
        for (name, names) in written.chain(generated) {
            names.iter().for_each(|names| self.settings.check_deployment(&name, names, problems));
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
            || self.lowered().any(|listing| listing.name == name)
    }

    fn no_such_deployment(&self, name: &str, place: &Place) -> Diagnostic {
        Diagnostic::error(format!("there is no deployment `{name}`"))
            .at(place)
            .suggest(name, self.library.runnable().map(|found| found.name.as_str()))
    }
}

fn names_in(deployment: &Deployment) -> settings::StageNames {
    let stages = || deployment.stages.iter();
    settings::StageNames {
        stages: stages().map(|stage| stage.name.clone()).collect(),
        access_keys: stages().map(|stage| stage.access_key().to_owned()).collect(),
    }
}
