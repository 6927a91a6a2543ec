//! The files that a stage's folder has under another path than the project does.

use std::collections::BTreeMap;

use cofferdam_model::{Copied, Value};
use globset::GlobBuilder;

use crate::bindings::{Decision, Error, Problem};
use crate::sources::{Source, Sources, child};

/// The path up to the first name with a wildcard, and the glob from there on.
pub fn base(copied: &Copied) -> (String, Option<String>) {
    let names: Vec<_> = copied.source.as_str().unwrap_or_default().split('/').collect();
    match names.iter().position(|name| name.contains(['*', '?', '['])) {
        None => (names.join("/"), None),
        Some(0) => (".".to_owned(), Some(names.join("/"))),
        Some(first) => (names[..first].join("/"), Some(names[first..].join("/"))),
    }
}

/// Each file by its path below the target. Having none is an error, since a tool that lists the
/// folder would take that to mean "delete everything".
fn files(sources: &Sources, copied: &Copied) -> Decision<BTreeMap<String, Source>> {
    let refusal = |message| Error::Invalid(Problem::new(message).at(&copied.source.place));
    let (base, glob) = base(copied);
    let glob = glob.map(|glob| GlobBuilder::new(&glob).literal_separator(true).build());
    let glob = glob.transpose().map_err(|error| refusal(error.to_string()))?;
    let glob = glob.map(|glob| glob.compile_matcher());

    let mut files = BTreeMap::new();
    if sources.find(&base)?.is_some() {
        for (path, source) in sources.expand(std::slice::from_ref(&base))? {
            let below = match path.strip_prefix(&child(&base, "")) {
                Some(below) => below,
                None => path.rsplit('/').next().unwrap_or_default(),
            };
            if !source.is_folder && glob.as_ref().is_none_or(|glob| glob.is_match(below)) {
                files.insert(below.to_owned(), source);
            }
        }
    }
    if files.is_empty() {
        let written = copied.source.as_str().unwrap_or_default();
        return Err(refusal(format!("there is no file at `{written}`")));
    }
    Ok(files)
}

/// Adds the copies to what a stage's folder mirrors.
pub fn add_to(
    mirror: &mut BTreeMap<String, Source>,
    sources: &Sources,
    copies: &[Copied],
) -> Decision<()> {
    for copied in copies {
        for (below, source) in files(sources, copied)? {
            let path = child(&copied.target, &below);
            if mirror.get(&path).is_some_and(|other| other.real != source.real) {
                let problem =
                    Problem::new(format!("this would take the place of the source `{path}`"));
                return Err(Error::Invalid(
                    problem.at(&copied.source.place).hint("rename one of them"),
                ));
            }
            mirror.insert(path, source);
        }
    }
    Ok(())
}

/// The `/assets` input.
pub fn assets(sources: &Sources, deployment: &cofferdam_model::Deployment) -> Decision<Value> {
    let mut slots = Vec::new();
    for (slot, asset) in &deployment.assets {
        let described = Value::map([
            ("asset", asset.document.as_str().into()),
            ("path", asset.files.target.as_str().into()),
            ("files", files(sources, &asset.files)?.keys().map(String::as_str).collect()),
        ]);
        slots.push((slot, described));
    }
    Ok(Value::map(slots))
}
