//! The files that a build has in a module's own folder.

use cofferdam_sdk::{Error, Result, files, inputs, path};

use crate::services::Module;

const WILDCARDS: [char; 3] = ['*', '?', '['];

pub struct Copy {
    /// In the project.
    pub source: String,
    /// In the module's folder.
    pub target: String,
}

/// Those that the module's `files` name. Whatever a glob matches goes in the target by its own name.
pub fn listed(module: &Module) -> Result<Vec<Copy>> {
    let mut copies = Vec::new();
    for at in inputs::children(&format!("{}/files", module.pointer))? {
        let source: String = inputs::parse(&format!("{at}/source"))?;
        let written: String = inputs::parse(&format!("{at}/target"))?;
        let target = path::resolve(".", &written).unwrap_or_default();
        let in_target =
            |source: String| Copy { target: path::join(&target, name(&source)), source };
        let found = match files::kind(&source)? {
            Some(files::Kind::Folder) => below(&source, &target)?,
            Some(files::Kind::File) if written.ends_with('/') || target == "." => {
                vec![in_target(source.clone())]
            }
            Some(files::Kind::File) => {
                vec![Copy { source: source.clone(), target: target.clone() }]
            }
            None => match matching(&source)? {
                matches if matches.is_empty() => {
                    return Err(Error::invalid(format!("`{source}` does not exist")).at_input(at));
                }
                matches => matches.into_iter().map(in_target).collect(),
            },
        };
        copies.extend(found);
    }
    Ok(copies)
}

/// Every file below a folder of the project.
pub fn below(folder: &str, target: &str) -> Result<Vec<Copy>> {
    let mut copies = Vec::new();
    for (name, kind) in files::entries(folder)? {
        let (source, target) = (path::join(folder, &name), path::join(target, &name));
        match kind {
            files::Kind::File => copies.push(Copy { source, target }),
            files::Kind::Folder => copies.extend(below(&source, &target)?),
        }
    }
    Ok(copies)
}

fn matching(glob: &str) -> Result<Vec<String>> {
    let Some((fixed, _)) = glob.split_once(WILDCARDS) else { return Ok(Vec::new()) };
    let folder = path::parent(fixed);
    let all = if files::is_folder(folder)? { below(folder, ".")? } else { Vec::new() };
    let sources = all.into_iter().map(|copy| copy.source);
    Ok(sources.filter(|source| glob_match::glob_match(glob, source)).collect())
}

fn name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or_default()
}
