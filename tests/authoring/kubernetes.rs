//! The kustomize example, against a real API server.

use std::path::PathBuf;

use super::{build_and_pack, cargo, changes, succeed, unmet};
use crate::support::{Project, repository};

const OVERLAY: &str = "app/overlays/test/kustomization.yaml";

fn example() -> PathBuf {
    repository().join("examples/deployers/kustomize")
}

fn installed() -> Project {
    let mut project = Project::copy_of("examples/deployers/kustomize/sample");
    project.env("KUBECONFIG", &std::env::var("COFFERDAM_TEST_KUBECONFIG").unwrap());
    build_and_pack(&project, &example(), "kustomize");
    project.ok("deployer add kustomize ../kustomize.wasm --yes");
    project
}

fn kubectl(project: &Project, args: &str) -> String {
    succeed(project.program("kubectl").args(args.split(' ')))
}

#[test]
fn it_passes_its_unit_tests_and_keeps_the_contract() {
    assert!(cargo(&example(), "test --release --locked").contains("4 passed"));
    let ran = installed().ok("deployer test ../kustomize.wasm --project . --yes");
    assert_eq!(unmet(&ran), [""; 0]);
}

#[test]
fn plans_follow_the_sources_and_the_cluster() {
    let project = installed();
    let namespace =
        |name| format!("---\n{{apiVersion: v1, kind: Namespace, metadata: {{name: {name}}}}}\n");
    project.write(OVERLAY, "resources: [../../base, more.yaml]");
    project.write("app/overlays/test/more.yaml", namespace("kustomize"));
    project.edit("sample.yaml", "overlays/test", "overlays/test\n        namespace: kustomize");

    let first = project.ok("deploy --yes").gives("app=applied").never_says("only-a-sample");
    let all = ["ConfigMap/kustomize/site", "Namespace/kustomize", "Secret/kustomize/login"];
    let expected = all.map(|address| format!("create {address}"));
    assert_eq!(changes(&first, "app"), expected);
    assert_eq!(project.ok("deploy --yes").gives("app=unchanged").starts(), "app:get app:apply");

    project.edit("app/base/objects.yaml", "only-a-sample", "rotated");
    kubectl(&project, r#"-n kustomize patch configmap site -p {"data":{"greeting":"drift"}}"#);
    let updated = changes(&project.ok("deploy --yes"), "app");
    assert_eq!(updated, ["update ConfigMap/kustomize/site", "update Secret/kustomize/login"]);
    let greeting = "-n kustomize get configmap site -o jsonpath={.data.greeting}";
    assert_eq!(kubectl(&project, greeting), "hello");

    project.edit("sample.yaml", "namespace: kustomize", "");
    project.edit("app/base/objects.yaml", "metadata: {", "metadata: {namespace: kustomize, ");
    let map = "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: kustomize-2}}";
    let more = namespace("kustomize") + &namespace("kustomize-2") + map;
    project.write("app/overlays/test/more.yaml", more);
    assert_eq!(project.ok("plan").stage("app")["plan"]["verdict"], "cannot_tell");

    // The namespaces are left out from here on: with no controllers here, deleting one would never end.
    project.write(OVERLAY, "resources: [../../base]");
    project.edit("app/base/objects.yaml", "greeting", "not a key");
    project.run("plan").exits(1).says("refused the dry run").says("not a key");

    project.ok("destroy --force").gives("app=destroyed");
    assert_eq!(kubectl(&project, "-n kustomize get configmaps,secrets -o name"), "");
}

#[test]
fn a_wrong_overlay_is_shown_in_its_line() {
    let project = installed();
    project.edit("sample.yaml", "overlays/test", "overlays/prod");
    project.run("validate").exits(3).says("has no `kustomization.yaml`").says("sample.yaml:17");
}
