//! `app.yaml`, read and checked.

use std::path::{Path, PathBuf};

use cofferdam_model::schema::{Shape, check_tree};
use cofferdam_model::{Diagnostic, Diagnostics, Node, NodeKind, paths, text_file};
use cofferdam_value::Plain;

use crate::{files, keys, target};

pub const FILE: &str = "app.yaml";
/// The longest name that an account can have.
const LONGEST_NAME: usize = 32;

pub struct Applications(pub Vec<Application>);

pub struct Application {
    pub name: String,
    pub(crate) root: PathBuf,
    /// Its entry, whose place is that of its name.
    pub(crate) entry: Node,
    pub(crate) defaults: Node,
}

impl Applications {
    /// Other tools have an `app.yaml` too.
    pub fn exist_in(root: &Path) -> bool {
        text_file::read(root, FILE).is_ok_and(|text| text.contains("applications"))
    }

    pub fn read(root: &Path) -> Result<Self, Diagnostics> {
        if !root.join(FILE).exists() {
            let error = Diagnostic::error(format!("there is no `{FILE}` in `{}`", root.display()));
            return Err(error.hint("run `cofferdam init --app`, or give `-C DIR`").into());
        }
        let written = files::parse(FILE, &text_file::read(root, FILE)?)?;
        let mut problems = Diagnostics::default();
        let empty = Node::empty_map(&written.place);
        let whole = check_tree("the file", &keys::WHOLE, &written, &mut problems);
        let whole = whole.as_ref().unwrap_or(&empty);
        let defaults = whole.get("defaults").unwrap_or(&empty);
        let mut all = Vec::new();
        for (name, entry) in whole.members_at("applications") {
            let (name, root) = (name.to_owned(), root.to_owned());
            let mut application =
                Application { name, root, entry: entry.clone(), defaults: defaults.clone() };
            application.check(&mut problems);
            all.push(application);
        }
        problems.or(Self(all))
    }

    pub fn get(&self, name: &str) -> Result<&Application, Diagnostics> {
        self.0.iter().find(|it| it.name == name).ok_or_else(|| {
            let error = Diagnostic::error(format!("there is no application `{name}` in `{FILE}`"));
            error.suggest(name, self.0.iter().map(|it| it.name.as_str())).into()
        })
    }
}

impl Application {
    /// The rules that depend on a kind, or that a table of keys cannot give.
    fn check(&mut self, problems: &mut Diagnostics) {
        check_tree("its name", &Shape::Name, &Node::text(&self.name, &self.entry.place), problems);
        if self.name.len() > LONGEST_NAME {
            let message = format!("this name is longer than {LONGEST_NAME} characters");
            let error = Diagnostic::error(message).at(&self.entry.place);
            problems.add(error.hint("shorten it, since it also names an account"));
        }
        if let Some(source) = self.entry.get("source") {
            check_tree("`source`", &keys::source(self.source_kind()), source, problems);
        }
        if let Some(mut target) = self.entry.get("target").cloned() {
            target::check_options(&mut target, problems);
            self.entry.set("target", target);
        }
        problems.take(self.output_folder());
        for secret in self.secrets().filter(|(name, _)| !is_variable(name)) {
            let error =
                Diagnostic::error(format!("`{}` cannot name an environment variable", secret.0));
            problems.add(error.at(&secret.1.place).hint("use letters, digits and `_`"));
        }
        let is_octal = |it: &str| (3..=4).contains(&it.len()) && it.chars().all(|c| c.is_digit(8));
        if let Some(mode) =
            self.entry.at("config.mode").filter(|it| !it.as_str().is_some_and(is_octal))
        {
            let error = Diagnostic::error("`mode` must be in octal").at(&mode.place);
            problems.add(error.hint("write it like `\"0640\"`"));
        }
    }

    pub fn description(&self) -> &str {
        self.entry.str_at("description").unwrap_or_default()
    }

    pub fn source_kind(&self) -> &str {
        self.entry.str_at("source.kind").unwrap_or_default()
    }

    pub fn target_kind(&self) -> &str {
        self.entry.str_at("target.kind").unwrap_or_default()
    }

    /// What is on record of its last build and install. One that `<<` brings in is another's.
    pub fn state(&self) -> Plain {
        let own = self.entry.get("state").filter(|state| state.place > self.entry.place);
        own.map_or(Plain::Map(Default::default()), Node::as_written)
    }

    pub(crate) fn secrets(&self) -> impl Iterator<Item = (&str, &Node)> {
        self.entry.items_at("secrets").iter().filter_map(|item| Some((item.as_str()?, item)))
    }

    pub(crate) fn role_folder(&self) -> String {
        format!("apps/{}", self.name)
    }

    /// Where its build is kept, from the root.
    pub(crate) fn output_folder(&self) -> Result<String, Diagnostic> {
        match self.entry.at("source.output") {
            Some(Node { kind: NodeKind::Text(path), place, .. }) => paths::join(".", path, place),
            _ => Ok(format!("{}/files", self.role_folder())),
        }
    }
}

fn is_variable(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}
