//! Holds the built-ins to results recorded from the real OPA.
//!
//! Each line of a table is `expression  =>  OPA's result`. Where OPA gives an error, the policy must
//! deny. A line may end in `# denies`, where the policy denies although OPA has an answer, or in
//! `# differs: why`, where it gives another answer.
#![cfg(test)]

use std::collections::BTreeSet;
use std::path::Path;

use cofferdam_policy::{Gate, Input, Judgement, Policy};
use regex::regex;
use regorus::unstable::BUILTINS;

fn cases() -> Vec<String> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/opa");
    let mut cases = Vec::new();
    for entry in fs_err::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.extension().is_some_and(|extension| extension == "txt") {
            let table = fs_err::read_to_string(path).unwrap();
            cases.extend(table.lines().filter(|line| !line.starts_with('#')).map(str::to_owned));
        }
    }
    cases
}

fn judge(rules: &str) -> Result<Judgement, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs_err::write(file.path(), format!("package cofferdam.stage\n{rules}")).unwrap();
    let policy = Policy::load(file.path(), "a.rego")?;
    Ok(policy.judge(Gate::Stage, &Input::from_json("{}").unwrap()))
}

/// The note that the case should have.
fn compare(expression: &str, opa: &str) -> &'static str {
    let ours = match judge(&format!("warn if {{ result := {expression} }}")) {
        Err(refusal) => {
            assert!(refusal.contains("available"), "{refusal}");
            "error"
        }
        Ok(judgement) if !judgement.denials.is_empty() => "error",
        Ok(judgement) if judgement.warnings.is_empty() => "undefined",
        Ok(_) => "a value",
    };
    let is_equal = || {
        let rule = format!("warn if {{ result := {expression}; result == {opa} }}");
        !judge(&rule).unwrap().warnings.is_empty()
    };
    match (ours, opa) {
        _ if ours == opa => "",
        ("error", _) => "denies",
        (_, "error" | "undefined") => "differs",
        _ if is_equal() => "",
        _ => "differs",
    }
}

#[test]
fn each_expression_gives_what_opa_gives_or_what_its_note_says() {
    let mut surprises = Vec::new();
    for line in cases() {
        let (case, note) = line.split_once("  # ").unwrap_or((&line, ""));
        let (expression, opa) = case.split_once("  =>  ").unwrap();
        let outcome = compare(expression, opa);
        if Some(outcome) != note.split(':').next() {
            surprises.push(format!("{line}\n    the note should be {outcome:?}"));
        }
    }
    assert!(surprises.is_empty(), "{}", surprises.join("\n"));
}

#[test]
fn the_tables_cover_every_built_in() {
    let tables = cases().join("\n");
    let calls = regex!(r"([\w.]+)\(").captures_iter(&tables);
    let called: BTreeSet<&str> = calls.map(|call| call.extract::<1>().1[0]).collect();
    // Those with underscores in front are the operators `|` and `&`.
    let missing: Vec<_> =
        BUILTINS.keys().filter(|name| !name.starts_with("__") && !called.contains(*name)).collect();
    assert!(missing.is_empty(), "compare these with OPA: {missing:?}");
}

#[test]
fn a_missing_or_failing_built_in_denies_wherever_it_is_called() {
    for call in ["yaml.unmarshal(input.missing)", r#"regex.match("(", "")"#, r#"time["format"](0)"#]
    {
        for rule in [
            "warn if CALL",
            "warn if not CALL",
            "warn contains found if some found in [item | item := CALL]",
            "warn if { every item in [1] { CALL } }",
            "warn if not helper(1)\ndefault helper(_) := false\nhelper(_) if CALL",
            "warn if not excused\nexcused if CALL else := true",
        ] {
            let rule = rule.replace("CALL", call);
            assert!(judge(&rule).unwrap().denials[0].contains("could not be evaluated"), "{rule}");
        }
    }
}

#[test]
fn a_refused_call_is_named_with_its_place_even_if_nothing_reaches_it() {
    for (call, reason) in [
        ("time.format(0)", "a.rego:4: `time.format` is not available"),
        ("not walk(input, [[], 1])", "a.rego:4: `walk` is available only as"),
        ("[_, 1] = walk([set(), 1])", "a.rego:4: `walk` is available only as"),
        (r#"[_, 1] = walk(["]", ","],)"#, "a.rego:4: `walk` is available only as"),
    ] {
        let refusal = judge(&format!("deny if {{\nfalse\n{call}\n}}")).unwrap_err();
        assert!(refusal.starts_with(reason), "{refusal}");
    }
}

#[test]
fn what_only_looks_like_a_refused_call_is_allowed() {
    for rules in [
        r#"warn contains "time.format(0)" # json.filter(x)"#,
        "warn if data.cofferdam.stage.my.time.format(0)\nmy.time.format(_) := true",
        r#"warn if walk([set(), ")"], [_, ")"])"#,
    ] {
        assert_eq!(judge(rules).unwrap().warnings.len(), 1, "{rules}");
    }
}
