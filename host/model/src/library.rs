//! A project's documents, by file and by name. Each is parsed once, and checked once when needed.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;
use parking_lot::Mutex;

use crate::command_store::Definition;
use crate::discovery::SOLUTION_FILE;
use crate::document::{Document, Found, Kind, Version};
use crate::{Diagnostic, Diagnostics, Node, NodeKind, schema, text_file, tokens, yaml};

const V1_SOLUTION_FILE: &str = ".strata/solution.json";

type File = Result<Arc<Vec<Arc<Found>>>, Diagnostics>;

type ByName = HashMap<Kind, IndexMap<String, Arc<Found>>>;

pub struct Library {
    pub root: PathBuf,
    pub discovered: Vec<Arc<Found>>,
    /// The `spec` of each version's solution manifest, if there is one.
    pub v1_solution: Option<Node>,
    pub v2_solution: Option<Node>,
    /// Those that are defined as a command.
    pub stores: IndexMap<String, Definition>,
    /// Only v2 documents have names of their own.
    by_name: ByName,
    /// Grows as v1 paths lead where discovery does not go.
    by_file: Mutex<HashMap<Arc<str>, File>>,
}

impl Library {
    /// The documents of one file are together in `found`.
    pub fn new(
        root: &Path,
        found: Vec<Found>,
        stores: IndexMap<String, Definition>,
        problems: &mut Diagnostics,
    ) -> Self {
        let (set_aside, discovered): (Vec<_>, Vec<_>) =
            found.into_iter().map(Arc::new).partition(|found| found.is_set_aside);
        let files = discovered.chunk_by(|a, b| a.place.file == b.place.file);
        let by_file =
            files.map(|file| (file[0].place.file.clone(), Ok(Arc::new(file.to_vec())))).collect();
        let mut library = Self {
            root: root.to_owned(),
            v1_solution: read_v1_solution(root, problems),
            v2_solution: None,
            by_name: with_set_aside(index(&discovered, problems), set_aside),
            by_file: Mutex::new(by_file),
            discovered,
            stores,
        };
        library.v2_solution = library.read_v2_solution(problems);
        library
    }

    fn read_v2_solution(&self, problems: &mut Diagnostics) -> Option<Node> {
        let mut spec = None;
        for found in self.by_name.get(&Kind::Solution)?.values() {
            let solution = self.checked(found);
            problems.include(&solution.problems);
            if &*found.place.file != SOLUTION_FILE || spec.replace(solution.spec.clone()).is_some()
            {
                let message =
                    format!("a project has one solution, in the `{SOLUTION_FILE}` at its root");
                problems.add(Diagnostic::error(message).at(&found.place));
            }
        }
        spec
    }

    pub fn runnable(&self) -> impl Iterator<Item = &Arc<Found>> {
        self.discovered.iter().filter(|found| found.is_runnable())
    }

    pub fn named(&self, kind: Kind, name: &str) -> Option<&Arc<Found>> {
        self.by_name.get(&kind)?.get(name)
    }

    pub fn names(&self, kind: Kind) -> impl Iterator<Item = &str> {
        self.by_name.get(&kind).into_iter().flat_map(IndexMap::keys).map(String::as_str)
    }

    /// The documents in a file that is expected to hold one of a kind. `None` if there is no file.
    pub fn in_file(&self, file: &str, expects: Kind) -> Option<File> {
        let mut by_file = self.by_file.lock();
        if !by_file.contains_key(file) && self.root.join(file).is_file() {
            by_file.insert(file.into(), self.read(file, expects));
        }
        by_file.get(file).cloned()
    }

    fn read(&self, file: &str, expects: Kind) -> File {
        let documents = yaml::parse(file, &text_file::read(&self.root, file)?)?;
        let ours = documents.into_iter().filter(|root| {
            Found::is_ours(root) || root.is_map() && root.get("apiVersion").is_none()
        });
        let found = ours.map(|root| Found::identify(root, Some(expects)).map(Arc::new));
        Ok(Arc::new(found.collect::<Result<_, _>>()?))
    }

    pub fn checked(&self, found: &Found) -> Arc<Document> {
        let check = || {
            let stores: Vec<_> = self.stores.keys().map(String::as_str).collect();
            Arc::new(schema::check_document(found, &stores, &|path| self.read_value(path)))
        };
        found.checked.get_or_init(check).clone()
    }

    /// The literal scalar that `${value:KIND.NAME.PATH}` names.
    fn read_value(&self, path: &str) -> Result<String, Diagnostic> {
        let fail = |why: String| Diagnostic::error(format!("`${{value:{path}}}` {why}"));
        let keys: Vec<_> = path.split('.').collect();
        let Some((kind, name, keys)) = (match &keys[..] {
            [kind, name, keys @ ..] => Kind::named(kind).map(|kind| (kind, *name, keys)),
            _ => None,
        }) else {
            return Err(fail("names no document".into())
                .hint("write it as `${value:tenant.acme.meta.name}`"));
        };
        let found = self.named(kind, name);
        let found = found
            .ok_or_else(|| fail(format!("names no {kind}")).suggest(name, self.names(kind)))?;
        if keys.starts_with(&["spec", "secrets"]) {
            return Err(fail("would read a secret".into()).hint("use `${secret:KEY}`"));
        }
        let node = keys.iter().try_fold(&found.root, |node, key| {
            let known = node.members().map(|(key, _)| key);
            node.get(key).ok_or_else(|| fail(format!("finds no `{key}`")).suggest(key, known))
        })?;
        let not_literal = || fail("must name a scalar that holds no token".into());
        let text = node.spelling().ok_or_else(not_literal)?;
        match tokens::parse(text, Version::V2, tokens::Tokens::Literal, &|_| Err(not_literal())) {
            Ok(NodeKind::Text(text)) => Ok(text),
            _ => Err(not_literal()),
        }
    }
}

fn index(found: &[Arc<Found>], problems: &mut Diagnostics) -> ByName {
    let mut by_name = HashMap::<_, IndexMap<_, _>>::new();
    for found in found.iter().filter(|found| found.version == Version::V2) {
        if let Some(first) =
            by_name.entry(found.kind).or_default().insert(found.name.clone(), found.clone())
        {
            let message =
                format!("the {} `{}` is also defined at {}", found.kind, found.name, first.place);
            problems.add(
                Diagnostic::error(message).at(&found.place).hint("rename or remove one of them"),
            );
        }
    }
    by_name
}

/// Adds each document from a hidden folder whose name no other has.
fn with_set_aside(mut by_name: ByName, set_aside: Vec<Arc<Found>>) -> ByName {
    let mut namesakes = IndexMap::<_, Vec<_>>::new();
    for found in set_aside {
        if found.version == Version::V2 && found.kind != Kind::Solution {
            namesakes.entry((found.kind, found.name.clone())).or_default().push(found);
        }
    }
    for ((kind, name), documents) in namesakes {
        if let [only] = &documents[..] {
            by_name.entry(kind).or_default().entry(name).or_insert_with(|| only.clone());
        }
    }
    by_name
}

/// A program wrote this file, so it is not checked.
fn read_v1_solution(root: &Path, problems: &mut Diagnostics) -> Option<Node> {
    if !root.join(V1_SOLUTION_FILE).is_file() {
        return None;
    }
    let text = problems.take(text_file::read(root, V1_SOLUTION_FILE))?;
    let documents =
        yaml::parse(V1_SOLUTION_FILE, &text).map_err(|errors| problems.include(&errors)).ok()?;
    documents.first()?.get("spec").cloned()
}
