//! Finding a project's root, and the documents below it that are ours.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use globset::{Glob, GlobSet, GlobSetBuilder};
use walkdir::{DirEntry, WalkDir};

use crate::document::{API_PREFIX, Found};
use crate::{Diagnostic, Diagnostics, Node, paths, settings, text_file, yaml};

pub const SOLUTION_FILE: &str = "strata.yaml";
/// At the root it describes applications, and holds no document.
const APPLICATIONS_FILE: &str = "app.yaml";

const ROOT_MARKERS: [&str; 4] = [settings::FILE, SOLUTION_FILE, ".strata", APPLICATIONS_FILE];
/// A folder with one of these is a project of its own.
const PROJECT_MARKERS: [&str; 2] = [settings::FILE, SOLUTION_FILE];
const SKIPPED_FOLDERS: [&str; 15] = [
    ".cofferdam",
    ".git",
    ".mypy_cache",
    ".pytest_cache",
    ".ruff_cache",
    ".strata",
    ".terraform",
    ".tox",
    ".venv",
    "__pycache__",
    "build",
    "dist",
    "node_modules",
    "target",
    "venv",
];

pub fn find_root(start: &Path) -> PathBuf {
    start.ancestors().find(|folder| has_any(folder, &ROOT_MARKERS)).unwrap_or(start).to_owned()
}

fn has_any(folder: &Path, names: &[&str]) -> bool {
    names.iter().any(|name| folder.join(name).exists())
}

/// Every document of ours, those of one file together.
pub fn discover(root: &Path, problems: &mut Diagnostics) -> Vec<Found> {
    let mut found = read_if_ours(root, SOLUTION_FILE, problems);
    let patterns = found.iter().flat_map(|found| found.root.items_at("spec.discovery.exclude"));
    let excluded = glob_set(patterns, problems);
    let is_searched = |file: &&String| ![SOLUTION_FILE, APPLICATIONS_FILE].contains(&file.as_str());
    let files = yaml_files(root, &excluded);
    let (hidden, shown): (Vec<_>, Vec<_>) =
        files.iter().filter(is_searched).partition(|file| is_in_hidden_folder(file));
    for file in shown {
        found.extend(read_if_ours(root, file, problems));
    }

    // A hidden folder such as `.archive` holds old copies, unless it holds the whole project.
    let is_set_aside = found.iter().any(Found::is_runnable);
    let mut ignored = Diagnostics::default();
    let problems = if is_set_aside { &mut ignored } else { problems };
    for file in hidden {
        let documents = read_if_ours(root, file, problems);
        found.extend(documents.into_iter().map(|document| Found { is_set_aside, ..document }));
    }
    found
}

fn is_in_hidden_folder(file: &str) -> bool {
    file.split('/').rev().skip(1).any(|folder| folder.starts_with('.'))
}

/// The documents in text that a front end generated.
pub fn generated(file: &str, text: &str, problems: &mut Diagnostics) -> Vec<Found> {
    let documents = yaml::parse(file, text).map_err(|errors| problems.include(&errors));
    let documents = documents.into_iter().flatten().filter(|root| !root.is_null());
    documents.filter_map(|root| problems.take(Found::identify(root, None))).collect()
}

fn glob_set<'a>(patterns: impl Iterator<Item = &'a Node>, problems: &mut Diagnostics) -> GlobSet {
    let mut set = GlobSetBuilder::new();
    for node in patterns {
        let pattern =
            node.spelling().unwrap_or_default().trim_start_matches("./").trim_end_matches('/');
        match Glob::new(pattern) {
            Ok(glob) => drop(set.add(glob)),
            Err(error) => problems.add(Diagnostic::error(error.to_string()).at(&node.place)),
        }
    }
    problems
        .take(set.build().map_err(|error| Diagnostic::error(error.to_string())))
        .unwrap_or_default()
}

fn yaml_files(root: &Path, excluded: &GlobSet) -> Vec<String> {
    let is_searched = |entry: &DirEntry| {
        let is_skipped = || {
            SKIPPED_FOLDERS.iter().any(|name| entry.file_name() == *name)
                || has_any(entry.path(), &PROJECT_MARKERS)
        };
        !(entry.path().strip_prefix(root).is_ok_and(|path| excluded.is_match(path))
            || entry.file_type().is_dir() && is_skipped())
    };
    // A folder that cannot be read, such as a container's volume, must not fail a run.
    let (links, files): (Vec<_>, Vec<_>) = WalkDir::new(root)
        .min_depth(1)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(is_searched)
        .flatten()
        .filter(|entry| entry.path().extension().is_some_and(|end| end == "yaml" || end == "yml"))
        .partition(DirEntry::path_is_symlink);
    let mut seen: HashSet<_> = files.iter().map(|file| file.path().to_owned()).collect();
    let links = links
        .iter()
        .filter(|link| link.path().canonicalize().is_ok_and(|target| seen.insert(target)));
    files.iter().chain(links).filter_map(|entry| paths::below(root, entry.path())).collect()
}

fn read_if_ours(root: &Path, file: &str, problems: &mut Diagnostics) -> Vec<Found> {
    let path = root.join(file);
    // Passing over it would drop what it describes, which may be a document.
    if path.is_file()
        && let Err(error) = paths::require_inside(root, file)
    {
        let is_ours = text_file::read_bytes(&path).is_ok_and(|bytes| looks_ours(&bytes));
        problems.0.extend(is_ours.then_some(error));
        return Vec::new();
    }
    let Some(bytes) = path.is_file().then(|| text_file::read_bytes(&path).ok()).flatten() else {
        return Vec::new();
    };
    let documents = match text_file::decode(file, &bytes) {
        Ok(text) if !text.contains(API_PREFIX) => return Vec::new(),
        Ok(text) => yaml::parse(file, text),
        Err(error) => Err(error.into()),
    };
    let documents = documents.unwrap_or_else(|errors| {
        if looks_ours(&bytes) {
            problems.include(&errors);
        }
        Vec::new()
    });
    let ours =
        documents.into_iter().filter(|root| Found::is_ours(root) && !Found::is_v1_record(root));
    ours.filter_map(|root| problems.take(Found::identify(root, None))).collect()
}

/// Whether a file that cannot be parsed has our `apiVersion` at the top level of a document. Only
/// its ASCII is read, so the encoding does not matter.
fn looks_ours(bytes: &[u8]) -> bool {
    let text: String =
        bytes.iter().filter(|byte| (1..128).contains(*byte)).map(|b| *b as char).collect();
    let mut top_level = None;
    text.split(['\n', '\r']).any(|line| {
        let content = line.trim_start();
        if line.starts_with("---") {
            top_level = None;
        }
        if content.is_empty() || content.starts_with(['#', '%']) || line.starts_with("---") {
            return false;
        }
        let indent = line.len() - content.len();
        let is_flow = content.starts_with('{') && !content.starts_with("{{");
        let value = content.trim_start_matches(['{', '"', '\'', ' ']).strip_prefix("apiVersion");
        indent <= *top_level.get_or_insert(if is_flow { usize::MAX } else { indent })
            && value.is_some_and(|value| {
                value.trim_start_matches([':', '"', '\'', ' ', '\t']).starts_with(API_PREFIX)
            })
    })
}
