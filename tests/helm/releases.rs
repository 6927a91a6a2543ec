//! Planning, installing, adopting and removing releases.

use serde_json::json;

use super::lab::{LOCAL, Lab, SECRET};
use super::{lab, with_each_helm};
use crate::support::Project;

#[test]
fn a_release_from_install_to_destroy() {
    with_each_helm(|mut lab| {
        lab.environment = "secrets: [{key: PASS, store: environment, value: PASS}]".into();
        let api = format!("{LOCAL}, configuration: {{size: 2, pass: '${{secret:PASS}}'}}");
        lab.modules(&[("my_api", &api), ("web", LOCAL)]);
        lab.env("PASS", "first-password");

        let first = lab.ok("deploy --yes").gives("apps=applied");
        assert_eq!(
            lab.changes(&first),
            ["create my-api", "create my-api/Secret/my-api", "create web", "create web/Secret/web"]
        );
        // Two lists, the cluster's identity, and then a dry run and an install for each.
        assert_eq!(
            first.starts().replace("apps:", ""),
            "lint list template list upgrade upgrade upgrade upgrade"
        );
        assert_eq!(
            lab.values("my-api"),
            json!({"from": "demo-1.0.0", "size": 2, "pass": "first-password"})
        );
        let outputs = first.stage("apps")["outputs"].clone();
        assert_eq!(
            outputs[format!("{}.my_api", lab.name)]["values"],
            json!({"size": 2, "pass": "***"})
        );

        let again = lab.ok("deploy --yes").gives("apps=unchanged");
        assert_eq!(again.starts().replace("apps:", ""), "list template upgrade upgrade");
        assert_eq!(lab.releases(), "my-api:1 web:1");
        assert_eq!(lab.ok("step app apps output").stage("apps")["outputs"], outputs);

        lab.env("PASS", "second-password");
        let rotated = lab.ok("deploy --yes").gives("apps=applied");
        assert_eq!(lab.changes(&rotated), ["update my-api", "update my-api/Secret/my-api"]);
        assert_eq!(lab.releases(), "my-api:2 web:1");

        // With no values left, Helm would by default keep the old ones.
        lab.modules(&[("my_api", LOCAL), ("web", LOCAL)]);
        lab.ok("deploy --yes").gives("apps=applied");
        assert_eq!(lab.values("my-api"), json!({"from": "demo-1.0.0"}));

        assert_eq!(lab.changes(&lab.ok("plan --destroy")).len(), 4);
        lab.ok("destroy --force").gives("apps=destroyed");
        assert_eq!(lab.releases(), "");
        lab.ok("deploy --yes").gives("apps=applied");
        assert_eq!(lab.releases(), "my-api:1 web:1");

        lab.helm("uninstall my-api web");
        lab.ok("destroy --force").gives("apps=unchanged");
    });
}

