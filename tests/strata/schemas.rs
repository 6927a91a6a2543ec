//! Our schema has every key of strata's, and the cases use them all.

use std::collections::BTreeSet;

use serde_json::Value as Json;

use super::{EARLY, Release, V1, V2, parse};
use crate::support::Project;

/// The kinds that a deployment is made of. The keys of any other are accepted unread.
const KINDS: &str = "solution deployment workspace environment tenant namespace module provider \
                     resource firewall dns network artifact asset";

/// The keys that no case has, by the reason, as strata's schemas name them.
const NOT_IN_A_CASE: &[(&str, &str)] = &[
    (
        "are refused by name",
        "DeploymentSpecModel.gates DeploymentSpecModel.promotion DeploymentSpecModel.versions
        DeploymentStageModel.backend DeploymentStageModel.namespace DeploymentStageModel.scripts
        EnvironmentOverridesModel.includes EnvironmentOverridesModel.output_files
        EnvironmentOverridesModel.remotes EnvironmentResourceOverrideModel.condition
        EnvironmentResourceOverrideModel.includes EnvironmentSpecModel.lifecycle
        EnvironmentSpecModel.promotion ModuleSpecModel.lifecycle NamespaceSpecModel.lifecycle
        OutputModel.template OutputProfileModel.files OutputProfileModel.script
        ProviderSpecModel.lifecycle ProvisionerModel.gitops ProvisionerModel.output
        ResourceSpecModel.lifecycle ScriptPathModel.target WorkspaceIacModel.inputs_from
        WorkspaceResourceModel.condition WorkspaceSpecModel.checkov_policy
        WorkspaceSpecModel.cve_policy WorkspaceSpecModel.lifecycle WorkspaceSpecModel.output_store
        WorkspaceSpecModel.output_store_integration WorkspaceSpecModel.output_store_max_age",
    ),
    (
        "make strata fetch from a server, or look for a program",
        "ArtifactSpecModel.integration AssetLocationModel.integration ProvisionerModel.integration
        SolutionRemoteModel.integration SourceModel.reference VersionPinsModel.assets
        VersionPinsModel.remotes WorkspaceIacModel.integration WorkspaceIacModel.version",
    ),
    (
        "need a store that has a server",
        "FeatureStoreModel.default FeatureStoreModel.version SecretGenerateSpec.length
        SecretGenerateSpec.type SecretStoreModel.generate SecretStoreModel.rotate
        SecretStoreModel.version VariableStoreModel.default VariableStoreModel.version",
    ),
    (
        "strata 2.0.0rc1 cannot build",
        "ModuleSpecModel.compose_file ProvisionerModel.properties
        ProvisionerAnsiblePropertiesModel.extra_vars ProvisionerAnsiblePropertiesModel.inventory
        ProvisionerAnsiblePropertiesModel.playbook
        ProvisionerAnsiblePropertiesModel.ssh_private_key_secret",
    ),
    ("strata 0.1.1 alone has, in overrides", "EnvironmentResourceOverrideModel.references"),
];

/// Walks one of strata's schemas, ours, and the documents of that kind side by side.
#[derive(Default)]
struct Comparison {
    unknown: BTreeSet<String>,
    /// Each key of one of strata's models, such as `SourceModel.source_path`.
    all: BTreeSet<String>,
    used: BTreeSet<String>,
}

/// The forms that a schema allows, each with the name of its model if it has one.
fn forms<'a>(schema: &'a Json, root: &'a Json, model: &'a str) -> Vec<(&'a str, &'a Json)> {
    if let Some(reference) = schema["$ref"].as_str() {
        let name = reference.rsplit('/').next().unwrap();
        return forms(&root["$defs"][name], root, name);
    }
    match schema["anyOf"].as_array() {
        Some(choices) => choices.iter().flat_map(|choice| forms(choice, root, model)).collect(),
        None => vec![(model, schema)],
    }
}

/// The schema of a list's items, or of the members of a map whose keys are free.
fn child(form: &Json) -> Option<&Json> {
    let by_pattern = form["patternProperties"].as_object().and_then(|all| all.values().next());
    [form.get("items"), form.get("additionalProperties"), by_pattern]
        .into_iter()
        .flatten()
        .find(|it| it.is_object())
}

