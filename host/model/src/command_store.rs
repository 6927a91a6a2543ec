//! Stores that are defined as a command, and the command line that fetches one entry.

use std::time::Duration;

use indexmap::IndexMap;

use crate::{Diagnostic, Diagnostics, Node, Place};

/// Those that need no definition, and cannot have one.
const BUILT_IN: [&str; 4] = ["constant", "environment", "github", "file"];
const DEFAULT_SECONDS: u64 = 60;

const VALUE: &str = "{value}";
const PATH: &str = "{path}";
const FIELD: &str = "{field}";
const VERSION: &str = "{version}";

/// How to fetch one entry. Entries that are equal are fetched once.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Lookup {
    pub store: String,
    /// The entry's `value`.
    pub name: String,
    /// A name on `PATH`, or a path from the root.
    pub program: String,
    pub args: Vec<String>,
    pub timeout: Duration,
    /// What the command prints is the value, even if that is nothing or ends a line.
    pub is_exact: bool,
}

/// An entry under `stores`.
#[derive(Clone)]
pub struct Definition(Node);

/// By name. Of two with one name, the later wins.
pub fn definitions<'a>(
    entries: impl Iterator<Item = (&'a str, &'a Node)>,
    problems: &mut Diagnostics,
) -> IndexMap<String, Definition> {
    let defined = entries.map(|(name, entry)| {
        let definition = Definition(entry.clone());
        problems.take(definition.check(name));
        (name.to_owned(), definition)
    });
    defined.collect()
}

impl Definition {
    fn words(&self) -> impl Iterator<Item = &str> {
        self.0.items_at("command").iter().filter_map(Node::as_str)
    }

    fn uses(&self, placeholder: &str) -> bool {
        self.words().skip(1).any(|word| word.contains(placeholder))
    }

    fn check(&self, name: &str) -> Result<(), Diagnostic> {
        let (message, hint) = if BUILT_IN.contains(&name) {
            (format!("the store `{name}` is built in"), "give this one another name".to_owned())
        } else if ![VALUE, PATH].into_iter().any(|placeholder| self.uses(placeholder)) {
            let hint = format!("put `{VALUE}` or `{PATH}` in one of its arguments, in quotes");
            (format!("the command of `{name}` is not told what to fetch"), hint)
        } else {
            return Ok(());
        };
        Err(Diagnostic::error(message).at(&self.0.place).hint(hint))
    }

    /// No message shows the entry's `value`, since someone may have put the secret itself there.
    pub fn lookup(&self, store: &str, key: &str, entry: &Node) -> Result<Lookup, Diagnostic> {
        let value = entry.get("value").unwrap_or(entry);
        let refuse =
            |why: &str, place: &Place| Diagnostic::error(format!("`{key}` {why}")).at(place);
        let name = value.spelling().filter(|name| !name.is_empty() && !name.contains('\0'));
        let name = name.ok_or_else(|| {
            refuse("must have text as its `value`", &value.place)
                .hint(format!("give the name that `{store}` knows it by"))
        })?;
        let (path, field) = match name.rsplit_once('#') {
            Some((path, field)) if self.uses(FIELD) => (path, Some(field)),
            _ => (name, self.0.str_at("default_field")),
        };
        if self.uses(FIELD) && field.is_none_or(str::is_empty) {
            return Err(refuse("names no field", &value.place).hint("write it as `PATH#FIELD`"));
        }
        let version = entry.get("version");
        if let Some(version) = version.filter(|it| it.spelling().is_none() || !self.uses(VERSION)) {
            let hint = format!("remove it, or give a number and put `{VERSION}` in the command");
            let why = format!("has a `version` that `{store}` cannot fetch");
            return Err(refuse(&why, &version.place).hint(hint));
        }

        let version = version.and_then(Node::spelling);
        let fills = [(VALUE, Some(name)), (PATH, Some(path)), (FIELD, field), (VERSION, version)];
        let mut args = Vec::new();
        for word in self.words().skip(1) {
            let Some(argument) = fill(word, &fills) else { continue };
            if argument.starts_with('-') && !word.starts_with('-') {
                let why = format!("would reach the command of `{store}` as an option");
                return Err(refuse(&why, &value.place).hint("do not start its name with `-`"));
            }
            args.push(argument);
        }
        Ok(Lookup {
            store: store.to_owned(),
            name: name.to_owned(),
            program: self.words().next().unwrap_or_default().to_owned(),
            args,
            timeout: Duration::from_secs(self.0.number_at("timeout").unwrap_or(DEFAULT_SECONDS)),
            is_exact: self.0.flag_at("exact") == Some(true),
        })
    }
}

/// `None` if a placeholder has nothing to fill it. What fills one is not searched for more.
fn fill(word: &str, fills: &[(&str, Option<&str>)]) -> Option<String> {
    let mut filled = String::new();
    for piece in word.split_inclusive('}') {
        match fills.iter().find_map(|(name, text)| Some((piece.strip_suffix(name)?, text))) {
            Some((before, text)) => filled.extend([before, (*text)?]),
            None => filled += piece,
        }
    }
    Some(filled)
}
