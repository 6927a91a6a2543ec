//! Feeds each variable that the module declares from the input of the same name.

use cofferdam_sdk::files::{self, Kind};
use cofferdam_sdk::{Error, Optional, Plain, Result, Value, inputs, path, pointer};

use crate::module::{Module, Variable};
use crate::syntax::File;

/// Each input that can feed a variable, and what messages call one of its members.
const SOURCES: [(&str, &str); 6] = [
    ("/properties", "the property"),
    ("/custom", "the `custom` value"),
    ("/variables", "the variable"),
    ("/features", "the feature"),
    ("/secrets", "the secret"),
    ("/outputs", "the upstream output"),
];

pub struct Fed {
    /// Which of [`SOURCES`] it came from.
    pub source: &'static str,
    pub value: Value,
}

/// The values that the operator gives Terraform directly.
#[derive(Default)]
pub struct OwnValues {
    /// In Terraform's order, so the last that has a name wins.
    files: Vec<File>,
    environment: Vec<String>,
}

impl OwnValues {
    pub fn read(folder: &str, var_files: &[String]) -> Result<Self> {
        let mut entries = files::entries(folder)?;
        entries.retain(|(name, kind)| *kind == Kind::File && loads_itself(name));
        entries.sort_by_key(|(name, _)| name.contains(".auto."));
        let paths =
            entries.iter().map(|(name, _)| path::join(folder, name)).chain(var_files.to_vec());
        Ok(Self {
            files: paths.map(|path| File::read(&path)).collect::<Result<_>>()?,
            environment: inputs::keys("/environment")?,
        })
    }

    fn in_file(&self, name: &str) -> Option<(&File, &Plain)> {
        self.files.iter().rev().find_map(|file| Some((file, file.body.get(name)?)))
    }

    fn in_environment(&self, name: &str) -> Option<String> {
        let entry = format!("TF_VAR_{name}");
        self.exports(&entry).then(|| pointer::child("/environment", &entry))
    }

    pub fn exports(&self, entry: &str) -> bool {
        self.environment.iter().any(|it| it == entry)
    }

    pub fn has(&self, name: &str) -> bool {
        self.in_file(name).is_some() || self.in_environment(name).is_some()
    }
}

/// Whether Terraform reads a file of this name in the module's folder without being told to.
pub fn loads_itself(name: &str) -> bool {
    let name = name.trim_end_matches(".json");
    name == "terraform.tfvars" || name.ends_with(".auto.tfvars")
}

/// Asks for the secret of each variable's name, which is how a stage with no list comes to have it.
pub fn ask_for_secrets(module: &Module, own: &OwnValues) -> Result {
    let withheld: Vec<String> = inputs::parse("/run/withheld_secrets")?;
    for name in [inputs::keys("/secrets")?, withheld].concat() {
        if module.variables.contains_key(&name) && own.in_environment(&name).is_none() {
            // What is wrong with it is reported when the variable is fed.
            _ = inputs::get(&pointer::child("/secrets", &name));
        }
    }
    Ok(())
}

/// The value for one variable, if any input has its name.
pub fn feed(name: &str, variable: &Variable, own: &OwnValues) -> Result<Option<Fed>> {
    let mut found: Option<(&str, String, Fed)> = None;
    for (source, called) in SOURCES {
        let input = pointer::child(source, name);
        let value = match inputs::get(&input).optional() {
            Ok(Some(value)) => value,
            Ok(None) => continue,
            // It has its value. Should an output disagree, that shows once the output is known.
            Err(Error::NotYetKnown)
                if source == "/outputs" && (found.is_some() || own.has(name)) =>
            {
                continue;
            }
            Err(Error::Denied(_)) if own.in_environment(name).is_some() => continue,
            Err(Error::Denied(lacking)) => return Err(Error::Invalid(lacking)),
            Err(error) => return Err(error),
        };
        match &found {
            Some((first, other, _)) if !inputs::same(other, &input)? => {
                return Err(conflict(name, first, &format!("{called} `{name}`")).at_input(other));
            }
            Some(_) => {}
            None => found = Some((called, input, Fed { source, value: typed(value, variable) })),
        }
    }
    let Some((called, input, fed)) = found else { return Ok(None) };

    if let Some((file, value)) = own.in_file(name) {
        if !fed.value.to_plain().is_some_and(|ours| reads_the_same(&ours, value)) {
            let other = format!("`{}:{}`", file.path, file.line_of(name));
            return Err(conflict(name, called, &other).at_input(input));
        }
    } else if let Some(exported) = own.in_environment(name)
        && !inputs::same(&exported, &input)?
    {
        return Err(conflict(name, called, &format!("`TF_VAR_{name}`")).at_input(input));
    }
    Ok(Some(fed))
}

/// What a variable is given from anywhere; null if it keeps its default.
pub fn value(name: &str, variable: &Variable, own: &OwnValues) -> Result<Value> {
    match (feed(name, variable, own)?, own.in_file(name), own.in_environment(name)) {
        (Some(fed), ..) => Ok(fed.value),
        (_, Some((_, value)), _) => Ok(value.widen()),
        (.., Some(exported)) => inputs::get(&exported),
        _ => Ok(Value::Null),
    }
}

fn conflict(name: &str, first: &str, second: &str) -> Error {
    Error::invalid(format!(
        "the Terraform variable `{name}` gets different values from {first} `{name}` and from {second}"
    ))
    .hint("remove or rename one of them")
}

/// Stores hold text, so text for a collection is its JSON.
fn typed(value: Value, variable: &Variable) -> Value {
    match value {
        Value::Text(text) if variable.is_collection => {
            Value::from_json(&text).unwrap_or(Value::Text(text))
        }
        Value::Secret(secret) if variable.is_collection => Value::Secret(secret.parsed()),
        other => other,
    }
}

/// Terraform converts between `3` and `"3"`, and a map's order means nothing.
fn reads_the_same(first: &Plain, second: &Plain) -> bool {
    match (first, second) {
        (Plain::List(first), Plain::List(second)) => {
            first.len() == second.len()
                && first.iter().zip(second).all(|(a, b)| reads_the_same(a, b))
        }
        (Plain::Map(first), Plain::Map(second)) => {
            first.len() == second.len()
                && first
                    .iter()
                    .all(|(key, a)| second.get(key).is_some_and(|b| reads_the_same(a, b)))
        }
        _ => first.is_null() == second.is_null() && first.to_text() == second.to_text(),
    }
}

pub fn no_value(name: &str, variable: &Variable) -> Error {
    let (file, line) = &variable.declaration;
    Error::invalid(format!("nothing gives the Terraform variable `{name}` a value"))
        .at_line(file, *line)
        .hint(format!(
            "declare a variable, secret or property `{name}`, or depend on a stage with that output"
        ))
}
