//! Where files are: paths, v1 repositories, v2 remotes, and a `source` of files or of a chart.

use std::path::Path;

use super::loader::Loader;
use crate::{Diagnostic, Node, paths, unsupported};

impl<'a> Loader<'a> {
    /// A path from the root. In v1 it may start at a repository, as `@name/path`.
    pub fn path(&mut self, node: &Node) -> Option<String> {
        let written = node.as_str()?;
        let (base, path) = match written.strip_prefix('@').filter(|_| self.is_v1()) {
            Some(rest) => {
                let (name, path) = rest.split_once('/').unwrap_or((rest, ""));
                (self.remote_folder(&Node::text(name, &node.place))?, path)
            }
            None => (".".to_owned(), written),
        };
        self.problems.take(paths::join(&base, path, &node.place))
    }

    /// The folder that a `source` names, unless it names a chart.
    pub fn source_folder(&mut self, source: &Node) -> Option<String> {
        let ("source_path", path) = self.required_choice(source, &["source_path", "chart_name"])?
        else {
            return None;
        };
        let reference = source.get("reference");
        let base = match (source.get("remote"), source.get("repository")) {
            (Some(name), _) => self.remote_folder(name)?,
            // In v1, a repository that is not registered means the root.
            (_, Some(name)) if let Some(repository) = self.origin(name) => {
                self.folder_of(repository, name, reference)?
            }
            _ if let Some(reference) = reference => {
                let hint = "name a git `repository` from `.strata/solution.json`, or remove this";
                self.error(&reference.place, "this `reference` has no repository", hint);
                return None;
            }
            _ => ".".to_owned(),
        };
        self.problems.take(paths::join(&base, path.as_str()?, &path.place))
    }

    /// Where the files of a v1 repository or a v2 remote are, or will be.
    pub fn remote_folder(&mut self, name: &Node) -> Option<String> {
        let origin = self.declared_origin(name)?;
        self.folder_of(origin, name, None)
    }

    pub fn chart_repository(&mut self, source: &Node) -> Option<Node> {
        source.get("chart_name")?;
        match self.choice(source, &["chart_repository", "remote"])? {
            ("remote", name) => {
                let remote = self.declared_origin(name)?;
                if !matches!(remote.str_at("type"), Some("helm" | "oci")) {
                    self.error(
                        &name.place,
                        "this remote is not a chart repository",
                        "name a chart in it by `source_path`",
                    );
                }
                remote.get("url").cloned()
            }
            (_, url) => Some(url.clone()),
        }
    }

    /// v1's repositories, or v2's remotes.
    fn origins(&self) -> &'a [Node] {
        let (solution, key) = if self.is_v1() {
            (&self.library.v1_solution, "repositories")
        } else {
            (&self.library.v2_solution, "remotes")
        };
        solution.as_ref().map_or(&[], |spec| spec.items_at(key))
    }

    fn origin(&self, name: &Node) -> Option<&'a Node> {
        self.origins().iter().find(|origin| origin.str_at("name") == name.as_str())
    }

    fn declared_origin(&mut self, name: &Node) -> Option<&'a Node> {
        let origin = self.origin(name);
        if origin.is_none() {
            let (what, manifest) = if self.is_v1() {
                ("repository", ".strata/solution.json")
            } else {
                ("remote", "strata.yaml")
            };
            let word = name.as_str()?;
            let error = Diagnostic::error(format!("there is no {what} `{word}`"))
                .hint(format!("declare it in `{manifest}`"));
            let known = self.origins().iter().filter_map(|origin| origin.str_at("name"));
            self.problems.add_unknown(error.at(&name.place), word, known);
        }
        origin
    }

    /// `reference` is one that a v1 source asks for.
    fn folder_of(
        &mut self,
        origin: &Node,
        name: &Node,
        reference: Option<&Node>,
    ) -> Option<String> {
        let root = &self.library.root;
        let checkout = origin.str_at("path").filter(|path| root.join(path).is_dir());
        let folder = match (origin.str_at("type"), checkout, reference) {
            (Some("local"), _, Some(reference)) => {
                let message = format!("`{}` is a folder, and has no references", name.as_str()?);
                self.error(&reference.place, message, "remove the `reference`");
                return None;
            }
            (Some("local"), ..) => self.required_choice(origin, &["url"])?.1.as_str()?,
            (_, Some(checkout), None) => checkout,
            (Some("helm" | "oci"), ..) => {
                self.problems.add(unsupported::source(name));
                return None;
            }
            _ => {
                let reference = reference.or(origin.get("reference")).or(origin.get("branch"));
                return self.remote(origin, reference.filter(|it| !it.is_null()), name);
            }
        };
        let inside = paths::below(root, Path::new(folder));
        if inside.is_none() {
            let message =
                format!("`{}` is in `{folder}`, which is outside the project", name.as_str()?);
            self.error(&name.place, message, "move that folder below the project's root");
        }
        inside
    }
}
