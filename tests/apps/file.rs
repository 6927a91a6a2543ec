//! The commands that only read `app.yaml`, or write beside it.

use serde_json::{Value as Json, json};

use super::scaffolded;

#[test]
fn render_merges_in_order_and_a_lone_placeholder_keeps_its_type() {
    let project = scaffolded();
    project.edit("app.yaml", "config.yml]", "config.yml, local.json]");
    project.edit("app.yaml", "8080}", "8080, data: ['{{ app_state_dir }}/db']}");
    project.write(
        "apps/sample/config.yml",
        "a: {x: 1, y: [1], z: '${KEPT}'}\r\nurl: ':{{app_port}}/'\r\n",
    );
    project
        .write("local.json", "\u{feff}{\"a\": {\"y\": \"{{ data }}\", \"x\": \"{{ app_port }}\"}}");
    project.ok("app render sample");
    let rendered: Json =
        serde_json::from_str(&project.read("apps/sample/files/config.json")).unwrap();
    let merged = json!({"x": 8080, "y": ["/opt/sample/state/db"], "z": "${KEPT}"});
    assert_eq!(rendered, json!({"a": merged, "url": ":8080/"}));

    project.write("local.json", "\n{\"a\": \"{{ app_prot }}\"}");
    project
        .run("app render sample")
        .exits(3)
        .says("local.json:2:")
        .says("did you mean `app_port`?");
    project.run("app render smaple").exits(3).says("did you mean `sample`?");
}

#[test]
fn the_secrets_commands_cover_an_applications_keys() {
    let project = scaffolded();
    project.run("secrets check").exits(3).says("`sample_token`").says("app.yaml:21:");
    assert_eq!(project.ok("secrets init").json()["unset"], json!(["sample_token"]));
    project.ok("secrets set sample_token long-enough").never_says("no deployment reads");
    assert_eq!(project.ok("secrets list sample").json()["secrets"][0]["source"], ".env");
    project.ok("secrets check sample");
}

#[test]
fn the_listings_and_the_schema_describe_the_scaffold() {
    let project = scaffolded();
    let listed = project.run("app list").exits(0).stdout;
    assert!(listed.contains("sample  repo    ssh     -      -          answers with"), "{listed}");
    assert_eq!(project.ok("app targets").json()["targets"][1]["kind"], "proxmox_lxc");

    let schema = jsonschema::validator_for(&project.ok("schema app").json()["schema"]).unwrap();
    let accepts = |text: &str| schema.is_valid(&serde_saphyr::from_str::<Json>(text).unwrap());
    let written = project.read("app.yaml");
    assert!(accepts(&written) && !accepts(&written.replace("secrets:", "secret:")));
}

#[test]
fn render_takes_appctls_forms() {
    let project = scaffolded();
    project.edit("app.yaml", "config.yml]", "config.yml, over.yml]");
    project.edit("app.yaml", "8080}", "8080, app_dir: /srv, more: {y: 2}}");
    let first =
        "{a: {x: 1}, b: 1, kept: '{{ .Name }} {{ a | b }} {{{ app_dir }}}', n: ' {{ app_port }}'}";
    project.write("apps/sample/config.yml", first).write("over.yml", "{a: '{{ more }}', b: {}}");
    assert_eq!(
        project.ok("app render").json()["written"],
        json!(["apps/sample/files/config.json"])
    );
    let rendered: Json =
        serde_json::from_str(&project.read("apps/sample/files/config.json")).unwrap();
    let kept = "{{ .Name }} {{ a | b }} {/srv}";
    assert_eq!(rendered, json!({"a": {"x": 1, "y": 2}, "b": {}, "kept": kept, "n": 8080}));
}
