//! The deployer's logic, against the SDK's fake host.

use cofferdam_sdk::testing::{Host, Json, json, secret};
use cofferdam_sdk::{Deployer, Error, Plan, Result, Verdict};

use crate::Kustomize;

fn host() -> Host {
    let host = Host::new();
    host.input("/stage/source", "app").input("/settings/overlay", "prod");
    host.file("app/prod/kustomization.yaml", "");
    host
}

fn plan() -> Result<Plan> {
    let mut deployer = Kustomize::default();
    deployer.validate_workspace()?;
    deployer.plan()
}

fn changes(plan: Plan) -> Vec<String> {
    let Verdict::Changes { items, .. } = plan.verdict else { return Vec::new() };
    items.iter().map(|change| format!("{:?} {}", change.action, change.address)).collect()
}

fn config_map(name: &str, data: &str, version: u32) -> Json {
    let metadata = json!({"name": name, "namespace": "shop", "resourceVersion": secret(version)});
    json!({"kind": "ConfigMap", "metadata": metadata, "data": secret(data)})
}

#[test]
fn a_plan_lists_only_what_differs() -> Result {
    let live = [config_map("same", "a", 1), config_map("edited", "a", 1)];
    let wanted =
        [config_map("same", "a", 2), config_map("edited", "b", 1), config_map("new", "a", 1)];
    host().answer("live", 0, json!([{"items": live}])).answer("dry-run", 0, json!(wanted));

    let expected = ["Action::Update ConfigMap/shop/edited", "Action::Create ConfigMap/shop/new"];
    assert_eq!(changes(plan()?), expected);
    Ok(())
}

#[test]
fn a_first_deploy_needs_no_dry_run() -> Result {
    let host = host();
    host.input("/settings/namespace", "shop").answer("render", 0, json!([config_map("a", "", 1)]));

    assert_eq!(changes(plan()?), ["Action::Create ConfigMap/shop/a"]);
    let holes = "overlay=app/prod namespace=/settings/namespace";
    assert_eq!(host.commands(), [format!("live {holes}"), format!("render {holes}")]);
    Ok(())
}

#[test]
fn only_a_new_namespace_excuses_a_failed_dry_run() -> Result {
    let plan_with = |wanted: Json| {
        let live = json!([config_map("a", "", 1)]);
        host().answer("live", 0, live).answer("dry-run", 1, ()).answer("render", 0, wanted);
        plan()
    };
    let namespace = json!({"kind": "Namespace", "metadata": {"name": "new"}});
    assert!(matches!(plan_with(json!([namespace]))?.verdict, Verdict::CannotTell));
    assert!(matches!(plan_with(json!([config_map("b", "", 1)])), Err(Error::Failed(_))));
    Ok(())
}

#[test]
fn the_overlay_must_be_a_kustomization_within_the_source() {
    for (overlay, reason) in [("../other", "outside"), ("test", "no `kustomization.yaml`")] {
        host().input("/settings/overlay", overlay);
        assert!(plan().unwrap_err().problem().unwrap().message.contains(reason));
    }
}
