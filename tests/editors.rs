//! `schema` and `completions`.

use jsonschema::Validator;
use serde_json::Value as Json;

use crate::support::{Project, repository};

fn validator(subject: &str) -> Validator {
    let schema = Project::new().run(&format!("schema {subject}")).exits(0).json();
    jsonschema::validator_for(&schema).unwrap()
}

fn faults(validator: &Validator, yaml: &str) -> Vec<String> {
    let documents: Vec<Json> = serde_saphyr::from_multiple(yaml).unwrap();
    documents.iter().flat_map(|it| validator.iter_errors(it)).map(|it| it.to_string()).collect()
}

#[test]
fn every_example_and_case_fits_its_schema() {
    let (documents, settings) = (validator("documents"), validator("settings"));
    let folders =
        ["examples", "tests/cases"].map(|it| walkdir::WalkDir::new(repository().join(it)));
    let mut checked = 0;
    for file in folders.into_iter().flatten().flatten() {
        let text = std::fs::read_to_string(file.path()).unwrap_or_default();
        let validator = match file.file_name().to_string_lossy() {
            name if name == "cofferdam.yaml" => &settings,
            name if name.ends_with(".yaml") && text.contains("apiVersion: strata.") => &documents,
            _ => continue,
        };
        assert_eq!(faults(validator, &text), [""; 0], "{}", file.path().display());
        checked += 1;
    }
    assert!(checked >= 10, "only {checked} files were found");
}

#[test]
fn a_misspelt_key_and_a_key_of_the_other_version_do_not_fit() {
    let documents = validator("documents");
    let deployment = |version: u8, spec: &str| {
        let head = format!("apiVersion: strata.huybrechts.xyz/v{version}\nkind: deployment");
        faults(&documents, &format!("{head}\nmeta: {{name: a}}\nspec: {spec}")).concat()
    };
    assert_eq!(deployment(2, "{stages: [{step: a, timeouts: null}]}"), "");
    assert!(deployment(2, "{stages: [{step: a, timeuots: {}}]}").contains("timeuots"));
    assert!(deployment(1, "{stages: [{name: a, step: a}]}").contains("'step' was unexpected"));

    let settings = validator("settings");
    assert_eq!(faults(&settings, "access: {tf: {presets: [aws]}}"), [""; 0]);
    assert!(faults(&settings, "access: {tf: {preset: [aws]}}").concat().contains("'preset'"));
}

#[test]
fn bash_completes_a_command() {
    let project = Project::new();
    project.write("complete.sh", project.run("completions bash").exits(0).stdout);
    let script = r#"source complete.sh; COMP_WORDS=(cofferdam secrets ch); COMP_CWORD=2
        _cofferdam cofferdam ch secrets; echo "${COMPREPLY[*]}""#;
    let output = project.program("bash").args(["-c", script]).output().unwrap();
    assert_eq!(String::from_utf8(output.stdout).unwrap(), "check\n");
}
