//! `secrets set`. Any word after the first may be a value, so no message repeats one.

use cofferdam_engine::{Engine, Failure, Observer, Outcome};
use cofferdam_model::{Diagnostic, Dotenv, Secret};
use serde_json::json;

use super::input;
use crate::terminal::Terminal;

/// An editor or a web page may have turned a flag's `--` into one of the others.
const DASHES: [char; 4] = ['-', '\u{2013}', '\u{2014}', '\u{2212}'];

#[derive(clap::Args)]
pub struct Arguments {
    /// A secret's key, or the name of its environment variable
    #[arg(value_name = "KEY")]
    words: Vec<String>,
    /// Better left out: other processes and your shell's history can see it
    #[arg(last = true, value_name = "VALUE")]
    after_dashes: Vec<String>,
    /// Make up a random value for each key, in place of any that it has
    #[arg(long)]
    generate: bool,
}

pub fn run(arguments: Arguments, engine: &Engine, terminal: &Terminal) -> Result<Outcome, Failure> {
    if arguments.words.iter().any(|word| word.starts_with(DASHES)) {
        let hint = "a value that begins with a dash goes after `--`, or on stdin";
        return Err(misuse("an argument looks like an option, so nothing was set", hint));
    }
    let words = [arguments.words, arguments.after_dashes].concat();
    let (key, value) = match &words[..] {
        [] => return Err(misuse("no secret is named", "run `cofferdam secrets set KEY`")),
        keys if arguments.generate => return generate(keys, engine, terminal),
        [key] => (key, None),
        [key, value] => (key, Some(value)),
        _ => {
            let hint = "quote a value that has spaces; only `--generate` takes several keys";
            return Err(misuse("there is more than a key and a value, so nothing was set", hint));
        }
    };
    let name = engine.secrets().dotenv_name(key)?;
    let value = match value {
        Some(value) => {
            let warning = Diagnostic::warning("other processes could see that value");
            terminal.warning(&warning.hint("leave it out, to be asked or to pipe it in"));
            Secret::new(value)
        }
        None => input::read(&name)?,
    };
    engine.secrets().set(&name, &value)?;
    Ok(terminal.result(Outcome::Done, &json!({"set": name}), &format!("set {name} in .env\n")))
}

fn generate(keys: &[String], engine: &Engine, terminal: &Terminal) -> Result<Outcome, Failure> {
    let project = &engine.project;
    let deployments: Vec<_> =
        project.deployments().iter().flat_map(|it| project.load(it)).collect();
    let is_declared = |word: &str| {
        let mut secrets = deployments.iter().flat_map(|deployment| &deployment.secrets);
        secrets.any(|(key, declared)| key == word || declared.store.variable() == Some(word))
    };
    let (mut shown, mut unshown) = (Vec::new(), Vec::new());
    for (index, key) in keys.iter().enumerate() {
        if index == 0 || is_declared(key) {
            shown.push(engine.secrets().dotenv_name(key)?);
        } else {
            Dotenv::check_name(key).map_err(|error| Failure::new(Outcome::Usage, error))?;
            let warning = Diagnostic::warning(format!("no deployment reads key {}", index + 1));
            terminal.warning(&warning.hint("with `--generate`, every argument is a key"));
            unshown.push(key.clone());
        }
    }
    for name in shown.iter().chain(&unshown) {
        engine.secrets().set(name, &engine.secrets().make_up(name)?)?;
    }
    let text: String = shown.iter().map(|name| format!("generated {name} in .env\n")).collect();
    Ok(terminal.result(Outcome::Done, &json!({"generated": shown}), &text))
}

fn misuse(message: &str, hint: &str) -> Failure {
    Failure::new(Outcome::Usage, Diagnostic::error(message).hint(hint))
}
