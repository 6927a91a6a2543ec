//! What a tool can reach, as an operator meets it. The `cofferdam-exec` crate tests each rule.

use crate::support::{Documents, Project};

fn running(script: &str) -> Project {
    let project = Project::new();
    Documents::default().script("other", "").script("a", "other").write(&project);
    project
        .write("scripts/other.sh", "echo theirs > $STAGE_NAME.txt")
        .write("scripts/a.sh", script);
    project
}

#[test]
fn a_script_reads_the_project_but_for_its_secrets_and_other_stages() {
    let project = running(
        r#"cd "$WORK_PATH"
        for file in notes.txt .cofferdam/build/app/other/scripts/other.txt .cofferdam/state/.key ../home/.private; do
          cat "$file" >/dev/null 2>&1 && echo "read $file"
        done
        touch new.txt 2>/dev/null && echo wrote; echo end"#,
    );
    project.write("notes.txt", "").write(".env", "A=1").write("../home/.private", "");
    std::os::unix::fs::symlink(".env", project.root.join("linked")).unwrap();
    project.ok("deploy --yes").says("[a] read notes.txt\n[a] end");
    for file in [".env", "linked"] {
        project.write("scripts/a.sh", format!("cat \"$WORK_PATH/{file}\""));
        project.run("deploy --yes").exits(1).says("asked for `.env`").never_says("A=1");
    }
}

#[test]
fn a_withheld_file_shows_the_line_that_grants_it() {
    let project = running(r#"cat "$WORK_PATH/../home/private""#);
    project.edit("scripts/a.sh", "$WORK_PATH/..", &project.outside.to_string_lossy());
    project.write("../home/private", "granted\n");
    let line = format!("access: {{a: {{read: [{}/home/private]}}}}", project.outside.display());
    project.run("deploy --yes").exits(1).says(&line);
    project.write("cofferdam.yaml", line).ok("deploy --yes").says("[a] granted");
}

#[test]
fn the_environment_is_cleared_but_for_the_grant() {
    let mut project =
        running("set -u; echo $VAULT_ADDR ${AWS_SECRET_ACCESS_KEY:-none} ${FIXED:-none}");
    project.env("VAULT_ADDR", "vault").env("AWS_SECRET_ACCESS_KEY", "aws-key-123");
    project.run("deploy --yes").exits(1).says("access: {a: {env: [VAULT_ADDR]}}");
    project
        .write("cofferdam.yaml", "access: {a: {env: [VAULT_*]}}")
        .ok("deploy --yes")
        .says("[a] vault none none");
    project.write(
        "cofferdam.yaml",
        "access: {a: {env: [VAULT_*], presets: [aws]}}\ndeployments: {app: {set_env: {FIXED: x}}}",
    );
    project.ok("deploy --yes").says("[a] vault *** x");
}

#[test]
fn a_preset_lends_files_to_the_stages_own_home() {
    let project = running("cat ~/.aws/config || echo absent");
    project.write("../home/.aws/config", "profile\n");
    project
        .write("cofferdam.yaml", "access: {a: {presets: [aws]}}")
        .ok("deploy --yes")
        .says("[a] profile");
    project.write("cofferdam.yaml", "").ok("deploy --yes").says("No such file").says("[a] absent");
}

#[test]
fn the_network_can_be_withheld() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let project =
        running(&format!("echo > /dev/tcp/127.0.0.1/{}", listener.local_addr().unwrap().port()));
    project.ok("deploy --yes");
    project.write("cofferdam.yaml", "access: {a: {network: false}}");
    project.run("deploy --yes").exits(1).says("the network was withheld");
}

#[test]
fn the_mirror_is_restored_and_a_planted_link_is_not_written_through() {
    let project = running(
        r#"cat data.txt; rm data.txt; ln -s "$WORK_PATH/notes.txt" data.txt; echo kept > own.txt"#,
    );
    project
        .write("scripts/data.txt", "source\n")
        .write("scripts/old.txt", "")
        .write("notes.txt", "mine");
    project.ok("deploy --yes");
    std::fs::remove_file(project.root.join("scripts/old.txt")).unwrap();
    project.ok("build");
    assert_eq!(project.read(".cofferdam/build/app/a/scripts/data.txt"), "source\n");
    assert_eq!(project.read("notes.txt"), "mine");
    assert!(project.exists(".cofferdam/state/app/a/written/project/scripts/own.txt"));
    assert!(!project.exists(".cofferdam/build/app/a/scripts/old.txt"));
}
