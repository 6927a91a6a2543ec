//! Following references between documents, and collecting what is wrong on the way.

use std::collections::HashSet;
use std::sync::Arc;

use indexmap::IndexMap;

use super::remotes;
use crate::diagnostic::one_of;
use crate::document::{Document, Found, Kind, Version};
use crate::library::Library;
use crate::{Diagnostic, Diagnostics, Node, Place, Remote, Severity, unsupported};

pub struct Loader<'a> {
    pub library: &'a Library,
    pub version: Version,
    pub problems: Diagnostics,
    /// The repositories that any path has led into, by their folders.
    pub remotes: IndexMap<String, Remote>,
    pub foreign_outputs: IndexMap<(String, String), Place>,
    /// The `pins` of the deployment's version.
    pub pins: Option<Node>,
    /// The documents whose problems are already reported.
    opened: HashSet<Place>,
}

impl<'a> Loader<'a> {
    pub fn new(library: &'a Library, version: Version) -> Self {
        Self {
            library,
            version,
            problems: Diagnostics::default(),
            remotes: IndexMap::new(),
            foreign_outputs: IndexMap::new(),
            pins: None,
            opened: HashSet::new(),
        }
    }

    pub fn is_v1(&self) -> bool {
        self.version == Version::V1
    }

    pub fn error(&mut self, place: &Place, message: impl Into<String>, hint: impl Into<String>) {
        self.problems.add(Diagnostic::error(message).at(place).hint(hint));
    }

    /// Runs checks whose errors are only warnings if no stage uses what they are about.
    pub fn if_used<T>(&mut self, is_used: bool, check: impl FnOnce(&mut Self) -> T) -> T {
        let (first, foreign_outputs) = (self.problems.0.len(), self.foreign_outputs.len());
        let result = check(self);
        if !is_used {
            self.foreign_outputs.truncate(foreign_outputs);
            self.problems.0[first..]
                .iter_mut()
                .for_each(|problem| problem.severity = Severity::Warning);
        }
        result
    }

    /// The one of `keys` that a map has, where it may not have two.
    pub fn choice<'n>(
        &mut self,
        map: &'n Node,
        keys: &[&'static str],
    ) -> Option<(&'static str, &'n Node)> {
        let mut present = keys.iter().filter_map(|key| Some((*key, map.get(key)?)));
        let first = present.next()?;
        if let Some((other, node)) = present.next() {
            self.error(
                &node.place,
                format!("`{other}` cannot be used with `{}`", first.0),
                "keep one of them",
            );
        }
        Some(first)
    }

    /// The same, where it must have one.
    pub fn required_choice<'n>(
        &mut self,
        map: &'n Node,
        keys: &[&'static str],
    ) -> Option<(&'static str, &'n Node)> {
        let choice = self.choice(map, keys);
        if choice.is_none() {
            self.problems.add(
                Diagnostic::error(format!("{} is missing", one_of(keys.iter().copied())))
                    .at(&map.place),
            );
        }
        choice
    }

    /// The map that has these keys: a spec's `properties`, or since v2 the spec itself.
    pub fn properties<'n>(&mut self, spec: &'n Node, keys: &[&'static str]) -> &'n Node {
        for key in keys {
            self.choice(spec, &["properties", key]);
        }
        spec.get("properties").unwrap_or(spec)
    }

    pub fn open(&mut self, found: &Found) -> Arc<Document> {
        let document = self.library.checked(found);
        if self.opened.insert(document.place.clone()) {
            self.problems.include(&document.problems);
            // A deployment is judged once it has all that it extends.
            if document.kind != Kind::Deployment {
                unsupported::check_spec(
                    document.kind,
                    document.version,
                    &document.spec,
                    &mut self.problems,
                );
            }
        }
        document
    }

    /// The document that a reference names: in v1 a path or a map with `file`, in v2 a name.
    pub fn follow(&mut self, kind: Kind, reference: &Node) -> Option<Arc<Document>> {
        self.find(kind, reference).map(|found| self.open(&found))
    }

    pub fn find(&mut self, kind: Kind, reference: &Node) -> Option<Arc<Found>> {
        if self.is_v1() { self.by_path(kind, reference) } else { self.by_name(kind, reference) }
    }

    fn by_name(&mut self, kind: Kind, reference: &Node) -> Option<Arc<Found>> {
        let name = reference.as_str()?;
        let found = self.library.named(kind, name);
        if found.is_none() {
            let error =
                Diagnostic::error(format!("there is no {kind} `{name}`")).at(&reference.place);
            let error = error.hint(format!("add a v2 document with `kind: {kind}` and that name"));
            self.problems.add_unknown(error, name, self.library.names(kind));
        }
        found.cloned()
    }

    fn by_path(&mut self, kind: Kind, reference: &Node) -> Option<Arc<Found>> {
        let path = reference.get("file").unwrap_or(reference);
        let file = self.path(path)?;
        if remotes::is_fetched(&file) {
            let message = "documents cannot be read from a repository that has to be fetched";
            self.error(&path.place, message, "check it out at its `path` in the project");
            return None;
        }
        let Some(documents) = self.library.in_file(&file, kind) else {
            self.missing_file(&file, &path.place);
            return None;
        };
        let documents = documents.map_err(|errors| self.problems.include(&errors)).ok()?;
        let mut fitting: Vec<_> = documents.iter().filter(|found| found.kind == kind).collect();
        if let Some(name) =
            reference.str_at("name").filter(|name| fitting.iter().any(|found| found.name == *name))
        {
            fitting.retain(|found| found.name == name);
        }
        let (message, hint) = match fitting[..] {
            [found] if found.version == Version::V1 => return Some(found.clone()),
            [_] => (
                format!("the {kind} in `{file}` is v2"),
                "a deployment's documents have one version".to_owned(),
            ),
            [] => (
                format!("`{file}` holds no {kind}"),
                format!("refer to a file with `kind: {kind}`"),
            ),
            _ => (
                format!("`{file}` holds more than one {kind}"),
                "put each in a file of its own".to_owned(),
            ),
        };
        self.error(&path.place, message, hint);
        None
    }

    fn missing_file(&mut self, file: &str, place: &Place) {
        let (folder, name) = file
            .rsplit_once('/')
            .map_or(("", file), |(folder, name)| (&file[..=folder.len()], name));
        let beside = std::fs::read_dir(self.library.root.join(folder))
            .into_iter()
            .flatten()
            .flatten()
            .take(1000);
        let beside: Vec<_> =
            beside.filter_map(|entry| entry.file_name().into_string().ok()).collect();
        let hint = match crate::nearest(
            name,
            beside.iter().map(String::as_str).filter(|other| *other != name),
        ) {
            Some(meant) => format!("did you mean `{folder}{meant}`?"),
            None => "a path starts at the project's root, not at the file that it is in".to_owned(),
        };
        self.error(place, format!("there is no file `{file}`"), hint);
    }
}