#[test]
fn a_release_made_by_plain_helm_is_unchanged_until_it_differs() {
    with_each_helm(|mut lab| {
        lab.write("prod, eu.yaml", "size: 3\nlist: [a, b]\n")
            .write("plain.yaml", lab.read("prod, eu.yaml"));
        lab.helm("install web ./chart --create-namespace -f plain.yaml --set zone=north");
        lab.settings = "values_files: ['prod, eu.yaml']".into();
        lab.modules(&[("web", &format!("{LOCAL}, configuration: {{zone: north}}"))]);
        lab.ok("plan").gives("apps=unchanged");
        lab.ok("deploy --yes").gives("apps=unchanged");
        assert_eq!(lab.releases(), "web:1");

        // It has no labels, but this stage has deployed it.
        lab.modules(&[]);
        assert_eq!(lab.changes(&lab.ok("plan")), ["delete web", "delete web/Secret/web"]);

        lab.modules(&[("web", &format!("{LOCAL}, configuration: {{zone: north}}"))]);
        lab.helm("upgrade web ./chart --reuse-values --set zone=south");
        // A field that was edited by hand is overwritten too.
        lab.kubectl(r#"patch secret web -p {"stringData":{"values":"{}"}}"#);
        lab.ok("deploy --yes").gives("apps=applied").never_says("deprecated");
        assert_eq!(lab.values("web")["zone"], "north");
    });
}

#[test]
fn hooks_unused_values_versions_and_random_text_are_changes() {
    with_each_helm(|lab| {
        let hook = "apiVersion: v1\nkind: ConfigMap\ndata: {step: one}
metadata: {name: migrate, annotations: {helm.sh/hook: 'pre-install,pre-upgrade'}}\n";
        lab.write("chart/templates/secret.yaml", SECRET.replace(".Values", "1"));
        lab.write("chart/templates/hook.yaml", hook);
        lab.modules(&[("web", LOCAL)]);
        lab.ok("deploy --yes");
        lab.fresh_checkout();
        lab.ok("plan").gives("apps=unchanged");

        lab.write("chart/templates/hook.yaml", hook.replace("one", "two"));
        assert_eq!(lab.changes(&lab.ok("plan")), ["update web", "update web/ConfigMap/migrate"]);
        lab.write("chart/templates/hook.yaml", hook);

        lab.modules(&[("web", &format!("{LOCAL}, configuration: {{unused: 1}}"))]);
        assert_eq!(lab.changes(&lab.ok("plan")), ["update web"]);
        lab.modules(&[("web", LOCAL)]);

        lab.edit("chart/Chart.yaml", "1.0.0", "1.0.1");
        let shown = lab.ok("step app apps show_plan");
        assert_eq!(lab.changes(&shown), ["update web"]);
        assert!(shown.stdout.matches(r#""release""#).count() >= 2, "{shown}");

        lab.write("chart/templates/secret.yaml", SECRET.replace(".Values", "(randAlpha 20)"));
        lab.ok("plan --out ../random.plan");
        lab.ok("deploy --plan ../random.plan").gives("apps=applied");
        assert_eq!(lab.changes(&lab.ok("plan")), ["update web", "update web/Secret/web"]);
    });
}

#[test]
fn a_removed_module_is_a_delete_also_from_a_fresh_checkout() {
    with_each_helm(|lab| {
        let elsewhere = format!("{LOCAL}, kubernetes_namespace: {}-b", lab.name);
        lab.modules(&[("web", LOCAL), ("old", &elsewhere)]);
        lab.ok("deploy --yes");
        lab.helm("install bystander ./chart");
        lab.fresh_checkout();

        lab.modules(&[("web", LOCAL)]);
        let old = format!("delete {}-b/old", lab.name);
        assert_eq!(lab.changes(&lab.ok("deploy --yes")), [old.clone(), old + "/Secret/old"]);
        lab.ok("plan").gives("apps=unchanged");
        assert_eq!(lab.releases(), "bystander:1 web:1");
    });
}

#[test]
fn a_renamed_release_takes_over_its_objects() {
    let lab = lab();
    lab.edit("chart/templates/secret.yaml", "{{ .Release.Name }}", "fixed");
    lab.modules(&[("old", LOCAL)]);
    lab.ok("deploy --yes");
    lab.modules(&[("new", LOCAL)]);
    lab.ok("deploy --yes").says("only rendered");
    assert_eq!(lab.releases(), "new:1");

    lab.modules(&[("new", LOCAL), ("twin", LOCAL)]);
    lab.run("plan").exits(1).says("cannot be imported").says("/twin`");
}

#[test]
fn another_deployments_release_is_neither_taken_nor_deleted() {
    with_each_helm(|lab| {
        lab.modules(&[("web", LOCAL)]);
        lab.ok("deploy --yes");
        lab.edit(
            "docs.yaml",
            "kind: deployment\nmeta: {name: app}",
            "kind: deployment\nmeta: {name: other_}",
        );
        let hand_over = format!(
            "label secret --namespace {} --selector owner=helm,name=web cofferdam/stage-",
            lab.name
        );
        lab.ok("state adopt other_ apps --new");
        lab.run("deploy --yes").exits(1).says("belongs to another deployment").says(&hand_over);
        lab.ok("destroy --force").says("stays");
        assert_eq!(lab.releases(), "web:1");

        lab.kubectl(&hand_over);
        lab.edit("chart/values.yaml", "demo", "changed");
        lab.ok("deploy --yes").gives("apps=applied");
        lab.ok("destroy --force").gives("apps=destroyed");
    });
}

/// Never ready, since the cluster has no nodes.
const STUCK: &str = "apiVersion: v1\nkind: Pod\nmetadata: {name: stuck}\nspec: {containers: [{name: a, image: a}]}\n";

#[test]
fn a_pending_release_fails_with_the_command_that_recovers_it() {
    with_each_helm(|lab| {
        lab.modules(&[("web", LOCAL)]);
        lab.ok("deploy --yes");
        lab.chart("stuck", "demo", "2.0.0");
        lab.write("stuck/templates/pod.yaml", STUCK);
        let mut upgrade = lab.program(lab.helm_path());
        let mut upgrade =
            upgrade.args(["upgrade", "web", "./stuck", "--wait", "-n", &lab.name]).spawn().unwrap();
        lab.kubectl("wait --for=create pod/stuck --timeout=120s");
        upgrade.kill().unwrap();
        upgrade.wait().unwrap();

        let recover = format!("rollback web --namespace {}", lab.name);
        lab.run("deploy --yes")
            .exits(1)
            .says("stuck in `pending-upgrade`")
            .says(&format!("`helm {recover}`"));
        lab.helm(&recover);
        lab.ok("deploy --yes").gives("apps=unchanged");
    });
}

#[test]
fn a_release_that_never_gets_ready_fails_and_stops_those_that_need_it() {
    with_each_helm(|mut lab| {
        lab.chart("stuck", "demo", "1.0.0");
        lab.write("stuck/templates/pod.yaml", STUCK);
        lab.settings = "timeout: 5s".into();
        let site = format!("{LOCAL}, services: [{{name: site, depends_on: ['@db/main']}}]");
        lab.modules(&[("site", &site), ("db", "source: {source_path: stuck}"), ("free", LOCAL)]);
        let ran = lab.run("--json deploy --yes").exits(1).says("/db`").says("deadline exceeded");
        assert_eq!(lab.releases(), "free:1");

        let events = ran.log("audit.jsonl");
        let after_first_install = events.split_once("--create-namespace").unwrap().1;
        let (before_an_end, _) = after_first_install.split_once("process_ended").unwrap();
        assert!(before_an_end.contains("--create-namespace"), "they did not run side by side");
    });
}

#[test]
fn a_release_can_use_a_kind_that_an_earlier_one_defines() {
    with_each_helm(|lab| {
        let group = format!("{}.example", lab.name);
        lab.chart("kinds", "kinds", "1.0.0");
        lab.write(
            "kinds/templates/kind.yaml",
            format!(
                "apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {{name: widgets.{group}}}
spec:
  group: {group}
  scope: Namespaced
  names: {{kind: Widget, plural: widgets}}
  versions: [{{name: v1, served: true, storage: true, schema: {{openAPIV3Schema: {{type: object}}}}}}]\n"
            ),
        );
        lab.write(
            "chart/templates/widget.yaml",
            format!("apiVersion: {group}/v1\nkind: Widget\nmetadata: {{name: w}}\n"),
        );
        lab.modules(&[("web", LOCAL)]);
        lab.run("plan").exits(1).says("no matches for kind");

        lab.modules(&[("kinds", "source: {source_path: kinds}"), ("web", LOCAL)]);
        let ran = lab.ok("deploy --yes");
        assert!(lab.changes(&ran).contains(&"create web/Widget/w".to_owned()));
        lab.ok("deploy --yes").gives("apps=unchanged");
        lab.ok("destroy --force").gives("apps=destroyed");
    });
}

#[test]
fn a_release_whose_name_is_also_a_password_is_still_found() {
    let mut lab = lab();
    lab.environment = "secrets: [{key: PASS, store: constant, value: postgres}]".into();
    lab.modules(&[("postgres", &format!("{LOCAL}, configuration: {{pass: '${{secret:PASS}}'}}"))]);
    lab.ok("deploy --yes").gives("apps=applied");
    lab.ok("deploy --yes").gives("apps=unchanged");
    lab.ok("destroy --force").gives("apps=destroyed");
    assert_eq!(lab.releases(), "");
}

#[test]
fn a_v1_stage_deploys_only_its_helm_namespaces() {
    let mut lab = lab();
    let name = lab.name.clone();
    for (kind, document, spec) in [
        (
            "deployment",
            "app",
            format!(
                "workspace: {{name: w, file: workspace-{name}.yaml}}, environments: [environment-e.yaml], stages: [{{name: apps, provisioner: h, helm_namespaces: [{name}]}}]"
            ),
        ),
        (
            "workspace",
            &name,
            format!(
                "provisioners: [{{name: h, provisioner: helm}}], namespaces: [{{name: {name}, file: namespace-{name}.yaml}}, {{name: other, file: namespace-other.yaml}}]"
            ),
        ),
        ("environment", "e", "secrets: [{key: PASS, store: environment, value: PASS}]".into()),
        ("namespace", &name, "modules: [{name: m, file: module-web.yaml}]".into()),
        ("namespace", "other", "modules: [{name: m, file: module-web.yaml}]".into()),
        (
            "module",
            "web",
            format!(
                "type: helm, {LOCAL}, services: [{{name: app, environment: [{{key: P, secret: PASS}}]}}]"
            ),
        ),
    ] {
        let head = format!(
            "apiVersion: strata.huybrechts.xyz/v1\nkind: {kind}\nmeta: {{name: {document}}}"
        );
        lab.write(&format!("{kind}-{document}.yaml"), format!("{head}\nspec: {{{spec}}}\n"));
    }
    lab.env("PASS", "correct-horse");
    assert_eq!(lab.changes(&lab.ok("deploy --yes")), ["create web", "create web/Secret/web"]);
    assert_eq!(lab.values("web")["web-app"], json!({"env": {"P": "correct-horse"}}));
}

#[test]
fn faults_in_modules_are_found_by_validate() {
    let lab = lab();
    let needing = |other| format!("{LOCAL}, services: [{{name: s, depends_on: ['@{other}']}}]");
    let named = |name| format!("{LOCAL}, release_name: {name}");
    for (first, second, message) in [
        (needing("b"), needing("a"), "depend on each other"),
        (named("b"), LOCAL.into(), "are both the release"),
        (named("My_Name"), LOCAL.into(), "`My_Name` cannot be a `release_name`"),
        ("source: {source_path: chart/templates}".into(), LOCAL.into(), "has no `Chart.yaml`"),
        ("source: {chart_name: a/b}".into(), LOCAL.into(), "needs the URL of its repository"),
    ] {
        lab.modules(&[("a", &first), ("b", &second)]);
        lab.run("validate").exits(3).says(message).says("docs.yaml:");
    }
}

#[test]
fn the_example() {
    let mut lab = Lab::around(Project::copy_of("examples/helm"), 3);
    lab.edit("shop.yaml", "example-shop", &lab.name);
    lab.env("DB_PASSWORD", "correct-horse");
    lab.ok("deploy --yes").gives("apps=applied");
    assert_eq!(lab.secret("api", "password"), "correct-horse");
    lab.ok("destroy --force").gives("apps=destroyed");
}

#[test]
fn the_mixed_case_without_its_compose_stage() {
    let mut lab = Lab::around(Project::copy_of("tests/cases/mixed"), 4);
    lab.edit("docs.yaml", "front", &lab.name);
    let web = format!(
        "    - {{name: web, provisioner: stack, namespaces: [{}], depends_on: [infra]}}\n",
        lab.name
    );
    lab.edit("docs.yaml", &web, "");
    lab.edit("docs.yaml", "depends_on: [web]", "depends_on: [infra]");
    lab.env("DB_PASS", "correct-horse");
    lab.ok("plan").gives("infra=planned api=deferred notify=deferred");
    lab.ok("deploy --yes").gives("infra=applied api=applied notify=applied");
    assert_eq!(lab.secret("api", "password"), "correct-horse");
    assert_eq!(lab.secret("api", "region"), "north");
    assert_eq!(
        lab.secret("api", "join"),
        lab.run("output shop-dev infra.join_key --reveal").stdout.trim_end()
    );
    assert_eq!(lab.ok("deploy --yes").stage("api")["status"], "unchanged");
    lab.ok("destroy --force");
    assert_eq!(lab.releases(), "");
}

#[test]
fn a_release_that_was_handed_over_is_left_by_a_destroy() {
    let lab = &mut super::lab();
    lab.modules(&[("web", LOCAL)]);
    lab.ok("deploy --yes");
    lab.kubectl(&format!("label secret -n {} -l owner=helm,name=web cofferdam/stage-", lab.name));
    lab.ok("destroy --force").says("stays");
    assert_eq!(lab.releases(), "web:1");
}
