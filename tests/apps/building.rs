//! `app build`, with real git and uv.

use serde_json::Value as Json;

use super::{add_dependency, commit, git, scaffolded};
use crate::support::Project;

fn info(project: &Project) -> Json {
    serde_json::from_str(&project.read("apps/sample/files/BUILDINFO")).unwrap()
}

#[test]
fn a_build_is_of_its_ref_has_hashes_and_can_be_checked() {
    let project = scaffolded();
    add_dependency(&project);
    git(&project, "-C sample tag v1");
    project.edit("sample/pyproject.toml", "0.1.0", "0.2.0+later");
    commit(&project, "sample");
    project.run("app build sample --check").exits(3).says("nothing is built");
    project.ok("app build sample");
    project.edit("app.yaml", "repo: sample", "repo: other");
    project
        .run("app build sample --check")
        .exits(3)
        .says("the build is of the repository `sample`");

    project.edit(
        "app.yaml",
        "repo: other",
        "repo: sample\n      ref: v1\n      build: {verify_lock: true}",
    );
    project.run("app build sample --check").exits(3).says("the build is of `HEAD`, not of `v1`");
    project.ok("app build sample");
    assert_eq!(info(&project)["commit"], git(&project, "-C sample rev-parse v1"));
    assert!(project.exists("apps/sample/files/sample-0.1.0-py3-none-any.whl"));
    assert!(!project.exists("apps/sample/files/sample-0.2.0+later-py3-none-any.whl"));
    let lock = project.read("apps/sample/files/requirements.lock");
    assert!(lock.starts_with("helper==0.1.0 \\\n    --hash=sha256:"), "{lock}");

    let recorded = project.read("app.yaml");
    assert_eq!(project.ok("app build sample --check").starts(), "");
    assert_eq!(project.read("app.yaml"), recorded);
    project.write("apps/sample/files/requirements.lock", "");
    project.run("app build sample --check").exits(3).says("has changed since it was built");
}

#[test]
fn a_dirty_checkout_or_an_unknown_ref_builds_nothing() {
    let project = scaffolded();
    project.write("sample/notes.txt", "");
    project.run("app build sample").exits(1).says("the checkout is dirty: `notes.txt`");
    commit(&project, "sample");
    project.edit("app.yaml", "repo: sample", "repo: sample\n      ref: v9");
    project.run("app build sample").exits(1).says("no commit `v9`").says("app.yaml:17:");
    assert!(!project.exists("apps/sample/files/BUILDINFO"));
}

#[test]
fn the_source_may_be_a_folder_of_the_projects_own_repository() {
    let project = scaffolded();
    std::fs::remove_dir_all(project.root.join("sample/.git")).unwrap();
    git(&project, "init --quiet");
    project.ok("secrets set sample_token long-enough");
    let head = commit(&project, ".");
    // The first leaves files outside the source uncommitted.
    project.ok("app build sample");
    project.ok("app build sample");
    assert_eq!(info(&project)["commit"], head);
    project.write("sample/notes.txt", "");
    project.run("app build sample").exits(1).says("the checkout is dirty");
}

#[test]
fn fetch_takes_the_ref_from_the_origin_and_leaves_the_checkout_alone() {
    let project = scaffolded();
    git(&project, "clone --quiet sample ../checkout");
    project.write("sample/notes.txt", "");
    let newer = commit(&project, "sample");
    project.edit("app.yaml", "repo: sample", "repo: ../checkout\n      build: {fetch: true}");
    project.write("cofferdam.yaml", "access: {build-sample-build: {read: [sample]}}");
    project.ok("app build sample");
    assert_eq!(info(&project)["commit"], newer);
    assert_ne!(git(&project, "-C ../checkout rev-parse origin/HEAD"), newer);
}

#[test]
fn the_applications_own_build_code_reaches_no_secret() {
    let project = scaffolded();
    project.write(".env", "sample_token=long-enough\n");
    project.edit("sample/pyproject.toml", "[\"uv_build>=0.8,<1\"]", "[]\nbackend-path = [\".\"]");
    project.edit("sample/pyproject.toml", "\"uv_build\"", "\"backend\"");
    project.write("sample/backend.py", format!("open({:?})\n", project.root.join(".env")));
    commit(&project, "sample");
    project.run("app build sample").exits(1).says("asked for `.env`, which was withheld");
}
