//! Finding the root, telling our files from others, and choosing a deployment.

use cofferdam_model::Project;
use insta::assert_snapshot;

use crate::fixture::{Fixture, ONE_STEP, document, json};

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn a_foreign_file_never_fails_a_run() {
    let fixture = Fixture::with_workspace(ONE_STEP)
        .file("chart/secret.yaml", "apiVersion: v1\nname: {{ .Release.Name }}\n{{- end }}")
        .file("play.yml", "- a: !vault x\n  content: |\n    apiVersion: strata.huybrechts.xyz/v2\n")
        .file("huge.yaml", "a: strata.\n".repeat(1 << 20))
        .file("latin.yaml", b"caf\xe9: 1")
        .file("wide.yaml", utf16("a: 1"))
        .file("folder.yaml/empty.yaml", "");
    assert_eq!(fixture.load().stages.len(), 1);
}

#[test]
fn a_file_of_ours_that_cannot_be_read_fails_every_run() {
    let unused = document(2, "environment", "unused", "properties: {}");
    let broken = [
        format!("{unused}\tx: [").into_bytes(),
        format!("a: 1\n---\n {unused}").into_bytes(),
        utf16(&unused),
        [unused.as_bytes(), b"# caf\xe9"].concat(),
        unused.replace("apiVersion", "apiVerison").into_bytes(),
        unused.replace("/v2", "/v3").into_bytes(),
        unused.replace("environment", "enviroment").into_bytes(),
        unused.replace("name:", "nmae:").into_bytes(),
        document(2, "workspace", "main", "{}").into_bytes(),
    ];
    let errors =
        broken.map(|bytes| Fixture::with_workspace(ONE_STEP).file("x.yaml", bytes).errors());
    assert_snapshot!(errors.concat());
}

#[test]
fn some_folders_are_not_searched() {
    let twin = document(2, "workspace", "main", "{}");
    let fixture = ["target", "a/.terraform", ".cofferdam", "build", "nested", "old/deep"]
        .iter()
        .fold(Fixture::with_workspace(ONE_STEP), |it, folder| {
            it.file(&format!("{folder}/x.yaml"), &twin)
        })
        .file("nested/strata.yaml", "")
        .v2("solution", "strata", "discovery: {exclude: ['ol*p']}");
    #[cfg(unix)]
    std::os::unix::fs::symlink("main.yaml", fixture.root().join("link.yaml")).unwrap();
    assert_eq!(fixture.load().stages.len(), 1);
}

#[test]
fn a_deployment_is_chosen_by_name_or_file_from_anywhere_in_the_project() {
    let fixture = Fixture::with_workspace(ONE_STEP)
        .v2("deployment", "base", "partial: true")
        .file("sub é/other.yaml", document(2, "deployment", "another", "workspace: main"));
    let project = Project::open(&fixture.root().join("sub é")).unwrap();
    assert_eq!(project.root, fixture.root().canonicalize().unwrap());
    let names = |listings: Vec<cofferdam_model::Listing>| {
        listings.into_iter().map(|it| it.name).collect::<Vec<_>>()
    };
    assert_eq!(names(project.deployments()), ["another", "site"]);
    for word in ["another", "other.yaml", "./other.yaml", "sub é/other.yaml"] {
        assert_eq!(names(project.select(word)), ["another"]);
    }
    assert!(
        ["base", "main.yaml", "missing.yaml"].iter().all(|word| project.select(word).is_empty())
    );
}

#[test]
fn a_v1_path_leads_where_discovery_does_not_go() {
    let fixture =
        Fixture::with_v1("{}", "environments: [build/e.yaml]\nstages: [{name: run, type: script}]")
            .file("build/e.yaml", "meta: {name: bare}\nspec: {properties: {a: 1}}");
    assert_eq!(json(&fixture.load().properties, ""), r#"{"a":1}"#);
}

#[test]
fn v1_documents_may_share_a_name() {
    let fixture = Fixture::with_v1("{}", "stages: [{name: run, type: script}]");
    let text = fs_err::read(fixture.root().join("site.yaml")).unwrap();
    let project = fixture.file("twin.yaml", text);
    assert_eq!(project.project().select("site").len(), 2);
    assert_eq!(project.project().select("twin.yaml").len(), 1);
    assert!(project.warnings().contains("the deployment at twin.yaml:3:8 has this name too"));
}

#[test]
fn check_all_covers_documents_that_nothing_uses() {
    let fixture = Fixture::with_workspace(ONE_STEP).v2("environment", "unused", "propertes: {}");
    assert_eq!(fixture.load().stages.len(), 1);
    assert_eq!(
        fixture.project().check_all().to_string(),
        "unused.yaml:5:3: unknown key `propertes`\nhint: did you mean `properties`?\n"
    );
}
