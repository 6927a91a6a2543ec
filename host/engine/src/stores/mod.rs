//! The stores that keep values outside the documents, and the commands that manage `.env`.

mod commands;
mod dotenv_file;
mod fetcher;
mod generate;
pub(crate) mod own_program;

use std::collections::HashMap;

use cofferdam_model::{Declared, Deployment, Diagnostic, Lookup, Secret, Store, Value, Values};
use cofferdam_sandbox::Host;

pub use commands::{Initialised, SecretEntry, Secrets};

use crate::run_log::RunLog;
use crate::{Failure, Outcome};
use fetcher::Fetcher;

/// Gives values, and remembers each one that it could not give.
pub struct Stores<'a> {
    host: &'a Host,
    values: Values,
    /// Why a command gave no value, and what it said.
    failures: HashMap<&'a Lookup, Diagnostic>,
    missing: Vec<Diagnostic>,
}

impl<'a> Stores<'a> {
    /// Runs the commands that these entries need, each once and side by side.
    pub fn ask(
        host: &'a Host,
        deployment: &Deployment,
        plain: impl Iterator<Item = &'a Declared>,
        secrets: impl Iterator<Item = &'a Declared>,
        log: Option<&RunLog>,
    ) -> Result<Self, Failure> {
        let mut values = Values::open(&host.layout.root, &host.ambient)?;
        values.read_env_files(deployment)?;
        let lookups: Vec<_> = secrets.chain(plain).filter_map(lookup_of).collect();
        let printed = &mut deployment.printed.lock();
        let results = Fetcher { host, values: &values, set_env: &deployment.set_env, printed, log }
            .fetch(&lookups);
        if host.runner.is_interrupted() {
            let error = Diagnostic::error("interrupted while fetching values; nothing was touched");
            return Err(Failure::new(Outcome::Interrupted, error));
        }

        let mut failures = HashMap::new();
        for (lookup, result) in lookups.into_iter().zip(results) {
            match result {
                Ok(Some(value)) => values.learn(lookup, value),
                Ok(None) => {}
                Err(error) => drop(failures.insert(lookup, error)),
            }
        }
        Ok(Self { host, values, failures, missing: Vec::new() })
    }

    /// `None` also for a constant, which the stage resolves.
    pub fn plain(&mut self, key: &str, declared: &Declared) -> Option<Value> {
        self.take(key, declared, Values::plain)?
    }

    pub fn secret(&mut self, key: &str, declared: &Declared) -> Option<Secret> {
        self.take(key, declared, Values::secret).inspect(|it| self.host.masker.add(it.expose()))
    }

    /// Masked last of all, when every secret is known.
    pub fn missing(self) -> Vec<Diagnostic> {
        let masked = |error: Diagnostic| Diagnostic {
            hint: error.hint.map(|hint| self.host.masker.mask(&hint)),
            ..error
        };
        self.missing.into_iter().map(masked).collect()
    }

    /// A default never stands in for a command that failed, or an outage would change a deploy.
    fn take<T>(
        &mut self,
        key: &str,
        declared: &Declared,
        read: fn(&Values, &str, &Declared) -> Result<T, Diagnostic>,
    ) -> Option<T> {
        let result = match lookup_of(declared).and_then(|lookup| self.failures.get(lookup)) {
            Some(failure) => {
                let store = declared.store.name();
                let message = format!("`{key}` has no value from `{store}`: {}", failure.message);
                Err(Diagnostic { message, ..failure.clone() }.at(&declared.place))
            }
            None => read(&self.values, key, declared),
        };
        result.map_err(|error| self.missing.push(error)).ok()
    }
}

fn lookup_of(declared: &Declared) -> Option<&Lookup> {
    match &declared.store {
        Store::Command(lookup) => Some(&**lookup),
        _ => None,
    }
}
