//! Judges stages and plans by Rego policies, with conftest's `deny` and `warn` rules.
//!
//! It fails closed: a policy that does not parse, errors or runs too long denies.

mod builtins;
mod refusals;

use std::collections::BTreeSet;
use std::num::NonZero;
use std::path::Path;
use std::time::Duration;

use regorus::unstable::{Rule, RuleHead};
use regorus::utils::limits::ExecutionTimerConfig;
use regorus::{Engine, Value};
use serde::Serialize;

/// For each rule, on each input.
const TIME_LIMIT: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Gate {
    /// Every stage, before anything starts.
    Stage,
    /// Each plan, before it is applied.
    Plan,
}

impl Gate {
    fn package(self) -> &'static str {
        match self {
            Self::Stage => "data.cofferdam.stage",
            Self::Plan => "data.cofferdam.plan",
        }
    }
}

/// The rules under one path. Each has an engine of its own, so that a project's policy cannot
/// redefine what one given on the command line relies on.
pub struct Policy {
    pub name: String,
    /// Each file's name and text.
    pub sources: Vec<(String, String)>,
    engine: Engine,
    rules: BTreeSet<(Gate, String)>,
}

#[derive(Debug, Default, PartialEq, Serialize)]
pub struct Judgement {
    pub denials: Vec<String>,
    pub warnings: Vec<String>,
}

/// Parsed once, for all the policies that judge it.
pub struct Input(Value);

impl Input {
    pub fn from_json(json: &str) -> Result<Self, String> {
        Value::from_json_str(json).map(Self).map_err(|error| error.to_string())
    }
}

impl Policy {
    /// Reads a file, or the `.rego` files below a folder but for their tests.
    pub fn load(path: &Path, name: &str) -> Result<Self, String> {
        let mut policy = Self {
            name: name.to_owned(),
            sources: Vec::new(),
            engine: Engine::new(),
            rules: BTreeSet::new(),
        };
        policy.engine.set_strict_builtin_errors(true);
        // Otherwise `print` would write past the masker.
        policy.engine.set_gather_prints(true);
        policy.limit_time(TIME_LIMIT);
        builtins::correct(&mut policy.engine).map_err(|error| error.to_string())?;
        refusals::disable(&mut policy.engine).map_err(|error| error.to_string())?;

        let mut files = Vec::new();
        for entry in walkdir::WalkDir::new(path).follow_links(true) {
            let entry = entry.map_err(|error| error.to_string())?;
            let file_name = entry.file_name().to_string_lossy();
            let is_policy = entry.depth() == 0
                || (file_name.ends_with(".rego") && !file_name.ends_with("_test.rego"));
            files.extend(
                (is_policy && entry.file_type().is_file()).then(|| entry.path().to_owned()),
            );
        }
        files.sort();
        for file in files {
            let shown = Path::new(name)
                .join(file.strip_prefix(path).unwrap_or(&file))
                .components()
                .as_path()
                .display()
                .to_string();
            policy.add(shown, fs_err::read_to_string(&file).map_err(|error| error.to_string())?)?;
        }
        if policy.rules.is_empty() {
            return Err("it has no `deny` or `warn` rule in the package `cofferdam.stage` or `cofferdam.plan`".to_owned());
        }
        Ok(policy)
    }

    fn limit_time(&mut self, limit: Duration) {
        let check_interval = NonZero::new(100).expect("it is not zero");
        self.engine.set_execution_timer_config(ExecutionTimerConfig { limit, check_interval });
    }

    fn add(&mut self, file: String, text: String) -> Result<(), String> {
        let rego = text.trim_start_matches('\u{feff}').to_owned();
        let package =
            self.engine.add_policy(file.clone(), rego).map_err(|error| error.to_string())?;
        let module = self.engine.get_modules().last().expect("one was just added");
        refusals::check(&module.package.span.source).map_err(|error| error.to_string())?;
        let gate = [Gate::Stage, Gate::Plan].into_iter().find(|gate| gate.package() == package);
        for name in module.policy.iter().filter_map(|rule| judging_name(rule)) {
            match gate {
                Some(gate) => _ = self.rules.insert((gate, name)),
                // A misspelt package would otherwise allow everything.
                None if package.starts_with("data.cofferdam") => {
                    return Err(format!(
                        "{file}: `{name}` is in neither `cofferdam.stage` nor `cofferdam.plan`"
                    ));
                }
                None => {}
            }
        }
        self.sources.push((file, text));
        Ok(())
    }

