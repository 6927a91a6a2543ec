//! The host follows no link that a commit could bring.

use std::os::unix::fs::symlink;

use super::script;

#[test]
fn a_linked_file_from_outside_is_never_quoted() {
    for file in [
        "cofferdam.yaml",
        "strata.yaml",
        "other.yaml",
        "app.yaml",
        "cofferdam.lock",
        "rules/a.rego",
    ] {
        let project = script("true");
        project
            .write("../login", "apiVersion: strata.huybrechts.xyz/v2\nkind: [made-up-token")
            .write("rules/.keep", "");
        if file != "cofferdam.yaml" {
            project.write("cofferdam.yaml", "policy: [rules]");
        }
        symlink(project.outside.join("login"), project.root.join(file)).unwrap();
        for command in ["validate", "plan", "deployer list"] {
            project.run(command).never_says("made-up-token");
        }
        let command = if file == "cofferdam.lock" {
            "deployer list"
        } else if file.ends_with("rego") {
            "plan"
        } else {
            "validate"
        };
        let ran = project.run(command);
        assert!(
            ["leads out of the project", "is not a `.rego` file"]
                .iter()
                .any(|it| ran.stderr.contains(it)),
            "{file}: {ran}"
        );
    }
}

#[test]
fn a_link_in_our_own_folder_leads_nowhere() {
    for link in [
        ".cofferdam",
        ".cofferdam/build/app/a",
        ".cofferdam/state/app/a/tool",
        ".cofferdam/locks/app",
        ".cofferdam/runs",
    ] {
        let project = script("true");
        std::fs::create_dir_all(project.root.join(link).with_file_name("")).unwrap();
        symlink(project.outside.join("home"), project.root.join(link)).unwrap();
        project.run("deploy --yes").exits(5).says(&format!("`{link}` is a link"));
        assert_eq!(std::fs::read_dir(project.outside.join("home")).unwrap().count(), 0);
    }
}

#[test]
fn a_presets_file_in_the_project_grants_nothing_outside() {
    let project = script("cat \"$WORK_PATH/../home/.key\"");
    project.write("../home/.key", "made-up-key");
    symlink(project.outside.join("home/.key"), project.root.join(".tool-versions")).unwrap();
    project.run("deploy --yes").exits(1).never_says("made-up-key");
}
