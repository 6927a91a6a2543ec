//! The things that a stage can be made from.

use std::fmt;

use cofferdam_exec::Use;
use serde::{Deserialize, Serialize};

/// It is stored as its [`Display`](fmt::Display) form, which never changes.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub enum Part {
    /// A path in the project, and how much of it mattered.
    File(Use, String),
    /// The same for a granted path outside the project, named as its grant is written.
    Outside(Use, String),
    /// A name that was looked for on `PATH`.
    Program(String),
    /// By its pointer.
    Input(String),
    /// An environment variable that the tools get.
    Variable(String),
    Whole(Whole),
    /// One that only another release knows.
    Unfamiliar(String),
}

/// The parts of which a stage has one each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Whole {
    Deployer,
    /// As `cofferdam.yaml` writes it.
    Grant,
    /// The grant as this machine resolves it, with every value.
    Reach,
    Target,
    Tools,
    Backend,
    /// All that was placed in the stage's folder.
    Folder,
    /// Every file that the tools could have read, where nobody saw which they did.
    Project,
    /// The variables and features that come from stores.
    Environment,
    // The rest are as the documents write them.
    Stage,
    Settings,
    Documents,
    Properties,
    Variables,
    Features,
    Secrets,
}

const WHOLES: [(Whole, &str); 16] = [
    (Whole::Deployer, "deployer"),
    (Whole::Grant, "grant"),
    (Whole::Reach, "reach"),
    (Whole::Target, "target"),
    (Whole::Tools, "tools"),
    (Whole::Backend, "backend"),
    (Whole::Folder, "folder"),
    (Whole::Project, "project"),
    (Whole::Environment, "environment"),
    (Whole::Stage, "stage"),
    (Whole::Settings, "settings"),
    (Whole::Documents, "documents"),
    (Whole::Properties, "properties"),
    (Whole::Variables, "variables"),
    (Whole::Features, "features"),
    (Whole::Secrets, "secrets"),
];

const USES: [(Use, &str); 3] =
    [(Use::Read, "source"), (Use::Listed, "listing"), (Use::Probed, "path")];

const OUTSIDE_USES: [(Use, &str); 3] =
    [(Use::Read, "granted-file"), (Use::Listed, "granted-folder"), (Use::Probed, "granted-path")];

impl Whole {
    /// Those that need only the documents and `cofferdam.yaml`.
    pub const WRITTEN: [Self; 8] = [
        Self::Grant,
        Self::Stage,
        Self::Settings,
        Self::Documents,
        Self::Properties,
        Self::Variables,
        Self::Features,
        Self::Secrets,
    ];
}

impl Part {
    pub fn path(&self) -> Option<&str> {
        if let Self::File(_, path) = self { Some(path) } else { None }
    }

    /// As a message calls it.
    pub fn described(&self) -> String {
        let stored = self.to_string();
        match stored.split_once(' ') {
            Some((kind, name)) => format!("the {} `{name}`", kind.replace('-', " ")),
            None => format!("the {stored}"),
        }
    }
}

fn name_in<T: PartialEq>(table: &[(T, &'static str)], key: &T) -> &'static str {
    table.iter().find(|(it, _)| it == key).map_or("", |(_, name)| name)
}

fn named<T: Copy>(table: &[(T, &str)], name: &str) -> Option<T> {
    table.iter().find(|(_, it)| *it == name).map(|(key, _)| *key)
}

impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(how, path) => write!(f, "{} {path}", name_in(&USES, how)),
            Self::Outside(how, name) => write!(f, "{} {name}", name_in(&OUTSIDE_USES, how)),
            Self::Program(name) => write!(f, "program {name}"),
            Self::Input(pointer) => write!(f, "input {pointer}"),
            Self::Variable(name) => write!(f, "variable {name}"),
            Self::Whole(whole) => f.write_str(name_in(&WHOLES, whole)),
            Self::Unfamiliar(stored) => f.write_str(stored),
        }
    }
}

impl From<Part> for String {
    fn from(part: Part) -> Self {
        part.to_string()
    }
}

impl From<String> for Part {
    fn from(stored: String) -> Self {
        let known = match stored.split_once(' ') {
            Some(("input", pointer)) => Some(Self::Input(pointer.to_owned())),
            Some(("variable", name)) => Some(Self::Variable(name.to_owned())),
            Some(("program", name)) => Some(Self::Program(name.to_owned())),
            Some((kind, path)) => named(&USES, kind)
                .map(|how| Self::File(how, path.to_owned()))
                .or(named(&OUTSIDE_USES, kind).map(|how| Self::Outside(how, path.to_owned()))),
            None => named(&WHOLES, &stored).map(Self::Whole),
        };
        known.unwrap_or(Self::Unfamiliar(stored))
    }
}
