//! Running the commands of stores: first the logins, and then the rest side by side.

use std::collections::HashMap;
use std::sync::OnceLock;

use cofferdam_model::{Call, Diagnostic, Lookup, Reply, Secret, StoreEnv, Values};
use cofferdam_sandbox::Host;
use indexmap::IndexMap;

use super::own_program;
use crate::audit::AuditEvent;
use crate::run_log::RunLog;
use crate::workers;

const COMMANDS_AT_ONCE: usize = 8;

pub struct Fetcher<'a> {
    pub host: &'a Host,
    pub values: &'a Values,
    pub set_env: &'a IndexMap<String, String>,
    /// What the deployment's commands have printed so far, so that none runs twice.
    pub printed: &'a mut HashMap<Call, Secret>,
    pub log: Option<&'a RunLog>,
}

/// `None` if the store answered, and has no such value.
pub type Fetched = Result<Option<Secret>, Diagnostic>;

impl Fetcher<'_> {
    /// One result for each lookup, in their order.
    pub fn fetch(&mut self, lookups: &[&Lookup]) -> Vec<Fetched> {
        let mut envs = HashMap::new();
        for lookup in lookups {
            envs.entry(&lookup.store).or_insert_with(|| self.env_of(lookup));
        }
        let mut calls = IndexMap::new();
        for lookup in lookups.iter().filter(|lookup| !self.printed.contains_key(&lookup.call)) {
            if let Ok(env) = &envs[&lookup.store] {
                calls.insert(&lookup.call, (*lookup, env, OnceLock::new()));
            }
        }
        workers::run(&vec![Vec::new(); calls.len()], COMMANDS_AT_ONCE, |index| {
            let (lookup, env, result) = &calls[index];
            _ = result.set(self.run(lookup, &lookup.call, env));
        });

        let mut failures = HashMap::new();
        for (call, (_, _, result)) in calls {
            match result.into_inner() {
                Some(Ok(printed)) => drop(self.printed.insert(call.clone(), printed)),
                Some(Err(error)) => drop(failures.insert(call, error)),
                None => unreachable!("the schedule gives every call its turn"),
            }
        }
        let value_of = |lookup: &&Lookup| {
            let env = envs[&lookup.store].as_ref().map_err(Diagnostic::clone)?;
            match failures.get(&lookup.call) {
                Some(failure) => Err(failure.clone()),
                None => lookup.reply.value(&self.printed[&lookup.call], env),
            }
        };
        lookups.iter().map(value_of).collect()
    }

    fn env_of(&mut self, lookup: &Lookup) -> Result<StoreEnv, Diagnostic> {
        let mut env = StoreEnv::default();
        for variable in &lookup.variables {
            let name = &variable.name;
            let mut value = variable.value(self.values, self.set_env);
            if let (None, Some((call, reply))) = (&value, &variable.login) {
                value = self.log_in(lookup, call, reply, &env).map_err(|error| {
                    let message = format!("cannot log in without `{name}`: {}", error.message);
                    Diagnostic { message, ..error }
                })?;
            }
            env.0.extend(value.map(|value| (name.clone(), value)));
        }
        Ok(env)
    }

    fn log_in(&mut self, lookup: &Lookup, call: &Call, reply: &Reply, env: &StoreEnv) -> Fetched {
        if !self.printed.contains_key(call) {
            let printed = self.run(lookup, call, env)?;
            self.printed.insert(call.clone(), printed);
        }
        reply.value(&self.printed[call], env)
    }

    /// `call` is the lookup's own, or one of its logins.
    fn run(&self, lookup: &Lookup, call: &Call, env: &StoreEnv) -> Result<Secret, Diagnostic> {
        let mut process_env: IndexMap<_, _> = self.values.ambient().iter().collect();
        process_env.extend(self.set_env.iter().map(|(name, it)| (name.as_str(), it.as_str())));
        process_env.extend(env.0.iter().map(|(name, value)| (name.as_str(), value.expose())));
        let invocation = call.invocation(env)?;
        let argv = [&invocation.program].into_iter().chain(&invocation.args).cloned().collect();
        let event = AuditEvent::StoreCommand { store: lookup.store.clone(), argv };
        let recorded = self.log.map_or(Ok(()), |log| log.record(None, &event));
        recorded.map_err(|error| {
            Diagnostic::error(format!("its command could not be recorded: {error}"))
        })?;
        let ended = own_program::run(self.host, invocation, &process_env)?;
        if ended.has_failed() {
            // Its stderr is about to be shown, and may repeat its output or its credentials.
            self.host.masker.add(String::from_utf8_lossy(&ended.stdout).trim());
            for variable in lookup.variables.iter().filter(|variable| variable.is_secret) {
                if let Some(credential) = env.0.get(&variable.name) {
                    self.host.masker.add(credential.expose());
                }
            }
        }
        ended.printed()
    }
}