impl Comparison {
    fn walk(&mut self, path: &str, (theirs, root): (&Json, &Json), ours: &Json, values: &[&Json]) {
        let ours: Vec<_> = forms(ours, &Json::Null, "").into_iter().map(|(_, form)| form).collect();
        if ours.iter().any(|form| form.get("type").or(form.get("enum")).is_none()) {
            return;
        }
        for (model, form) in forms(theirs, root, "") {
            for word in form["enum"].as_array().into_iter().flatten() {
                let takes =
                    |form: &&Json| form["enum"].as_array().is_none_or(|words| words.contains(word));
                if !ours.iter().any(takes) {
                    self.unknown.insert(format!("{path}: {word}"));
                }
            }
            for (key, schema) in form["properties"].as_object().into_iter().flatten() {
                let (path, name) = (format!("{path}.{key}"), format!("{model}.{key}"));
                let own = |form: &&'_ Json| form["properties"].get(key).or(child(form)).cloned();
                let Some(own) = ours.iter().find_map(own) else {
                    self.unknown.insert(path);
                    continue;
                };
                let members: Vec<_> = values.iter().filter_map(|value| value.get(key)).collect();
                self.used.extend(members.first().map(|_| name.clone()));
                self.all.insert(name);
                self.walk(&path, (schema, root), &own, &members);
            }
            if let Some(schema) = child(form) {
                let Some(own) = ours.iter().find_map(|form| child(form)) else {
                    self.unknown.insert(format!("{path}.*"));
                    continue;
                };
                let members =
                    values.iter().filter_map(|it| it.as_object()).flat_map(|it| it.values());
                let items = values.iter().filter_map(|value| value.as_array()).flatten();
                self.walk(
                    &format!("{path}.*"),
                    (schema, root),
                    own,
                    &Vec::from_iter(members.chain(items)),
                );
            }
        }
    }
}

fn compare(release: Release) -> Comparison {
    let (project, scratch) = (release.project(), Project::new());
    release.run(&scratch, if release == V2 { "sln init shop" } else { "schema export" });
    let ours: Json =
        serde_json::from_str(&project.run("schema documents").exits(0).stdout).unwrap();
    let api_version = format!("strata.huybrechts.xyz/{}", if release == V2 { "v2" } else { "v1" });
    let files = walkdir::WalkDir::new(&project.root).into_iter().flatten();
    let documents: Vec<_> =
        files.filter_map(|file| parse(&std::fs::read_to_string(file.path()).ok()?)).collect();

    let mut comparison = Comparison::default();
    for kind in KINDS.split_whitespace().chain((release == V2).then_some("version")) {
        let file = format!(".strata/schemas/{kind}.json");
        if !scratch.exists(&file) {
            continue;
        }
        let theirs: Json = serde_json::from_str(&scratch.read(&file)).unwrap();
        let is_for_kind = |rule: &&Json| {
            let condition = &rule["if"]["properties"];
            condition["kind"]["const"] == kind
                && condition["apiVersion"]["enum"]
                    .as_array()
                    .unwrap()
                    .contains(&Json::from(&*api_version))
        };
        let rule = ours["allOf"].as_array().unwrap().iter().find(is_for_kind).unwrap();
        let specs: Vec<_> =
            documents.iter().filter(|it| it["kind"] == kind).map(|it| &it["spec"]).collect();
        comparison.walk(
            kind,
            (&theirs["properties"]["spec"], &theirs),
            &rule["then"]["properties"]["spec"],
            &specs,
        );
    }
    comparison
}

#[test]
fn every_key_is_known_and_is_in_a_case() {
    let mut unused = BTreeSet::new();
    for release in [EARLY, V1, V2] {
        let Comparison { unknown, all, used } = compare(release);
        assert!(all.len() > 150, "strata {} has only {} keys", release.version, all.len());
        assert!(unknown.is_empty(), "strata {} has {unknown:#?}", release.version);
        unused.extend(all.difference(&used).cloned());
    }
    let excused = NOT_IN_A_CASE.iter().flat_map(|(_, keys)| keys.split_whitespace());
    assert_eq!(unused, excused.map(str::to_owned).collect());
}
