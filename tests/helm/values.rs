//! What reaches a chart, what `build` writes, and where secrets do not go.

use serde_json::{Value as Json, json};

use super::lab::{LOCAL, SECRET};
use super::{lab, with_each_helm};
use crate::support::{CANARY, PLAIN_MARKER};

#[test]
fn awkward_values_arrive_byte_for_byte() {
    let large = "0123456789".repeat(20_000);
    let awkward = [
        " a  b ",
        "it's \"q\"",
        "$x",
        "${x}",
        "{{ 7*7 }}",
        "a #b",
        "a\nb\n",
        "🙂",
        "a\u{85}b\u{2028}c",
        "007",
        "no",
        "1.10",
        &large,
    ];
    with_each_helm(|mut lab| {
        let [mut variables, mut secrets, mut values] = [const { String::new() }; 3];
        let mut outputs = json!({});
        for (index, value) in awkward.iter().enumerate() {
            let key = format!("v{index}");
            // In a document, `$$` keeps `${` from starting a token.
            let written = json!(value.replace("${", "$${"));
            variables += &format!("{{key: {key}, store: constant, value: {written}}}, ");
            // The environment cannot hold the large one, and a file loses its last line end.
            let store = if *value == large {
                lab.write(&key, value);
                "file"
            } else {
                lab.env(&key, value);
                "environment"
            };
            secrets += &format!("{{key: {key}, store: {store}, value: {key}}}, ");
            outputs[&key] = json!(value);
            values += &format!(
                "{key}: ['${{var:{key}}}', '${{secret:{key}}}', '${{output:first.{key}}}'], "
            );
        }
        lab.environment = format!("variables: [{variables}], secrets: [{secrets}]");
        lab.after_outputs(&outputs);
        lab.modules(&[(
            "web",
            &format!("{LOCAL}, services: [{{name: web, configuration: {{{values}}}}}]"),
        )]);
        lab.ok("deploy --yes");
        let arrived = lab.values("web");
        for (index, value) in awkward.iter().enumerate() {
            assert!(
                arrived["web"][format!("v{index}")] == json!([value, value, value]),
                "value {index}"
            );
        }
        assert_eq!(lab.ok("deploy --yes").stage("apps")["status"], "unchanged");
    });
}

#[test]
fn build_writes_values_without_secrets_while_outputs_are_pending() {
    let mut lab = lab();
    lab.after_outputs(&json!({}));
    lab.settings = "kubeconfig: '${output:first.config}'".into();
    lab.environment = "secrets: [{key: PASS, store: environment, value: PASS}]".into();
    let module = "source: {chart_repository: 'oci://registry.example/charts', chart_name: shop, chart_version: 1.10},
        release_name: store,
        configuration: {replicas: 2, id: 12345678, shop-old: false},
        services: [
          {name: shop, image: unused, configuration: {port: 80},
           environment: [{key: A, value: 'no'}, {key: B, value: '${secret:PASS}'}, {key: C, value: '${output:first.c}'}]},
          {name: db, mounts: [{storage_class: fast, storage_size: 1Gi}, {name: logs, source_path: logs}]},
          {name: old, environment: [{key: A, value: b}]}]";
    lab.modules(&[("shop", module)]);
    lab.ok("build").gives("first=built apps=built").says("`id` of").says("quote it");
    let read = |file| {
        let text = lab.read(&format!(".cofferdam/build/app/apps/{}/shop/{file}", lab.name));
        serde_json::from_str::<Json>(&text[text.find('{').unwrap()..]).unwrap()
    };
    assert_eq!(
        read("values.yaml"),
        json!({
            "shop": {"env": {"A": "no", "B": "${secret:PASS}", "C": "${output:first.c}"}, "port": 80},
            "shop-db": {"persistence": {"data": {"storageClass": "fast", "accessMode": "ReadWriteOnce", "size": "1Gi"}}},
            "shop-old": false, "replicas": 2, "id": 12345678,
        })
    );
    assert_eq!(
        read("meta.yaml"),
        json!({
            "releaseName": "store", "namespace": lab.name, "chartName": "shop", "chartVersion": "1.10",
            "chartRepository": "oci://registry.example/charts",
        })
    );
}

