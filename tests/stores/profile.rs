//! The files of environment variables that a v1 profile names.

use super::received;
use crate::support::Project;

const DOCUMENTS: &str = "
apiVersion: strata.huybrechts.xyz/v1
kind: workspace
meta: {name: main}
spec: {}
---
apiVersion: strata.huybrechts.xyz/v1
kind: environment
meta: {name: prod}
spec:
  variables: [{key: V, store: environment, value: V}, {key: SHELF, store: safe, value: SHELF}]
  secrets: [{key: S, store: environment, value: S}]
---
apiVersion: strata.huybrechts.xyz/v1
kind: deployment
meta: {name: app}
spec:
  workspace: {name: main, file: all.yaml}
  environments: [all.yaml]
  stages: [{name: a, type: script, secrets: [S]}]
  lifecycle: {deploy_apply: {scripts: [a.sh]}}
";

const SOLUTION: &str = r#"{"spec": {"profiles": [
  {"active": true, "envfile_paths": [{"path": "a.env"}, {"path": "gone.env"}, {"path": "b.env"}]},
  {"active": false, "envfile_paths": [{"path": "other.env"}]}
]}}"#;

#[test]
fn the_active_profiles_files_win_over_the_environment_and_no_script_reads_them() {
    let mut project = Project::new();
    project
        .write("all.yaml", DOCUMENTS)
        .write(".strata/solution.json", SOLUTION)
        .write("cofferdam.yaml", "stores: {safe: {command: [printenv, '{value}']}}")
        .write("a.env", "# note\nV=first\nexport S=a # b\nSHELF=\"$top\"\n")
        .write("b.env", "V=second\n")
        .write("other.env", "V=other\n")
        .write(
            "a.sh",
            r#"{ echo "$V|$S|$SHELF"; cat "$WORK_PATH/a.env"; } > "$BUILD_PATH/received"; true"#,
        );
    project.env("V", "exported").run("deploy --yes").exits(1).says("asked for `a.env`");
    assert_eq!(received(&project), "second|a # b|$top\n");
    project.ok("secrets init");
    assert!(!project.exists(".env") || !project.read(".env").contains("S="));

    project.write("b.env", "V='two\nlines'\n");
    project.run("secrets check").exits(3).says("line 2 of `b.env`").never_says("lines'");
}
