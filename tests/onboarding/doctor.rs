//! The grants that `doctor` asks for, and the hints after a failure.

use super::{follow_doctor, helper, running};

#[test]
fn the_whole_missing_grant_is_printed_at_once() {
    let mut project = running(
        "set -u\n# docker ps\necho \"$REGION_CODE $AWS_PROFILE\"\nfalse && kubectl get pods\ntrue",
    );
    project.env("REGION_CODE", "north").env("AWS_PROFILE", "prod").env("UNRELATED", "x");
    let grants = follow_doctor(&project);
    assert_eq!(grants, "access:\n  a:\n    presets: [aws, kubernetes]\n    env: [REGION_CODE]\n");
    assert!(!project.exists(".cofferdam"));
    project.ok("deploy --yes").says("[a] north prod");
    assert!(project.run("doctor app").stdout.contains("no grant seems to be missing"));
}

#[test]
fn a_missing_tool_is_named() {
    let project = running("");
    project.write("cofferdam.yaml", "tools: {pwsh: no-such-program}");
    let printed = project.run("doctor").exits(0).stdout;
    assert!(printed.contains("pwsh: not found") && printed.contains("bash: /"), "{printed}");
}

#[test]
fn a_kubeconfigs_plugin_leads_to_its_clouds_preset() {
    let project = running("kubectl get pods");
    project.write("../home/.kube/config", "users:\n- user:\n    exec:\n      command: aws\n");
    assert_eq!(follow_doctor(&project), "access:\n  a:\n    presets: [aws, kubernetes]\n");
}

#[test]
fn a_failure_names_only_what_it_may_have_to_do_with() {
    let project = running("echo a typo; exit 1");
    project
        .write("../home/.aws/config", "")
        .write("cofferdam.yaml", "access: {a: {network: false}}");
    project.run("deploy --yes").exits(1).never_says("withheld");
    project.write("scripts/a.sh", "cat ~/.aws/config || { echo set AWS_PROFILE; exit 1; }");
    project.run("deploy --yes").exits(1).says("presets: [aws]").never_says("network");
}

#[test]
fn git_runs_its_credential_helper() {
    let project = running("echo url=https://example.invalid | git credential fill # git clone");
    let helper = helper(&project, "helpers/login", "echo username=me; echo password=from-helper");
    project.write("../home/.gitconfig", "[include]\n\tpath = ~/.config/logins\n");
    project.write(
        "../home/.config/logins",
        format!("[credential]\n\thelper = {} --quiet\n", helper.display()),
    );
    project.run("deploy --yes").exits(1).says("presets: [git]");
    follow_doctor(&project);
    project.ok("deploy --yes").says("password=from-helper");
}

#[test]
fn a_file_that_tools_can_write_leads_nowhere() {
    let mut project = running("");
    let (private, login) =
        (project.outside.join("private"), project.outside.join("home/.config/gcloud/login.json"));
    project
        .write("scripts/a.sh", format!("cat {}", private.display()))
        .write("../private", "token\n");
    let federated = serde_json::json!({"credential_source": {"file": private}}).to_string();
    project
        .write("../home/.config/gcloud/login.json", &federated)
        .write("../login.json", &federated);
    project.write("cofferdam.yaml", "access: {a: {presets: [gcp]}}");
    project.env("GOOGLE_APPLICATION_CREDENTIALS", &login.to_string_lossy());
    project.run("deploy --yes").exits(1).says("private`, which was withheld");
    project.env("GOOGLE_APPLICATION_CREDENTIALS", "../login.json");
    project.ok("deploy --yes").says("[a] token");
}