#[test]
fn the_canary_stays_hidden_in_every_step() {
    with_each_helm(|mut lab| {
        lab.environment = "secrets: [{key: PASS, store: environment, value: PASS}]".into();
        lab.env("PASS", CANARY);
        lab.write("chart/templates/NOTES.txt", "{{ .Values.pass }}");
        lab.write("chart/templates/map.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: map}\ndata: {pass: {{ toJson .Values.pass }} }");
        // The install waits for this pod, until the test says that it has run.
        let hook = "apiVersion: v1\nkind: Pod\nmetadata: {name: hook, annotations: {helm.sh/hook: post-install}}
spec: {restartPolicy: Never, containers: [{name: a, image: a}]}\n";
        lab.write("chart/templates/hook.yaml", hook);
        let module =
            format!("{LOCAL}, configuration: {{pass: '${{secret:PASS}}', plain: {PLAIN_MARKER}}}");
        lab.modules(&[("web", &module)]);

        lab.kubectl(&format!("create namespace {}", lab.name));
        let running = lab.start("-v deploy --yes");
        lab.kubectl("wait --for=create pod/hook --timeout=120s");
        running.hides_canary();
        lab.kubectl(r#"patch pod hook --subresource status -p {"status":{"phase":"Succeeded"}}"#);
        running.finish().exits(0).hides_canary();
        assert_eq!(lab.values("web")["pass"], CANARY);
        for step in ["setup", "check", "plan", "show_plan", "output", "plan_destroy"] {
            lab.ok(&format!("-v step app apps {step}")).hides_canary();
        }

        // Helm quotes it when a template fails, and when the cluster refuses an object.
        lab.write("chart/templates/secret.yaml", "{{ fail .Values.pass }}");
        lab.run("-v --json deploy --yes").exits(1).says("***").hides_canary();
        lab.write(
            "chart/templates/secret.yaml",
            format!("{SECRET}type: {{{{ toJson .Values.pass }}}}\n"),
        );
        lab.run("-v --json deploy --yes").exits(1).says("immutable").says("***").hides_canary();

        // Once it is rotated, the host no longer knows the value that the release still has.
        lab.write("chart/templates/secret.yaml", SECRET);
        lab.env("PASS", "rotated-password");
        for command in ["plan", "step app apps output", "output", "destroy --force"] {
            lab.ok(&format!("-v {command}")).hides_canary();
        }
        lab.has_canary_only_in(&[]);
    });
}

#[test]
fn a_whole_token_keeps_its_type_and_a_modules_files_reach_the_chart() {
    let mut lab = lab();
    lab.environment = "features: [{key: CACHE, store: constant, value: false}],
        variables: [{key: SIZE, store: constant, value: 3}, {key: TAG, store: constant, value: 1.10}]"
        .into();
    lab.write("extra/motd.txt", "hello").write(
        "chart/templates/secret.yaml",
        SECRET.replace(
            "data: {values",
            "data: {motd: {{ .Files.Get \"motd.txt\" | b64enc }}, values",
        ),
    );
    let values =
        "cache: '${feature:CACHE}', size: '${var:SIZE}', tag: '${var:TAG}', text: 'a${var:SIZE}'";
    let files = "files: [{source: 'extra/*.txt', target: ./}]";
    lab.modules(&[("web", &format!("{LOCAL}, {files}, configuration: {{{values}}}"))]);
    lab.ok("deploy --yes");
    assert_eq!(
        lab.values("web"),
        json!({"cache": false, "size": 3, "tag": "1.10", "text": "a3", "from": "demo-1.0.0"})
    );
    assert_eq!(lab.secret("web", "motd"), "hello");
}

/// Release 0.1 named the key after the namespace's entry, so renaming the document stands in for the upgrade.
#[test]
fn values_under_a_former_key_stop_the_deploy() {
    let lab = lab();
    let services = "release_name: web, services: [{name: db, configuration: {keep: true}}]";
    lab.modules(&[("web", &format!("{LOCAL}, {services}"))]);
    lab.ok("deploy --yes");
    lab.edit("docs.yaml", "module: web", "module: shop");
    lab.edit("docs.yaml", "meta: {name: web}", "meta: {name: shop}");
    lab.run("deploy --yes").says("has values under `web-db`, which is now `shop-db`");
    assert_eq!(lab.releases(), "web:1");

    lab.edit("docs.yaml", "release_name: web,", "release_name: web, configuration: {web-db: {}},");
    lab.ok("deploy --yes");
    assert_eq!(lab.values("web")["shop-db"], json!({"keep": true}));
}

#[test]
fn only_what_helm_reads_selects_the_stage() {
    let lab = lab();
    lab.modules(&[("web", LOCAL)]);
    lab.write("chart/.helmignore", "NOTES.md");
    let read = ["chart/values.yaml", "chart/templates/secret.yaml"];
    crate::sources::changes::only_these_select_it(&lab, &read, &["chart/NOTES.md", "README.md"]);
}

#[test]
fn shows_no_secret_current_or_former() {
    let mut lab = super::lab();
    lab.environment = crate::support::ROTATED.to_owned();
    lab.write("chart/templates/NOTES.txt", "{{ .Values.password }}");
    lab.modules(&[(
        "web",
        &format!("{LOCAL}, configuration: {{password: '${{secret:password}}'}}"),
    )]);
    crate::support::hides_every_secret(&mut lab, 5, &[]);
}
