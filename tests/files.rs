//! Files as people really write them, followed all the way to a tool.

use serde_json::json;

use crate::support::{Documents, Project};

/// One script stage, `a`, that keeps the values it is given.
fn project_with(documents: Documents) -> Project {
    let project = Project::new();
    documents.script("a", "").write(&project);
    project.write("scripts/a.sh", r#"printf %s "${V-}|${S-}|${SET-}" > "$BUILD_PATH/received""#);
    project
}

/// The properties as the script can read them, less the layout.
fn delivered(project: &Project) -> String {
    project.ok("deploy --yes");
    let json = project.read(".cofferdam/build/app/a/strata.auto.json").replace([' ', '\n'], "");
    let properties = json.split_once(r#""properties":"#).unwrap().1;
    properties.split_once(r#","custom""#).unwrap().0.to_owned()
}

#[test]
fn scalars_reach_a_tool_as_they_were_spelt() {
    let cases = [
        (
            "{zip: 02142, mode: 0755, account: 012345678901}",
            r#"{"zip":"02142","mode":"0755","account":"012345678901"}"#,
        ),
        (r#"{a: no, b: "on", c: "12:30"}"#, r#"{"a":"no","b":"on","c":"12:30"}"#),
        (
            "{v: 1.10, sha: 0e1234, n: 9007199254740993, id: 356136738}",
            r#"{"v":1.10,"sha":"0e1234","n":9007199254740993,"id":356136738}"#,
        ),
    ];
    for (yaml, json) in cases {
        let documents = Documents::default().environment(&format!("properties: {yaml}"));
        assert_eq!(delivered(&project_with(documents)), json);
    }
}

#[test]
fn false_and_null_override_and_an_empty_map_does_not() {
    let project = project_with(
        Documents::default()
            .environment("properties: {skip: true, sel: {a: 1}, m: {x: 1}}")
            .deployment("properties: {skip: false, sel: null, m: {}}"),
    );
    assert_eq!(delivered(&project), r#"{"skip":false,"sel":null,"m":{"x":1}}"#);
    assert_eq!(
        project.run("explain app skip").exits(0).stdout,
        "properties.skip = false\n  set at deployment.yaml:7\n  overrode true from environment.yaml:5\n"
    );
}

#[test]
fn windows_and_old_mac_files_give_what_clean_ones_do() {
    for (mark, end) in [("", "\n"), ("\u{feff}", "\r\n"), ("", "\r")] {
        let project = project_with(
            Documents::default()
                .environment(
                    "variables:\n  - key: V\n    store: constant\n    value: |-\n      é\n      2",
                )
                .environment("secrets: [{key: S, store: environment, value: S}]"),
        );
        project.write("cofferdam.yaml", "deployments:\n  app:\n    set_env: {SET: 007}\n");
        project.write(".env", "S=\"a\nb\" \n");
        for file in ["workspace.yaml", "environment.yaml", "cofferdam.yaml", ".env"] {
            project.write(file, mark.to_owned() + &project.read(file).replace('\n', end));
        }
        project.ok("deploy --yes");
        assert_eq!(project.read(".cofferdam/build/app/a/received"), "é\n2|a\nb|007");
    }
}

#[test]
fn another_encoding_is_named_as_the_cause() {
    for file in ["environment.yaml", "cofferdam.yaml", ".env"] {
        let project = project_with(Documents::default());
        project.write("cofferdam.yaml", "tools: {}\n").write(".env", "A=1\n");
        let text = format!("\u{feff}{}", project.read(file));
        project.write(file, text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
        project.run("deploy --yes").exits(3).says("not UTF-8").says(&format!("{file}:1"));
    }
}

#[test]
fn diamonds_and_fragments_start_no_process_and_fetch_a_value_once() {
    let mut documents = Documents::default()
        .script("j0", "")
        .environment("variables: [{key: V, store: counted, value: v}]");
    for n in 1..=30 {
        let (join, [left, right]) =
            (format!("j{}", n - 1), ["l", "r"].map(|it| format!("{it}{n}")));
        let shared = "tool: script, source: {source_path: scripts}, script: {file: j0.sh}";
        documents = documents.stage(&left, &join, shared).stage(&right, &join, shared);
        documents = documents.stage(&format!("j{n}"), &format!("{left}, {right}"), shared);
    }
    let project = Project::new();
    documents.write(&project);
    let names: Vec<_> = (0..1000).map(|n| format!("f{n}")).collect();
    for name in &names {
        let fragment = json!({
            "apiVersion": "strata.huybrechts.xyz/v2",
            "kind": "environment",
            "meta": {"name": name},
            "spec": {"properties": {name: 1}},
        });
        project.write(&format!("fragments/{name}.yaml"), fragment.to_string());
    }
    project.edit("deployment.yaml", "[app]", &format!("[app, {}]", names.join(", ")));
    project.write("scripts/j0.sh", "").write("count.sh", "echo $1 | tee -a asked");
    project.write("cofferdam.yaml", "stores: {counted: {command: [sh, count.sh, '{value}']}}");

    project.ok("list");
    assert_eq!(project.ok("validate").json()["deployments"][0]["stages"], 91);
    assert!(!project.exists("asked") && !project.exists(".cofferdam"));
    project.ok("build");
    assert_eq!(project.read("asked"), "v\n");
}