    pub fn guards(&self, gate: Gate) -> bool {
        self.rules.iter().any(|(guarded, _)| *guarded == gate)
    }

    pub fn judge(&self, gate: Gate, input: &Input) -> Judgement {
        let mut engine = self.engine.clone();
        engine.set_input(input.0.clone());
        let mut judgement = Judgement::default();
        for (_, rule) in self.rules.iter().filter(|(guarded, _)| *guarded == gate) {
            match engine.eval_rule(format!("{}.{rule}", gate.package())) {
                Ok(result) if rule.starts_with("warn") => {
                    judgement.warnings.extend(messages(rule, &result))
                }
                Ok(result) => judgement.denials.extend(messages(rule, &result)),
                Err(error) => judgement
                    .denials
                    .push(format!("`{rule}` could not be evaluated: {}", error.to_string().trim())),
            }
        }
        judgement
    }
}

/// The rule's name, if it is `deny`, `violation` or `warn`, alone or with a suffix.
fn judging_name(rule: &Rule) -> Option<String> {
    let reference = match rule {
        Rule::Spec { head: RuleHead::Compr { refr, .. } | RuleHead::Set { refr, .. }, .. } => refr,
        Rule::Default { refr, args, .. } if args.is_empty() => refr,
        _ => return None,
    };
    let name = reference.span().text().split(['[', '.']).next()?;
    ["deny", "violation", "warn"].contains(&name.split('_').next()?).then(|| name.to_owned())
}

/// Whatever a rule gives, other than nothing or false, counts.
fn messages(rule: &str, result: &Value) -> Vec<String> {
    let message = |item: &Value| match (item, &item["msg"]) {
        (Value::String(text), _) | (_, Value::String(text)) => text.to_string(),
        _ => item.to_string(),
    };
    match result {
        Value::Undefined | Value::Bool(false) => Vec::new(),
        Value::Bool(true) => vec![format!("`{rule}` holds")],
        Value::Set(items) => items.iter().map(message).collect(),
        Value::Array(items) => items.iter().map(message).collect(),
        // `deny[msg] if ...` makes a map from each message to true.
        Value::Object(members) if result["msg"] == Value::Undefined => {
            members.keys().map(message).collect()
        }
        other => vec![message(other)],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn load(rego: &str) -> Result<Policy, String> {
        let folder = tempfile::tempdir().unwrap();
        fs_err::write(folder.path().join("a.rego"), rego).unwrap();
        Policy::load(folder.path(), "policy")
    }

    fn judge(rules: &str) -> Judgement {
        let mut policy = load(&format!("package cofferdam.stage\n{rules}")).unwrap();
        policy.limit_time(Duration::from_millis(200));
        policy.judge(Gate::Stage, &Input::from_json(r#"{"n": 0}"#).unwrap())
    }

    #[test]
    fn every_way_to_write_a_denial_denies() {
        for rule in [
            r#"deny contains "no" if input.n == 0"#,
            r#"deny_zero contains {"msg": "no"} if input.n == 0"#,
            r#"violation[msg] if msg := "no""#,
            r#"deny := "no""#,
        ] {
            assert_eq!(judge(rule).denials, ["no"], "{rule}");
        }
        assert_eq!(judge("deny if input.n == 0").denials, ["`deny` holds"]);
        assert_eq!(
            judge("deny if input.n == 1\nwarn contains \"hm\""),
            Judgement { denials: vec![], warnings: vec!["hm".into()] }
        );
    }

    #[test]
    fn an_error_or_a_time_out_denies() {
        let endless = "warn if { r := numbers.range(1, 2000); some a in r; some b in r; some c in r; a + b + c < 0 }";
        for rule in ["deny if 1 / input.n", "deny if no_such_function(1)", endless] {
            assert!(judge(rule).denials[0].contains("could not be evaluated"), "{rule}");
        }
    }

    #[test]
    fn a_policy_that_would_judge_nothing_is_refused() {
        for (rego, reason) in [
            ("package cofferdam.stage\ndeny if {", "policy/a.rego:2"),
            ("package main\ndeny if true", "no `deny` or `warn` rule"),
            ("package cofferdam.stage\nallow if true", "no `deny` or `warn` rule"),
            ("package cofferdam.plans\ndeny if true", "neither"),
        ] {
            let refusal = load(rego).err().unwrap();
            assert!(refusal.contains(reason), "{refusal}");
        }
    }
}
