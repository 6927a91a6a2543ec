//! `app.yaml`, read and checked.

use std::path::{Path, PathBuf};

use cofferdam_model::schema::{Shape, check_tree};
use cofferdam_model::{Diagnostic, Diagnostics, Node, NodeKind, nearest, paths, text_file};
use cofferdam_value::Plain;

use crate::playbook::OwnPlaybook;
use crate::{files, keys, shared_disks, target};

pub const FILE: &str = "app.yaml";
const APPLICATIONS: &str = "applications";
/// The longest name that an account can have.
const LONGEST_NAME: usize = 32;

pub struct Applications(pub Vec<Application>);

#[derive(Clone)]
pub struct Application {
    pub name: String,
    pub(crate) root: PathBuf,
    /// Its entry, whose place is that of its name.
    pub(crate) entry: Node,
    pub(crate) defaults: Node,
    /// The file's, if it has any.
    pub(crate) shared_disks: Option<Node>,
    /// The project's, whether or not it installs this application.
    pub(crate) playbook: Option<OwnPlaybook>,
}

impl Applications {
    /// Other tools have an `app.yaml` too. One that may not be read counts, so that reading it fails.
    pub fn exist_in(root: &Path) -> bool {
        if paths::require_inside(root, FILE).is_err() {
            return true;
        }
        let Ok(bytes) = fs_err::read(root.join(FILE)) else { return false };
        // Without its zeros, a file in UTF-16 is recognised too, and then refused.
        let text = String::from_utf8_lossy(&bytes).replace('\0', "");
        let Ok(whole) = files::parse(FILE, &text) else { return text.contains(APPLICATIONS) };
        whole.members().any(|(key, value)| {
            key == APPLICATIONS || value.is_map() && nearest(key, [APPLICATIONS]).is_some()
        })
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
        let disks = whole.get("shared_disks").filter(|disks| disks.members().next().is_some());
        let shared_disks = disks.map(|disks| shared_disks::completed(disks, &mut problems));
        let playbook = OwnPlaybook::find(root, shared_disks.as_ref());
        let mut all = Vec::new();
        for (name, entry) in whole.members_at(APPLICATIONS) {
            let mut application = Application {
                name: name.to_owned(),
                root: root.to_owned(),
                entry: entry.clone(),
                defaults: defaults.clone(),
                shared_disks: shared_disks.clone(),
                playbook: playbook.clone(),
            };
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
        if let Some(inner) = self.entry.get("build").and(self.entry.at("source.build")) {
            let error = Diagnostic::error("`build` is both in `source` and beside it");
            problems.add(error.at(&inner.place).hint("keep one of them"));
        }
        problems.take(self.check_output());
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

    pub(crate) fn source(&self) -> &Node {
        self.entry.get("source").unwrap_or(&self.entry)
    }

    pub fn source_kind(&self) -> &str {
        self.entry.str_at("source.kind").unwrap_or("package")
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
        as_list(self.entry.get("secrets")).iter().filter_map(|item| Some((item.as_str()?, item)))
    }

    pub(crate) fn role_folder(&self) -> String {
        format!("apps/{}", self.name)
    }

    pub(crate) fn files_folder(&self) -> String {
        format!("{}/files", self.role_folder())
    }
}

/// The items of a key that may also be written as a single one.
pub fn as_list(node: Option<&Node>) -> &[Node] {
    match node {
        Some(Node { kind: NodeKind::List(items), .. }) => items,
        Some(single) => std::slice::from_ref(single),
        None => &[],
    }
}

pub fn is_variable(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}
