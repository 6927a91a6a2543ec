//! One run of a store's program.

use std::time::Duration;

use cofferdam_value::Plain;

use super::template::{Placeholders, Template};
use super::{StoreEnv, words};
use crate::{Diagnostic, Node, Secret};

const DEFAULT_SECONDS: u64 = 60;

/// Entries whose calls are equal share one run.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Call {
    /// Two stores with one command line can still differ in their variables.
    store: String,
    program: String,
    args: Vec<Template>,
    stdin: Option<Stdin>,
    timeout: Duration,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Stdin {
    Text(Template),
    JsonObject(Vec<(String, Template)>),
}

/// A call with its variables filled in.
pub struct Invocation {
    /// A name on `PATH`, or a path from the root.
    pub program: String,
    pub args: Vec<String>,
    pub stdin: Option<Secret>,
    pub timeout: Duration,
}

impl Call {
    /// `runnable` is a definition or a login.
    pub(super) fn read(store: &str, runnable: &Node, placeholders: &Placeholders) -> Self {
        let stdin = runnable.get("stdin").and_then(|stdin| match stdin.as_str() {
            Some(text) => placeholders.template(text).map(Stdin::Text),
            None => Some(Stdin::JsonObject(placeholders.members(stdin))),
        });
        Self {
            store: store.to_owned(),
            program: words(runnable).next().unwrap_or_default().to_owned(),
            args: words(runnable).skip(1).filter_map(|word| placeholders.template(word)).collect(),
            stdin,
            timeout: Duration::from_secs(runnable.number_at("timeout").unwrap_or(DEFAULT_SECONDS)),
        }
    }

    pub fn program(&self) -> &str {
        &self.program
    }

    pub fn invocation(&self, env: &StoreEnv) -> Result<Invocation, Diagnostic> {
        let mut args = Vec::new();
        for template in &self.args {
            let argument = template.expose(env)?;
            if argument.starts_with('-') && !template.starts_as_option() {
                let message = format!("`{argument}` would reach `{}` as an option", self.program);
                return Err(Diagnostic::error(message).hint("do not start a setting with `-`"));
            }
            args.push(argument);
        }
        let stdin = self.stdin.as_ref().map(|stdin| stdin.fill(env)).transpose()?;
        Ok(Invocation { program: self.program.clone(), args, stdin, timeout: self.timeout })
    }
}

impl Stdin {
    fn fill(&self, env: &StoreEnv) -> Result<Secret, Diagnostic> {
        match self {
            Self::Text(template) => template.expose(env).map(Secret::new),
            Self::JsonObject(members) => {
                let mut object = Vec::new();
                for (key, template) in members {
                    object.push((key, Plain::Text(template.expose(env)?)));
                }
                Ok(Secret::new(Plain::map(object).to_json()))
            }
        }
    }
}
