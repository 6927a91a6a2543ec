//! Finds the literal paths that lead out of a module's folder.
//!
//! Terraform runs in a mirror, where `fileset` on a folder that is missing gives nothing, with no
//! error, and so plans to delete. Each such path is therefore mirrored, or refused.

use cofferdam_sdk::{Error, Result, files, path};

use crate::syntax::{File, strings};

#[derive(Debug, PartialEq)]
struct Reference<'a> {
    /// The part before any wildcard or interpolation.
    path: &'a str,
    from: Base,
}

#[derive(Debug, PartialEq)]
enum Base {
    Module,
    RootModule,
    /// Terraform's folder, or the module's if it is a pattern for `fileset(path.module, ...)`.
    Either,
}

/// The existing files and folders that `file`, of the module in `folder`, refers to.
pub fn outside(file: &File, folder: &str, root_module: &str) -> Result<Vec<String>> {
    let mut texts = Vec::new();
    // The `terraform` block's paths name state, which is never mirrored.
    let blocks = file.body.members().filter(|(kind, _)| *kind != "terraform");
    blocks.for_each(|(_, body)| strings(body, &mut texts));
    let mut found = Vec::new();
    for text in texts {
        if let Some(start) = ["fileset(\"/", "fileset(\"~"].into_iter().find(|it| text.contains(it))
        {
            let error = Error::invalid("`fileset` on an absolute path would silently find nothing")
                .hint("move the folder into the project, and refer to it from `path.module`");
            return Err(file.blame(error, start));
        }
        for reference in scan(text) {
            let bases: &[&str] = match reference.from {
                Base::Module => &[folder],
                Base::RootModule => &[root_module],
                Base::Either => &[root_module, folder],
            };
            let targets: Vec<_> =
                bases.iter().filter_map(|base| path::resolve(base, reference.path)).collect();
            let is_read =
                reference.from != Base::Either || text.contains("file") || text == reference.path;
            if targets.is_empty() && is_read {
                return Err(file.blame(leaves_project(reference.path), reference.path));
            }
            found.extend(files::existing(targets).map_err(|it| file.blame(it, reference.path))?);
        }
    }
    Ok(found)
}

pub fn leaves_project(path: &str) -> Error {
    Error::invalid(format!("`{path}` leads out of the project")).hint(
        "put a `cofferdam.yaml` in a folder that holds both, and make the documents' paths relative to it",
    )
}

fn scan(text: &str) -> impl Iterator<Item = Reference<'_>> {
    let words = text.split(|c: char| c.is_whitespace() || "\"'(),=[];".contains(c));
    words.filter_map(move |word| {
        let anchors = [
            ("${path.module}/", Base::Module),
            ("${path.root}/", Base::RootModule),
            ("${path.cwd}/", Base::RootModule),
            ("%s/", Base::Either),
        ];
        let anchored =
            anchors.into_iter().find_map(|(anchor, base)| Some((word.strip_prefix(anchor)?, base)));
        let (rest, from) = anchored.unwrap_or((word, Base::Either));
        let path = match rest.find(['$', '%', '*', '?', '{']) {
            Some(end) => &rest[..rest[..end].rfind('/')?],
            None => rest,
        };
        // A bare `..` is more often `cd ..`, or text to look for.
        let is_path = word != ".." || text.contains("fileset(");
        let climbs = !path.starts_with('/') && path.split('/').any(|segment| segment == "..");
        (is_path && climbs).then_some(Reference { path, from })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn paths(text: &str) -> Vec<&str> {
        scan(text).map(|reference| reference.path).collect()
    }

    #[test]
    fn finds_paths_that_climb() {
        assert_eq!(paths(r#"${fileset("${path.module}/../policies", "*.json")}"#), ["../policies"]);
        assert_eq!(paths(r#"${fileset(path.module, "../policies/*.json")}"#), ["../policies"]);
        assert_eq!(paths(r#"${file("../keys/${var.name}.pub")}"#), ["../keys"]);
        assert_eq!(paths(r#"${format("%s/../x", path.module)}"#), ["../x"]);
        assert_eq!(paths("bash ../scripts/run.sh"), ["../scripts/run.sh"]);
    }

    #[test]
    fn passes_over_the_rest() {
        for text in ["cd .. && ls", "files/a.txt", "/srv/../x", "${var.base}/../x", "wait..."] {
            assert_eq!(paths(text), [""; 0], "{text}");
        }
    }
}
