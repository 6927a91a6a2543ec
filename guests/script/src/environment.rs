//! The values that a script finds in its environment.
//!
//! Every script gets every value, though it uses few. So one that cannot be passed is an error
//! only if a script reads it; otherwise it is left out.

use cofferdam_sdk::{Command, Error, IndexMap, Result, Value, check_export, inputs, log, pointer};

use crate::script::Script;

/// Of two values with one name, the later wins.
const DECLARED: [&str; 3] = ["/features", "/variables", "/secrets"];

#[derive(Default)]
pub struct Environment {
    exports: Vec<String>,
    /// The same again, and outputs as `STAGE.KEY`, for `STRATA_VALUES`.
    values: IndexMap<String, Value>,
}

impl Environment {
    /// What can be checked before any upstream stage has run.
    pub fn check_declared(scripts: &[&Script]) -> Result {
        for name in inputs::parse::<Vec<String>>("/run/withheld_secrets")? {
            let lacking = check_export(&pointer::child("/secrets", &name));
            if let (Err(error), false) = (lacking, is_declared(&name)?) {
                refuse_if_read(scripts, &name, error)?;
            }
        }
        for kind in DECLARED {
            for name in inputs::keys(kind)? {
                if let Err(error @ Error::Denied(_)) = check_export(&pointer::child(kind, &name)) {
                    refuse_if_read(scripts, &name, error)?;
                }
            }
        }
        Ok(())
    }

    pub fn gather(scripts: &[&Script]) -> Result<Self> {
        let mut environment = Self::default();
        for kind in ["/outputs"].into_iter().chain(DECLARED) {
            for name in inputs::keys(kind)? {
                environment.add(scripts, kind, name)?;
            }
        }
        for stage in inputs::keys("/upstream")? {
            let outputs = inputs::get(&pointer::child("/upstream", &stage))?;
            for (key, value) in outputs.members().filter(|(_, value)| !value.has_secret()) {
                environment.values.insert(format!("{stage}.{key}"), value.clone());
            }
        }
        Ok(environment)
    }

    fn add(&mut self, scripts: &[&Script], kind: &str, name: String) -> Result {
        let input = pointer::child(kind, &name);
        match check_export(&input) {
            Ok(()) => {
                if kind != "/outputs" {
                    self.values.insert(name, inputs::get(&input)?);
                }
                self.exports.push(input);
            }
            Err(error @ (Error::Denied(_) | Error::Unavailable(_))) => {
                if kind != "/outputs" || !is_declared(&name)? {
                    refuse_if_read(scripts, &name, error.clone())?;
                }
                let reason = error.problem().map_or("", |problem| &problem.message);
                let is_routine = kind == "/outputs" || matches!(error, Error::Unavailable(_));
                let tell = if is_routine { log::debug } else { log::warning };
                tell(format!("left out of the scripts' environment: {reason}"));
            }
            Err(other) => return Err(other),
        }
        Ok(())
    }

    pub fn run(&self, command: Command, script: &Script) -> Result<Value> {
        let command = command.exports(&self.exports);
        match command.clone().data("values", Value::Map(self.values.clone())).run() {
            // Values that each fit an environment entry may not fit one together.
            Err(Error::Denied(_)) if script.line_reading("STRATA_VALUES").is_none() => {
                command.run()
            }
            other => other,
        }
    }
}

/// Whether the stage has a feature, variable or secret of this name.
fn is_declared(name: &str) -> Result<bool> {
    let mut declared = Vec::new();
    for kind in DECLARED {
        declared.extend(inputs::keys(kind)?);
    }
    Ok(declared.iter().any(|key| key == name))
}

fn refuse_if_read(scripts: &[&Script], name: &str, reason: Error) -> Result {
    let read = scripts.iter().find_map(|script| Some((script, script.line_reading(name)?)));
    match (read, reason.problem()) {
        // Stages share the lifecycle, and this script may read the name in another one alone.
        (Some((script, _)), Some(problem)) if script.is_for_several_stages() => {
            log::debug(format!(
                "`{}` reads `{name}`, which is unset here: {}",
                script.path, problem.message
            ));
            Ok(())
        }
        (Some((script, line)), Some(problem)) => {
            Err(Error::Invalid(problem.clone()).at_line(&script.path, line))
        }
        _ => Ok(()),
    }
}
